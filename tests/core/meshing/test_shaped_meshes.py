"""The meshes of shaped, turned and coloured blocks."""

import numpy as np
import pytest

from blocky_planet import Direction
from blocky_planet.blocks import BlockBox, BlockModel, BlockType, Look
from blocky_planet.meshing import Mesher
from core.support import reference
from core.support.reference import CUBE_CORNERS, CUBE_EDGES, triangles, unit
from core.support.shapes import (
    block_id,
    crossings,
    depth_in_solid,
    flat_planet,
    in_unit_cell,
    scatter_shapes,
    seams,
)

UP = unit((1, 0.1, 0.2))
# These are drawn just as their boxes are.
PLAIN_SHAPES = ("slab", "stairs", "ramp", "door", "trapdoor", "fence", "wall", "chest")


def meshes_round(planet, center, reach=6):
    return Mesher(planet).meshes(planet.grid.chunks_near(tuple(center), reach))


def vertices(planet, center, look=Look.OPAQUE, reach=2.0):
    """Positions, the bytes of attributes, and extras, of the quads near a point that have extras."""
    parts = [
        (mesh, it)
        for mesh in meshes_round(planet, center)
        for it in mesh.surfaces
        if it.extras is not None and it.look == look
    ]
    points = np.concatenate([it.positions + np.array(mesh.origin) for mesh, it in parts])
    near = (np.linalg.norm(points.reshape(-1, 4, 3).mean(axis=1) - center, axis=1) < reach).repeat(4)
    attributes = np.concatenate([it.attributes for _, it in parts])[:, None].view(np.uint8).astype(int)
    return points[near], attributes[near], np.concatenate([it.extras for _, it in parts])[near]


def uvs_of(attributes, extras):
    """As the shader works them out."""
    uvs = np.stack([extras[:, 0] & 4095, extras[:, 0] >> 12 & 4095], axis=1) / 2048 - 0.5
    for turn in (1, 2, 3):
        turned = attributes[:, 3] >> 6 >= turn
        uvs[turned] = np.stack([uvs[turned, 1], 1 - uvs[turned, 0]], axis=1)
    return uvs


def textures_of(planet, attributes):
    return np.array(planet.library.texture_names)[attributes[:, 6] + 256 * (attributes[:, 7] & 7)]


def area_round(planet, center, look=Look.OPAQUE):
    points, _ = triangles(meshes_round(planet, center), [look])
    return (
        np.linalg.norm(np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0]), axis=1).sum() / 2
    )


@pytest.mark.parametrize("seam", [0, 6, 8, 13, 18, 21, 26, 30, 35])
def test_a_look_from_the_open_ends_on_a_front_face_where_a_solid_begins(seam):
    planet, random = flat_planet(), np.random.default_rng(seam)
    center = seams(planet)[seam]
    scatter_shapes(planet, [center], seam, count=150, only=PLAIN_SHAPES)
    points, _ = triangles(meshes_round(planet, center), [Look.OPAQUE])
    points, hits = points[np.linalg.norm(points[:, 0] - center, axis=1) < 8], 0
    for start, end in center + random.uniform(-2.5, 2.5, (200, 2, 3)):
        way = unit(end - start)
        if max(depth_in_solid(planet, start + step * way) for step in (-0.05, 0, 0.05)) > -0.03:
            continue
        shares, signs = crossings(points, start, end)
        first = start + (end - start) * (shares[0] if len(shares) else 1)
        # A flat top lies a little under the sphere.
        for point in np.linspace(start, first, 12)[:-1]:
            assert min(depth_in_solid(planet, point + lift * unit(point)) for lift in (0, 0.02)) < 0.03
        if len(shares):
            hits += 1
            # Faces that lie back to back are met together.
            assert (signs[shares < shares[0] + 1e-2] > 0).any()
            round_it = first + 0.03 * np.vstack([np.eye(3), -np.eye(3), way])
            assert max(depth_in_solid(planet, point) for point in round_it) > -0.01
    assert hits > 40


