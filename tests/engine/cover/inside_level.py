"""A level's colliders and navigation mesh, as cover sees them, against Godot's own physics."""

import gc
import math

import numpy as np
import pytest

from addons.blocky_planet.runtime.cover.collider_watcher import ColliderWatcher, Layers
from addons.blocky_planet.runtime.cover.source import CoverSource
from addons.blocky_planet.runtime.cover.source_space import SourceSpace
from blocky_planet import BlockyPlanetError
from godot import (
    AnimatableBody3D,
    BoxMesh,
    BoxShape3D,
    CapsuleShape3D,
    CharacterBody3D,
    ConvexPolygonShape3D,
    CSGBox3D,
    CSGCylinder3D,
    CSGShape3D,
    CylinderShape3D,
    GridMap,
    HeightMapShape3D,
    MeshLibrary,
    NavigationMesh,
    Node3D,
    Plane,
    PlaneMesh,
    RigidBody3D,
    SphereShape3D,
    TorusMesh,
    Transform3D,
    Vector3,
    Vector3i,
    WorldBoundaryShape3D,
)

from ..planet.props import ASKEW, add_planet, parts, physics_ray
from .levels import add_body, add_box, add_region, at, bake_navigation, made

TILT = at(0.2, -0.1, 0.3, 0.7, Vector3(3, 1, -2))
STRETCHED, ENLARGED = TILT.scaled_local(Vector3(1.5, 0.7, 1.2)), TILT.scaled_local(Vector3.ONE * 1.4)


def add_csg(parent):
    wall = made(CSGBox3D, size=Vector3(3, 2, 1), use_collision=True, transform=TILT)
    wall.add_child(made(CSGCylinder3D, operation=CSGShape3D.OPERATION_SUBTRACTION, radius=0.7, height=3.0))
    parent.add_child(wall)
    return wall


def add_grid_map(parent):
    library = MeshLibrary()
    library.create_item(3)
    library.set_item_mesh(3, BoxMesh())
    library.set_item_shapes(3, [made(BoxShape3D, size=Vector3(1.5, 0.5, 1)), at(0.1, 0.2, 0)])
    grid = made(GridMap, mesh_library=library, cell_size=Vector3.ONE * 1.5, cell_scale=0.9, transform=TILT)
    for x, y, z, orientation in (0, 0, 0, 0), (-1, 0, 0, 5), (-1, -1, -1, 16):
        grid.set_cell_item(Vector3i(x, y, z), 3, orientation)
    parent.add_child(grid)
    return grid


def every_kind(random):
    heights = made(HeightMapShape3D, map_width=5, map_depth=4, map_data=random.random(20).astype(np.float32))
    two_sided = PlaneMesh().create_trimesh_shape()
    two_sided.backface_collision = True
    shapes = {
        "box": (made(BoxShape3D, size=Vector3(2, 1, 1.5)), STRETCHED),
        "mirrored box": (BoxShape3D(), TILT.scaled_local(Vector3(-2, 1, 2))),
        "sphere": (made(SphereShape3D, radius=0.9), ENLARGED),
        "capsule": (made(CapsuleShape3D, radius=0.6, height=2.5), ENLARGED),
        "cylinder": (made(CylinderShape3D, radius=0.7, height=1.5), ENLARGED),
        "convex": (made(ConvexPolygonShape3D, points=random.uniform(-1.2, 1.2, (30, 3))), STRETCHED),
        "concave": (TorusMesh().create_trimesh_shape(), STRETCHED),
        "one-sided": (PlaneMesh().create_trimesh_shape(), STRETCHED),
        "two-sided": (two_sided, STRETCHED),
        "height map": (heights, STRETCHED),
        "square height map": (
            made(HeightMapShape3D, map_width=4, map_depth=4, map_data=random.random(16).astype(np.float32)),
            ENLARGED,
        ),
    }
    adders = {name: lambda parent, how=how: add_body(parent, *how) for name, how in shapes.items()}
    return adders | {"csg": add_csg, "grid map": add_grid_map}


def watch(source, root):
    return ColliderWatcher(SourceSpace(source), Layers(), root)


