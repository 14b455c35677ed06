"""Pieces as rigid bodies: how they fall and land, and what games hear of it."""

import tempfile
from pathlib import Path

from addons.blocky_planet.nodes.cover_map import CoverMap
from addons.blocky_planet.nodes.planet_character import PlanetCharacter
from addons.blocky_planet.nodes.planet_orbit import PlanetOrbit
from addons.blocky_planet.nodes.planet_system import PlanetSystem
from godot import CharacterBody3D, Transform3D, Vector3

from ..planet.props import with_sphere
from .props import CORNER, EDGE, SEA, Yard, add_flat, counts_of, heights_of, until_falling, until_settled

FOLDER = tempfile.TemporaryDirectory()


def bodies(stage):
    return stage.get_tree().get_nodes_in_group("falling_pieces")


async def test_it_is_off_by_default_and_then_nothing_falls(stage):
    planet = add_flat(stage, collapse=False)
    yard = Yard(planet).tower()
    yard.fell()
    yard.fill("sand", (4, 5, 0))
    await stage.frames(10)
    assert not planet.is_collapsing() and not planet.core.records and not yard.pieces
    planet.collapse = True
    await stage.frames(10)
    assert heights_of(planet, "bricks").min() == 1 and heights_of(planet, "sand") == [5]


async def test_a_tower_topples_at_every_seam_and_one_undo_puts_it_back(stage):
    planet, causes = add_flat(stage, collapse_damage=0), []
    planet.blocks_edited.connect(lambda edit: causes.append(edit.cause))
    for direction in EDGE, CORNER:
        yard = Yard(planet, direction).tower(14)
        before = counts_of(planet)
        await stage.frames(1)
        causes.clear()
        yard.fell()
        piece = await until_falling(stage, yard)
        count = piece.get_meta("block_count")
        assert count == before["bricks"] and not counts_of(planet) and bodies(stage) == [piece]
        low, right, _, back, *_ = planet.block_corners(yard.at(0, 8, 0))
        assert abs(piece.mass / (1900 * count * (right - low).cross(back - low).length()) - 1) < 0.1
        assert piece.find_children("*", "MeshInstance3D", True, False)
        await until_settled(stage, planet)
        assert counts_of(planet) == {"bricks": count} and heights_of(planet, "bricks").max() < 6
        assert [it[1] for it in yard.landings] == [count] and 1 < yard.height_of(yard.landings[0][0]) < 3
        assert causes == ["set", "collapse", "collapse"] and not bodies(stage)
        assert planet.undo() and counts_of(planet) == before and heights_of(planet, "bricks").max() == 14
        assert planet.undo() and planet.undo() and not planet.is_collapsing()


async def test_undo_and_redo_in_mid_fall(stage):
    yard = Yard(planet := add_flat(stage, collapse_damage=0)).tower()
    yard.fell()
    await until_falling(stage, yard)
    await stage.frames(20)
    assert planet.undo()
    await stage.frames(2)
    assert (
        not bodies(stage) and not planet.is_collapsing() and counts_of(planet) == {"bricks": 90, "planks": 1}
    )
    assert planet.redo()
    await until_settled(stage, planet)
    assert counts_of(planet) == {"bricks": 90} and len(yard.pieces) == 2


async def test_a_hard_fall_breaks_glass_and_tells_of_each_block(stage):
    yard = Yard(planet := add_flat(stage))
    yard.fill("planks", (0, 0, 0), (0, 8, 0))
    yard.fill("glass", (-2, 9, -2), (2, 9, 2))
    yard.fill("chest", (0, 10, 0))
    planet.set_block_data(yard.at(0, 10, 0), {"gold": 5})
    yard.fill("air", (0, 0, 0), (0, 8, 0))
    await until_settled(stage, planet)
    assert yard.broken == {"glass": 25} and counts_of(planet) == {"chest": 1}
    assert planet.get_block_data(yard.landings[0][0])["gold"] == 5