@pytest.mark.parametrize("up", [UP, *CUBE_EDGES[::2], CUBE_CORNERS[1]], ids=str)
@pytest.mark.parametrize(
    ("first", "second", "hidden"),
    [
        ("slab", "slab", 1),
        ("stairs", "stone", 2),
        ("stairs", "stairs", 2),
        ("slab", "stairs", 1),
        ("ramp", "glass", 1),
    ],
)
def test_neighbours_hide_what_they_cover_of_each_other(up, first, second, hidden):
    planet = flat_planet()
    grid, center = planet.grid, up * 44.5
    one = grid.address_at(center)
    others = [
        grid.neighbors(one, way)[0]
        for way in (Direction.LEFT, Direction.RIGHT, Direction.BACK, Direction.FORWARD)
    ]
    other = max(others, key=lambda it: it.sector != one.sector)
    way = grid.center(other) - grid.center(one)

    def area(*blocks):
        for address in (one, other):
            planet.set_block(address, "air")
        for address, name, facing in blocks:
            planet.set_block(address, name, {"facing": facing} if name in ("stairs", "ramp") else None)
        points, _ = triangles(meshes_round(planet, center), Look)
        points = points[np.linalg.norm(points[:, 0], axis=1) > 43]
        return (
            np.linalg.norm(np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0]), axis=1).sum()
            / 2
        )

    both = (one, first, way), (other, second, -way)
    shared = [it for it in grid.corners(one) if np.linalg.norm(grid.corners(other) - it, axis=1).min() < 1e-6]
    width = np.linalg.norm((shared[0] + shared[2] - shared[1] - shared[3]) / 2)
    assert area(both[0]) + area(both[1]) - area(*both) == pytest.approx(hidden * width, abs=0.05)


@pytest.mark.parametrize("height", [40.5, 48.5], ids=["in a chunk", "over a chunk"])
def test_a_slab_and_the_cube_under_it_have_no_faces_between_them(height):
    planet = flat_planet()
    planet.fill_sphere((0, 0, 0), height - 0.5, "stone")
    block, before = planet.grid.address_at(UP * height), area_round(planet, UP * height)
    planet.set_block(block, "slab")
    corners = planet.grid.corners(block)[:4]
    sides = np.linalg.norm(corners - np.roll(corners, 1, axis=0), axis=1).sum() / 2
    assert area_round(planet, UP * height) - before == pytest.approx(sides, abs=0.08)


@pytest.mark.parametrize("up", [UP, CUBE_CORNERS[5]], ids=str)
def test_a_model_of_ones_own_keeps_its_shape_uvs_and_look(up):
    corners, uvs = [[(0.1, 0.2, 0.3), (0.9, 0.8, 0.2), (0.4, 0.1, 0.9)]], [[(0.1, 0.3), (0.7, 0.2), (1, 0.9)]]
    model = BlockModel.from_mesh(corners, uvs)
    planet = flat_planet(blocks=[BlockType("shard", Look.BLENDED, side="ice", model=model)])
    block = planet.grid.address_at(up * 44.5)
    planet.set_block(block, "shard")
    points, attributes, extras = vertices(planet, up * 44.5, Look.BLENDED)
    assert np.allclose([in_unit_cell(planet.grid, block, it) for it in points[:3]], corners[0], atol=0.01)
    assert np.allclose(uvs_of(attributes, extras)[:3], uvs[0], atol=1e-3)
    assert np.allclose(attributes[:, :3] / 127.5 - 1, reference.outward_normals(points[None, :3]), atol=0.03)
    assert set(textures_of(planet, attributes)) == {"ice"} and (attributes[:, 4] == 255).all()


