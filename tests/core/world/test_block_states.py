"""States, data and events, through edits, undo, copies and saves."""

import numpy as np
import pytest

from blocky_planet import BlockType, BlockyPlanetError, Direction, Planet, Structure
from blocky_planet.blocks.states import SIDES
from blocky_planet.world.editing.events import places_of
from blocky_planet.world.water import WaterFlow
from core.support.reference import CUBE_CORNERS, CUBE_EDGES, unit
from core.support.shapes import depth_in_solid, flat_planet, level_direction, seams
from core.world.edits_support import centers_under, names_under, stone_ball

AROUND = Direction.LEFT, Direction.RIGHT, Direction.BACK, Direction.FORWARD
ITEMS = {"items": ["é", 3, {"worn": 0.5}]}


def on_ground(planet, way=(0.01, 1, 0.01)):
    return planet.grid.address_at(unit(way) * (planet.settings.radius + 0.5))


def beside(planet, address, direction):
    return planet.grid.neighbors(address, direction)[0]


def over_edges(planet):
    """Pairs of neighbours in two sectors, in the middle of each edge and at each corner."""
    for way in CUBE_EDGES + CUBE_CORNERS:
        here = on_ground(planet, way + 1e-4)
        for there in (beside(planet, here, side) for side in AROUND):
            if there.sector != here.sector:
                yield here, there


def rises_towards(planet, address, direction):
    center = planet.grid.center(address)
    upper = center + 0.25 * unit(center)
    return (
        depth_in_solid(planet, upper + 0.1 * direction) > 0 > depth_in_solid(planet, upper - 0.1 * direction)
    )


def test_facing_is_the_direction_that_was_given_in_every_sector():
    planet, random = flat_planet(), np.random.default_rng(0)
    for point in seams(planet) + random.uniform(-1, 1, (40, 3)):
        address, wanted = planet.grid.address_at(point), level_direction(point, random)
        planet.set_block(address, "stairs", {"facing": wanted})
        facing = np.array(planet.get_block_state(address)["facing"])
        assert facing @ wanted > 0.7
        assert rises_towards(planet, address, facing)


def test_a_state_that_is_copied_over_an_edge_points_the_same_way():
    planet, pairs = flat_planet(), 0
    for here, there in over_edges(planet):
        across = unit(planet.grid.center(there) - planet.grid.center(here))
        planet.set_block(here, "stairs", {"facing": across})
        planet.set_block(there, "stairs", planet.get_block_state(here))
        assert rises_towards(planet, there, across)
        pairs += 1
    assert pairs == 12 + 16


@pytest.mark.parametrize("way", CUBE_EDGES)
def test_fills_structures_and_copies_keep_their_heading_over_an_edge(way):
    planet = flat_planet()
    middle = on_ground(planet, way + 1e-4)
    center = planet.grid.center(middle)
    along = np.eye(3)[np.abs(way).argmin()]
    across = np.cross(way, along)
    ends = [planet.grid.address_at(center + across * step) for step in (-2, 2)]
    planet.fill_sphere(center, 3, "stairs", {"facing": across})
    assert ends[0].sector != ends[1].sector
    assert all(rises_towards(planet, end, across) for end in ends)
    for end in ends:
        planet.set_block_data(end, {"sector": end.sector})
    copied = planet.copy(*ends)
    assert len(set(copied.to_array(states=True).ravel())) == 1
    assert len(copied.contents.data) == 2
    for turns in range(4):
        other = flat_planet()
        other.place(copied, middle, turns)
        placed = [other.grid.address_of(tuple(cell)) for cell in cells_with_data(other)]
        line = unit(np.subtract(*map(other.grid.center, placed)))
        first, second = (np.array(other.get_block_state(it)["facing"]) for it in placed)
        assert first @ second > 0.95 and abs(first @ line) > 0.95


def cells_with_data(planet):
    spots = np.array([*planet.records.data_in(planet.store.edited_keys())])
    return places_of(planet.grid.layout, *spots.T)[0].tolist()


