"""What a planet is made of, as far as an impact cares."""

import math
from typing import NamedTuple

import numpy as np

from blocky_planet import checks
from blocky_planet.blocks import STONE_DENSITY, BlockLibrary
from blocky_planet.checks import Triple
from blocky_planet.util.arrays import Flags, Floats
from blocky_planet.util.vec3 import cross
from blocky_planet.world import World
from blocky_planet.world.storage.block_cache import BlockCache

_TREES = ("log", "pine_log", "leaves", "pine_leaves", "cactus")
_COLUMNS_TO_WEIGH, _SAMPLES = 256, 128
# An unbreakable block counts as this, or one of them would make a whole hillside unbreakable.
_TOUGHEST = 64.0
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


class GroundMaterial(NamedTuple):
    """The means of some solid blocks, and their names: the commoner a block, the more often it is there."""

    toughness: float
    density: float
    names: tuple[str, ...]


def tree_blocks(library: BlockLibrary) -> Flags:
    return library.derived(_trees)


def _trees(library: BlockLibrary) -> Flags:
    return library.per_id(lambda it: it.type.name in _TREES, np.bool_)


def reach_of(planet: World) -> float:
    """Returns the radius that no block, generated or built, rises above."""
    return float(planet.editor.empty_above)


def spread_directions(count: int) -> Floats:
    """Returns unit vectors that are spread evenly over the sphere."""
    y, turn = 1 - (2 * np.arange(count) + 1) / count, np.arange(count) * _GOLDEN_ANGLE
    across = np.sqrt(1 - y * y)
    return np.stack([across * np.cos(turn), y, across * np.sin(turn)], axis=1)


def sideways(direction: Floats) -> Floats:
    """Two rows: unit vectors at right angles to a unit vector, and to each other."""
    up: Triple = tuple(direction.tolist())
    first = checks.unit_vector(
        "direction", cross(up, (1.0, 0.0, 0.0) if abs(up[0]) < 0.7 else (0.0, 1.0, 0.0))
    )
    return np.array([first, cross(up, first)])


def distances_to_ground(planet: World, origins: Floats, directions: Floats, limits: Floats | float) -> Floats:
    """Casts rays that pass through trees, which stop no planet. A miss has an infinite distance."""
    stops = planet.library.solid & ~tree_blocks(planet.library)
    return planet.cast(stops, origins, directions, limits).distances


def weigh(planet: World) -> float:
    """Estimates the untouched planet's mass in kg from a few columns, without caves or trees."""
    layers = range(planet.terrain_top)
    blocks = planet.terrain.columns(spread_directions(_COLUMNS_TO_WEIGH), layers)
    volumes = 4 / 3 * math.pi * np.diff(np.arange(len(layers) + 1.0) ** 3)
    return float(planet.library.density[blocks].mean(axis=0) @ volumes)


def ground_at(planet: World, center: Floats, radius: float) -> GroundMaterial:
    """Samples the blocks in a ball. If none of them is solid, the material is stone."""
    # Multiples of an irrational number keep the depths from following the directions' spiral.
    depths = np.cbrt(np.arange(1, _SAMPLES + 1) * math.sqrt(2) % 1)
    points = center + spread_directions(_SAMPLES) * (radius * depths)[:, None]
    peeker, library = BlockCache(planet), planet.library
    ids = np.array([library.id_of(peeker.block_at((x, y, z))) for x, y, z in points.tolist()])
    ids = ids[(library.solid & ~tree_blocks(library))[ids]]
    if not len(ids):
        return GroundMaterial(library.types["stone"].toughness, STONE_DENSITY, ("stone",))
    toughness = np.minimum(library.toughness[ids], _TOUGHEST).mean()
    names = tuple(library.plain_name(block) for block in ids.tolist())
    return GroundMaterial(float(toughness), float(library.density[ids].mean()), names)