def test_a_chunk_with_more_quads_than_the_buffer_holds_is_meshed():
    model = BlockModel(tuple(BlockBox((n / 32, 0.1, 0.1), (n / 32 + 0.01, 0.9, 0.9)) for n in range(1, 6)))
    planet = flat_planet(300, blocks=[BlockType("comb", model=model)])
    keys = planet.grid.chunks_near((8.0, 330.0, 8.0), 0)
    planet.store.write(keys, np.full((1, 4096), planet.library.id_of("comb"), np.uint16))
    (mesh,) = Mesher(planet).meshes(keys)
    assert len(mesh.surfaces[0].positions) == len(mesh.surfaces[0].extras) == 4 * 30 * 4096


@pytest.mark.parametrize("up", [UP, CUBE_EDGES[5]], ids=str)
def test_the_bark_of_a_lying_log_runs_along_it_and_a_front_faces_its_way(up):
    oven = BlockType("oven", side="stone", front="bricks", states={"facing": None})
    planet = flat_planet(blocks=[oven])
    block = planet.grid.address_at(up * 44.5)
    center = planet.grid.center(block)
    # Only so that the chunk has extras.
    planet.set_block(planet.grid.address_at(unit(center) * 47.5), "slab")
    for side in (Direction.LEFT, Direction.FORWARD, Direction.RIGHT):
        way = unit(planet.grid.center(planet.grid.neighbors(block, side)[0]) - center)
        planet.set_block(block, "log", {"axis": way})
        points, attributes, extras = vertices(planet, center)
        is_end = np.abs((attributes[:, :3] / 127.5 - 1) @ way) > 0.8
        assert ((textures_of(planet, attributes) == "log_top") == is_end).all() and is_end.sum() == 8
        along = np.corrcoef((points - center)[~is_end] @ way, uvs_of(attributes, extras)[~is_end, 1])
        assert abs(along[0, 1]) > 0.95
        planet.set_block(block, "oven", {"facing": way})
        _, attributes, _ = vertices(planet, center)
        assert (
            (textures_of(planet, attributes) == "bricks") == ((attributes[:, :3] / 127.5 - 1) @ way > 0.8)
        ).all()


def test_only_surfaces_with_shapes_or_colours_have_extras_and_colours_are_exact():
    planet, center = flat_planet(), UP * 40.5
    mesher, keys = Mesher(planet), planet.grid.chunks_near(tuple(center), 0)
    block = planet.grid.address_at(center)
    for name, looks in (
        ("lamp", []),
        ("log[axis=x]", []),
        ("paint", []),
        ("pane", [Look.CUTOUT]),
        ("glass[color=102030]", [Look.BLENDED]),
    ):
        planet.set_block(block, name)
        assert [it.look for it in mesher.meshes(keys)[0].surfaces if it.extras is not None] == looks
    planet.set_block(block, "paint", {"color": "52c1bb"})
    _, attributes, extras = vertices(planet, center)
    is_paint = textures_of(planet, attributes) == "paint"
    assert (
        is_paint.sum() == 20 and ((extras[:, 1] & 0xFFFFFF) == np.where(is_paint, 0xBBC152, 0xFFFFFF)).all()
    )


@pytest.mark.parametrize("seam", [2, 11, 23, 36])
def test_cubes_are_lit_alike_with_extras_and_without(seam):
    planet, random = flat_planet(), np.random.default_rng(seam)
    center = seams(planet)[seam]
    planet.fill_sphere(center, 6, "stone")
    for name in ["air"] * 12 + ["lamp", "flowing_water_3", "tall_grass"]:
        planet.fill_sphere(center + random.uniform(-4, 4, 3), 2 if name == "air" else 0.8, name)
    keys = planet.grid.chunks_near(tuple(center), 6)

    def lights():
        surfaces = [it for mesh in Mesher(planet).meshes(keys) for it in mesh.surfaces]
        return np.concatenate([it.attributes for it in surfaces])[:, None].view(np.uint8)[:, 4:6].astype(int)

    plain, blocks = lights(), planet.store.read(keys)
    tinted = planet.library.id_of("paint[color=123456]")
    planet.store.write(
        keys, np.where(blocks == planet.library.id_of("stone"), tinted, blocks).astype(np.uint16)
    )
    assert len(np.unique(plain)) > 30 and np.abs(lights() - plain).max() <= 1