def test_fences_join_each_other_and_walls_over_edges_and_let_go_again():
    planet = flat_planet()
    for here, there in over_edges(planet):
        planet.set_block(here, "fence")
        for name, joins in {
            "fence": True,
            "stone": True,
            "slab": False,
            "leaves": False,
            "air": False,
        }.items():
            planet.set_block(there, name)
            center = planet.grid.center(here)
            ours, theirs = map(planet.grid.corners, (here, there))
            wall = np.mean([it for it in ours if np.isclose(theirs, it).all(axis=1).any()], axis=0)
            rail = center + 0.35 * unit(center) + 0.6 * (wall - center)
            assert (depth_in_solid(planet, rail) > 0) == joins
            assert sum(planet.get_block_state(here)[side] for side in SIDES) == joins
        planet.undo()
        planet.undo()
        planet.undo()
        assert sum(planet.get_block_state(here)[side] for side in SIDES) == 1
        planet.set_block(here, "air")
        planet.set_block(there, "air")


@pytest.mark.parametrize("under_a_shell", [False, True])
def test_a_door_has_two_parts_that_open_and_go_together(under_a_shell):
    planet = flat_planet()
    roof = planet.grid.shell_radii(planet.grid.shell_count - 2)[1]
    lower = planet.grid.address_at((0.2, roof - 0.5, 0.2)) if under_a_shell else on_ground(planet)
    uppers, floor = planet.grid.neighbors(lower, Direction.UP), beside(planet, lower, Direction.DOWN)
    planet.set_block(floor, "stone")
    assert planet.set_block(lower, "door")
    assert planet.set_block_state(uppers[-1], {"open": True})
    assert [planet.get_block_state(it)["open"] for it in (lower, *uppers)] == [True] * (1 + len(uppers))
    planet.set_block_data(uppers[0], ITEMS)
    assert planet.get_block_data(lower) == planet.get_block_data(uppers[-1]) == ITEMS
    with pytest.raises(BlockyPlanetError, match="two parts"):
        planet.fill_sphere(planet.grid.center(lower), 2, "door")
    for dug in (lower, floor):
        planet.set_block(dug, "air")
        assert {planet.get_block(it) for it in (lower, *uppers)} == {"air"}
        planet.undo()
        assert {planet.get_block(it) for it in (lower, *uppers)} == {"door"}
    for upper in uppers:
        planet.set_block(upper, "stone")
    assert planet.get_block(lower) == "air"
    assert not planet.set_block(lower, "door")


def test_a_ladder_goes_with_its_wall_alone():
    planet = flat_planet()
    for ladder, wall in over_edges(planet):
        others = [it for it in (beside(planet, ladder, side) for side in AROUND) if it != wall]
        for address in (wall, *others):
            planet.set_block(address, "stone")
        planet.set_block(ladder, "ladder", {"facing": planet.grid.center(ladder) - planet.grid.center(wall)})
        for address in others:
            planet.set_block(address, "air")
        assert planet.get_block(ladder) == "ladder"
        planet.set_block(wall, "air")
        assert planet.get_block(ladder) == "air"


def test_data_outlasts_a_change_of_state_and_goes_and_returns_with_its_block():
    planet = flat_planet()
    chest = on_ground(planet)
    planet.set_block(chest, "chest")
    planet.set_block_data(chest, ITEMS)
    planet.set_block_state(chest, {"facing": (1, 0, 0)})
    assert planet.get_block_data(chest) == ITEMS
    planet.blast(planet.grid.center(chest), 3)
    assert planet.get_block_data(chest) == {} and not planet.records
    for step, wanted in [*[(planet.undo, ITEMS)] * 2, (planet.undo, {}), (planet.redo, ITEMS)]:
        step()
        assert planet.get_block_data(chest) == wanted


