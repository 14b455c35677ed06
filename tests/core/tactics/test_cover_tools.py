"""What the editor's overlays draw, and what makes a bake out of date."""

import numpy as np
import pytest

from blocky_planet import Planet, PlanetSettings
from blocky_planet.grid import outlines
from blocky_planet.grid.grid import Grid
from blocky_planet.tactics import palette
from blocky_planet.tactics.fingerprint import fingerprint
from blocky_planet.tactics.generation import CoverSettings, Hint
from blocky_planet.tactics.walking import PlanetGround


@pytest.fixture(params=[(16, "equiangular"), (160, "normalized"), (8192, "equiangular")], ids=str)
def grid(request):
    return Grid(PlanetSettings(radius=request.param[0], projection=request.param[1]))


def places_in(grid, count):
    random = np.random.default_rng(1)
    directions = random.normal(size=(count, 3))
    return (
        directions / np.linalg.norm(directions, axis=1)[:, None] * random.uniform(8, grid.ceiling, (count, 1))
    )


def gaps(points, others):
    return np.linalg.norm(points[:, None] - others.reshape(-1, 3), axis=2).min(axis=1)


def test_a_floor_is_the_bottom_of_its_block(grid):
    blocks = np.array([grid.corners(grid.address_at(place))[:4] for place in places_in(grid, 100)])
    feet = blocks.mean(axis=1)
    feet *= np.linalg.norm(blocks[:, :1], axis=2) / np.linalg.norm(feet, axis=1)[:, None]
    for corners, quad in zip(blocks, outlines.floors_at(grid.layout, feet), strict=True):
        assert gaps(corners, quad).max() < 1e-6


def test_a_chunk_is_outlined_through_its_corners_and_round_nothing_else(grid):
    for place in places_in(grid, 30):
        address, layer = grid.address_at(place), int(np.linalg.norm(place))
        (key,) = grid.chunks_near(tuple(grid.center(address)), 1e-3, (layer, layer + 1))
        lines = outlines.chunk_edges(grid.layout, np.array([key]))
        assert gaps(grid.corners(address._replace(block=(0, 0, 0))), lines).min() < 1e-6
        nudged = (lines + (grid.center(address) - lines) * 1e-3).reshape(-1, 3)[::7]
        sideways = {
            (it.sector, *it.chunk[::2]) for it in map(grid.address_at, nudged) if it.shell == address.shell
        }
        assert sideways == {(address.sector, *address.chunk[::2])}


def test_sector_walls_and_shell_lines_lie_on_the_borders(grid):
    sizes = np.sort(np.abs(outlines.sector_walls(3, 9).reshape(-1, 3)), axis=1)
    assert sizes[:, 1] == pytest.approx(sizes[:, 2])
    place = places_in(grid, 1)[0]
    tops = {grid.shell_radii(shell)[1] for shell in range(grid.shell_count)}
    own = set(grid.shell_radii(grid.address_at(place).shell))
    for draw, radii in (outlines.shell_rings, tops), (outlines.shell_caps, own):
        assert set(np.linalg.norm(draw(grid.layout, place), axis=2).round(6).ravel()) == radii


# What is left of linear RGB without each kind of cone (Machado, Oliveira and Fernandes, 2009).
EYES = {
    "usual": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


@pytest.mark.parametrize("eye", EYES)
def test_the_legends_colours_stay_apart(eye):
    linear = np.array([meaning.color for meaning in palette.LEGEND]) ** 2.2
    to_xyz = np.array([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]])
    x, y, z = np.cbrt(to_xyz @ np.clip(np.array(EYES[eye]) @ linear.T, 0, 1))
    lab = np.column_stack([116 * y, 500 * (x - y), 200 * (y - z)])
    apart = np.linalg.norm(lab[:, None] - lab, axis=2) + np.eye(len(lab)) * 1000
    assert apart.min() > 25, [palette.LEGEND[index].name for index in divmod(apart.argmin(), len(lab))]


def test_a_fingerprint_follows_hints_and_nearby_edits_only():
    planet, hints = Planet(), [Hint("add", (1, 160, 2)), Hint("avoid", (0, 165, 0))]
    ground, here = PlanetGround(planet), planet.surface_point((0, 1, 0))

    def digest(hints=hints):
        return fingerprint(ground, CoverSettings(), hints, [(tuple(here), 10)])

    first = digest()
    planet.fill_sphere(-here, 3, "bricks")
    assert digest(hints[::-1]) == first != digest(hints[:1])
    planet.fill_sphere(here, 3, "bricks")
    assert digest() != first
    planet.undo()
    assert digest() == first
