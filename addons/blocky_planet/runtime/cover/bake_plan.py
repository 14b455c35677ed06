"""What a CoverMap bakes: where, and from what."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from addons.blocky_planet.resources import baked_cover
from addons.blocky_planet.resources.baked_cover import BakedCover
from addons.blocky_planet.runtime.common.conversion import pose_of
from addons.blocky_planet.runtime.cover.source import CoverSource, is_planet
from addons.blocky_planet.runtime.cover.source_space import SourceSpace
from blocky_planet.checks import Triple
from blocky_planet.tactics.fingerprint import fingerprint, of_hints
from blocky_planet.tactics.generation import CoverField, CoverSettings, Hint
from blocky_planet.tactics.generation.space import Sphere, level
from blocky_planet.tactics.points import Points

if TYPE_CHECKING:
    from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet

EVERYWHERE: Sphere = (0.0, 0.0, 0.0), math.inf
LARGEST_PLANET_BAKED_WHOLE = 96


class BakePlan(NamedTuple):
    """Everything that a bake depends on."""

    source: CoverSource
    settings: CoverSettings
    hints: list[Hint]
    spheres: list[Sphere]
    """Empty on a large planet with nothing to bake round."""

    def fingerprint(self) -> str:
        script = self.source.node.terrain_script if is_planet(self.source.node) else None
        code = script.source_code if script else ""
        return fingerprint(self.source.ground, self.settings, self.hints, self.spheres, code)

    def pack(self, field: CoverField) -> BakedCover:
        """Stores the points of a field that has baked this plan."""
        baked = baked_cover.pack(field.store, self.spheres)
        baked.stage_counts, baked.fingerprint = field.dropped, self.fingerprint()
        baked.hints_fingerprint, baked.in_metres = of_hints(self.hints), True
        return baked


def in_metres(points: Points, space: SourceSpace) -> None:
    """Converts the points of a bake that is in the units of its region, which may be scaled."""
    axes = pose_of(space.of_node)[:3]
    for name in "position", "peek_left", "peek_right":
        points[name] = points[name] @ axes
    points["facing"] = level(points["facing"] @ np.linalg.inv(axes).T, points["up"])
    points["height"] *= np.linalg.norm(axes[1])


def spheres_on(
    planet: "BlockyPlanet", map_place: Triple, hints: Iterable[Hint], radius: float
) -> list[Sphere]:
    """The spheres to bake. A map at the centre takes a small planet whole, or else its hints' areas."""
    if _is_central(map_place) and planet.radius <= LARGEST_PLANET_BAKED_WHOLE:
        return [((0.0, 0.0, 0.0), planet.get_terrain_top())]
    centers: list[Triple] = []
    for place in map_place, *sorted(hint.position for hint in hints):
        if not _is_central(place):
            center = _near_the_ground(planet, place, radius / 2)
            if all(math.dist(center, other) > radius / 2 for other in centers):
                centers.append(center)
    return [(center, radius) for center in centers]


def _is_central(place: Triple) -> bool:
    return math.hypot(*place) < 1


def _near_the_ground(planet: "BlockyPlanet", place: Triple, reach: float) -> Triple:
    """A place under the ground stays where it is, since it may be in a cave."""
    x, y, z = surface = planet.core.surface_point(place).tolist()
    return (x, y, z) if np.linalg.norm(place) > np.linalg.norm(surface) + reach else place
