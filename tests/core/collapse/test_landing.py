"""How pieces become blocks again, and how sand slides."""

import math

import numpy as np
import pytest

from blocky_planet import Direction
from blocky_planet.character.occupancy import capsule_enters_block
from blocky_planet.collapse.landing import plan_landing
from blocky_planet.collapse.occupancy import NOBODY, cells_in_boxes
from blocky_planet.collapse.toppling import toppling
from blocky_planet.collapse.turning import turned_offsets
from blocky_planet.grid.facing import upright_frame
from core.collapse.building_site import PLACES, Site, loose_lumps, tower

ON_ITS_SIDE = (0, -1, 0), (1, 0, 0), (0, 0, 1)
UPSIDE_DOWN = (-1, 0, 0), (0, -1, 0), (0, 0, 1)


def any_turn(random):
    axes = np.linalg.qr(random.normal(size=(3, 3)))[0]
    return axes * np.linalg.det(axes)


def felled(site):
    site.start().fill("air", (0, 0, 0))
    (piece,) = site.detach()
    return piece


def person(site, x, z):
    """The cells of a person who stands on the ground, and a test of whether a block is in them."""
    right, up, back = axes = np.array(upright_frame(site.grid.layout, site.grid.cell_of(site.at(x, 0, z))))
    feet = site.grid.center(site.at(x, 0, z)) - up * 0.49 + right * 0.3
    box = np.vstack([axes * [[0.6], [1.8], [0.6]], feet - (right + back) * 0.3])

    def is_in(address):
        return capsule_enters_block(
            tuple(feet), tuple(feet + up * 1.8), 0.3, site.grid.corners(address).tolist()
        )

    return cells_in_boxes(site.grid.layout, box[None]), is_in


def test_turned_blocks_never_share_a_cell_and_stay_near_their_true_places():
    random, offsets = np.random.default_rng(1), np.indices((5, 14, 4)).reshape(3, -1).T - (2, 7, 2)
    for _ in range(100):
        turned = turned_offsets(offsets, turn := any_turn(random))
        assert len(np.unique(turned, axis=0)) == len(offsets)
        errors = np.linalg.norm(turned - offsets @ turn.T, axis=1)
        assert errors.max() < 2.6 and errors.mean() < 1.1


@pytest.mark.parametrize("ground", [40, 53])
@pytest.mark.parametrize("place", PLACES)
def test_a_piece_in_any_pose_keeps_its_blocks_and_leaves_none_in_the_air_or_in_a_person(place, ground):
    site, random = tower(PLACES[place], ground=ground), np.random.default_rng(ground)
    site.fill("metal", (3, 0, -2), (3, 1, 2))
    before, (occupied, is_in_person) = site.counts(), person(site, -1, 0)
    before["planks"] = 0
    for _ in range(4):
        piece = felled(site)
        at = random.integers(-2, 3).item(), random.integers(-4, 9).item(), random.integers(-2, 3).item()
        assert not site.land(piece, any_turn(random), at, occupied)
        assert site.counts() == before and not site.detach()
        assert not loose_lumps(site, site.blocks()) and not any(map(is_in_person, site.blocks()))
        assert site.planet.undo()


@pytest.mark.parametrize("place", ["middle", "edge", "turned edge"])
def test_a_house_that_drops_upright_is_the_same_house(place):
    site, lower = Site(PLACES[place]), Site(PLACES[place])
    for it, floor in (site, 3), (lower, 0):
        planet, at = it.planet, it.at
        way = it.grid.center(at(1, 0, 0)) - it.grid.center(at(0, 0, 0))
        it.fill("bricks", (-3, floor, -3), (3, floor, 3))
        for x, z in (-2, -2), (2, 2):
            planet.set_block(at(x, floor + 1, z), "chest", {"facing": way})
            planet.set_block_data(at(x, floor + 1, z), {"gold": x})
            planet.set_block(at(x, floor + 2, z), "stairs", {"facing": -way, "half": "top"})
            planet.set_block(at(x, floor + 1, -z), "door", {"facing": way, "open": True})
            planet.set_block(at(0, floor + 1, z), "paint", {"color": "12ab34"})
            planet.set_block(at(0, floor + 2, z), "torch")
        it.fill("fence", (-2, floor + 1, 0), (2, floor + 1, 0))
    site.fill("planks", (0, 0, 0), (0, 2, 0))
    site.start().fill("air", (0, 0, 0), (0, 2, 0))
    (piece,) = site.detach()
    assert not site.blocks() and not site.land(piece)
    assert site.blocks() == lower.blocks()
    assert [site.planet.get_block_data(site.at(x, 1, x)) for x in (-2, 2)] == [{"gold": -2}, {"gold": 2}]
    assert len(site.planet.records.with_prefix("")) == 2


