"""Finds open ground on a planet, and builds the ruins there."""

import itertools
from typing import NamedTuple

import numpy as np

from blocky_planet import BlockyPlanetError, Direction, Planet, Structure
from blocky_planet.util.arrays import Floats
from blocky_planet.util.vec3_rows import units_of

# A digit is a wall that many blocks high, c is a crate, and = is a lintel with room to walk under it.
_PLAN = """
...........................
...........................
...........................
...2332.....111.....1233...
...2...................2...
...1....c.........c....1...
........c..................
............3==3...........
..111...............111....
...........................
.......1123......21........
..3.......2................
..........1...........3....
.....cc..........4.........
.....c.......11............
.........4..........cc.....
....3......................
...............2111....3...
...........................
..111...12..........1......
....................111....
.............c.............
...3211..............1123..
...2......11111.........2..
...........................
...........................
...........................
"""
_ROWS = _PLAN.split()
_HALF_WIDTH = len(_ROWS) // 2
_FOUNDATION, _HEADROOM = 5, 14
_FOUNDATION_STONE = "stone_bricks"
_STONES = ("stone_bricks", "stone_bricks", "stone_bricks", "mossy_cobblestone", "cobblestone")
_PAVING = ("gravel", "sandstone", "sandstone")
_NEAR_RINGS, _FAR_RINGS, _SEARCH_BEARINGS = (0.0, 18.0, 32.0, 48.0), (70.0, 100.0), 8
# From the middle of the floor to beyond the corners, where blocks are at their widest.
_REACH = 2.0 * _HALF_WIDTH


class Site(NamedTuple):
    """The position and the axes of the ruins, in the planet's own space."""

    center: Floats
    """On the floor."""
    right: Floats
    back: Floats
    """From the middle of one block to the next, along the plan's rows and down its columns."""

    def place(self, right: float, back: float) -> Floats:
        """A point on the floor, so many blocks from the middle."""
        point: Floats = units_of(self.center + self.right * right + self.back * back) * np.linalg.norm(
            self.center
        )
        return point


def find_site(planet: Planet, near: Floats) -> Floats:
    """The flattest dry ground nearby that has no buildings. With only sea around, a point on its surface."""
    up, radius = units_of(near), planet.settings.radius
    east = units_of(np.cross(up, np.eye(3)[np.abs(up).argmin()]))
    north = np.cross(up, east)

    def survey(ring: float, bearing: int) -> tuple[float, Floats]:
        angle = 2 * np.pi * bearing / _SEARCH_BEARINGS
        middle = units_of(up * radius + (east * np.cos(angle) + north * np.sin(angle)) * ring)
        spots = itertools.product(np.linspace(-_HALF_WIDTH, _HALF_WIDTH, 4), repeat=2)
        heights = np.linalg.norm(
            [planet.surface_point(middle * radius + east * x + north * z) for x, z in spots], axis=1
        )
        floor = max(round(float(np.quantile(heights, 0.4))), radius + 1)
        # Near a corner of the grid a structure folds up.
        fold = 20 * (np.abs(middle).max() - np.abs(middle).min() < _HALF_WIDTH / radius)
        return float(np.abs(heights - floor).mean() + fold + ring / 60), middle * floor

    for rings in (_NEAR_RINGS, _FAR_RINGS):
        surveys = (survey(ring, way) for ring in rings for way in range(_SEARCH_BEARINGS if ring else 1))
        for _, floor in sorted(surveys, key=lambda found: found[0]):
            if not _is_built_on(planet, floor):
                return floor
    raise BlockyPlanetError("there are buildings all round, so go to open ground")


def _is_built_on(planet: Planet, floor: Floats) -> bool:
    """Whether a chunk that the ruins may reach has a solid block that the terrain did not put there."""
    x, y, z = floor.tolist()
    keys = planet.store.edited_among(planet.grid.chunks_near((x, y, z), _REACH))
    if not len(keys):
        return False
    blocks = planet.store.read(keys)
    return bool((planet.library.solid[blocks] & (blocks != planet.terrain.generate(keys))).any())


def site_at(planet: Planet, floor: Floats) -> Site:
    grid = planet.grid
    address = grid.address_at(floor + units_of(floor) / 2)
    middle = grid.center(address)
    right, back = (grid.center(grid.neighbors(address, way)[0]) for way in (Direction.RIGHT, Direction.BACK))
    return Site(middle - units_of(middle) / 2, right - middle, back - middle)


def is_built(planet: Planet, site: Site) -> bool:
    """Whether the ruins are there. It checks a block that grenades cannot reach, but an undo removes."""
    deepest = site.center - units_of(site.center) * (_FOUNDATION - 0.5)
    return planet.get_block(planet.grid.address_at(deepest)) == _FOUNDATION_STONE


def build(planet: Planet, site: Site, tiles: int = 1) -> None:
    """Levels the ground, and stands the plan on it, `tiles` times each way. It is one edit, for undo."""
    plan = np.tile(np.array([list(row) for row in _ROWS]).T, (tiles, tiles))
    random, width, up = np.random.default_rng(1), len(plan), units_of(site.center)
    names = np.full((width, _FOUNDATION + _HEADROOM, width), "air", object)
    names[:, :_FOUNDATION] = "dirt"
    names[width // 2, 0, width // 2] = _FOUNDATION_STONE
    from_middle = np.hypot(*(np.indices(plan.shape) - width // 2)) / (width / 2)
    is_paved = random.random(plan.shape) > from_middle * 1.3 - 0.25
    soil = {"earth": "grass"}.get(planet.settings.preset, "gravel")
    names[:, _FOUNDATION - 1] = np.where(is_paved, random.choice(_PAVING, plan.shape), soil)
    for (x, z), mark in np.ndenumerate(plan):
        column = names[x, _FOUNDATION:, z]
        if mark.isdigit():
            column[: int(mark)] = random.choice(_STONES, int(mark)).tolist()
        elif mark == "c":
            column[0] = "planks"
        elif mark == "=":
            column[2] = "stone_bricks"
    structure = Structure(names, origin=(width // 2, _FOUNDATION, width // 2))
    planet.place(structure, planet.grid.address_at(site.center + up / 2), air=True)