def test_pasting_over_an_equal_chest_replaces_its_data_and_can_be_undone():
    planet = flat_planet()
    chest = on_ground(planet)
    planet.set_block(chest, "chest")
    planet.set_block_data(chest, ITEMS)
    copied = planet.copy(chest, chest)
    planet.set_block_data(chest, {"gold": 1})
    planet.place(copied, chest)
    assert planet.get_block_data(chest) == ITEMS
    planet.undo()
    assert planet.get_block_data(chest) == {"gold": 1}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([1], "must be a dict"),
        ({1: 2}, "must be strings"),
        ({"a": object()}, "fit for JSON"),
        ({"a": "x" * 70000}, "64 KiB"),
    ],
)
def test_bad_data_is_refused_and_the_old_stays(data, message):
    planet = flat_planet()
    stone = planet.grid.address_at((0, 30, 0))
    planet.set_block_data(stone, ITEMS)
    with pytest.raises(BlockyPlanetError, match=message):
        planet.set_block_data(stone, data)
    with pytest.raises(BlockyPlanetError, match="air cannot"):
        planet.set_block_data(on_ground(planet), ITEMS)
    assert planet.get_block_data(stone) == ITEMS


def test_a_save_keeps_states_colours_and_data_even_while_their_type_is_missing(tmp_path):
    kiln = BlockType("kiln", states={"facing": None, "heat": range(4)}, colors=4)
    planet, path = Planet(blocks=[kiln]), tmp_path / "a.planet"
    address, deep = planet.grid.address_at((3, 200, 3)), planet.grid.address_at((3, 20, 3))
    planet.set_block(address, "kiln", {"facing": (1, 0, 0), "heat": 2, "color": "#12AB34"})
    planet.set_block_data(address, ITEMS)
    planet.set_block_data(deep, {"unedited": True})
    planet.save(path)
    with pytest.warns(UserWarning, match="does not define: kiln"):
        Planet.load(path).save(path)
    loaded = Planet.load(path, blocks=[kiln])
    assert loaded.get_block_state(address) == planet.get_block_state(address)
    assert loaded.get_block_state(address)["color"] == "12ab34"
    assert (loaded.get_block_data(address), loaded.get_block_data(deep)) == (ITEMS, {"unedited": True})
    fewer = Planet.load(path, blocks=[BlockType("kiln", states={"heat": range(2)})])
    assert fewer.get_block_state(address) == {"heat": 0}


def test_events_tell_exactly_what_each_kind_of_edit_changed():
    planet, edits = stone_ball(16, 14), []
    planet.changes.listen(edits.append)
    top, corner, water = 20, CUBE_CORNERS[0] * 14.5, WaterFlow(planet, sea=False)
    fences = Structure(np.full((3, 1, 3), "fence", object))
    steps = [
        ("set", lambda: planet.set_block(planet.grid.address_at(corner), "door")),
        ("structure", lambda: planet.place(fences, planet.grid.address_at(CUBE_EDGES[0] * 14.5))),
        ("blast", lambda: planet.blast(corner, 5)),
        ("undo", planet.undo),
        ("redo", planet.redo),
        ("fill", lambda: planet.fill_sphere(corner, 1.5, "water")),
        ("water", water.tick),
    ]
    for cause, step in steps:
        before = names_under(planet, top)
        step()
        after, edit, names = names_under(planet, top), edits.pop(), np.array(planet.library.names)
        changed = before != after
        expected = zip(
            centers_under(planet, top)[changed].round(6).tolist(),
            before[changed],
            after[changed],
            strict=True,
        )
        told = zip(edit.positions.round(6).tolist(), names[edit.old_ids], names[edit.new_ids], strict=True)
        assert (edit.cause, edit.count, edits) == (cause, changed.sum(), [])
        assert sorted(told) == sorted(expected)


def test_a_large_edit_is_one_event_that_builds_no_array_unasked():
    planet, edits = flat_planet(160), []
    planet.changes.listen(edits.append)
    count = planet.blast((0, 120, 0), 45)
    (edit,) = edits
    assert edit.count == count > 150_000
    assert "_unpacked" not in vars(edit)
    planet.changes.unlisten(edits.append)
    planet.undo()
    assert len(edits) == 1


def test_a_key_names_one_cell_and_fits_a_float():
    grid = flat_planet(8192).grid
    for point in np.random.default_rng(1).normal(size=(200, 3)) * np.geomspace(0.3, 3000, 200)[:, None]:
        address = grid.address_at(point)
        assert grid.address_of_key(float(grid.key_of(address))) == address
    with pytest.raises(BlockyPlanetError, match="no block with the key"):
        grid.address_of_key(999)