def reach(watcher, origin, direction):
    return watcher.props.cast(np.array([origin], float), np.array([direction], float), np.array([50.0]))


async def test_rays_agree_with_godots_for_every_kind_of_collider(stage):
    random = np.random.default_rng(1)
    source = stage.add(Node3D(), transform=ASKEW)
    for name, add in every_kind(random).items():
        node = add(source)
        await stage.frames(3)
        origins = random.normal(size=(300, 3))
        origins *= 5 / np.linalg.norm(origins, axis=1, keepdims=True)
        directions = random.uniform(-1, 1, (300, 3)) - origins
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        ours = watch(source, stage).props.cast(origins, directions, np.full(300, 10.0))
        agreed = struck = 0
        for origin, direction, distance, normal in zip(origins, directions, *ours[:2], strict=True):
            hit = physics_ray(stage, ASKEW * Vector3(*origin), ASKEW * Vector3(*origin + 10 * direction))
            if hit and np.isfinite(distance):
                struck += 1
                gap = hit["position"].distance_to(ASKEW * Vector3(*origin + distance * direction))
                agreed += gap < 0.05 and abs(hit["normal"].dot(ASKEW.basis * Vector3(*normal))) > 0.97
            else:
                agreed += not hit and np.isinf(distance)
        # Round shapes have facets here, so a ray that grazes one may differ.
        assert struck > 50 and agreed >= (290 if name in ("sphere", "capsule", "cylinder") else 298), name
        node.free()


async def test_a_world_boundary_is_a_floor(stage):
    add_body(stage, made(WorldBoundaryShape3D, plane=Plane(Vector3.UP, 2)), Transform3D.IDENTITY)
    assert reach(watch(stage, stage), (40, 5, 9), (0, -1, 0)).distances[0] == pytest.approx(3)


async def test_changes_are_reported_where_they_happen_and_only_once(stage):
    source = stage.add(Node3D(), transform=ASKEW)
    watcher = watch(source, source)

    async def reported():
        spheres = []
        for _ in range(4):
            await stage.frames()
            spheres += watcher.poll()
        assert all(radius < 3 for _, radius in spheres) and not watcher.poll()
        return {round(center[0]) for center, _ in spheres}

    crate = add_box(source, (1, 1, 1), at(5, 0, 0), kind=AnimatableBody3D, sync_to_physics=False)
    assert await reported() == {5}
    before = watcher.props
    crate.position = Vector3(9, 0, 0)
    assert await reported() == {5, 9}
    assert before.bounds()[0, 0, 0] == pytest.approx(4.5, abs=0.01)
    crate.set_meta("cover_material", "wood")
    crate.set_meta("cover_health", 40)
    assert await reported() == {9}
    hit = reach(watcher, (0, 0, 0), (1, 0, 0))
    assert (watcher.props.materials[hit.materials[0]], hit.health[0]) == ("wood", 40)
    crate.get_child(0).shape.size = Vector3(2, 1, 1)
    assert await reported() == {9}
    assert reach(watcher, (0, 0, 0), (1, 0, 0)).distances[0] == pytest.approx(8, abs=0.01)
    source.transform = at(-20, 3, 8, 2.0)
    assert not await reported()
    for disabled in True, False:
        crate.get_child(0).disabled = disabled
        assert await reported() == {9} and len(watcher.props) == (not disabled)
    stage.expect_error("cover_health of .* must be a number")
    crate.set_meta("cover_health", "lots")
    assert await reported() == {9}
    crate.queue_free()
    assert await reported() == {9} and not watcher.props
    grid = add_grid_map(source)
    await stage.frames()
    watcher.poll()
    grid.set_cell_item(Vector3i(0, 0, 0), -1)
    assert len(await reported()) == 1 and len(watcher.props) == 2
    grid.free()
    wall, ball = add_csg(source), add_body(source, SphereShape3D(), at(-7, 0, 0))
    await stage.frames(2)
    watcher.poll()
    wall.size = Vector3(2, 2, 1)
    assert await reported() == {0}
    for radius in 0.8, 1.0:
        ball.get_child(0).shape.radius = radius
        assert await reported() == {-7}


