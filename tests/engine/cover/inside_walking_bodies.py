"""The paths of bodies of several sizes on a wild planet, swept with Godot's own shapes."""

from itertools import pairwise

import numpy as np

from addons.blocky_planet.nodes.cover_map import CoverMap
from addons.blocky_planet.resources.npc_profile import NpcProfile
from godot import Basis, CylinderShape3D, PhysicsShapeQueryParameters3D, Quaternion, Transform3D, Vector3

from ..planet.props import add_planet, up_at
from .levels import made

SKIN = 0.08


def is_swept_clear(stage, planet, path, profile):
    """Each leg is crossed at the height of its higher end."""
    shape = made(CylinderShape3D, radius=profile.radius - SKIN, height=profile.height - 4 * SKIN)
    space, center = stage.get_world_3d().direct_space_state, planet.global_position
    for start, end in pairwise(path):
        height = max(start.distance_to(center), end.distance_to(center)) + profile.height / 2
        first, last = (center + up_at(planet, feet) * height for feet in (start, end))
        place = Transform3D(Basis(Quaternion(Vector3.UP, up_at(planet, start))), first)
        query = made(PhysicsShapeQueryParameters3D, shape=shape, transform=place)
        if space.intersect_shape(query, 1):
            return False
        query.motion = last - first
        if space.cast_motion(query)[0] < 1:
            return False
    return True


async def test_each_body_clears_the_blocks_along_its_own_paths(stage):
    planet, random = add_planet(stage), np.random.default_rng(8)
    cover_map = stage.add(CoverMap(), planet, source=planet)
    center = planet.spawn_point(planet.global_basis * Vector3(1, 1, 0.2))

    def somewhere():
        return planet.surface_point(up_at(planet, center + Vector3(*random.uniform(-9, 9, 3))))

    for _ in range(14):
        planet.fill_sphere(somewhere() + up_at(planet, center) * random.uniform(0, 3), 1.3, "stone")
    await stage.frames(2)
    planet.prepare_ground(center, 30)
    await stage.frames(2)
    dog, monster = made(NpcProfile, height=0.6, radius=0.2), made(NpcProfile, height=3.0, radius=0.8)
    ends = [(somewhere(), somewhere()) for _ in range(40)]
    for profile in monster, made(NpcProfile, radius=0.5), dog:
        paths = [path for pair in ends if len(path := cover_map.find_path(*pair, profile))]
        assert len(paths) > 15
        # A narrow body's ends stay where they were asked for, which may be against a wall.
        inner = slice(1, -1) if profile is dog else slice(None)
        assert all(is_swept_clear(stage, planet, list(path)[inner], profile) for path in paths)
        assert all(cover_map.is_path_clear(path, profile) for path in paths)
    assert sum(is_swept_clear(stage, planet, path, monster) for path in paths) < len(paths) / 2
