"""The PlanetScatter node."""

import itertools
import tempfile
from pathlib import Path

import pytest

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.nodes.planet_scatter import PlanetScatter
from blocky_planet import BlockyPlanetError
from godot import BoxMesh, Marker3D, Node, Node3D, PackedScene, StaticBody3D, Vector3

from ..inside_recipes import recipe
from ..saves.props import terrain_script
from ..system.props import add_system
from .props import ASKEW, physics_ray, with_sphere

FOLDER = tempfile.TemporaryDirectory()
CORNER = Vector3.ONE.normalized() * 100
_numbers = itertools.count()


def scene_of(kind=Marker3D):
    scene, root = PackedScene(), kind()
    scene.pack(root)
    root.free()
    return scene


def new_save():
    return str(Path(FOLDER.name, f"{next(_numbers)}.planet"))


async def settled(stage, scatter):
    await stage.frames(2)
    await stage.until(scatter.is_settled, frames=5000, pause_ms=1)
    await stage.frames(1)


async def start(stage, is_scene=True, save_path="", **properties):
    """A smooth, moved and turned ball, with a viewer over a corner of the cube."""
    ball = {"radius": 100, "terrain_script": terrain_script(FOLDER.name, 0), "transform": ASKEW}
    planet = stage.add(BlockyPlanet(), view_distance=32, far_terrain=False, save_path=save_path, **ball)
    planet.viewer = stage.add(Node3D(), planet, position=CORNER)
    source = {"scene": scene_of()} if is_scene else {"mesh": BoxMesh()}
    options = {"name": "Things", "density": 3.0, "distance": 12.0, "position": Vector3(5, 6, 7)}
    scatter = stage.add(PlanetScatter(), planet, **options | source | properties)
    scatter.heard = {"taken": [], "uprooted": []}
    for name, places in scatter.heard.items():
        scatter.connect(name, places.append)
    await settled(stage, scatter)
    return planet, scatter


def nodes_of(scatter, kind="Marker3D"):
    return scatter.find_children("*", kind, True, False)


def drawn(planet, scatter):
    """Where the engine has the instances, to a decimetre in the planet's space."""
    points = [node.global_position for node in nodes_of(scatter)]
    for node in nodes_of(scatter, "MultiMeshInstance3D"):
        rows = list(node.multimesh.buffer)
        points += [node.to_global(Vector3(*rows[at + 3 : at + 12 : 4])) for at in range(0, len(rows), 12)]
    assert len(points) == scatter.get_instance_count() == len(scatter.get_transforms())
    return {cell_of(planet, point) for point in points}


def cell_of(planet, point):
    """The block under an instance."""
    return planet.core.grid.address_at(planet.to_local(point) * 0.995)


async def test_scenes_and_meshes_stand_upright_in_the_same_places_and_move_with_the_planet(stage):
    planet, scenes = await start(stage)
    meshes = stage.add(PlanetScatter(), planet, mesh=BoxMesh(), density=3.0, distance=12.0, key="Things")
    await settled(stage, meshes)
    before = drawn(planet, scenes)
    assert len(before) > 40 and before <= drawn(planet, meshes) and len({it.sector for it in before}) == 3
    planet.rotate_y(1.0)
    planet.position += Vector3(500, 0, 0)
    scenes.position = Vector3(-9, 0, 0)
    nodes = nodes_of(scenes)
    await stage.frames(3)
    assert drawn(planet, scenes) == before <= drawn(planet, meshes) and nodes == nodes_of(scenes)
    for node in nodes:
        offset = node.global_position - planet.global_position
        assert offset.length() == pytest.approx(100, abs=0.01)
        assert node.global_basis.y.distance_to(offset.normalized()) < 1e-3


async def test_every_viewer_has_instances_and_unloading_takes_nothing(stage):
    for is_scene in (True, False):
        planet, scatter = await start(stage, is_scene, new_save())
        home = drawn(planet, scatter)
        planet.add_viewer(other := stage.add(Node3D(), planet, position=-CORNER))
        await settled(stage, scatter)
        assert len(away := drawn(planet, scatter) - home) > 40
        planet.viewer.position = CORNER * 9
        await settled(stage, scatter)
        assert drawn(planet, scatter) == away
        other.free()
        planet.viewer.position = CORNER
        scatter.frame_budget_ms, scatter.max_scale = 5.0, 2.0
        await settled(stage, scatter)
        for parent, child in (planet, scatter), (stage, planet):
            parent.remove_child(child)
            parent.add_child(child)
            await settled(stage, scatter)
        assert drawn(planet, scatter) == home and not any(scatter.heard.values())
        core = planet.core
        planet.free()
        assert not core.records


async def test_they_go_with_their_ground_and_come_back_on_undo(stage):
    for is_scene in (True, False):
        planet, scatter = await start(stage, is_scene)
        before, place = (
            drawn(planet, scatter),
            scatter.find_nearest(planet.to_global(CORNER), 20)["transform"],
        )
        for height, block in (-0.5, "air"), (0.5, "bricks"):
            planet.set_block(place * Vector3(0, height, 0), block)
            await stage.frames(3)
            assert before - drawn(planet, scatter) == {cell_of(planet, place.origin)}
            assert scatter.heard["uprooted"].pop().is_equal_approx(place)
            planet.undo()
            await stage.frames(3)
            assert drawn(planet, scatter) == before and not any(scatter.heard.values())
        planet.free()


