"""States, data, scenes and events on the node, mostly from GDScript."""

import pytest

from addons.blocky_planet.nodes.planet_character import PlanetCharacter
from addons.blocky_planet.resources.block_type import BlockType
from addons.blocky_planet.resources.block_variant import BlockVariant
from addons.blocky_planet.runtime.planet.block_types import for_the_core
from blocky_planet import BlockyPlanetError
from godot import (
    AABB,
    BoxMesh,
    Camera3D,
    CapsuleShape3D,
    CollisionShape3D,
    Color,
    CylinderMesh,
    Node,
    Node3D,
    PackedScene,
    Vector3,
)

from .props import add_planet, clearing, loaded

LISTENER = """
    var heard := []

    func listen(planet: BlockyPlanet) -> void:
        planet.blocks_edited.connect(func(edit: PlanetEdit):
            var where := edit.get_positions()
            heard.append([edit.cause, where, edit.get_old_names(), edit.get_new_names(), edit]))
"""


def small_planet(stage, **properties):
    return add_planet(stage, radius=40, view_distance=32, far_terrain=False, **properties)


def floor_on(planet, direction):
    """On levelled ground, along the axes of the blocks there."""
    above = clearing(planet, direction) * Vector3(0, 0.5, 0)
    return planet.get_block_transform(above).translated_local(Vector3.DOWN * 0.5)


def spot_on(planet, floor, x=0, z=0):
    return planet.get_block_transform(floor * Vector3(x, 0.5, z)).origin


def block_of(**properties):
    block = BlockType()
    for name, value in properties.items():
        setattr(block, name, value)
    return block


def scene_of(root):
    scene = PackedScene()
    scene.pack(root)
    root.free()
    return scene


def test_gdscript_sets_and_reads_states_data_keys_and_neighbours(stage):
    planet = small_planet(stage)
    floor = floor_on(planet, Vector3(1, 1, 0.02))
    spot = spot_on(planet, floor)
    found = stage.gdscript("""
        static func run(planet: BlockyPlanet, spot: Vector3, ahead: Vector3) -> Array:
            planet.set_block(spot, "door", {facing = ahead})
            planet.set_block_state(spot, {"open": true})
            var items: Array[int] = [1, 2]
            planet.set_block_data(spot, {"items": items, 7: Vector3.ONE})
            var back: Array[int] = planet.get_block_data(spot).items
            var key := planet.get_block_key(spot)
            return [planet.get_block_state(spot), back, planet.get_block_data(spot)[7], key]
    """).run(planet, spot, floor.basis.z)
    state, items, vector, key = found
    assert state["open"] is True and state["facing"].dot(floor.basis.z) > 0.99
    assert (list(items), vector) == ([1, 2], Vector3.ONE)
    placed = planet.get_block_transform(spot)
    assert (-placed.basis.z).dot(floor.basis.z) > 0.99 and placed.basis.y.dot(floor.basis.y) > 0.99
    above = planet.get_block_neighbor(spot, floor.basis.y)
    assert planet.get_block_state(above)["part"] == "upper"
    assert sorted(map(planet.get_block, planet.get_block_neighbors(spot))) == [*["air"] * 4, "door", "stone"]
    local = planet.to_local(spot)
    planet.position += Vector3(50, 0, 0)
    assert planet.get_block_position(key).distance_to(planet.to_global(local)) < 1e-3
    assert planet.get_block_state(Vector3(1e6, 0, 0)) == {} and not planet.get_block_data(Vector3(1e6, 0, 0))


def test_colours_come_back_and_bad_states_and_data_change_nothing(stage):
    planet = small_planet(stage)
    spot = spot_on(planet, floor_on(planet, Vector3.UP))
    planet.set_block(spot, "lamp", {"color": Color.TEAL})
    planet.set_block_data(spot, {"fuel": 3})
    for message, call in {
        "no state 'open'": lambda: planet.set_block_state(spot, {"open": True}),
        "must be a direction": lambda: planet.set_block(spot, "stairs", {"facing": "north"}),
        "a state comes last": lambda: planet.fill_sphere(spot, 1, "slab", {"half": "top"}),
        "must be a Dictionary": lambda: planet.set_block(spot, "stairs", 3),
        r'data\["owner"\] is a Node3D': lambda: planet.set_block_data(spot, {"owner": planet}),
    }.items():
        with pytest.raises(BlockyPlanetError, match=message):
            call()
    assert planet.get_block_state(spot)["color"].to_html() == Color.TEAL.to_html()
    assert dict(planet.get_block_data(spot)) == {"fuel": 3}


async def test_every_edit_is_announced_in_order_and_only_to_listeners(stage):
    planet = small_planet(stage)
    floor = floor_on(planet, Vector3.UP)
    spot = spot_on(planet, floor)
    planet.set_block(spot, "chest")
    planet.set_block_data(spot, {"gold": 5})
    assert not planet.core.changes.listeners
    # This handler comes first, and makes an edit of its own.
    planet.blocks_edited.connect(lambda edit: edit.cause == "set" and planet.set_block(spot, "torch"))
    listener = stage.gdscript(LISTENER).new()
    listener.listen(planet)
    planet.set_block(spot, "air")
    planet.undo()
    assert [(cause, [*old], [*new]) for cause, _, old, new, _ in listener.heard] == [
        ("set", ["chest"], ["air"]),
        ("set", ["air"], ["torch"]),
        ("undo", ["torch"], ["air"]),
    ]
    _, positions, _, _, edit = listener.heard[0]
    assert positions[0].distance_to(spot) < 1e-3
    assert dict(edit.get_old_data(0)) == {"gold": 5} and "facing" in edit.get_old_state(0)
    planet.water_flows = True
    planet.blast(spot, 4, background=True)
    planet.fill_sphere(spot, 0.1, "water", background=True)
    await stage.until(lambda: len(listener.heard) > 5, pause_ms=1)
    assert [it[0] for it in listener.heard[3:6]] == ["blast", "fill", "water"]