async def test_it_falls_to_the_centre_with_no_gravity_node_and_slowly_under_a_weak_one(stage):
    frames = []
    for gravity, place in (0.0, Transform3D()), (1.0, Transform3D().translated(Vector3(900, 0, 0))):
        yard = Yard(planet := add_flat(stage, gravity=gravity, transform=place), (1, 0.1, 0.05))
        yard.fill("planks", (0, 0, 0), (0, 3, 0))
        yard.fill("metal", (0, 4, 0))
        yard.fill("air", (0, 0, 0), (0, 3, 0))
        piece = await until_falling(stage, yard)
        frames.append(await stage.until(lambda: yard.height_of(piece.global_position) < 0.6))  # noqa: B023
        await until_settled(stage, planet)
        assert planet.get_block(yard.at(0, 0, 0)) == "metal"
    assert 45 < frames[0] < 65 and 150 < frames[1] < 200, frames


async def test_nothing_settles_in_a_character(stage):
    yard = Yard(planet := add_flat(stage, collapse_damage=0))
    up = (yard.at(0, 1, 0) - yard.at(0, 0, 0)).normalized()
    player = stage.add(PlanetCharacter(), position=yard.at(1, 0, 1) - up * 0.49)
    ball = stage.add(with_sphere(CharacterBody3D(), 0.3), position=yard.at(-1, 0, -1), collision_layer=2)
    await stage.until(player.is_on_floor)
    yard.fill("planks", (0, 0, 0), (0, 3, 0))
    yard.fill("bricks", (-2, 4, -2), (2, 5, 2))
    yard.fill("air", (0, 0, 0), (0, 3, 0))
    await until_settled(stage, planet)
    feet = player.global_position
    yard.planet.fill_sphere(feet + up * 8, 1.6, "sand")
    sand = counts_of(planet)["sand"]
    await stage.frames(150)
    feet = player.global_position
    assert counts_of(planet) == {"bricks": 50, "sand": sand} and heights_of(planet, "sand").max() < 6
    assert {planet.get_block(it) for it in (feet + up * 0.3, feet + up * 1.6, ball.global_position)} == {
        "air"
    }
    assert yard.height_of(feet) < 0.2 and ball.global_position.is_equal_approx(yard.at(-1, 0, -1))


async def test_many_pieces_share_a_few_bodies_and_all_land(stage):
    yard = Yard(planet := add_flat(stage, collapse_damage=0, max_falling_pieces=8))
    yard.fill("planks", (-9, 0, -9), (9, 0, 9))
    with planet.core.undo_group():
        for x in range(-9, 10, 3):
            for z in range(-9, 10, 3):
                yard.fill("bricks", (x, 1, z), (x, 2, z))
    yard.fill("metal", (1, 1, 1), (1, 20, 1))
    yard.fill("air", (-9, 0, -9), (9, 0, 9))
    most = []
    await stage.until(lambda: most.append(len(bodies(stage))) or not planet.is_collapsing(), frames=4000)
    await stage.frames(1)
    assert 6 <= max(most) <= 8 and len(yard.landings) == 50
    assert counts_of(planet) == {"bricks": 98, "metal": 20} and heights_of(planet, "metal").max() < 10
    assert planet.undo() and counts_of(planet) == {"bricks": 98, "metal": 20, "planks": 361}


async def test_a_piece_survives_its_body_being_freed_and_its_planet_leaving_the_tree(stage):
    yard = Yard(planet := add_flat(stage, collapse_damage=0)).tower()
    yard.fell()
    await until_falling(stage, yard)
    stage.remove_child(planet)
    await stage.frames(2)
    yard.pieces.clear()
    stage.add_child(planet)
    (await until_falling(stage, yard)).queue_free()
    await until_settled(stage, planet)
    assert counts_of(planet) == {"bricks": 90}
    assert planet.undo()
    yard.fell()
    planet.finish_collapse()
    assert not planet.is_collapsing() and heights_of(planet, "bricks").min() == 0


