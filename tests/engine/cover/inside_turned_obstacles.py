"""Turning or moving an obstacle on a mesh that Godot baked does not change its points."""

import math

import numpy as np

from addons.blocky_planet.nodes.cover_map import CoverMap
from godot import CylinderShape3D

from .levels import add_body, add_box, add_region, at, bake_navigation, made
from .obstacle_shapes import OBSTACLES, assert_same, summary

APART, TURNS, SEED = 13, 6, 2027


async def test_obstacles_have_the_same_points_at_every_angle_and_offset(stage):
    random, first = np.random.default_rng(SEED), {}
    for turn in range(TURNS):
        region, frames = add_region(stage, 4 * APART + 2), {}
        for index, (name, parts) in enumerate(OBSTACLES.items()):
            x, z = (np.array(divmod(index, 4)) - 1.5) * APART + random.uniform(-0.5, 0.5, 2)
            frame = frames[name] = at(x, 0, z, random.uniform(0, math.tau) * (turn > 0))
            if isinstance(parts, float):
                add_body(region, made(CylinderShape3D, radius=parts, height=3), frame * at(0, 1.5, 0))
            else:
                for size, part_x, part_z in parts:
                    add_box(region, size, frame * at(part_x, size[1] / 2, part_z))
        bake_navigation(region, **({"agent_radius": 0.75, "edge_max_error": 2} if turn % 3 == 2 else {}))
        cover_map = stage.add(CoverMap(), region, source=region)
        await stage.frames(2)
        cover_map.ensure(region.global_position, 40)
        points = cover_map.get_points()
        fires = np.array([it["fire_left"] + 2 * it["fire_right"] + 4 * it["fire_over"] for it in points])
        for name, frame in frames.items():
            inverse = (region.global_transform * frame).affine_inverse()
            local = np.array([tuple(inverse * point["position"]) for point in points])
            own = np.linalg.norm(local, axis=1) < APART / 2 - 1
            found = summary(local[own], fires[own], isinstance(OBSTACLES[name], float))
            assert_same(found, first.setdefault(name, found), (name, turn))
        region.free()
    assert len(first["4 m wall"]) == 6
