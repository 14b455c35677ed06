"""What can be walked on of one region. Z is up here.

A baked mesh floats above the floor, and knows nothing of what has changed since. So it is lowered, and the
props that stand on it are cut out. A region's work is kept until the props near it change.
"""

import numpy as np

from blocky_planet.tactics.colliders.geometry import area_vectors
from blocky_planet.tactics.colliders.props import Prop
from blocky_planet.tactics.colliders.tree import Tree, bounds_of, build_tree, overlapping
from blocky_planet.tactics.navmesh.carving import SMALLEST_AREA, carved
from blocky_planet.tactics.navmesh.fitting import Fit, fitted
from blocky_planet.tactics.navmesh.floors import ABOVE, UP, Floors
from blocky_planet.tactics.navmesh.holes import Hole, holes_for
from blocky_planet.tactics.navmesh.navigation import Region
from blocky_planet.util.arrays import Floats, Ints

# No body is taller than this, so what lies farther from a region is never in its way.
_PROP_REACH = 8.0


def facing_up(triangles: Floats) -> Floats:
    """Turns triangles over where needed, and drops those with no area to stand on."""
    areas = area_vectors(triangles)[:, 2]
    return np.where(areas[:, None, None] < 0, triangles[:, ::-1], triangles)[np.abs(areas) > SMALLEST_AREA]


def measure_gap(triangles: Floats, floors: Floors) -> float | None:
    """How far a mesh usually floats above its floor, or None unless colliders lie under most of it."""
    areas, gaps = np.abs(area_vectors(triangles)[:, 2]), floors.gaps(triangles.mean(axis=1))
    if not areas[np.isinf(gaps)].sum() < areas[gaps > -ABOVE].sum() / 2:
        return None
    found = np.isfinite(gaps) & (gaps > -ABOVE)
    return float(np.quantile(gaps[found], 0.5, weights=areas[found], method="inverted_cdf"))


def props_near(region: Region, floors: Floors, bounds: Floats) -> tuple[Prop, ...]:
    """The solid ones. `bounds` are those of all props."""
    low, high = region.bounds[0] - _PROP_REACH, region.bounds[1] + _PROP_REACH
    near = np.flatnonzero(((bounds[:, 0] <= high) & (bounds[:, 1] >= low)).all(axis=1)).tolist()
    return tuple(prop for prop in map(floors.props.props.__getitem__, near) if prop.solid)


class Patch:
    """A region among these props. It takes over what still holds of the `last` patch of that region."""

    def __init__(self, region: Region, floors: Floors, props: tuple[Prop, ...], last: "Patch | None") -> None:
        self.region, self.props = region, props
        self.baked: Floats = last.baked if last else facing_up(region.triangles @ floors.axes.T)
        gap = last.gap if last and last.has_floor else measure_gap(self.baked, floors)
        self.has_floor: bool = gap is not None
        """Until colliders have lain under most of it, the mesh is taken at its word."""
        self.gap: float = gap or 0.0
        self.lowered = self.baked - UP * self.gap
        last = last if last and last.gap == self.gap else None
        self.tree: Tree = last.tree if last else build_tree(bounds_of(self.lowered))
        known = last.holes if last else {}
        found = holes_for([it for it in props if it not in known], floors.axes, self.lowered, self.tree)
        self.holes: dict[Prop, list[Hole]] = {it: found[it] if it in found else known[it] for it in props}
        self._fitted = {Fit(): self._walkable(floors)}

    def triangles_for(self, fit: Fit, floors: Floors) -> tuple[Floats, Ints]:
        """The triangles, and which of the baked ones each is a part of."""
        if fit not in self._fitted:
            walkable, origins = self._fitted[Fit()]
            triangles, parts = fitted(walkable, floors, self.props, self.region.agent, fit)
            self._fitted[fit] = triangles, origins[parts]
        return self._fitted[fit]

    def _walkable(self, floors: Floors) -> tuple[Floats, Ints]:
        holes = [hole for holes in self.holes.values() for hole in holes]
        sides = np.array([hole.sides for hole in holes]).reshape(-1, 4, 3)
        pairs = overlapping(self.tree, np.array([hole.bounds for hole in holes]).reshape(-1, 2, 3))
        triangles, origins = carved(self.lowered, sides, *pairs)
        # Godot also bakes a floor inside large solids, and the floor of a prop may have gone.
        middles = triangles.mean(axis=1)
        gaps = floors.gaps(middles)
        buried = (gaps == -ABOVE) & (floors.gaps(middles + UP / 2) == -ABOVE)
        kept = ~buried & (np.isfinite(gaps) | (not self.has_floor))
        return triangles[kept], origins[kept]
