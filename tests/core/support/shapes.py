"""Shaped blocks by slow, obvious geometry that shares no code with the kernels, and places to try them."""

from functools import cache

import numpy as np

from blocky_planet import Planet, PlanetSettings
from core.support.reference import CUBE_CORNERS, CUBE_EDGES, unit


def flat_planet(radius=40, **options):
    """Stone up to sea level."""
    return Planet(PlanetSettings(radius=radius), terrain=lambda at: {"stone": at.height < 0}, **options)


def seams(planet):
    """Points where sectors meet, at sea level and where the shell above that begins."""
    roof = planet.grid.shell_radii(planet.grid.shell_count - 2)[1]
    return [
        way * radius for radius in (planet.settings.radius + 3, roof) for way in CUBE_CORNERS + CUBE_EDGES
    ]


def block_id(planet, address):
    return planet.id_at(planet.grid.cell_of(address))


def in_unit_cell(grid, address, point):
    """Where a point is in a cell, from 0 to 1: evenly on the cube's face, and in radius."""
    corners = grid.corners(address)
    face = np.eye(3)[address.sector // 2] * (-1) ** address.sector
    start, right, _, back = (corner / (corner @ face) for corner in corners[4:])
    offset, right, back = point / (point @ face) - start, right - start, back - start
    height = np.linalg.norm(point) - np.linalg.norm(corners[0])
    return np.array([offset @ right / (right @ right), height, offset @ back / (back @ back)])


def depth_in_solid(planet, point):
    """Above 0 inside a solid box, and roughly in blocks. It sees only the point's own cell."""
    if np.linalg.norm(point) >= planet.grid.ceiling:
        return -1.0
    address = planet.grid.address_at(point)
    if not planet.library.solid[block := block_id(planet, address)]:
        return -1.0
    if not (model := planet.library.variant_of(block).model):
        return 1.0
    local, depths = in_unit_cell(planet.grid, address, np.array(point)), []
    for box in model.boxes:
        cut = (box.cut[3] - local @ box.cut[:3]) / np.linalg.norm(box.cut[:3]) if box.cut else 1
        depths.append(min(*(local - box.low), *(box.high - local), cut))
    return max(depths)


@cache
def shape_names():
    library = flat_planet().library
    by_type = {}
    for block in np.flatnonzero(library.shaped):
        by_type.setdefault(library.plain_name(block).rpartition("_")[2], set()).add(library.names[block])
    return [sorted(names) for names in by_type.values()]


def scatter_shapes(planet, centers, seed, count=40, spread=2.5, only=None):
    """Sets shapes of every kind and state, and some cubes, round each point. Nothing is joined or dropped."""
    random, kinds = np.random.default_rng(seed), [*shape_names(), ["stone"], ["glass"]]
    if only:
        kinds = [names for names in kinds if names[0].partition("[")[0].endswith((*only, "stone"))]
    for center in centers:
        for point in center + random.uniform(-spread, spread, (count, 3)):
            name = str(random.choice(kinds[random.integers(len(kinds))]))
            key, index = planet.spot_of(planet.grid.cell_of(planet.grid.address_at(point)))
            keys = np.array([key])
            blocks = planet.store.read(keys)
            blocks[0, index] = planet.library.id_of(name)
            planet.editor.raise_top_over(keys)
            planet.store.write(keys, blocks)
    return planet


def level_direction(point, random):
    return unit(np.cross(point, random.normal(size=3)))


def face_towards(grid, address, other):
    """The face of a block that looks at a neighbour: south, east, north, west, top or bottom."""
    x, y, z = in_unit_cell(grid, address, grid.center(other)) - 0.5
    if abs(y) > 0.5:
        return 4 if y > 0 else 5
    return int(np.argmax([z, x, -z, -x]))


def crossings(triangles, start, end):
    """Where a line meets triangles, as shares of its length in order, and 1 for a front or -1 for a back."""
    way, first = end - start, triangles[:, 0]
    sides = np.stack([np.cross(triangles[:, n] - start, triangles[:, n - 2] - start) @ way for n in range(3)])
    met = (sides > 0).all(axis=0) | (sides < 0).all(axis=0)
    normals = np.cross(triangles[met, 2] - first[met], triangles[met, 1] - first[met])
    shares = np.einsum("ij,ij->i", first[met] - start, normals) / (normals @ way)
    order = [index for index in np.argsort(shares) if 0 < shares[index] < 1]
    return shares[order], -np.sign(normals @ way)[order]
