"""BlockyPlanet's methods."""

import math

import numpy as np
import pytest

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from blocky_planet import BlockyPlanetError, Planet, PlanetSettings
from godot import Node, Vector3

from .props import ASKEW, add_planet, up_at


def test_a_moved_and_turned_planet_answers_like_the_core(stage):
    planet, core = add_planet(stage, seed=3, radius=100), Planet(PlanetSettings(seed=3, radius=100))
    assert planet.is_in_group("blocky_planets")
    assert (planet.get_ceiling(), planet.get_terrain_top()) == (core.grid.ceiling, core.terrain_top)
    for local in np.random.default_rng(0).normal(size=(30, 3)):
        direction = ASKEW.basis * Vector3(*local)
        ground = core.surface_point(local)
        assert planet.surface_point(direction).distance_to(ASKEW * Vector3(*ground)) < 1e-3
        assert planet.spawn_point(direction).distance_to(ASKEW * Vector3(*core.spawn_point(local))) < 1e-3
        address, inside = core.grid.address_at(ground * 0.995), ASKEW * Vector3(*ground * 0.995)
        assert planet.get_block(inside) == core.get_block(address)
        corners = [ASKEW.inverse() * corner for corner in planet.block_corners(inside)]
        assert np.array(corners) == pytest.approx(core.grid.corners(address), abs=1e-3)
    assert planet.get_block(Vector3(1e6, 0, 0)) == "air"


def test_a_ray_says_where_to_dig_and_where_to_place(stage):
    planet = add_planet(stage)
    edits = []
    planet.blocks_changed.connect(lambda: edits.append(1))
    ground = planet.spawn_point(Vector3.RIGHT)
    up = up_at(planet, ground)
    hit = planet.raycast(ground + up * 5, -up, 10)
    assert hit["distance"] == pytest.approx(5, abs=1e-3)
    assert hit["normal"].dot(up) > 0.9999
    assert hit["block"] == planet.get_block(hit["center"]) != "air"
    for key, height in {"position": 0, "center": -0.5, "adjacent": 0.5}.items():
        assert hit[key].distance_to(ground + up * height) < 1e-3
    assert planet.set_block(hit["adjacent"], "bricks")
    assert not planet.set_block(hit["adjacent"], "bricks")
    assert planet.raycast(ground + up * 5, -up, 10)["block"] == "bricks"
    assert planet.fill_sphere(ground, 8, "water") > 1000
    assert planet.raycast(ground + up * 5, -up, 10) == {}
    assert len(edits) == 2


def test_many_rays_from_gdscript_match_single_ones_on_a_moved_planet(stage):
    planet = add_planet(stage)
    planet.position, planet.rotation = Vector3(30, -7, 12), Vector3(0.4, 1.1, -0.3)
    ground = planet.spawn_point(Vector3.RIGHT)
    up = up_at(planet, ground)
    directions = [-up, up, Vector3(0.2, 0.3, 0.4) - up * 2]
    hits = stage.gdscript("""
        static func run(planet, origin, directions):
            return planet.raycast_many([origin], directions, [9.0])
    """).run(planet, ground + up * 1.5, directions)
    assert hits["distances"][1] == math.inf
    assert hits["positions"][1] == hits["normals"][1] == Vector3.ZERO
    for ray in (0, 2):
        single = planet.raycast(ground + up * 1.5, directions[ray], 9)
        assert hits["distances"][ray] == pytest.approx(single["distance"], abs=1e-3)
        assert hits["positions"][ray].distance_to(single["position"]) < 1e-3
        assert hits["normals"][ray].distance_to(single["normal"]) < 1e-3


def test_gdscript_can_use_it_from_a_childs_ready(stage):
    child = Node()
    child.set_script(
        stage.gdscript("""
            extends Node
            var seen := []
            func _ready() -> void:
                var planet: BlockyPlanet = get_parent()
                var ground := planet.spawn_point(Vector3.RIGHT)
                planet.prepare_ground(ground, 3.0)
                var query := PhysicsRayQueryParameters3D.create(ground * 1.01, ground * 0.99)
                seen.append(not planet.get_world_3d().direct_space_state.intersect_ray(query).is_empty())
                planet.set_block(ground * 1.003, "lamp")
                seen.append(planet.raycast(ground * 1.1, -ground, 50).block)
                seen.append(planet.block_corners(ground).size())
                seen.append(planet.block_names().size())
                seen.append(planet.block_texture("grass", "top").resource_path.get_file())
        """)
    )
    planet = BlockyPlanet()
    planet.add_child(child)
    stage.add(planet)
    assert list(child.seen) == [True, "lamp", 8, 75, "grass_top.png"]
    assert all(planet.block_texture(name, "side").get_width() == 16 for name in planet.block_names())


def test_bad_input_from_gdscript_is_logged_and_changes_nothing(stage):
    planet = add_planet(stage)
    ground = planet.spawn_point(Vector3.UP)
    planet.set_block(ground, "lamp")
    planet.blocks_changed.connect(lambda: pytest.fail("nothing may change"))
    mistakes = {
        "planet.radius = 5": "radius must be a whole number from 16 to 8192, not 5",
        "planet.set('seed', 'x')": "seed must be int",
        "planet.view_distance = NAN": "view_distance must be a number",
        "planet.frame_budget_ms = -1": "frame_budget_ms must be a number",
        "planet.set_block(ground, 'stoen')": "unknown block 'stoen'; did you mean 'stone'",
        "planet.set_block(Vector3(NAN, 0, 0), 'stone')": "position must be three finite numbers",
        "planet.set_block(ground * 100, 'stone')": "blocks end at its ceiling",
        "planet.fill_sphere(ground, INF, 'air')": "radius must be a number from 0 to 256",
        "planet.raycast(ground, Vector3.ZERO, 5)": "direction must not be zero",
        "planet.prepare_ground(ground, 1e6)": "radius must be a number from 0 to 64",
        "planet.block_texture('stone', 'left')": "face must be",
    }
    for statement, message in mistakes.items():
        stage.expect_error(message)
        stage.gdscript(f"static func run(planet, ground):\n    {statement}\n    return ground").run(
            planet, ground
        )
    assert (planet.seed, planet.radius, planet.view_distance, planet.frame_budget_ms) == (7, 160, 192, 2)
    assert planet.get_block(ground) == "lamp"


def test_bad_input_from_python_raises(stage):
    planet = BlockyPlanet()
    with pytest.raises(BlockyPlanetError, match="scene tree"):
        planet.get_block(Vector3.ZERO)
    stage.add(planet)
    with pytest.raises(BlockyPlanetError, match="position must be three finite numbers"):
        planet.get_block(Vector3(math.inf, 0, 0))