def test_a_player_places_blocks_as_they_look(stage):
    planet = small_planet(stage)
    floor = floor_on(planet, Vector3.UP)
    wall, ahead, up = spot_on(planet, floor, z=-3), -floor.basis.z, floor.basis.y
    planet.set_block(wall, "stone")
    on_floor, on_wall = (
        planet.raycast(wall - ahead * 2, ahead - up, 5),
        planet.raycast(wall - ahead * 2 + up * 0.3, ahead, 5),
    )
    stairs = planet.get_placing_state("stairs", on_floor, ahead - up)
    assert stairs["half"] == "bottom" and stairs["facing"].dot(ahead) > 0.99
    assert planet.get_placing_state("slab", on_wall, ahead) == {"half": "top"}
    assert planet.get_placing_state("stone", on_wall, ahead) == {}
    for name in ("torch", "ladder"):
        planet.set_block(wall, "stone")
        assert planet.set_block(on_wall["adjacent"], name, planet.get_placing_state(name, on_wall, ahead))
        planet.set_block(wall, "air")
        assert planet.get_block(on_wall["adjacent"]) == "air"


def test_only_the_solid_part_of_a_shape_is_kept_off_a_character(stage):
    planet = small_planet(stage)
    floor = floor_on(planet, Vector3.UP)
    spot, shape, character = spot_on(planet, floor), CollisionShape3D(), PlanetCharacter()
    shape.shape, shape.position = CapsuleShape3D(), Vector3.UP * 0.9
    shape.shape.radius, shape.shape.height = 0.25, 1.8
    character.add_child(shape)
    stage.add(character, transform=planet.get_block_transform(spot).translated_local(Vector3.UP * 0.05))
    assert planet.set_block(spot, "slab")
    assert not planet.set_block_state(spot, {"half": "top"})
    assert not planet.set_block(spot, "stone")


def test_a_mesh_and_its_variants_make_a_shape(stage):
    post, lowered = CylinderMesh(), BlockVariant()
    post.top_radius = post.bottom_radius = 0.2
    post.height, post.radial_segments = 1, 8
    lowered.when, lowered.collision_boxes = (
        "raised=no",
        [AABB(Vector3(-0.2, -0.5, -0.2), Vector3(0.4, 0.1, 0.4))],
    )
    bollard = block_of(name="bollard", mesh=post, states={"raised": ["yes", "no"]}, variants=[lowered])
    planet = small_planet(stage, custom_blocks=[bollard])
    floor = floor_on(planet, Vector3.UP)
    spot, up = spot_on(planet, floor), floor.basis.y
    for raised, distance in (("yes", 1.5), ("no", 2.4)):
        planet.set_block(spot, "bollard", {"raised": raised})
        assert planet.raycast(spot + up * 2, -up, 5)["distance"] == pytest.approx(distance, abs=0.01)
    assert (
        planet.raycast(spot + up * 2 + planet.get_block_transform(spot).basis.x * 0.3, -up, 5)["block"]
        == "stone"
    )
    assert planet.block_info("bollard")["states"] == {"raised": ["yes", "no"]}


def test_a_block_type_that_cannot_be_says_why(stage):
    large, variant = BoxMesh(), BlockVariant()
    large.size, variant.when = Vector3(3, 1, 1), "lit=true"
    for message, properties in {
        "mesh of a is refused.*half a block": {"mesh": large},
        "from -0.5 to 0.5": {"collision_boxes": [AABB(Vector3.ZERO, Vector3.ONE)]},
        "no state 'lit'": {"variants": [variant]},
        "needs a Node3D": {"scene": scene_of(Node())},
    }.items():
        with pytest.raises(BlockyPlanetError, match=message):
            for_the_core(block_of(name="a", **properties))


async def test_a_scene_comes_and_goes_with_its_block_and_its_chunk(stage):
    root = Node3D()
    root.set_script(
        stage.gdscript("""
            extends Node3D
            var seen := []
            func _ready(): seen.append(get_meta("planet").get_block_data(global_position).get("text"))
            func _block_state_changed(state): seen.append(state.lit)
        """)
    )
    sign = block_of(name="sign", scene=scene_of(root), drawn=False, states={"lit": []}, built_in_states=1)
    planet = small_planet(stage, custom_blocks=[sign])
    floor = floor_on(planet, Vector3.UP)
    camera = stage.add(Camera3D(), position=floor.origin + floor.basis.y * 2)
    # So high that its chunk has no faces.
    spot = planet.get_block_transform(floor * Vector3(0, 35, 0)).origin
    await loaded(stage, planet)
    planet.set_block(spot, "sign", {"facing": floor.basis.x})
    planet.set_block_data(spot, {"text": "hello"})

    def signs():
        return [it for it in planet.find_children("*", "Node3D", True, False) if it.has_meta("planet")]

    await stage.until(signs, pause_ms=2)
    (first,) = signs()
    assert first == planet.get_block_scene(spot)
    assert first.global_transform.is_equal_approx(planet.get_block_transform(spot))
    planet.set_block_state(spot, {"lit": True})
    await stage.frames(2)
    assert list(first.seen) == ["hello", True]
    camera.position = planet.global_position - floor.basis.y * 50
    await stage.until(lambda: not first, pause_ms=2)
    camera.position = floor.origin
    await stage.until(signs, frames=3000, pause_ms=2)
    planet.set_block(spot, "air")
    await stage.frames(3)
    assert not signs() and planet.get_block_scene(spot) is None
