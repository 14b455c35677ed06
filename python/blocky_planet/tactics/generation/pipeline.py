"""One job of cover generation: the five stages, cheapest first. It reads the ground, never the store."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from blocky_planet import checks
from blocky_planet.tactics.generation import candidates, crowding, stages
from blocky_planet.tactics.generation.probes import Spots, new_spots
from blocky_planet.tactics.generation.progress import Report, unheard
from blocky_planet.tactics.generation.settings import CoverSettings
from blocky_planet.tactics.generation.space import Area
from blocky_planet.tactics.ground import Ground
from blocky_planet.tactics.points import Points
from blocky_planet.util.arrays import Flags, Ints

STAGES = ("spacing", "open", "height", "sides", "scan")
# Of a job's time, roughly, once each step has ended.
_SHARE_DONE = {"candidates": 0.4, "open": 0.5, "height": 0.55, "sides": 0.65, "spacing": 0.75}
_LONGEST_SLIDE = 1.0
_WIDEST_MARGIN = 16.0


def checked_sphere(center: Iterable[float], radius: float) -> Area:
    return Area(np.array(checks.point("center", center)), checks.number("radius", radius, 0, math.inf))


class Outcome(NamedTuple):
    """The result of one job: the points to keep, remove and add, and what each stage dropped."""

    kept: Points
    """Old points that are still good, with their ids and new properties."""
    gone: Ints
    new: Points
    dropped: dict[str, int]


def survey(
    ground: Ground, area: Area, settings: CoverSettings, old: Points, afresh: bool, report: Report = unheard
) -> Outcome:
    """Generates an area's cover. With `afresh`, an old point stays only if a first bake would make it."""
    found, dropped = find_points(ground, area, settings, report)
    rows, old_rows = crowding.same_points(found, old)
    found["id"][rows] = old["id"][old_rows]
    kept = found[rows]
    if not afresh and len(old_rows) < len(old):
        kept = np.concatenate([kept, scan_again(ground, np.delete(old, old_rows), settings)])
    return Outcome(kept, np.setdiff1d(old["id"], kept["id"]), np.delete(found, rows), dropped)


def find_points(
    ground: Ground, area: Area, settings: CoverSettings, report: Report = unheard
) -> tuple[Points, dict[str, int]]:
    """The points of an area before any hints, with the ground's materials, and what each stage dropped."""
    report(0)
    by_edges = settings.method == "edges"
    # Spots just outside may slide in, or crowd out others. On a grid, that passes down a longer chain.
    margin = _LONGEST_SLIDE + min(
        (2 if by_edges else 6) * crowding.wall_gap(settings.spacing), _WIDEST_MARGIN
    )
    spots, total = (candidates.along_edges if by_edges else candidates.on_grid)(
        ground, area, margin, settings
    )
    report(_SHARE_DONE["candidates"])
    dropped = dict.fromkeys(STAGES, 0)
    dropped["spacing" if by_edges else "open"] = total - int(np.count_nonzero(spots["counted"]))

    def survivors(stage: str, passed: Flags) -> Spots:
        dropped[stage] += int(np.count_nonzero(spots["counted"] & ~passed))
        report(_SHARE_DONE[stage])
        return spots.compress(passed)  # Indexing would copy a field at a time.

    spots = survivors("open", stages.find_obstacle(ground, spots, may_turn=True))
    spots = survivors("height", stages.measure_stance(ground, spots))
    spots = survivors("sides", stages.avoids_kinks(ground, spots))
    spots = stages.slide_to_ends(ground, spots)
    spots = survivors("sides", stages.avoids_hillsides(ground, spots))
    spots = survivors("sides", stages.hides_shoulders(ground, spots))
    spots = survivors("sides", stages.try_sides(ground, spots))
    spots = survivors("spacing", crowding.thin(spots, settings.spacing))
    spots = spots[area.holds(spots["position"])]
    passed = stages.measure_protection(ground, spots) > settings.min_protection
    dropped["scan"] = int(np.count_nonzero(~passed))
    points = stages.describe(ground, spots[passed])
    report(1)
    return points, dropped


def _spots_at(points: Points) -> Spots:
    spots = new_spots(points["position"], points["facing"], points["up"])
    spots["id"] = points["id"]
    return spots


def _are_hidden(ground: Ground, spots: Spots) -> Flags:
    hidden = stages.find_obstacle(ground, spots, may_turn=False) & stages.measure_stance(ground, spots)
    return hidden & stages.hides_shoulders(ground, spots)


def glance(ground: Ground, points: Points) -> tuple[Flags, Flags]:
    """Flags the points that keep their floor and obstacle, and those that hide a standing NPC."""
    spots = _spots_at(points)
    intact = _are_hidden(ground, spots)
    return intact, spots["standing"]


def scan_again(ground: Ground, points: Points, settings: CoverSettings) -> Points:
    """Returns the points that still give cover where they are, with their ids and new properties."""
    spots = _spots_at(points)
    spots = spots[_are_hidden(ground, spots)]
    # An NPC may be sheltering there, so a point is not given up for having become a crease or a ledge.
    stages.try_sides(ground, spots)
    spots = spots[spots["fits"]]
    passed = stages.measure_protection(ground, spots) > settings.min_protection
    return stages.describe(ground, spots[passed])
