"""The walkable surface and its edges as triangles (n, 3, 3), to draw."""

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.grid.outlines import floors_at
from blocky_planet.tactics.body import Body
from blocky_planet.tactics.generation.space import any_level, compass, level
from blocky_planet.tactics.navmesh import LevelGround
from blocky_planet.tactics.walking import PlanetGround
from blocky_planet.util.arrays import Floats
from blocky_planet.util.vec3_rows import dots

# Each layer lies a little higher than the last, or they would flicker.
_SURFACE_LIFT, _BORDER_LIFT, _EDGE_LIFT = 0.04, 0.06, 0.08
_TILE_SIZE, _BORDER_WIDTH, _EDGE_WIDTH = 0.88, 0.16, 0.08
_LEVEL_TILE, _TILE_LIFT = 0.5, 0.05


def halves(quads: Floats) -> Floats:
    return quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3, 3)


def walkable_surface(ground: PlanetGround | LevelGround, center: Triple, radius: float) -> Floats:
    """A tile for each block of a planet within the radius, or all of a level."""
    if isinstance(ground, LevelGround):
        triangles = ground.walkable_triangles()
    else:
        triangles = halves(_block_tiles(ground, ground.standing_places(center, radius, 1)))
    return _lifted(ground, triangles, _SURFACE_LIFT)


def floor_tiles(
    ground: PlanetGround | LevelGround, center: Triple, radius: float, body: Body
) -> tuple[Floats, Floats]:
    """The places where a body can stand, and a quad (n, 4, 3) that lies on the floor at each."""
    if isinstance(ground, PlanetGround):
        feet = ground.standing_places(center, radius, 1, body)
        return feet, _lifted(ground, _block_tiles(ground, feet), _TILE_LIFT)
    feet = ground.standing_places(center, radius, _LEVEL_TILE, body)
    ups = ground.up_at(feet)
    floors = ground.cast(feet + ups * _LEVEL_TILE, -ups, np.full(len(feet), 2 * _LEVEL_TILE))
    is_sloped = np.isfinite(floors.distances) & (dots(floors.normals, ups) > 0.5)
    normals = np.where(is_sloped[:, None], floors.normals, ups)
    sides = compass(any_level(ups), ups, 4) * _LEVEL_TILE / 2
    corners = sides + np.roll(sides, 1, axis=1)
    rises = -dots(corners, normals[:, None]) / dots(ups, normals)[:, None]
    return feet, feet[:, None] + corners + ups[:, None] * (rises[..., None] + _TILE_LIFT)


def _block_tiles(ground: PlanetGround, feet: Floats) -> Floats:
    quads = floors_at(ground.planet.grid.layout, feet)
    middles = quads.mean(axis=1, keepdims=True)
    tiles: Floats = middles + (quads - middles) * _TILE_SIZE
    return tiles


def surface_edges(ground: PlanetGround | LevelGround, center: Triple, radius: float) -> tuple[Floats, Floats]:
    """A strip along each edge, and a wider one under it for its border."""
    starts, ends = ground.edges(center, radius)
    ups = ground.up_at(starts)

    def strips(width: float, lift: float) -> Floats:
        across = level(np.cross(ends - starts, ups), ups) * width / 2
        quads = np.stack([starts - across, starts + across, ends + across, ends - across], axis=1)
        return _lifted(ground, halves(quads), lift)

    return strips(_EDGE_WIDTH, _EDGE_LIFT), strips(_BORDER_WIDTH, _BORDER_LIFT)


def _lifted(ground: PlanetGround | LevelGround, triangles: Floats, lift: float) -> Floats:
    return triangles + ground.up_at(triangles.reshape(-1, 3)).reshape(triangles.shape) * lift
