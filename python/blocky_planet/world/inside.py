"""Points, rays and bodies that are inside solid blocks, and their ways out."""

import numpy as np

from blocky_planet.grid.cells import Cell
from blocky_planet.util.arrays import Flags, Floats
from blocky_planet.world.raycast.many_rays import RayHits
from blocky_planet.world.raycast.rays import HIT, advance_rays, new_batch
from blocky_planet.world.world import World

_PAST_A_FACE = 1e-6
# A block's collider is flat, and lies under the block's curved top by up to this, divided by the radius.
_SAG, _MOST_SAG = 0.7, 0.3
_ROUNDING = 0.002
# Physics lets a body at rest sink this far.
_SLOP = 0.03
_GAP = 0.01
_FARTHEST_UP, _FARTHEST_ASIDE, _MOST_WALLS = 128.0, 16.0, 32
# Ground is likelier to carry a body that goes up, so another way must be this much shorter.
_SHARE_OF_THE_WAY_UP = 0.5
_BEARINGS = np.linspace(0, 2 * np.pi, 8, endpoint=False)


def are_solid(planet: World, points: Floats) -> Flags:
    solid: Flags = planet.raycast_many(points, (0.0, 1.0, 0.0), 0.0).distances == 0
    return solid


def solid_cells(planet: World, points: Floats) -> set[Cell]:
    """Returns the cells of solid blocks that hold any of the points, whether in a shape's boxes or not."""
    batch = new_batch(points, np.tile((0.0, 1.0, 0.0), (len(points), 1)), np.zeros(len(points)))
    layout, stops, top = planet.grid.layout, planet.library.solid, planet.editor.empty_above
    no_boxes = np.zeros((len(stops), 2), np.int64)
    planet.store.run(
        lambda table: advance_rays(layout, table._replace(box_spans=no_boxes), stops, top, batch)
    )
    return set(map(tuple, batch.cells[batch.states == HIT, 0].tolist()))


def are_buried(planet: World, points: Floats) -> Flags:
    """Whether each is deeper in solid blocks than the middle of a thin body that lies on them."""
    buried = are_solid(planet, points)
    if buried.any():
        buried &= are_solid(planet, _lifted(points, _SLOP))
    return buried


def are_behind_colliders(planet: World, points: Floats) -> Flags:
    """Like `are_solid`, but a point between a block's curved top and its flat collider is outside."""
    return are_solid(planet, points) & are_solid(planet, _lifted(points, _ROUNDING))


def first_faces(planet: World, origins: Floats, directions: Floats, reaches: Floats) -> RayHits:
    """Finds where rays first enter a solid block from the open. It ignores the blocks that they start in."""
    hits = planet.raycast_many(origins, directions, reaches)
    inside = np.flatnonzero(hits.distances == 0)
    if not len(inside):
        return hits
    origins, units, reaches = origins[inside], directions[inside], reaches[inside]
    units /= np.linalg.norm(units, axis=1, keepdims=True)
    is_deep = are_behind_colliders(planet, origins)
    origins = np.where(is_deep[:, None], origins, _lifted(origins, _ROUNDING))
    skipped = np.minimum(is_deep * _distances_to_open(planet, origins, units, reaches), reaches)
    later = planet.raycast_many(origins + units * skipped[:, None], units, reaches - skipped)
    is_hit = np.isfinite(later.distances) & (skipped < reaches)
    hits.positions[inside] = later.positions * is_hit[:, None]
    hits.normals[inside] = later.normals * is_hit[:, None]
    hits.distances[inside] = np.where(is_hit, skipped + later.distances, np.inf)
    return hits


def way_out(planet: World, centers: Floats, half_axes: Floats) -> Floats:
    """A short move that takes some boxes out of the blocks together. `half_axes` is (boxes, 3, 3).

    It clears each box's middle line along the way. Physics can push out whatever has its middle in the open.
    """
    middle = centers.mean(axis=0)
    height = float(np.linalg.norm(middle))
    up = middle / height if height else np.array([0.0, 1.0, 0.0])
    rise = _shifts(planet, centers, half_axes, up[None], _FARTHEST_UP)[0]
    if np.isinf(rise):
        rise = max(float(np.linalg.norm(planet.surface_point(up))) - height, 0.0)
        rise += _shifts(planet, centers + up * rise, half_axes, up[None], np.inf)[0]
    east = np.cross(up, np.eye(3)[np.abs(up).argmin()])
    east /= np.linalg.norm(east)
    ways = np.vstack(
        [np.outer(np.cos(_BEARINGS), east) + np.outer(np.sin(_BEARINGS), np.cross(up, east)), -up]
    )
    shifts = _shifts(planet, centers, half_axes, ways, min(_SHARE_OF_THE_WAY_UP * rise, _FARTHEST_ASIDE))
    # A way that was clear already leads nowhere.
    shifts[shifts == 0] = np.inf
    best = shifts.argmin()
    move: Floats = (
        ways[best] * shifts[best] if np.isfinite(shifts[best]) else up * np.nan_to_num(rise, posinf=0)
    )
    return move


def _shifts(planet: World, centers: Floats, half_axes: Floats, ways: Floats, most: float) -> Floats:
    """Measures how far the boxes must move each way until all are clear. It is infinite beyond `most`."""
    extents = np.abs(np.einsum("bij,wj->wbi", half_axes, ways)).sum(axis=2)
    units = np.repeat(ways, len(centers), axis=0)
    rears = (centers - ways[:, None] * extents[..., None]).reshape(-1, 3)
    shifts, is_clear = np.zeros(len(ways)), np.zeros(len(ways), np.bool_)
    for _ in range(_MOST_WALLS):
        starts = rears + units * np.minimum(shifts, most).repeat(len(centers))[:, None]
        entries = planet.raycast_many(starts, units, 2 * extents.ravel()).distances
        blocked, needs = np.flatnonzero(np.isfinite(entries)), np.zeros(len(units))
        walls = starts[blocked] + units[blocked] * (entries[blocked, None] + _PAST_A_FACE)
        depths = _distances_to_open(planet, walls, units[blocked], np.full(len(blocked), most))
        needs[blocked] = entries[blocked] + depths + _GAP
        further = needs.reshape(len(ways), -1).max(axis=1)
        shifts, is_clear = shifts + further, further == 0
        if (is_clear | (shifts > most)).all():
            break
    return np.where(is_clear & (shifts <= most), shifts, np.inf)


def _distances_to_open(planet: World, origins: Floats, units: Floats, reaches: Floats) -> Floats:
    """Measures to just past where each ray leaves solid blocks. The result may exceed the ray's reach."""
    top = planet.editor.empty_above
    to_open = planet.cast(~planet.library.solid, origins, units, reaches, as_cubes=True).distances
    # Rays end where the blocks do, which may be straight out of a solid one.
    along = np.einsum("ij,ij->i", origins, units)
    to_top = np.sqrt(np.maximum(along**2 + top**2 - np.einsum("ij,ij->i", origins, origins), 0.0)) - along
    distances: Floats = np.minimum(to_open, np.maximum(to_top, 0.0)) + _PAST_A_FACE
    return distances


def _lifted(points: Floats, margin: float) -> Floats:
    radii = np.maximum(np.linalg.norm(points, axis=1, keepdims=True), _PAST_A_FACE)
    lifted: Floats = points * (1 + (np.minimum(_SAG / radii, _MOST_SAG) + margin) / radii)
    return lifted
