"""A level's colliders, as this package asks them: with Z up."""

from typing import NamedTuple

import numpy as np

from blocky_planet.tactics.body import Body
from blocky_planet.tactics.colliders.props import PropSet
from blocky_planet.tactics.hits import Hits
from blocky_planet.util.arrays import Flags, Floats

UP = np.array([0.0, 0.0, 1.0])
ABOVE, BELOW = 0.7, 1.0
"""The floor is looked for from this far above the mesh to this far below it."""
STEEP = 0.7
"""A face is too steep to walk on if the upward part of its normal is less."""
# A face that a mesh runs over is a slope and no step, unless it is steeper than this.
_SHEER = 0.4
STEP_SPAN = 0.16
"""A step is measured between two places this far apart, which is less than any tread."""
ASIDE = (1.3e-4, 0.7e-4, 0.0)
"""Rays start this far aside. Colliders meet at round numbers, where rounding leaves cracks between them."""


def upright_axes(up: Floats) -> Floats:
    """Points go to the space where Z is up by `@ axes.T`, and back by `@ axes`."""
    north = np.cross(up, np.eye(3)[np.abs(up).argmin()])
    north /= np.linalg.norm(north)
    return np.array([np.cross(north, up), north, up])


class Floors(NamedTuple):
    """The solid props of a level, and the axes that turn its up into Z."""

    props: PropSet
    axes: Floats

    def cast(self, origins: Floats, directions: Floats, lengths: Floats | float) -> Hits:
        rays = np.broadcast_to(directions @ self.axes, origins.shape), np.full(len(origins), lengths)
        hits = self.props.cast((origins + ASIDE) @ self.axes, *rays)
        return hits._replace(normals=hits.normals @ self.axes.T)

    def gaps(self, points: Floats) -> Floats:
        """Measures down to the floor. The gap is infinite if there is none, and -ABOVE inside a solid."""
        return self.cast(points + UP * ABOVE, -UP, ABOVE + BELOW).distances - ABOVE

    def dropped(self, points: Floats) -> tuple[Floats, Flags]:
        """The points on the floor, and whether each has one. Those with none stay where they are."""
        gaps = self.gaps(points)
        found = np.isfinite(gaps) & (gaps > -ABOVE)
        return points - np.outer(np.where(found, gaps, 0), UP), found

    def are_open(self, starts: Floats, ends: Floats, height: float) -> Flags:
        lengths = np.linalg.norm(ends - starts, axis=1)
        directions = (ends - starts) / np.maximum(lengths, 1e-9)[:, None]
        return np.isinf(self.cast(starts + UP * height, directions, lengths).distances)

    def obstruct(self, feet: Floats, body: Body) -> Flags:
        return self.props.obstruct(feet @ self.axes, self.axes[2], body)

    def rises(self, starts: Floats, ends: Floats, climb: float) -> Floats:
        """How far the floor steps up between each two places near a mesh with this climb. Slopes give 0."""
        points, middles = np.concatenate([starts, ends]), np.tile((starts + ends) / 2, (2, 1))
        above = min(climb + 0.5, 1.3)
        distances, normals, *_ = self.cast(points + UP * above, -UP, 2 * above + climb)
        slopes = np.where(normals[:, 2:] > _SHEER, normals[:, :2] / np.maximum(normals[:, 2:], _SHEER), 0)
        heights = points[:, 2] - distances - ((middles - points)[:, :2] * slopes).sum(axis=1)
        heights[np.isinf(distances) | (distances == 0)] = np.nan
        return np.asarray(np.nan_to_num(heights[len(starts) :] - heights[: len(starts)]))