async def test_each_way_of_taking_a_scene_lasts_into_the_save(stage):
    planet, scatter = await start(stage, save_path=(path := new_save()))
    before, (first, second, third, fourth, fifth, sixth) = drawn(planet, scatter), nodes_of(scatter)[:6]
    gone = {cell_of(planet, it.global_position) for it in (first, second, third, fourth, fifth, sixth)}
    first.free()
    second.queue_free()
    third.reparent(stage)
    assert scatter.take(fourth.global_position, 0.1)["node"] == fourth
    await stage.frames(2)
    assert not fourth and len(scatter.heard["taken"]) == 4
    fifth.queue_free()
    assert planet.save() and len(scatter.heard["taken"]) == 5
    sixth.queue_free()
    planet.free()
    planet, scatter = await start(stage, save_path=path)
    assert drawn(planet, scatter) == before - gone and len(gone) == 6 and third.is_inside_tree()
    assert scatter.restore_all() == 6
    await settled(stage, scatter)
    assert drawn(planet, scatter) == before


async def test_taken_meshes_stay_gone_through_undo_new_content_and_a_save(stage):
    planet, scatter = await start(stage, False, path := new_save())
    before, middle = drawn(planet, scatter), planet.to_global(CORNER)
    distances = sorted(it.origin.distance_to(middle) for it in scatter.get_transforms())
    assert not scatter.take(middle, distances[0] - 0.01)
    assert scatter.take(middle, 50)["distance"] == pytest.approx(distances[0], abs=1e-3)
    assert (
        scatter.take_all(middle, (distances[7] + distances[8]) / 2) == 7 and len(scatter.heard["taken"]) == 8
    )
    left = drawn(planet, scatter)
    assert before - left == {cell_of(planet, it.origin) for it in scatter.heard["taken"]}
    planet.fill_sphere(middle, 12, "air")
    await stage.frames(2)
    planet.undo()
    planet.custom_blocks = []
    await settled(stage, scatter)
    assert drawn(planet, scatter) == left
    planet.free()
    assert drawn(*await start(stage, False, path)) == left


async def test_slow_scenes_are_spread_over_frames_and_a_listener_may_free_anything(stage):
    planet, scatter = await start(stage, frame_budget_ms=0.1)
    frames, tree = [], stage.get_tree()

    def dawdle(node):
        frames.append(tree.get_frame())
        sum(range(50_000))

    scatter.instance_added.connect(dawdle)
    scatter.seed = 1
    await settled(stage, scatter)
    assert len(frames) == len(set(frames)) == scatter.get_instance_count()
    scatter.instance_added.connect(lambda node: planet.queue_free() or planet.remove_child(scatter))
    scatter.seed = 2
    await stage.until(lambda: not planet, pause_ms=1)
    scatter.free()


async def test_bodies_ride_on_an_orbiting_moon_and_its_system_saves_what_was_taken(stage):
    async def start_system():
        system, _, moon = add_system(stage, save_path=path)
        moon.viewer = stage.add(Node3D(), moon, position=Vector3(0, 27, 0))
        scatter = stage.add(PlanetScatter(), moon, scene=scene, name="Rocks", density=1.0, distance=8.0)
        await settled(stage, scatter)
        return system, moon, scatter

    path, scene, rock = new_save(), PackedScene(), with_sphere(StaticBody3D(), 0.4)
    rock.get_child(0).owner = rock
    scene.pack(rock)
    rock.free()
    system, moon, scatter = await start_system()
    rock, start = nodes_of(scatter, "StaticBody3D")[0], moon.global_position
    place, count = moon.to_local(rock.global_position), scatter.get_instance_count()
    await stage.frames(30)
    assert (
        moon.global_position.distance_to(start) > 3
        and moon.to_local(rock.global_position).distance_to(place) < 1e-3
    )
    await stage.get_tree().physics_frame
    assert physics_ray(stage, rock.to_global(Vector3.UP), rock.global_position)["collider"] == rock
    rock.queue_free()
    system.free()
    _, moon, scatter = await start_system()
    assert scatter.get_instance_count() == count - 1 and not scatter.find_nearest(moon.to_global(place), 0.01)


async def test_what_is_wrong_is_said_once(stage):
    stage.expect_error("PlanetScatter 'Things' shows nothing: unknown biome 'forrest'")
    stage.expect_error("PlanetScatter 'Things' shows nothing: the root of its scene must be a Node3D")
    stage.expect_error("PlanetScatter 'Lost' must be under a BlockyPlanet")
    _, scatter = await start(stage, biomes=["forrest"])
    assert "forrest" in scatter._get_configuration_warnings()[0]
    scatter.biomes, scatter.scene = [], scene_of(Node)
    await settled(stage, scatter)
    scatter.scene = scene_of()
    await settled(stage, scatter)
    assert scatter.get_instance_count() and not scatter._get_configuration_warnings()
    with pytest.raises(BlockyPlanetError, match="distance must be a number"):
        scatter.take(Vector3.ZERO, -1)
    with pytest.raises(BlockyPlanetError, match="must be under a BlockyPlanet"):
        stage.add(PlanetScatter(), name="Lost").take(Vector3.ZERO, 1)


async def test_the_guides_recipe_picks_what_is_aimed_at(stage):
    planet, scatter = await start(stage, False, name="Berries")
    picker = Node()
    picker.set_script(stage.gdscript(recipe("scatter")))
    stage.add(picker, planet)
    place, count = scatter.get_transforms()[0], scatter.get_instance_count()
    picker.pick(place * Vector3(0, 2, 0), -place.basis.y)
    assert picker.berries == 1 and scatter.get_instance_count() == count - 1
