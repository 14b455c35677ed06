import numpy as np
import pytest

from blocky_planet import Direction, Planet, PlanetSettings
from blocky_planet.blocks import Look
from blocky_planet.meshing import Mesher, quad_indices
from blocky_planet.meshing.collision_mesher import CollisionMesher
from core.support import reference
from core.support.reference import (
    CUBE_CORNERS,
    CUBE_EDGES,
    SMALL_RADII,
    all_keys,
    all_meshes,
    cheese,
    triangles,
    unit,
)

MIXED = ("air", "air", "stone", "grass", "water", "ice", "glass", "leaves")
SEE_THROUGH = ("air", "water", "ice", "glass", "leaves")


def shows_face(block, facing):
    return block not in ("air", facing) and facing in SEE_THROUGH and (block, facing) != ("water", "ice")


def attribute_bytes(attributes):
    return attributes[..., None].view(np.uint8).astype(int)


def as_bytes(mesh):
    """Without the light, which reaches further."""
    return [
        (part.look, part.positions.tobytes(), (part.attributes & ~(0xFFFF << 32)).tobytes())
        for part in mesh.surfaces
    ]


@pytest.mark.parametrize(
    ("radius", "projection"), [*((r, "equiangular") for r in (*SMALL_RADII, 44)), (16, "normalized")]
)
@pytest.mark.slow
def test_the_whole_planet_is_watertight(radius, projection):
    points, _ = triangles(all_meshes(cheese(radius, projection=projection)), [Look.OPAQUE])
    assert len(points) > 10_000
    assert not reference.open_edges(points)


@pytest.mark.parametrize("direction", [CUBE_CORNERS[5], CUBE_EDGES[4]], ids=["corner", "edge"])
def test_a_cave_through_a_shell_boundary_of_the_largest_planet_is_watertight(direction):
    planet = Planet(PlanetSettings(radius=8192))
    planet.fill_sphere(direction * 6144, 70, "stone")  # No natural cave may lead out of the meshed chunks.
    stale = planet.changes.watch()
    planet.fill_sphere(direction * 6144, 20, "air")
    points, _ = triangles(Mesher(planet).meshes(stale.take()), [Look.OPAQUE])
    assert len(points) > 10_000
    assert not reference.open_edges(points)


@pytest.mark.parametrize("radius", [16, 22])
@pytest.mark.slow
def test_faces_are_exactly_those_that_can_be_seen(radius):
    planet = cheese(radius, MIXED)
    grid = planet.grid
    shells = [shell for shell in range(grid.shell_count) if grid.blocks_per_side(shell) <= 16]
    expected = {
        (block, facing)
        for shell in shells
        for y in range(np.ptp(grid.shell_radii(shell)))
        for block in reference.layer_addresses(grid, shell, y)
        for step in Direction
        for facing in grid.neighbors(block, step)
        if shows_face(planet.get_block(block), planet.get_block(facing))
    }
    found = set()
    meshes = [mesh for mesh in all_meshes(planet) if mesh.key >> 48 & 0xFF in shells]
    for look in Look:
        points, _ = triangles(meshes, [look])
        for triangle, normal in zip(points, reference.outward_normals(points), strict=True):
            block, facing = reference.blocks_either_side(grid, triangle, normal)
            assert planet.library.types[planet.get_block(block)].look == look
            found.add((block, facing))
    assert found == expected


def test_normals_textures_and_boxes_fit_the_geometry():
    planet = cheese(28, MIXED)
    meshes = all_meshes(planet)
    for mesh in meshes:
        inside = np.concatenate([surface.positions for surface in mesh.surfaces]) - mesh.box_corner
        assert (inside > -1e-4).all() and (inside < np.array(mesh.box_size) + 1e-4).all()
    points, attributes = triangles(meshes, Look)
    is_cube = ~np.isin(
        attributes[:, 0] >> 48 & 0x7FF, planet.library.tables.texture_layers[planet.library.plant]
    )
    points, attributes = points[is_cube], attributes[is_cube]
    normals, data = reference.outward_normals(points), attribute_bytes(attributes)
    assert np.einsum("tva,ta->tv", data[..., :3] / 127.5 - 1, normals).min() > 0.94
    radii = np.linalg.norm(points, axis=2).round()
    is_side = np.ptp(radii, axis=1) > 0
    is_upper = radii == radii.max(axis=1, keepdims=True)
    assert ((data[..., 3] >> 4 == 0) == is_upper)[is_side].all(), "side textures must stand upright"
    for index in range(0, len(points), 29):
        block, _ = reference.blocks_either_side(planet.grid, points[index], normals[index])
        face = 0 if is_side[index] else 1 if normals[index] @ points[index, 0] > 0 else 2
        layer = data[index, 0, 6] + 256 * (data[index, 0, 7] - 0x40)
        assert (
            planet.library.texture_names[layer]
            == planet.library.types[planet.get_block(block)].textures[face]
        )


