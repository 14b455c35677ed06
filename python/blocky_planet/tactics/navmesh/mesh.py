"""Walkable triangles, and how they join. Z is up here, and triangles are anticlockwise from above."""

import numpy as np

from blocky_planet.tactics.colliders.geometry import area_vectors
from blocky_planet.tactics.colliders.tree import bounds_of, build_tree, overlapping
from blocky_planet.util.arrays import Floats, Ints, enumerate_groups

# Sides join where they overlap, since neither holes nor hand-made meshes meet corner to corner.
_GAP = 1e-4
_STEP = 0.3


def facing_up(triangles: Floats) -> Floats:
    """Turns triangles over where needed, and drops those with no area to stand on."""
    areas = area_vectors(triangles)[:, 2]
    return np.where(areas[:, None, None] < 0, triangles[:, ::-1], triangles)[np.abs(areas) > 1e-9]


class WalkMesh:
    """A navigation mesh, in the arrays that the path kernels read."""

    def __init__(self, triangles: Floats) -> None:
        self.triangles = triangles
        self.tree = build_tree(bounds_of(triangles))
        sides = np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=2).reshape(-1, 2, 3)
        side, other, spans = _shared_spans(sides)
        self.boundary = _parts(sides, *_unshared_spans(sides, side, spans))
        """Start and end of each edge, with the mesh on its left."""
        once = side < other
        self.portals = _parts(sides, side[once], spans[once])
        """The right and left end of each, on leaving the first of its triangles."""
        self.portal_triangles = np.column_stack([side[once], other[once]]) // 3
        listed = np.argsort(self.portal_triangles.ravel(), kind="stable")
        self.exits = listed // 2
        """Each triangle's portals, from its `first_exits` to the next triangle's."""
        self.first_exits = np.searchsorted(
            self.portal_triangles.ravel()[listed], np.arange(len(triangles) + 1)
        )

    def grid_points(self, center: Floats, radius: float, spacing: float) -> Floats:
        """Returns the points where upright lines on an even grid meet the triangles near the centre."""
        _, near = overlapping(self.tree, np.array([[center - radius, center + radius]]))
        triangles = self.triangles[near]
        low = np.ceil(np.maximum(triangles.min(axis=1), center - radius)[:, :2] / spacing).astype(np.int64)
        high = np.floor(np.minimum(triangles.max(axis=1), center + radius)[:, :2] / spacing).astype(np.int64)
        sizes = np.maximum(high - low + 1, 0)
        owner, place = enumerate_groups(sizes.prod(axis=1))
        plan = (low[owner] + np.column_stack(np.divmod(place, sizes[owner, 1]))) * spacing
        offsets = triangles[owner, :, :2] - plan[:, None]
        weights = _turn(np.roll(offsets, -1, axis=1), np.roll(offsets, -2, axis=1))
        heights = (weights * triangles[owner, :, 2]).sum(axis=1) / weights.sum(axis=1)
        points = np.column_stack([plan, heights])[(weights >= -1e-9).all(axis=1)]
        points = points[np.lexsort(points.T[::-1])]
        # A point on a shared side is found from both triangles.
        return np.asarray(points[np.abs(np.diff(points, axis=0, prepend=np.inf)).max(axis=1) > 1e-3])


def _turn(first: Floats, second: Floats) -> Floats:
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]


def _lengths(sides: Floats) -> Floats:
    return np.asarray(np.linalg.norm(sides[:, 1, :2] - sides[:, 0, :2], axis=1))


def _parts(sides: Floats, side: Ints, spans: Floats) -> Floats:
    """A span is from and to, as shares of a side's length."""
    return np.asarray(sides[side, :1] + (sides[side, 1:] - sides[side, :1]) * spans[:, :, None])


def _shared_spans(sides: Floats) -> tuple[Ints, Ints, Floats]:
    side, other = overlapping(
        build_tree(bounds_of(sides)), bounds_of(sides, _GAP) + np.outer([-1, 1], [0, 0, _STEP])
    )
    steps, lengths = sides[:, 1] - sides[:, 0], _lengths(sides)
    headings = steps[:, :2] / lengths[:, None]
    opposed = ((headings[side] * headings[other]).sum(axis=1) < -0.999) & (side // 3 != other // 3)
    side, other = side[opposed], other[opposed]
    reaches = ((sides[other, ::-1, :2] - sides[side, :1, :2]) * headings[side, None]).sum(axis=2)
    spans = np.clip(reaches / lengths[side, None], 0, 1)
    offsets = _parts(sides, side, spans) - sides[other, :1]
    shares = (offsets[..., :2] * headings[other, None]).sum(axis=2) / lengths[other, None]
    gaps = np.abs(offsets - steps[other, None] * shares[:, :, None])
    joined = (gaps < (_GAP, _GAP, _STEP)).all(axis=(1, 2)) & (np.diff(spans)[:, 0] * lengths[side] > _GAP)
    return side[joined], other[joined], spans[joined]


def _unshared_spans(sides: Floats, side: Ints, spans: Floats) -> tuple[Ints, Floats]:
    """Lays the sides along one line, with the space between them counted as shared, and finds the gaps."""
    places = 2.0 * np.arange(-1, len(sides))
    shared = np.concatenate([spans + 2.0 * side[:, None], places[:, None] + (1, 2)])
    shared = shared[np.argsort(shared[:, 0])]
    gaps = np.column_stack([np.maximum.accumulate(shared[:-1, 1]), shared[1:, 0]])
    owner = (gaps[:, 1] // 2).astype(np.int64)
    wide = np.diff(gaps)[:, 0] * _lengths(sides)[owner] > 10 * _GAP
    return owner[wide], gaps[wide] - 2.0 * owner[wide, None]
