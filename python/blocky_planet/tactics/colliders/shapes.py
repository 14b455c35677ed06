"""Collision shapes as triangles, (triangles, 3, 3), anticlockwise from outside. Their own axis is Y."""

import itertools
from collections.abc import Sequence

import numpy as np

from blocky_planet.tactics.colliders.geometry import area_vectors
from blocky_planet.util.arrays import Floats

# With these, a round shape's facets are within 1% of its radius.
_SEGMENTS = 32
_RINGS_TO_A_POLE = 8

_BOX_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
_BOX_SIDES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
_UNIT_BOX = _BOX_CORNERS[_BOX_SIDES[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)]


def box(size: Sequence[float]) -> Floats:
    return np.asarray(_UNIT_BOX * np.asarray(size, np.float64))


def cylinder(radius: float, height: float) -> Floats:
    return _revolved(np.array([0, radius, radius, 0]), np.array([-0.5, -0.5, 0.5, 0.5]) * height)


def capsule(radius: float, height: float) -> Floats:
    """The height includes the caps, so a sphere's is twice its radius."""
    angles = np.linspace(0, np.pi / 2, _RINGS_TO_A_POLE + 1)
    radii, heights = radius * np.cos(angles), radius * np.sin(angles) + max(height / 2 - radius, 0)
    return _revolved(np.r_[radii[::-1], radii], np.r_[-heights[::-1], heights])


def height_map(heights: Floats) -> Floats:
    """Rows run along X, a metre apart and centred. A height that is not finite makes a hole."""
    depth, width = heights.shape
    x, z = np.meshgrid(np.arange(width) - (width - 1) / 2, np.arange(depth) - (depth - 1) / 2)
    return _sheet(np.stack([x, heights, z], axis=-1))


def convex_hull(points: Floats) -> Floats:
    """Grows a tetrahedron towards the farthest point outside it. Points in one plane give no triangles."""
    faces = _first_tetrahedron(points) if len(points) >= 4 else []
    tolerance = 1e-6 * np.ptp(points) if faces else 0.0
    outside = np.arange(len(points))
    while faces:
        normals = area_vectors(points[faces])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        heights = points[outside] @ normals.T - (normals * points[faces][:, 0]).sum(axis=1)
        farthest = heights.max(axis=1).argmax()
        seen = heights[farthest] > tolerance
        if not seen.any():
            break
        edges = {edge for a, b, c in itertools.compress(faces, seen) for edge in ((a, b), (b, c), (c, a))}
        faces = list(itertools.compress(faces, ~seen))
        faces += [(a, b, int(outside[farthest])) for a, b in sorted(edges) if (b, a) not in edges]
        outside = outside[heights.max(axis=1) > tolerance]
    return points[np.array(faces, np.int64).reshape(-1, 3)]


def _first_tetrahedron(points: Floats) -> list[tuple[int, int, int]]:
    a = int(np.linalg.norm(points - points[0], axis=1).argmax())
    offsets = points - points[a]
    b = int(np.linalg.norm(offsets, axis=1).argmax())
    c = int(np.linalg.norm(np.cross(offsets[b], offsets), axis=1).argmax())
    volumes = offsets @ np.cross(offsets[b], offsets[c])
    d = int(np.abs(volumes).argmax())
    if not abs(volumes[d]) > 1e-9 * np.linalg.norm(offsets[b]) ** 3:
        return []
    if volumes[d] > 0:
        b, c = c, b
    return [(a, b, c), (b, a, d), (c, b, d), (a, c, d)]


def _revolved(radii: Floats, heights: Floats) -> Floats:
    angles = np.linspace(0, 2 * np.pi, _SEGMENTS + 1)
    x, z = np.outer(radii, np.cos(angles)), np.outer(radii, np.sin(angles))
    return _sheet(np.stack([x, np.broadcast_to(heights[:, None], x.shape), z], axis=-1))


def _sheet(grid: Floats) -> Floats:
    first, right, below, last = grid[:-1, :-1], grid[:-1, 1:], grid[1:, :-1], grid[1:, 1:]
    return np.stack([first, below, right, right, below, last], axis=2).reshape(-1, 3, 3)