async def test_only_resting_colliders_on_the_mask_count(stage):
    planet = add_planet(stage, radius=32)
    watcher = watch(planet, stage)
    planet.prepare_ground(planet.spawn_point(Vector3.UP), 4)
    add_box(stage, (1, 1, 1), at(0, 9, 0), kind=CharacterBody3D)
    add_box(stage, (1, 1, 1), at(0, 19, 0), collision_layer=2)
    falling = add_box(stage, (1, 1, 1), at(0, 29, 0), kind=RigidBody3D)
    await stage.frames(2)
    assert len(parts(planet, "StaticBody3D")) and not watcher.poll()
    assert not watch(planet, stage).props
    falling.freeze = True
    lift = add_box(planet, (1, 1, 1), at(0, 60, 0))
    assert len(watcher.poll()) == 2
    reports = []
    for _ in range(6):
        lift.position += Vector3.UP * 0.1
        reports.append(bool(watcher.poll()))
    assert reports == [True, True, False, False, False, False] and len(watcher.props) == 1
    assert watcher.poll() and len(watcher.props) == 2
    listeners = len(stage.get_tree().node_added.get_connections())
    del watcher
    gc.collect()
    stage.add(Node3D())
    assert len(stage.get_tree().node_added.get_connections()) < listeners


async def test_edges_of_a_baked_mesh_lie_on_the_floor_beside_their_walls(stage):
    region = add_region(stage, 24)
    add_box(region, (6, 3, 4), at(0, 1.5, 0))
    for agent_radius in 0.25, 0.5, 1.0:
        bake_navigation(region, agent_radius=agent_radius)
        ground = CoverSource(region, Layers()).ground
        starts, ends = ground.edges((0, 0, 0), math.inf)
        beside = (np.abs(starts) < (6, 2, 6)).all(axis=1)
        middles, rights = (starts + ends)[beside] / 2, np.cross((ends - starts)[beside], (0, 1, 0))
        assert np.abs(middles[:, 1]).max() < 0.01
        rights /= np.linalg.norm(rights, axis=1, keepdims=True)
        walls = ground.cast(middles + np.array([0, 0.5, 0]), rights, np.full(len(rights), 2.0)).distances
        assert np.isfinite(walls).sum() >= 16 and 0.25 <= np.median(walls) <= 0.65


async def test_paths_climb_a_ramp_and_go_round_a_crate_added_after_the_bake(stage):
    region = add_region(stage, 30)
    add_box(region, (6, 3, 6), at(8, 1.5, 0))
    add_box(region, (math.hypot(8, 3), 0.2, 3), at(1, 1.4, 0, math.atan2(3, 8), Vector3.BACK))
    bake_navigation(region)
    source = CoverSource(region, Layers())
    ground = source.ground
    await stage.frames(2)
    straight = ground.path((-12, 0, 0), (8, 3, 0))
    assert np.abs(straight[:, 2]).max() < 0.01 and ground.is_clear(straight)
    for x in np.arange(-12, 8, 0.5):
        feet = Vector3(x, np.interp(x, straight[:, 0], straight[:, 1]), 0)
        floor = physics_ray(stage, ASKEW * (feet + Vector3.UP), ASKEW * (feet - Vector3.UP))
        assert floor["position"].distance_to(ASKEW * feet) < 0.15
    add_box(region, (1, 1, 3), at(-8, 0.5, 0))
    source.changed_props()
    assert not ground.is_clear(straight)
    detour = ground.path((-12, 0, 0), (8, 3, 0))
    assert 1.8 <= np.abs(detour[:, 2]).max() < 2.1 and ground.is_clear(detour)


async def test_a_missing_or_empty_mesh_says_what_to_change(stage):
    region = add_region(stage, 10)
    with pytest.raises(BlockyPlanetError, match="Give it a NavigationMesh"):
        CoverSource(region, Layers())
    region.navigation_mesh = NavigationMesh()
    with pytest.raises(BlockyPlanetError, match=r"is empty.*Bake"):
        CoverSource(region, Layers())
