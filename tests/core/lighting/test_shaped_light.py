"""Light round shapes and in colours, against a search from block to block."""

import heapq
from functools import cache

import numpy as np
import pytest

from blocky_planet import Direction
from blocky_planet.blocks import BlockType, Look
from blocky_planet.lighting import light_at, light_color_at
from core.support.reference import CUBE_EDGES, unit
from core.support.shapes import block_id, face_towards, flat_planet, scatter_shapes, seams


def slow_levels(planet, sources):
    """The level of each lit block, from those of the sources."""
    grid, library = planet.grid, planet.library

    @cache
    def closed(address):
        block = block_id(planet, address)
        return library.tables.covers[block] * (
            library.look[block] == Look.OPAQUE and not library.light[block]
        )

    levels, waiting = {}, [(-level, address) for address, level in sources.items()]
    heapq.heapify(waiting)
    while waiting:
        level, address = heapq.heappop(waiting)
        if address not in levels and level < 0:
            levels[address] = -level
            for other in (other for way in Direction for other in grid.neighbors(address, way)):
                block = block_id(planet, other)
                if other in levels or (library.full[block] and library.look[block] == Look.OPAQUE):
                    continue
                if not any(
                    closed(a) and closed(a) >> face_towards(grid, a, b) & 1
                    for a, b in ((address, other), (other, address))
                ):
                    heapq.heappush(waiting, (level + 1, other))
    return levels


def cave_with_shapes(seam, count):
    planet = flat_planet()
    center = seams(planet)[seam]
    planet.fill_sphere(center, 8, "stone")
    planet.fill_sphere(center, 3.2, "air")
    scatter_shapes(
        planet,
        [center],
        seam,
        count,
        only=("slab", "stairs", "ramp", "door", "trapdoor", "fence", "pane", "carpet"),
    )
    points = center + np.mgrid[-4:4:18j, -4:4:18j, -4:4:18j].reshape(3, -1).T
    return (
        planet,
        center,
        sorted(set(map(planet.grid.address_at, points[np.linalg.norm(points - center, axis=1) < 4.5]))),
    )


@pytest.mark.parametrize("seam", [1, 7, 9, 12, 15, 22, 28, 34, 39])
def test_lamps_and_the_sky_shine_through_the_faces_that_shapes_leave_open(seam):
    planet, center, blocks = cave_with_shapes(seam, 220)
    grid, library = planet.grid, planet.library
    lamp = grid.address_at(center + np.array([0.6, -0.9, 0.3]))
    planet.set_block(lamp, "lamp")
    expected = slow_levels(planet, {lamp: 15})
    assert [light_at(planet, it) for it in blocks] == [(0, expected.get(it, 0)) for it in blocks]
    assert len(set(expected.values())) > 6

    shaft, sky = unit(grid.center(grid.address_at(center + unit(center) * 3))), {}
    column = [
        grid.address_at(shaft * (layer + 0.5)) for layer in range(int(np.linalg.norm(center)) + 10, 30, -1)
    ]
    for address in column[:8]:
        planet.set_block(address, "air")
    for address in column[2:]:
        block = block_id(planet, address)
        covers = library.tables.covers[block] * (library.look[block] == Look.OPAQUE)
        if covers >> 4 & 1:
            break
        sky[address] = 15
        if covers >> 5 & 1:
            break
    # Light from higher up the shaft adds nothing.
    expected = slow_levels(planet, {it: 15 for it in sky if np.linalg.norm(grid.center(it) - center) < 5.5})
    assert [light_at(planet, it)[0] for it in blocks] == [expected.get(it, 0) for it in blocks]


@pytest.mark.parametrize(
    ("name", "level"),
    [
        ("slab", 0),
        ("slab[half=top]", 0),
        ("trapdoor", 0),
        ("trapdoor[open=true]", 15),
        ("fence", 15),
        ("pane", 15),
        ("ladder", 15),
    ],
)
def test_a_shape_in_the_mouth_of_a_deep_shaft_keeps_daylight_out_or_lets_it_fall(name, level):
    planet, up = flat_planet(90), unit((1, 0.3, 0.2))
    shaft = [planet.grid.address_at(up * (layer + 0.5)) for layer in range(40, 90)]
    for block in shaft:
        planet.set_block(block, "air")
    planet.set_block(shaft[-1], name)
    assert light_at(planet, shaft[-2])[0] == light_at(planet, shaft[0])[0] == level
    assert light_at(planet, shaft[-1])[0] == (0 if name == "slab[half=top]" else 15)


@pytest.mark.parametrize("seam", [4, 10, 25])
def test_colours_mix_by_how_near_their_lamps_are(seam):
    planet, center, blocks = cave_with_shapes(seam, 60)
    lamps = [planet.grid.address_at(center + step) for step in ((2, 0, -1), (-2, 1, 1))]
    for lamp, color in zip(lamps, ("ff0000", "0000c0"), strict=True):
        planet.set_block(lamp, "lamp", {"color": color})
    red, blue = (slow_levels(planet, {lamp: 15}) for lamp in lamps)
    for block in blocks:
        expected = 1.35 ** np.array([red.get(block, 0), 0, blue.get(block, 0)]) - 1
        assert np.allclose(light_color_at(planet, block), expected / (expected.max() or 1), atol=0.01)
        assert light_at(planet, block)[1] == max(red.get(block, 0), blue.get(block, 0))
    assert sum(min(light_color_at(planet, block)[::2]) > 0.5 for block in blocks) > 5


def test_a_colour_keeps_its_hue_with_distance_and_plain_light_is_warm():
    ember = BlockType("ember", side="lamp", light=15, light_color=(1, 0.735, 0))
    planet, up = flat_planet(blocks=[ember]), CUBE_EDGES[3]
    column = [planet.grid.address_at(up * (40.5 + layer)) for layer in range(16)]
    planet.set_block(column[0], "ember")
    assert all(np.allclose(light_color_at(planet, it), (1, 0.5, 0), atol=0.08) for it in column[:9])
    assert light_color_at(planet, column[15]) == (0, 0, 0)
    planet.set_block(column[0], "lamp")
    assert np.allclose(light_color_at(planet, column[3]), (1, 0.74, 0.46), atol=0.01)
