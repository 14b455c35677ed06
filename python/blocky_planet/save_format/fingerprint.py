"""Tells whether the terrain is the one that a save was made with, since a save holds no code and no rules."""

import itertools
import json
from typing import NamedTuple

import numpy as np

from blocky_planet.blocks import AIR
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.grid import Grid
from blocky_planet.grid.chunks import CHUNK
from blocky_planet.save_format.chunk_rows import ChunkPacker, Place, checked_place, keys_of, size_at
from blocky_planet.save_format.documents import parse
from blocky_planet.save_format.schema import DamageError
from blocky_planet.terrain import TerrainSource, changes_preset, rules_of
from blocky_planet.world import World

Samples = dict[Place, str]
"""Checksums of generated chunks."""

_MAX_SAMPLES = 64
_LEVELS = 10
_RULES = "rules"


class Fingerprint(NamedTuple):
    """Only terrain with a function has samples, and only that with ores, biomes or structures a digest."""

    samples: Samples
    digest: str


def fingerprint_text(planet: World) -> str:
    rules = planet.terrain.rules
    samples = _sample(planet, _telling_places(planet)) if rules.function else {}
    entries = [[*place, checksum] for place, checksum in samples.items()]
    return json.dumps([*entries, [_RULES, rules.digest]] if rules.digest else entries)


def parse_fingerprint(text: str, grid: Grid) -> Fingerprint:
    entries = parse(text, "terrain fingerprint", list)
    if len(entries) > _MAX_SAMPLES or not all(isinstance(entry, list) for entry in entries):
        raise DamageError("its terrain fingerprint cannot be read")
    digest = entries.pop()[1] if entries and entries[-1][:-1] == [_RULES] else ""
    return Fingerprint({checked_place(grid, entry[:-1]): entry[-1] for entry in entries}, digest)


def check_kind(saved: Fingerprint, terrain: TerrainSource | None) -> None:
    """Adding to the built-in terrain is an ordinary update of a game, so that is let through."""
    function = rules_of(terrain).function
    if saved.samples and not function:
        raise BlockyPlanetError("it was made with a custom terrain function; pass that one as `terrain`")
    if saved.digest and terrain is None:
        raise BlockyPlanetError(
            "it was made with ores, biomes or structures; pass its TerrainRules as `terrain`"
        )
    if function and not (saved.samples or changes_preset(function)):
        raise BlockyPlanetError("it was made with the built-in terrain; load it without a terrain function")


def is_same_terrain(saved: Fingerprint, planet: World) -> bool:
    rules = planet.terrain.rules
    if saved.digest != rules.digest or bool(saved.samples) != bool(rules.function):
        return False
    return not saved.samples or _sample(planet, list(saved.samples)) == saved.samples


def _telling_places(planet: World) -> list[Place]:
    """The ground in 14 directions, and chunks at levels from the bottom of the terrain to its top."""
    grid = planet.grid
    corners_and_faces = np.array([*itertools.product((-1, 1), repeat=3), *np.eye(3), *-np.eye(3)])
    # Off the axes, where a function is most likely to be symmetric.
    directions = corners_and_faces + np.array([0.11, 0.07, 0.17])
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    radii = np.clip(planet.terrain.ground_radii(directions), 1, grid.ceiling) - 0.5
    levels = np.linspace(planet.terrain.bottom + 0.5, planet.terrain.top - 0.5, _LEVELS)
    points = [*(directions * radii[:, None]), *(directions[:_LEVELS] * levels[:, None])]
    addresses = map(grid.address_at, points)
    return sorted({(address.sector, address.shell, *address.chunk) for address in addresses})


def _sample(planet: World, places: list[Place]) -> Samples:
    packer, samples = ChunkPacker(planet.library), {}
    for place, blocks in zip(places, planet.terrain.generate(keys_of(places)), strict=True):
        # What a generator leaves beyond the shell's end is no part of the world.
        x, y, z = size_at(planet.grid, place)
        inside = np.full((CHUNK, CHUNK, CHUNK), AIR, np.uint16)
        inside[:x, :z, :y] = blocks.reshape(inside.shape)[:x, :z, :y]
        samples[place] = packer.pack(place, inside.ravel()).checksum.hex()
    return samples
