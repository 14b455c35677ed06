"""The points that hints add: put on the floor, scanned like any other, then overridden."""

import math
from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np

from blocky_planet.tactics import body
from blocky_planet.tactics.generation import stages
from blocky_planet.tactics.generation.hints import FIRE_OVERRIDES, MOST_RAISED, Hint, most_drop, zones_of
from blocky_planet.tactics.generation.pipeline import find_points
from blocky_planet.tactics.generation.probes import REACH, cast, new_spots
from blocky_planet.tactics.generation.settings import CoverSettings
from blocky_planet.tactics.generation.space import Area, any_level, compass, level
from blocky_planet.tactics.generation.weighing import effects
from blocky_planet.tactics.ground import Ground
from blocky_planet.tactics.points import Fire, Points, new_points
from blocky_planet.tactics.store import CoverStore
from blocky_planet.util.arrays import Flags, Floats, Ints
from blocky_planet.util.vec3_rows import lengths_of

_MOST_SUNK = 0.25
_SEARCH_DIRECTIONS = 16
_IN_A_WALL = "This hint is inside a wall or under the floor. Move it out, to where an NPC's feet would be."
_IN_THE_AIR = f"This hint is in the air. Move it down to within {MOST_RAISED:g} m of a floor."
_NO_ROOM = "This hint has no room for a crouching NPC. Move it out from under what is above it."
_NO_WALLS = "This hint's box has no cover in it. Move or grow it, to take in the floor beside a wall."
_OBSTACLE_GONE = "This hint gives no cover, as the obstacle that it had is gone."
IN_THE_OPEN = (
    "This hint gives no cover, as no obstacle is in front of it. Move it to within 1 m of one, "
    'or set "protection" in its overrides if it belongs in the open.'
)


class Added(NamedTuple):
    """The verdict on one hint. A point in the open is added, yet has a problem."""

    points: Points
    """With the hint's own weight and tags, and none from zones."""
    problem: str
    is_shielded: bool
    """Whether any of the points has an obstacle that hides a crouching NPC."""


def add_points(
    ground: Ground, hints: Sequence[Hint], store: CoverStore, once_shielded: Container[Hint] = ()
) -> list[Added]:
    """Scans hints of the mode "add". The store only numbers the materials and tags."""
    placed = [hint for hint in hints if hint.shape != "box"]
    scanned = iter(_scan(ground, placed, store, once_shielded) if placed else ())
    return [_in_box(ground, hint, store) if hint.shape == "box" else next(scanned) for hint in hints]


def _in_box(ground: Ground, hint: Hint, store: CoverStore) -> Added:
    area = Area(np.array(hint.position), math.hypot(*hint.size) / 2 + _MOST_SUNK)
    points, _ = find_points(ground, area, CoverSettings(spacing=hint.spacing))
    points = points[effects(zones_of([hint], store), points["position"])[0]]
    _override(points, hint, [ground.materials[index] for index in points["material"]], store)
    return Added(points, "" if len(points) else _NO_WALLS, bool(len(points)))


def _scan(
    ground: Ground, hints: Sequence[Hint], store: CoverStore, once_shielded: Container[Hint]
) -> list[Added]:
    """All the hints' rays go in the same batches, since a level may start with thousands."""
    offsets = [_offsets_along(hint) for hint in hints]
    owners = np.repeat(np.arange(len(hints)), [len(it) for it in offsets])
    feet, ups, messages = _find_floors(ground, hints, owners, np.concatenate(offsets))
    stands = messages == ""
    facings = np.array([hint.facing or (0.0, 0.0, 0.0) for hint in hints])[owners]
    points, has_obstacle, is_shielded = _scan_places(ground, feet[stands], facings[stands], ups[stands])
    places, rows = (np.searchsorted(it, np.arange(len(hints) + 1)) for it in (owners, owners[stands]))
    verdicts = []
    for index, hint in enumerate(hints):
        own = slice(rows[index], rows[index + 1])
        if own.start == own.stop:
            verdicts.append(Added(new_points(0), str(messages[places[index]]), False))
            continue
        found = zip(points["material"][own].tolist(), has_obstacle[own].tolist(), strict=True)
        _override(points[own], hint, [ground.materials[it] if is_hit else "" for it, is_hit in found], store)
        verdicts.append(_judge(hint, points[own], has_obstacle[own], is_shielded[own], hint in once_shielded))
    return verdicts


def _offsets_along(hint: Hint) -> Floats:
    """From end to end, and no closer than the spacing."""
    length = hint.size[0]
    gaps = int(length / hint.spacing + 1e-3)
    return np.linspace(-length / 2, length / 2, gaps + 1) if gaps else np.zeros(1)


