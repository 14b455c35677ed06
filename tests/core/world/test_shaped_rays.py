import numpy as np
import pytest

from blocky_planet import Direction
from core.support.reference import unit
from core.support.shapes import depth_in_solid, flat_planet, scatter_shapes, seams

# A slope is cut by a straight line through a bent cell.
SLOPE_ERROR = 0.02


@pytest.mark.parametrize("radius", [22, 160])
def test_rays_meet_boxes_where_small_steps_do_at_every_seam(radius):
    planet, random = flat_planet(radius), np.random.default_rng(radius)
    scatter_shapes(planet, seams(planet), radius, count=30, spread=1.6)
    on_shapes = 0
    for target in np.repeat(seams(planet), 3, axis=0) + random.uniform(-1, 1, (120, 3)):
        heading = unit(random.normal(size=3))
        origin = target - 2 * heading
        hit = planet.raycast(origin, heading, 4)
        steps = np.arange(0, (hit.distance if hit else 4) - 1e-6, 0.05)
        assert all(depth_in_solid(planet, origin + heading * step) < SLOPE_ERROR for step in steps)
        if hit and (name := planet.get_block(hit.address)) not in ("stone", "glass"):
            margin = SLOPE_ERROR if name.endswith("ramp") else 0
            assert depth_in_solid(planet, hit.position + heading * 1e-6) > -margin
            if hit.distance:
                on_shapes += 1
                assert hit.normal @ heading < 0
                assert np.linalg.norm(hit.normal) == pytest.approx(1)
                assert depth_in_solid(planet, hit.position + hit.normal * (1e-5 + margin)) < 0
    assert on_shapes > 30


def test_a_slab_is_half_as_high_and_a_ramp_slopes():
    planet = flat_planet(160)
    address = planet.grid.address_at((0.5, 160.5, 0.5))
    center = planet.grid.center(address)
    planet.set_block(address, "slab")
    assert np.linalg.norm(planet.surface_point(center)) == pytest.approx(160.5)
    hit, front = planet.trace(center - (1.2, -0.3, 0), (1.2, -0.3, 0), 5)
    assert (hit.address, [front]) == (address, planet.grid.neighbors(address, Direction.UP))
    planet.set_block(address, "ramp", {"facing": (1, 0, 0)})
    assert planet.raycast(center * 1.01, -center, 5).normal == pytest.approx(unit((-1, 1.12, 0)), abs=0.02)


def test_a_torch_is_hit_only_when_picking_and_only_on_its_stick():
    planet = flat_planet(160)
    address = planet.grid.address_at((0.5, 160.5, 0.5))
    planet.set_block(address, "torch")
    start = planet.grid.center(address) - (2, 0.2, 0)
    assert planet.raycast(start, (1, 0, 0), 4) is None
    assert planet.trace(start, (1, 0, 0), 4, plants=True)[0].address == address
    assert planet.trace(start - (0, 0, 0.3), (1, 0, 0), 4, plants=True)[0] is None
