"""Merging a level's new version into a played planet, against the rule applied block by block."""

import itertools
import random
from functools import partial

import numpy as np
import pytest

from blocky_planet import BlockyPlanetError, Planet, Structure
from blocky_planet.brush import level_layers as layering
from blocky_planet.brush import places
from blocky_planet.brush.layer import BrushLayer
from blocky_planet.brush.level_layers import LevelLayers, Placement
from core.saves.support import SMALL
from core.support.shapes import flat_planet

NAMES = ("air", "bricks", "planks", "metal")
bare = partial(Planet, SMALL, terrain=lambda at: {"stone": at.height < 14})
# Columns that cross the ground and the side of a chunk.
POINTS = [(x + 0.01, height + 0.5, 0.3) for x in (-1.0, 0.5) for height in range(35, 42)]


def random_level(rng, grid):
    sketch = BrushLayer(SMALL)
    for point in rng.sample(POINTS, 6):
        sketch = sketch.with_blocks(places.box(grid, grid.address_at(point), 1, 1), rng.choice(NAMES))
    posts = {
        source: Placement(
            Structure([[[rng.choice(NAMES[1:])]] * tall]), rng.choice(POINTS[:5]), 0, False, False
        )
        for source, tall in (("Gate", 2), ("Mast", 3))
    }
    return sketch, posts


def blocks_of(planet):
    return [planet.get_block(planet.grid.address_at(point)) for point in POINTS]


def as_designed(sketch, posts):
    """With the planet's ordinary edits, and none of the code under test."""
    planet = bare()
    addresses = {int(places.box(planet.grid, it, 1, 1)[0]): it for it in map(planet.grid.address_at, POINTS)}
    for place, kind in zip(sketch.places.tolist(), sketch.kinds.tolist(), strict=True):
        planet.set_block(addresses[place], sketch.names[kind])
    for post in posts.values():
        planet.place(post.structure, planet.grid.address_at(post.point))
    return blocks_of(planet)


@pytest.mark.parametrize("seed", range(12))
def test_a_change_to_the_level_reaches_just_the_blocks_that_the_player_left_alone(seed):
    rng, planet = random.Random(seed), bare()
    sketch, posts = random_level(rng, planet.grid)
    layers = LevelLayers(planet, None, bare)
    layers.lay_brush_layer(sketch)
    for source, post in posts.items():
        layers.lay_structure(post, source, overwrites=True)
    assert blocks_of(planet) == as_designed(sketch, posts) and not planet.undo()
    for part in itertools.islice(itertools.cycle(["brush", "Gate", "Mast"]), 6):
        for point in rng.sample(POINTS, 2):
            planet.set_block(planet.grid.address_at(point), rng.choice(["air", "lamp"]))
        played, old = blocks_of(planet), as_designed(sketch, posts)
        new_sketch, new_posts = random_level(rng, planet.grid)
        layers = LevelLayers(planet, layers.encode(), bare)
        if part == "brush":
            layers.lay_brush_layer(sketch := new_sketch)
        else:
            posts[part] = new_posts[part]
            layers.lay_structure(posts[part], part, overwrites=False)
        merged = zip(played, old, as_designed(sketch, posts), strict=True)
        assert blocks_of(planet) == [new if mine == base else mine for mine, base, new in merged]


def test_a_layer_too_large_to_keep_is_still_built_only_once(monkeypatch):
    monkeypatch.setattr(layering, "MAX_BYTES", 10)
    planet = bare()
    post = Placement(Structure(np.full((1, 2, 1), "metal")), POINTS[4], 0, False, False)
    layers = LevelLayers(planet, None, bare)
    assert layers.lay_structure(post, "Mast", overwrites=True) == 2
    planet.set_block(planet.grid.address_at(POINTS[4]), "air")
    assert len(layers.encode()) < 80
    assert LevelLayers(planet, layers.encode(), bare).lay_structure(post, "Mast", overwrites=False) == 0


def test_a_damaged_record_gives_only_our_error():
    planet, rng, refused = bare(), random.Random(1), 0
    layers = LevelLayers(planet, None, bare)
    layers.lay_brush_layer(random_level(rng, planet.grid)[0])
    for _ in range(300):
        data = bytearray(layers.encode())
        data[rng.randrange(len(data))] = rng.choice(b'\0\n"[],-19e\xff')
        try:
            LevelLayers(planet, bytes(data), bare)
        except BlockyPlanetError:
            refused += 1
    assert refused > 100


def test_a_level_fills_its_chest_once():
    source = flat_planet()
    address = source.grid.address_at((0.3, 40.5, 0.3))
    source.set_block(address, "chest")
    source.set_block_data(address, {"gold": 9})
    planet, chest = flat_planet(), source.copy(address, address)
    layers = LevelLayers(planet, None, flat_planet)
    layers.lay_structure(Placement(chest, (0.3, 40.5, 0.3), 0, False, False), "Chest", overwrites=False)
    assert (planet.get_block_data(address), planet.editor.edit_count) == ({"gold": 9}, 0)
    planet.set_block_data(address, {})
    layers.lay_structure(Placement(chest, (0.3, 40.5, 0.3), 1, False, False), "Chest", overwrites=False)
    assert (planet.get_block(address), planet.get_block_data(address)) == ("chest", {})