async def test_a_save_in_mid_fall_goes_on_falling_or_has_landed(stage):
    path = Path(FOLDER.name, "game.planet")
    yard = Yard(
        planet := add_flat(stage, save_path=str(path), collapse_damage=0, autosave_seconds=0.5)
    ).tower()
    saves = []
    planet.saved.connect(lambda: saves.append(path.read_bytes()))
    yard.fell()
    assert planet.save()
    piece = await until_falling(stage, yard)
    await stage.frames(20)
    piece.linear_damp = piece.angular_damp = 2.0
    await stage.until(lambda: len(saves) > 1, pause_ms=2)
    assert bodies(stage)
    height = yard.height_of(piece.global_position)
    planet.free()
    # At the cut, as a killed game leaves its autosave, and as it is on leaving.
    for number, content in enumerate([saves[0], saves[-1], path.read_bytes()]):
        for collapse in (False, True):
            (copy := Path(FOLDER.name, f"{number}{collapse}.planet")).write_bytes(content)
            yard = Yard(planet := add_flat(stage, save_path=str(copy), collapse=collapse, collapse_damage=0))
            assert planet.is_collapsing() == collapse
            if collapse and number == 2:
                assert abs(yard.height_of((await until_falling(stage, yard)).global_position) - height) < 0.6
                await until_settled(stage, planet)
            planet.finish_collapse()
            assert counts_of(planet) == {"bricks": 90} and heights_of(planet, "bricks").min() == 0
            planet.free()
            planet = add_flat(stage, save_path=str(copy), collapse=False)
            assert counts_of(planet) == {"bricks": 90}
            planet.free()


async def test_it_falls_in_place_on_a_moon_that_flies_and_spins(stage):
    system = stage.add(PlanetSystem())
    home = add_flat(stage, system, name="Home", transform=Transform3D(), gravity=20)
    moon = add_flat(stage, system, name="Moon", radius=30, transform=Transform3D(), gravity=6, spin_period=90)
    stage.add(PlanetOrbit(), moon, around=home, distance=400)
    await stage.frames(3)
    start, yard = moon.global_position, Yard(moon)
    yard.fill("planks", (0, 0, 0), (0, 5, 0))
    yard.fill("metal", (-1, 6, -1), (1, 6, 1))
    yard.fill("air", (0, 0, 0), (0, 5, 0))
    await until_falling(stage, yard)
    await stage.frames(30)
    assert 5 < yard.height_of(yard.pieces[0].global_position) < 6.3
    await until_settled(stage, moon)
    assert moon.global_position.distance_to(start) > 10
    assert {moon.get_block(yard.at(x, 0, x)) for x in (-1, 0, 1)} == {"metal"}


async def test_logs_land_on_the_sea_and_bricks_on_its_bed(stage):
    yard = Yard(planet := add_flat(stage), SEA)
    yard.fill("planks", (0, -8, 0), (0, 2, 0))
    yard.fill("planks", (-4, 2, 0), (4, 2, 0))
    yard.fill("log", (-5, 3, -1), (-3, 3, 1))
    yard.fill("bricks", (3, 3, -1), (5, 3, 1))
    yard.fill("air", (-4, 2, 0), (4, 2, 0))
    await until_settled(stage, planet)
    assert list(heights_of(planet, "log")) == [-1] * 9 and list(heights_of(planet, "bricks")) == [-8] * 9


async def test_cover_goes_with_the_wall_and_comes_back_where_it_lands(stage):
    yard = Yard(planet := add_flat(stage, collapse_damage=0))
    yard.fill("planks", (0, 0, 0), (0, 5, 0))
    yard.fill("bricks", (-3, 6, -3), (3, 6, 3))
    yard.fill("bricks", (-3, 7, 0), (3, 8, 0))
    cover = stage.add(CoverMap(), source=planet)
    cover.ensure(yard.at(0, 3, 0), 14)

    async def heights():
        await stage.frames(3)
        await stage.until(lambda: not cover.is_busy(), frames=3000, pause_ms=2)
        return {round(yard.height_of(point["position"])) for point in cover.get_points()}

    assert 7 in await heights()
    yard.fill("air", (0, 0, 0), (0, 5, 0))
    piece = await until_falling(stage, yard)
    piece.gravity_scale, piece.angular_velocity, piece.linear_velocity = 0.0, piece.basis.y, Vector3.ZERO
    assert not await heights()
    piece.gravity_scale, piece.angular_velocity = 1.0, Vector3.ZERO
    await until_settled(stage, planet)
    assert (found := await heights()) and max(found) <= 1