@pytest.mark.parametrize("up", [UP, CUBE_EDGES[1], CUBE_EDGES[8]], ids=str)
def test_no_daylight_shows_inside_a_room_with_a_slab_roof_and_a_shut_door(up):
    planet, grid = flat_planet(), flat_planet().grid
    inside = grid.address_at(up * 40.5)
    planet.fill_sphere(grid.center(inside), 3.2, "stone")
    ways = [
        grid.neighbors(inside, way)[0]
        for way in (Direction.LEFT, Direction.RIGHT, Direction.BACK, Direction.FORWARD)
    ]
    doorway = max(ways, key=lambda it: it.sector != inside.sector)
    for block, top in ((inside, "slab"), (doorway, "stone")):
        for layer, name in enumerate(("air", "air", top, "air", "air")):
            planet.set_block(grid.address_at(unit(grid.center(block)) * (40.5 + layer)), name)
    outwards = grid.center(doorway) - grid.center(inside)
    for step in np.arange(1.9, 5, 0.3):
        planet.set_block(grid.address_at(grid.center(inside) + step * outwards), "air")

    def brightest(is_open):
        planet.set_block(doorway, "door", {"facing": outwards, "open": is_open})
        assert planet.library.plain_name(block_id(planet, doorway)) == "door"
        center = unit(grid.center(inside)) * 41
        points, attributes = triangles(meshes_round(planet, center), [Look.OPAQUE])
        middles = points.mean(axis=1) + 0.01 * reference.outward_normals(points)
        near = np.linalg.norm(middles - center, axis=1) < 2
        local = np.array([in_unit_cell(grid, inside, it) for it in middles[near]])
        is_inner = ((local > 0) & (local < (1, 2, 1))).all(axis=1)
        assert is_inner.sum() >= 16
        return (attributes[near][is_inner] >> 32 & 255).max()

    assert brightest(False) == 0 and brightest(True) > 120


def test_coloured_lamps_tint_the_light_on_the_ground_near_them():
    planet, side = flat_planet(), unit(np.cross(UP, (0, 0, 1)))
    for place, name in ((-6, "lamp[color=ff0000]"), (6, "lamp")):
        planet.set_block(planet.grid.address_at(unit(UP * 40 + place * side) * 40.5), name)

    def shares(place):
        _, _, extras = vertices(planet, unit(UP * 40 + place * side) * 40, reach=1)
        return (extras[:, 2:] >> np.array([0, 7, 14, 21]) & 127).mean(axis=0) / 127

    assert shares(-6)[0] > 0.95 and not shares(-6)[1:3].any()
    assert 0.2 < shares(0)[0] < 0.8 and shares(0).sum() == pytest.approx(1, abs=0.02)
    assert shares(3)[3] > 0.7


@pytest.mark.parametrize("seam", [3, 12, 24, 31])
def test_shapes_under_water_leave_no_pockets_of_air(seam):
    planet = flat_planet()
    center = seams(planet)[seam]
    planet.fill_sphere(center, 6, "water")
    before = area_round(planet, center, Look.LIQUID)
    scatter_shapes(
        planet, [center], seam, count=8, spread=1.5, only=("slab", "fence", "ladder", "torch", "pane", "door")
    )
    assert planet.library.shaped[planet.store.read(planet.grid.chunks_near(tuple(center), 4))].sum() > 2
    points, _ = triangles(meshes_round(planet, center), [Look.LIQUID])
    inner = np.linalg.norm(points.mean(axis=1) - center, axis=1) < 2.5
    assert before > 100 and not (inner & (np.linalg.norm(points, axis=2).min(axis=1) > 40.5)).any()
