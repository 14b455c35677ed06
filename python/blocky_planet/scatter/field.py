"""Which things stand where. Their places follow from untouched terrain, and edits can only take them away."""

import hashlib
import math
from typing import NamedTuple

import numpy as np

from blocky_planet.grid.grid import sorted_unique
from blocky_planet.scatter import proposals as proposing
from blocky_planet.scatter.proposals import DRAWS, LARGEST_COLUMN, MIDDLE, PROPOSAL_ROWS, RIGHT, UP, Sowing
from blocky_planet.scatter.rule import ScatterRule, Water
from blocky_planet.terrain.additions import ExtendedTerrain
from blocky_planet.terrain.names import biome_flags, block_flags
from blocky_planet.terrain.rules import check_biomes
from blocky_planet.util.arrays import Blocks, Flags, Floats, Floats32, Ints, Keys
from blocky_planet.world import World

# Half the distance over which a slope is measured, in metres.
_PROBE = 2.0


class Spots(NamedTuple):
    """The things of one tile on untouched terrain.

    Attributes:
        numbers: Each one's name in its ground's chunk.
        transforms: In the planet's space, (things, 3, 4), with the origin in the last column.
        keys: Of the chunks with the block under each and the block over that, (2, things).
        indices: Of those blocks in their chunks.
        ground: The block under each.
    """

    numbers: Ints
    transforms: Floats32
    keys: Keys
    indices: Ints
    ground: Blocks


