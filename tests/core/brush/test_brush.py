"""The block brush's geometry, its layer on the terrain, and its stored form."""

import base64
import json
import re
import zlib
from pathlib import Path

import numpy as np
import pytest

from blocky_planet import BlockType, BlockyPlanetError, Direction, Planet, PlanetSettings
from blocky_planet.brush import layer as stored_form
from blocky_planet.brush import outlines, places
from blocky_planet.brush.session import BrushSession, Mode
from core.support.shapes import flat_planet

SETTINGS = PlanetSettings(seed=3, radius=32)
# Never make this file anew: users' scenes hold the same format.
FORMAT_1 = (Path(__file__).parents[2] / "brush/format_1.tres").read_text()
STORED = base64.b64decode(re.search(r'PackedByteArray\("(.*)"\)', FORMAT_1)[1])


def place_of(grid, address):
    sector, _, x, layer, z = grid.cell_of(address)
    return sector << 48 | x << 32 | z << 16 | layer


def address_of(grid, place):
    return grid.address_at(places.corners(grid, np.array([place]))[0].mean(axis=0))


def test_format_1_is_read_for_good():
    planet = Planet(SETTINGS, blocks=[BlockType("ruby")])
    stored = stored_form.decode(1, STORED)
    assert stored.settings == PlanetSettings(seed=3, radius=32, generator=1)
    assert BrushSession(planet).lay(stored) == 4 and not planet.undo()
    spots = (0.5, 60.5, 0.5), (-70.5, 3.2, 9.1), (2.2, -3.1, -20.5), (5.1, 5.2, 55.5)
    assert [planet.get_block(planet.grid.address_at(it)) for it in spots] == ["bricks", "lamp", "air", "ruby"]
    assert planet.raycast((-90, 3.2, 9.1), (1, 0, 0), 21)
    assert zlib.decompress(stored_form.encode(stored)) == zlib.decompress(STORED)
    assert BrushSession(Planet(SETTINGS)).lay(stored) == 3


def test_damage_is_refused():
    line, _, body = zlib.decompress(STORED).partition(b"\n")
    damaged = [STORED[:end] for end in range(len(STORED))] + [STORED + b"x"]
    for change in ({"count": 3}, {"names": ["air"]}, {"names": "abcd"}, {"settings": {"radius": 16}}):
        damaged.append(zlib.compress(json.dumps(json.loads(line) | change).encode() + b"\n" + body))
    damaged += [zlib.compress(text) for text in (b"[]", b"\xff", line + b"\n" + bytes(len(body)))]
    for data in damaged:
        with pytest.raises(BlockyPlanetError, match="damaged"):
            stored_form.decode(1, data)
    with pytest.raises(BlockyPlanetError, match="update Blocky Planet"):
        stored_form.decode(2, STORED)


def test_places_agree_with_the_grid():
    grid, random = Planet(SETTINGS).grid, np.random.default_rng(1)
    for layer in range(grid.ceiling):
        direction = random.normal(size=3)
        address = grid.address_at(direction / np.linalg.norm(direction) * (layer + 0.5))
        place = places.box(grid, address, 1, 1)
        assert place.tolist() == [place_of(grid, address)]
        assert np.allclose(places.corners(grid, place)[0], grid.corners(address))
        for step, way in ((places.above, Direction.UP), (places.below, Direction.DOWN)):
            assert set(step(grid, place)) == {place_of(grid, it) for it in grid.neighbors(address, way)}
        assert places.exist(grid, places.box(grid, address, 16, -3)).all()


def test_a_box_goes_over_a_sectors_edge():
    grid = Planet(SETTINGS).grid
    middle = grid.address_at((24.01, 24, 3))
    box = places.box(grid, middle, 7, 2)
    assert len(box) == 7 * 7 * 2 and len(set(box >> 48)) == 2
    assert np.linalg.norm(places.corners(grid, box).mean(axis=1) - grid.center(middle), axis=1).max() < 6


def test_outlines_face_outwards():
    planet = Planet(SETTINGS)
    faces = outlines.outer_faces(
        planet.grid, places.box(planet.grid, planet.grid.address_at((1, -35, 2)), 3, 2)
    )
    assert len(faces) == 2 * 9 + 4 * 6
    directions, _, triangles = outlines.globe(planet)
    for points in (faces - faces.mean(axis=(0, 1)), directions[triangles].reshape(-1, 3, 3)):
        clockwise = np.cross(points[:, 2] - points[:, 0], points[:, 1] - points[:, 0])
        assert ((clockwise * points.mean(axis=1)).sum(axis=1) > 0).all()


def test_strokes_and_their_undoing_match_edits_made_block_by_block():
    planet, reference, random = Planet(SETTINGS), Planet(SETTINGS), np.random.default_rng(2)
    canvas, grid = BrushSession(planet), planet.grid
    keys = grid.chunks_near((0, 0, 0), 60)
    history = [(canvas.layer, reference.store.read(keys))]
    for mode in [*Mode] * 6:
        name = "air" if mode is Mode.DIG else str(random.choice(["bricks", "glass", "stone"]))
        ground = planet.spawn_point(np.array([1, 1, 0]) + random.normal(size=3) * 0.2)
        box = places.box(grid, grid.address_at(ground * 0.99), 5, 3 if mode is Mode.PLACE else -2)
        affected = canvas.affected(box, mode, name)
        for place in box:
            old = reference.get_block(address := address_of(grid, place))
            is_solid = old != "air" and reference.library.types[old].solid
            wanted = {Mode.PLACE: not is_solid, Mode.PAINT: is_solid, Mode.DIG: "water" not in old}[mode]
            if wanted:
                reference.set_block(address, name)
        assert len(affected)
        canvas.lay(stored_form.decode(stored_form.FORMAT, stored_form.encode(canvas.stroked(affected, name))))
        history.append((canvas.layer, reference.store.read(keys)))
        assert np.array_equal(planet.store.read(keys), history[-1][1])
    fresh = Planet(SETTINGS)
    assert BrushSession(fresh).lay(canvas.layer) == len(canvas.layer)
    assert np.array_equal(fresh.store.read(keys), history[-1][1])
    for earlier, blocks in reversed(history):
        planet.fill_sphere(ground, 3, "metal")
        canvas.lay(earlier)
        assert np.array_equal(planet.store.read(keys), blocks)


def test_the_brush_keeps_facing_over_an_edge_and_takes_a_door_whole():
    planet = flat_planet()
    session, grid = BrushSession(planet), planet.grid
    middle = grid.address_at(np.array((1, 1.001, 0)) * 40.5 / 2**0.5)
    square = places.box(grid, middle, 4, 1)
    layer = stored_form.decode(
        1, stored_form.encode(session.stroked(square, "door[facing=east]", middle.sector))
    )
    session.lay(layer)
    facings = np.array([planet.get_block_state(address_of(grid, it))["facing"] for it in square])
    assert len({*(square >> 48)}) == 2 and (facings @ facings[0] > 0.98).all()
    assert len(layer) == 32
    assert len(session.stroked(places.above(grid, square[:1]), "air")) == 30
    assert len(session.stroked(places.below(grid, square), "air")) == 16
