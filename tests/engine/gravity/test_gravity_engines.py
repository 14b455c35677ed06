"""The tests of gravity, platforms, batches and the ground's colliders, under the other physics engine."""

import pytest

from engine.harness import run_inside_tests

MODULES = (
    "inside_falling",
    "inside_blasts_and_water",
    "inside_character_platforms",
    "inside_character_batch",
    "inside_planet_bodies",
    "inside_planet_queries",
)


@pytest.mark.parametrize("module", MODULES)
def test_under_godot_physics(godot_physics, module):
    run_inside_tests(godot_physics, module)