@pytest.mark.parametrize(
    ("name", "turn", "expected"),
    [
        ("log", ON_ITS_SIDE, "log[axis=x]"),
        ("log[axis=x]", ON_ITS_SIDE, "log"),
        ("log[axis=z]", ON_ITS_SIDE, "log[axis=z]"),
        ("slab", UPSIDE_DOWN, "slab[half=top]"),
        ("stairs[facing=east]", ON_ITS_SIDE, "stairs[facing=west]"),
        ("stairs[facing=west]", ON_ITS_SIDE, "stairs[facing=west,half=top]"),
        ("stairs[facing=east]", UPSIDE_DOWN, "stairs[facing=west,half=top]"),
        ("chest", ((0, 0, -1), (0, 1, 0), (1, 0, 0)), "chest[facing=west]"),
        ("glass[color=ff0000]", ON_ITS_SIDE, "glass[color=ff0000]"),
    ],
)
def test_states_turn_with_the_piece(name, turn, expected):
    site = Site()
    site.fill("planks", (0, 0, 0))
    site.fill(name, (0, 1, 0))
    site.land(felled(site), turn)
    assert site.blocks() == {site.at(0, 0, 0): expected}


def test_a_trunk_on_its_side_is_a_row():
    site = Site()
    site.fill("log", (0, 0, 0), (0, 5, 0))
    site.land(felled(site), ON_ITS_SIDE)
    assert site.blocks() == {site.at(x, 0, 0): "log[axis=x]" for x in range(-2, 3)}


def oak(site):
    site.fill("leaves", (-2, 3, -2), (2, 5, 2))
    site.fill("log", (0, 0, 0), (0, 4, 0))
    return site


@pytest.mark.parametrize(("crushes", "lost"), [(True, 30), (False, 0)])
def test_the_leaves_under_a_fallen_trunk_break_or_become_rubble(crushes, lost):
    site = oak(Site(ground=200, radius=200))
    assert site.land(felled(site), ON_ITS_SIDE, (0, 0, 0), crushes=crushes).total() == lost
    assert site.counts() == {"log": 4, "leaves": 73 - lost}
    assert {site.grid.cell_of(it)[3] for it, name in site.blocks().items() if "log" in name} == {200}


def test_a_slender_piece_tips_towards_the_open_or_away_from_a_person_and_a_squat_one_does_not():
    site, nobody = oak(Site()), np.empty((0, 3))
    piece = felled(site)
    right, _, back = piece.start.axes
    person = site.grid.center(site.at(2, 0, 0))[None]
    assert toppling(site.planet, piece, 10, person).velocity @ right < -1
    site.fill("bricks", (-2, 0, -2), (2, 6, 2))
    site.fill("air", (-1, 0, -1), (1, 6, 2))
    motion = toppling(site.planet, piece, 10, nobody)
    assert motion.velocity @ back > 1 and np.cross(motion.spin, piece.start.axes[1]) @ back > 0.5
    site = Site()
    site.fill("planks", (0, 0, 0))
    site.fill("bricks", (-1, 1, -1), (1, 3, 1))
    assert not toppling(site.planet, felled(site), 10, nobody).spin.any()


def test_a_blow_breaks_weak_blocks_on_the_underside_but_no_sand_and_no_chest_with_data():
    def broken_at(speed, damage=1.0):
        site = Site()
        site.fill("planks", (0, 0, 0))
        for x, name in enumerate(["glass", "stone", "sand", "chest", "chest", "obsidian"]):
            site.fill(name, (x, 1, 0))
        site.fill("glass", (0, 2, 0), (0, 12, 0))
        site.planet.set_block_data(site.at(3, 1, 0), {"gold": 1})
        piece = felled(site)
        piece.strike(piece.start._replace(velocity=-speed * piece.start.axes[1]), piece.start, damage)
        before = site.counts() + site.land(piece) + site.counts()
        assert before.total() == 17
        return before - site.counts()

    assert not broken_at(4) and not broken_at(30, damage=0)
    assert broken_at(9) == {"glass": 1}
    hard = broken_at(30)
    assert hard.keys() == {"glass", "stone", "chest"} and hard["chest"] == 1 and 5 < hard["glass"] < 12


@pytest.mark.parametrize(("name", "buoyancy", "height"), [("log", 1, 6), ("log", 0, 0), ("bricks", 1, 0)])
def test_wood_settles_on_water_and_stone_under_it(name, buoyancy, height):
    site = Site(ground=34, sea=True)
    site.fill(name, (0, 0, 0), (0, 9, 0))
    site.start().fill("water", (0, 0, 0), (0, 5, 0))
    site.fill("air", (0, 6, 0), (0, 8, 0))
    site.land(*site.detach(), buoyancy=buoyancy)
    assert site.name(0, height, 0) == name


