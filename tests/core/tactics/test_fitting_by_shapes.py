"""Where a body fits among shapes. It has a kernel of its own, so it needs numba."""

import numpy as np
import pytest

from blocky_planet.jit.decorators import kernel
from blocky_planet.tactics.body import Body
from blocky_planet.tactics.scene import fits
from blocky_planet.tactics.walking import PlanetGround
from core.tactics.shapes_reference import SEAMS, Shapes, furnish
from core.tactics.walking_reference import flat_planet, unit


@kernel
def flag_fitting(scene, body, places, flags):
    for row in range(len(places)):
        flags[row] = fits(scene, body, (places[row, 0], places[row, 1], places[row, 2]))


@pytest.mark.parametrize("seam", ["a corner", "a shell's floor, on an edge"])
def test_a_body_fits_where_it_touches_no_box(seam):
    level, direction = SEAMS[seam]
    planet, center, random = flat_planet(level), unit(direction) * level, np.random.default_rng(3)
    furnish(planet, center, random, 40, without="ramp")
    shapes, body = Shapes(planet, center, 5), Body(1.4, 0.2)
    places = unit(center + random.uniform(-2.5, 2.5, (300, 3))) * (level + random.uniform(0, 1, (300, 1)))
    flags = np.empty(len(places), np.bool_)
    PlanetGround(planet).run(flag_fitting, body, places, flags)
    for feet, does_fit in zip(places, flags, strict=True):
        assert (
            not shapes.touches(feet, 0.18, 0.11, 1.38) if does_fit else shapes.touches(feet, 0.21, 0.09, 1.4)
        )
    assert 50 < flags.sum() < 250