def _find_floors(
    ground: Ground, hints: Sequence[Hint], owners: Ints, offsets: Floats
) -> tuple[Floats, Floats, Points]:
    """The feet and the up of each place, and what is wrong with it."""
    middles, directions = np.array([(hint.position, hint.axes[0]) for hint in hints])[owners].swapaxes(0, 1)
    places = middles + directions * offsets[:, None]
    ups, lifts = ground.up_at(places), np.full(len(places), _MOST_SUNK)
    drops = cast(ground, places + ups * _MOST_SUNK, -ups, _MOST_SUNK + most_drop(offsets)).distances
    # A line may run into a slope or a step, so its places try again from a step higher.
    if (buried := (drops == 0) & (offsets != 0)).any():
        lifts[buried] += body.STEP_UP
        starts = places[buried] + ups[buried] * lifts[buried, None]
        drops[buried] = cast(ground, starts, -ups[buried], lifts[buried]).distances
    feet = places + ups * np.where(np.isfinite(drops), lifts - drops, 0)[:, None]
    headroom = cast(ground, feet + ups * 0.05, ups, body.CROUCHED_HEAD).distances
    faults = [drops == 0, np.isinf(drops), np.isfinite(headroom)]
    return feet, ups, np.select(faults, [_IN_A_WALL, _IN_THE_AIR, _NO_ROOM], "")


def _scan_places(ground: Ground, feet: Floats, facings: Floats, ups: Floats) -> tuple[Points, Flags, Flags]:
    """A point for each place, whether it has an obstacle, and whether that hides a crouching NPC."""
    facings = level(facings, ups)
    unaimed = lengths_of(facings) < 0.5
    facings[unaimed] = _towards_nearest_wall(ground, feet[unaimed], ups[unaimed])
    spots = new_spots(feet, facings, ups)
    has_obstacle = stages.find_obstacle(ground, spots, may_turn=False, least_depth=0)
    is_high_enough = stages.measure_stance(ground, spots)
    stages.try_sides(ground, spots)
    stages.measure_protection(ground, spots)
    points = stages.describe(ground, spots)
    points["height"][~is_high_enough] = np.where(has_obstacle, body.CROUCHED_CHEST, 0)[~is_high_enough]
    points["health"][~has_obstacle] = math.inf
    return points, has_obstacle, has_obstacle & is_high_enough


def _judge(hint: Hint, points: Points, has_obstacle: Flags, is_shielded: Flags, was_shielded: bool) -> Added:
    """A designer may put a point in the open, but a line skips its wall's gaps."""
    may_be_open, shielded = "protection" in hint.overrides, bool(is_shielded.any())
    if hint.shape == "line":
        points = points[has_obstacle | may_be_open]
        return Added(points, "" if len(points) else IN_THE_OPEN, shielded)
    problem = "" if may_be_open or points["protection"][0] or points["height"][0] else IN_THE_OPEN
    if was_shielded and hint.is_lost_with_obstacle and not shielded:
        return Added(points[:0], problem or _OBSTACLE_GONE, False)
    return Added(points, problem, shielded)


def _towards_nearest_wall(ground: Ground, feet: Floats, ups: Floats) -> Floats:
    directions = compass(any_level(ups), ups, _SEARCH_DIRECTIONS)
    origins = np.broadcast_to((feet + ups * body.CROUCHED_CHEST)[:, None], directions.shape)
    hits = cast(ground, origins, directions, REACH)
    nearest = np.arange(len(feet)), hits.distances.argmin(axis=1)
    facings = level(np.where(np.isfinite(hits.distances[nearest])[:, None], -hits.normals[nearest], 0), ups)
    return np.where(lengths_of(facings)[:, None] > 0.5, facings, directions[:, 0])


def _override(points: Points, hint: Hint, materials: list[str], store: CoverStore) -> None:
    points["hinted"], points["weight"], points["tags"] = True, hint.weight, store.tag_mask(hint.tags)
    points["material"] = [store.material_index(hint.overrides.get("material", name)) for name in materials]
    for name, value in hint.overrides.items():
        if name in FIRE_OVERRIDES:
            _override_fire(points, FIRE_OVERRIDES[name], allow=value)
        elif name != "material":
            points[name] = value


def _override_fire(points: Points, ways: Fire, *, allow: bool) -> None:
    if not allow:
        points["fire"] &= ~np.uint8(ways)
        return
    lacking = points["fire"] & int(ways) == 0
    points["fire"][lacking] |= np.uint8(ways)
    step = np.cross(points["facing"], points["up"]) * body.ARM
    if ways == Fire.LEFT:
        points["peek_left"][lacking] = (points["position"] - step)[lacking]
    elif ways == Fire.RIGHT:
        points["peek_right"][lacking] = (points["position"] + step)[lacking]
