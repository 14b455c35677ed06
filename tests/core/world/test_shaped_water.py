"""Water round shapes. The reference stores a level for each shape, as if it were a block of water."""

from functools import cache

import numpy as np
import pytest

from blocky_planet import Direction
from blocky_planet.world.soaking import water_levels
from blocky_planet.world.water import WaterFlow
from core.support.reference import CUBE_EDGES, unit
from core.support.shapes import block_id, face_towards, flat_planet, scatter_shapes, seams
from core.world.test_water import settle
from core.world.water_reference import SIDES

TOP, BOTTOM = 4, 5
LEAKY = ("fence", "bars", "ladder", "torch", "carpet", "gate")


def level_in(planet, *addresses):
    return water_levels(planet, np.array([planet.grid.cell_of(it) for it in addresses])).tolist()


def slow_levels(planet, blocks):
    """The levels at rest in a closed cave, by the rules in docs/reference/editing.md."""
    grid, library = planet.grid, planet.library
    ids = cache(lambda address: block_id(planet, address))

    @cache
    def sill(address, other):
        block, face = ids(address), face_towards(grid, address, other)
        if not library.shaped[block] or library.plain_name(block) in LEAKY:
            return 8 * int(library.full[block])
        boxes, across = library.variant_of(block).model.boxes, np.arange(1, 32, 2) / 32

        def is_solid(along, height):
            edge = (31 / 32, 31 / 32, 1 / 32, 1 / 32, 31 / 32, 1 / 32)[face]
            point = (
                (along, edge, height)
                if face >= TOP
                else (edge, height, along)
                if face & 1
                else (along, height, edge)
            )
            return any(box.holds(point) for box in boxes)

        rows = [all(is_solid(along, height) for along in across) for height in across]
        return 8 * all(rows) if face >= TOP else [*rows, False].index(False) // 2

    sources = {it for it in blocks if library.water_level[ids(it)] == 8}
    levels, waiting = dict.fromkeys(sources, 8), list(sources)
    while waiting:
        address = waiting.pop()
        (below,) = grid.neighbors(address, Direction.DOWN)
        level, has_floor = min(levels[address], 7), max(sill(address, below), sill(below, address)) == 8
        sideways = 7 if address in sources else (level - 1) * has_floor
        for other, offer in ((below, level), *((grid.neighbors(address, way)[0], sideways) for way in SIDES)):
            if offer > max(sill(address, other), sill(other, address)):
                offer += address in sources and bool(library.shaped[ids(other)])
                if offer > levels.get(other, 0):
                    levels[other] = offer
                    waiting.append(other)
    return levels


@pytest.mark.parametrize("seam", [0, 8, 11, 17, 21, 29, 37])
def test_water_among_shapes_agrees_with_the_slow_rules_and_dries_up_again(seam):
    planet = flat_planet()
    center, water = seams(planet)[seam], WaterFlow(planet)
    planet.fill_sphere(center, 8, "stone")
    planet.fill_sphere(center, 3.5, "air")
    scatter_shapes(
        planet, [center], seam, 110, only=("slab", "stairs", "ramp", "door", "trapdoor", "chest", *LEAKY)
    )
    points = center + np.mgrid[-5:5:22j, -5:5:22j, -5:5:22j].reshape(3, -1).T
    blocks = sorted(set(map(planet.grid.address_at, points[np.linalg.norm(points - center, axis=1) < 5.2])))
    spring = planet.grid.address_at(center + unit(center) * 2.5)
    planet.set_block(spring, "water")
    dry = [block_id(planet, it) for it in blocks]
    expected = slow_levels(planet, blocks)
    settle(water)
    assert level_in(planet, *blocks) == [expected.get(it, 0) for it in blocks]
    assert sum(planet.library.shaped[block_id(planet, it)] for it in expected) > 5
    planet.set_block(spring, "air")
    settle(water)
    assert [block_id(planet, it) for it in blocks if it != spring] == [
        b for it, b in zip(blocks, dry, strict=True) if it != spring
    ]


def trench(planet, up, length):
    """A row of blocks dug into the ground. It crosses a sector's edge if it starts near one."""
    grid = planet.grid
    way = unit(np.cross(up, np.eye(3)[np.abs(up).argmin()]))
    points = [unit(up * 40 + way * step + 0.01) * 39.5 for step in np.arange(-3.2, 2 * length, 0.2)]
    row = list(dict.fromkeys(map(grid.address_at, points)))[:length]
    for block in row:
        planet.set_block(block, "air")
    return row, way


@pytest.mark.parametrize("up", [unit((1, 0, 0.01)), CUBE_EDGES[4]], ids=str)
@pytest.mark.parametrize(
    ("name", "passes"),
    [
        *((it, False) for it in ("door", "pane", "wall", "stairs")),
        *((it, True) for it in ("door[open=true]", "fence", "bars", "ladder", "torch")),
    ],
)
def test_a_shape_across_a_trench_holds_water_back_or_lets_it_pass(up, name, passes):
    planet = flat_planet()
    (row, way), water = trench(planet, up, 6), WaterFlow(planet)
    planet.set_block(row[3], name, {"facing": way} if name[:4] in ("door", "stai", "ladd") else None)
    before = block_id(planet, row[3])
    planet.set_block(row[1], "water")
    settle(water)
    assert level_in(planet, row[2], *row[4:]) == [7, 5 * passes, 4 * passes]
    assert block_id(planet, row[3]) == before
    if name == "pane":
        assert level_in(planet, row[3]) == [0]
        planet.set_block(row[5], "water")
        settle(water)
        assert level_in(planet, row[3]) == [7]
    if name == "door":
        planet.set_block_state(row[3], {"open": True})
        settle(water)
        assert level_in(planet, row[4]) == [5]


def test_water_falls_down_a_ladder_into_another_chunk():
    planet, up = flat_planet(90), unit((1, 0.3, 0.2))
    shaft = [planet.grid.address_at(up * (layer + 0.5)) for layer in range(70, 85)]
    assert shaft[1].chunk != shaft[-2].chunk
    for block, name in zip(shaft, ["air", *["ladder"] * 13, "air"], strict=True):
        planet.set_block(block, name)
    settle(water := WaterFlow(planet))
    for name, level in (("water", 7), ("air", 0)):
        planet.set_block(shaft[-1], name)
        settle(water)
        assert level_in(planet, shaft[0], shaft[5]) == [level, level]


def test_the_sea_fills_a_channel_through_a_row_of_fences():
    planet = flat_planet()
    row, _ = trench(planet, CUBE_EDGES[4], 20)
    for block in row[1:11]:
        planet.set_block(block, "fence")
    planet.set_block(row[0], "water")
    settle(WaterFlow(planet, sea=True))
    assert [planet.get_block(it) for it in row[11:]] == ["water"] * 9