class ScatterField:
    """One rule on one planet, in tiles of `side` x `side` columns. Any thread may call `spots_of`."""

    def __init__(self, planet: World, rule: ScatterRule, side: int) -> None:
        self.planet, self.rule, self.side = planet, rule, side
        library, names = planet.library, planet.biome_names
        check_biomes("to scatter in", rule.biomes, names)
        self._biomes = biome_flags(names, rule.biomes)
        self._bears = library.solid & (
            block_flags(library, rule.ground, "the ground blocks") | (not rule.ground)
        )
        is_water = library.water_level > 0
        self._is_room = ~library.solid & (
            (is_water == (rule.water == Water.UNDERWATER)) | (rule.water == Water.EITHER)
        )
        digest = hashlib.sha256(f"{rule.seed} {rule.key}".encode(errors="replace")).hexdigest()[:15]
        self._label = f"scatter:{digest}"
        luck = int(digest, 16) ^ planet.settings.seed
        self._sowing = Sowing(luck, rule.density / 100, planet.settings.radius, side)

    def spots_of(self, tile: int) -> Spots:
        planet, rule = self.planet, self.rule
        numbers, proposals = self._propose(tile)
        survey = planet.terrain.survey(proposals[:, MIDDLE].copy())
        heights = survey.ground - planet.settings.radius
        fits = self._biomes[survey.biome] & (heights >= rule.height[0]) & (heights <= rule.height[1])
        fits &= (survey.ground > 0) & (survey.ground < planet.grid.ceiling)
        if rule.slope != (0, 90) and fits.any():
            fits[fits] = self._has_right_slope(proposals[fits])
        numbers, proposals, ground = numbers[fits], proposals[fits], survey.ground[fits]
        keys, indices = np.empty((2, len(ground)), np.int64), np.empty((2, len(ground)), np.int64)
        proposing.locate(planet.grid.layout, proposals[:, UP].copy(), ground, keys, indices)
        under, over = self._untouched(keys, indices)
        fits = self._bears[under] & self._is_room[over]
        if isinstance(planet.terrain, ExtendedTerrain) and fits.any():
            # A building's floor may be level with the ground.
            floors = planet.terrain.structures_along(proposals[fits, UP], ground[fits] - 1, 1)
            fits[fits] = ~floors.any(axis=1)
        transforms = _transforms(rule, proposals[fits], ground[fits])
        return Spots(numbers[fits], transforms, keys[:, fits], indices[:, fits], under[fits])

    def grounded(self, spots: Spots) -> Flags:
        """Which still have the block that they stood on, and room over it."""
        store, is_whole = self.planet.store, np.ones(spots.keys.shape, np.bool_)
        edited = store.edited_among(sorted_unique(spots.keys.ravel()))
        for key, blocks in zip(edited.tolist(), store.read(edited) if len(edited) else (), strict=True):
            under, over = blocks[spots.indices]
            is_whole &= (spots.keys != key) | np.array([under == spots.ground, self._is_room[over]])
        flags: Flags = is_whole[0] & is_whole[1]
        return flags

    def taken(self, spots: Spots) -> Flags:
        flags = np.zeros(len(spots.numbers), np.bool_)
        for key in sorted_unique(spots.keys[0]).tolist() if self.planet.records else ():
            if numbers := self._taken_in(key):
                flags |= (spots.keys[0] == key) & np.isin(spots.numbers, list(numbers))
        return flags

    def take(self, spots: Spots, indices: Ints) -> None:
        """They stay gone, also in a save, until `restore_all`."""
        keys, numbers = spots.keys[0, indices], spots.numbers[indices]
        for key in sorted_unique(keys).tolist():
            taken = self._taken_in(key).union(numbers[keys == key].tolist())
            self.planet.records.set(key, self._label, " ".join(map(str, sorted(taken))))

    def restore_all(self) -> int:
        """Returns how many had been taken."""
        count = 0
        for key, label in self.planet.records.with_prefix(self._label):
            count += len(self._taken_in(key))
            self.planet.records.set(key, label, None)
        return count

    def _taken_in(self, key: int) -> set[int]:
        words = (self.planet.records.get(key, self._label) or "").split()
        return {int(word) for word in words if word.isdecimal() and len(word) < 10}

    def _propose(self, tile: int) -> tuple[Ints, Floats]:
        count = int(self._sowing.density * LARGEST_COLUMN / 2 * self.side**2) + 8
        while True:
            numbers, proposals = np.empty(count, np.int64), np.empty((count, PROPOSAL_ROWS, 3))
            count = proposing.propose(self.planet.grid.layout, self._sowing, tile, numbers, proposals)
            if count <= len(numbers):
                return numbers[:count], proposals[:count]

    def _has_right_slope(self, proposals: Floats) -> Flags:
        middle, right = proposals[:, MIDDLE], proposals[:, RIGHT]
        ways = np.array([right, -right, np.cross(right, middle), np.cross(middle, right)])
        probes = (middle + ways * (_PROBE / self.planet.settings.radius)).reshape(-1, 3)
        probes /= np.sqrt(probes[:, :1] ** 2 + probes[:, 1:2] ** 2 + probes[:, 2:] ** 2)
        east, west, south, north = self.planet.terrain.ground_radii(probes).reshape(4, -1)
        rises = (east - west) ** 2 + (south - north) ** 2
        # Rounded, since the last bit of a tangent depends on the machine.
        low, high = (round((2 * _PROBE * math.tan(math.radians(it))) ** 2, 6) for it in self.rule.slope)
        fits: Flags = (rises >= low) & (rises <= high)
        return fits

    def _untouched(self, keys: Keys, indices: Ints) -> Blocks:
        store, chunks = self.planet.store, sorted_unique(keys.ravel())
        blocks = store.read(chunks)
        # Asked afterwards, so that it knows of any edit that the read has met.
        if len(edited := store.edited_among(chunks)):
            blocks[chunks.searchsorted(edited)] = self.planet.terrain.generate(edited)
        return blocks[chunks.searchsorted(keys), indices]


def _transforms(rule: ScatterRule, proposals: Floats, ground: Ints) -> Floats32:
    size, turn, lean, lean_way, _, _ = proposals[:, DRAWS:].reshape(-1, 6, 1).swapaxes(0, 1)
    up, right = proposals[:, UP], proposals[:, RIGHT]
    scale = rule.scale[0] + (rule.scale[1] - rule.scale[0]) * size
    origin = up * (ground[:, None] + rule.lift * scale)
    if rule.tilt:
        axis, angle = _turned(right, up, math.tau * lean_way), math.radians(rule.tilt) * lean
        up, right = _turned(up, axis, angle), _turned(right, axis, angle)
    right = _turned(right, up, math.tau * turn * rule.random_turn)
    return np.stack([right * scale, up * scale, np.cross(right, up) * scale, origin], axis=2).astype(
        np.float32
    )


def _turned(vectors: Floats, axes: Floats, angles: Floats) -> Floats:
    along = axes * (vectors * axes).sum(axis=1, keepdims=True)
    turned: Floats = along + (vectors - along) * np.cos(angles) + np.cross(axes, vectors) * np.sin(angles)
    return turned