def test_a_landing_is_refused_if_a_block_or_a_person_has_taken_its_place():
    site = tower()
    landing = plan_landing(site.planet, felled(site), NOBODY)
    assert not site.collapse.land(landing, person(site, 0, 0)[0])
    site.fill("metal", (1, 0, 1))
    assert not site.collapse.land(landing)
    assert site.counts() == {"metal": 1} and site.collapse.pieces


@pytest.mark.parametrize("ground", [40, 54])
@pytest.mark.parametrize("place", PLACES)
def test_sand_makes_a_heap_and_keeps_its_count(place, ground):
    site = Site(PLACES[place], ground=ground)
    site.start().fill("sand", (0, 3, 0), (0, 9, 1))
    site.fill("gravel", (0, 10, 0))
    before, grid = site.counts(), site.grid
    site.collapse.finish()
    assert site.counts() == before and not site.planet.records
    heap = site.blocks()

    def is_filled(address):
        return address in heap or grid.cell_of(address)[3] < ground

    for address in heap:
        assert is_filled(*grid.neighbors(address, Direction.DOWN))
        for way in (Direction.LEFT, Direction.RIGHT, Direction.BACK, Direction.FORWARD):
            (beside,) = grid.neighbors(address, way)
            assert is_filled(beside) or is_filled(*grid.neighbors(beside, Direction.DOWN))


def test_more_sand_than_one_step_can_move_all_comes_down():
    site = Site(ground=200, radius=200)
    site.start().planet.fill_box(site.grid.center(site.at(0, 30, 0)), (24, 14, 24), "sand")
    before = site.counts()
    site.collapse.finish()
    cells = {site.grid.cell_of(address) for address in site.blocks()}
    assert len(cells) == before["sand"] > 5000 and not site.planet.records
    assert all(y == 200 or (sector, shell, x, y - 1, z) in cells for sector, shell, x, y, z in cells)


def test_a_stack_of_sand_comes_down_together_with_its_data():
    site = Site()
    site.fill("bricks", (-1, 0, -1), (1, 5, 1))
    site.fill("sand", (0, 1, 0), (0, 4, 0))
    site.planet.set_block_data(site.at(0, 2, 0), {"shell": 1})
    site.start().fill("air", (0, 0, 0))
    site.detach()
    assert [site.name(0, y, 0) for y in range(5)] == ["sand"] * 4 + ["air"]
    assert [site.planet.get_block_data(site.at(0, y, 0)) for y in (1, 2)] == [{"shell": 1}, {}]


def test_only_the_sand_that_an_edit_disturbs_moves():
    site = Site()
    for x in (0, 4):
        site.fill("sand", (x, 0, 0), (x, 5, 0))
    site.fill("sand", (-3, 4, 0))
    site.start().fill("air", (0, 0, 0))
    site.collapse.finish()
    assert site.name(0, 2, 0) == "air" and site.name(4, 5, 0) == site.name(-3, 4, 0) == "sand"


def test_what_stood_on_sand_that_slid_away_falls():
    site = Site()
    site.fill("sand", (0, 0, 0), (0, 3, 0))
    site.fill("bricks", (0, 4, 0))
    site.start().fill("sand", (1, 3, 0))
    site.fill("air", (0, 0, 0))
    site.collapse.finish()
    assert site.counts() == {"sand": 4, "bricks": 1} and not loose_lumps(site, site.blocks())


def test_sand_sinks_and_leaves_no_hole_in_the_sea():
    site = Site(ground=34, sea=True)
    site.start().fill("sand", (0, 8, 0))
    site.collapse.finish()
    assert site.blocks() == {site.at(0, 0, 0): "sand"}


def test_sand_waits_on_a_person_in_a_shaft_and_falls_when_they_have_gone():
    site = Site()
    site.fill("bricks", (-2, 0, -2), (2, 5, 2))
    site.fill("air", (0, 0, 0), (0, 5, 0))
    site.start().fill("sand", (0, 5, 0))
    site.collapse.finish(person(site, 0, 0)[0])
    assert site.name(0, 2, 0) == "sand"
    site.collapse.finish()
    assert site.name(0, 0, 0) == "sand" and not site.planet.records


def test_a_piece_that_is_flung_away_comes_down_under_where_it_is():
    site = tower()
    piece = felled(site)
    piece.motion = piece.motion._replace(center=np.array([0.0, 0.0, -1e6]))
    site.land(piece)
    assert site.counts() == {"bricks": 54}
    assert all(math.dist(site.grid.center(it), (0, 0, -43)) < 6 for it in site.blocks())
