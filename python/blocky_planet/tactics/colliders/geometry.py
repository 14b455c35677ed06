"""Points and triangles, for kernels."""

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner
from blocky_planet.util.arrays import Floats
from blocky_planet.util.vec3 import cross, distance_between, dot, minus, plus


def area_vectors(triangles: Floats) -> Floats:
    """Returns each triangle's normal, by the right-hand rule, with a length of twice its area."""
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])


@inline
def corner(shapes: Floats, index: int, which: int) -> Triple:
    return shapes[index, which, 0], shapes[index, which, 1], shapes[index, which, 2]


@inline
def area_vector(triangles: Floats, index: int) -> Triple:
    first = corner(triangles, index, 0)
    return cross(minus(corner(triangles, index, 1), first), minus(corner(triangles, index, 2), first))


@inner
def nearest_on_triangle(triangles: Floats, index: int, point: Triple) -> Triple:
    normal = area_vector(triangles, index)
    nearest, least = point, np.inf
    for side in range(3):
        start = corner(triangles, index, side)
        edge, offset = minus(corner(triangles, index, (side + 1) % 3), start), minus(point, start)
        if dot(cross(edge, offset), normal) < 0:
            on_edge = plus(start, edge, min(max(dot(offset, edge) / dot(edge, edge), 0.0), 1.0))
            if distance_between(on_edge, point) < least:
                nearest, least = on_edge, distance_between(on_edge, point)
    if least < np.inf:
        return nearest
    return plus(point, normal, dot(minus(corner(triangles, index, 0), point), normal) / dot(normal, normal))