@pytest.mark.parametrize("direction", [unit((1, 0.01, 0.01)), *CUBE_EDGES], ids=str)
def test_a_block_on_a_floor_darkens_exactly_the_vertices_at_its_foot(direction):
    planet = Planet(PlanetSettings(radius=44))
    planet.fill_sphere((0, 0, 0), 60, "stone")
    block = planet.grid.address_at(direction * 60.5)
    planet.set_block(block, "bricks")
    meshes = Mesher(planet).meshes(planet.grid.chunks_near(tuple(direction * 60), 4))
    points, attributes = triangles(meshes, [Look.OPAQUE])
    foot = planet.grid.corners(block)[:4]
    at_foot = np.linalg.norm(points[:, :, None] - foot, axis=3).min(axis=2) < 1e-4
    assert at_foot.sum() > 16
    assert ((attribute_bytes(attributes)[..., 3] & 3 > 0) == at_foot).all()


@pytest.mark.parametrize("radius", [19, 28])
@pytest.mark.slow
def test_an_edit_marks_every_chunk_whose_mesh_it_changes(radius):
    planet, random = cheese(radius), np.random.default_rng(8)
    keys, mesher, stale = all_keys(planet), Mesher(planet), planet.changes.watch()
    before = list(map(as_bytes, mesher.meshes(keys)))
    for direction in [*CUBE_CORNERS, *CUBE_EDGES] * 4:
        roof = planet.grid.shell_radii(random.integers(planet.grid.shell_count - 1))[1]
        block = planet.grid.address_at(direction * roof + random.uniform(-1.2, 1.2, 3))
        planet.set_block(block, "stone" if planet.get_block(block) == "air" else "air")
        after = list(map(as_bytes, mesher.meshes(keys)))
        changed = {key for key, old, new in zip(keys.tolist(), before, after, strict=True) if old != new}
        assert changed and changed <= set(stale.take().tolist())
        before = after


def test_colliders_are_watertight_round_solid_blocks_only():
    planet = cheese(16, MIXED)
    passable = {"air", "water", *(name for name, block in planet.library.types.items() if block.plant)}
    solids, keys = CollisionMesher(planet), all_keys(planet).tolist()
    solids.find_now(keys)
    colliders = map(solids.take, keys)
    points = np.concatenate([faces + np.array(origin) for origin, faces in colliders]).reshape(-1, 3, 3)
    assert not reference.open_edges(points)
    for triangle, normal in zip(points[::11], reference.outward_normals(points)[::11], strict=True):
        block, facing = reference.blocks_either_side(planet.grid, triangle, normal)
        assert planet.get_block(block) not in passable
        assert facing is None or planet.get_block(facing) in passable


def test_chunks_with_every_possible_face_fit():
    planet = Planet()
    keys = planet.grid.chunks_near((0.0, 300.0, 0.0), 10)
    checker = np.indices((16, 16, 16)).sum(axis=0).ravel() % 2
    blocks = np.where(checker, *map(planet.library.id_of, ("glass", "leaves"))).astype(np.uint16)
    planet.store.write(keys, np.tile(blocks, (len(keys), 1)))
    counts = [len(mesh.surfaces[0].positions) for mesh in Mesher(planet).meshes(keys)]
    assert counts == [4 * 6 * 4096] * len(keys) and len(keys) > 3
    assert quad_indices(6 * 4096).max() == counts[0] - 1
