"""How large a crater is, and the edit that digs it."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from blocky_planet import checks
from blocky_planet.blocks import AIR
from blocky_planet.grid.chunks import CHUNK, KEY_Y_MASK
from blocky_planet.impacts.matter import GroundMaterial, distances_to_ground, reach_of, sideways, tree_blocks
from blocky_planet.terrain.function import find_directions
from blocky_planet.util.arrays import Blocks, Floats, Keys
from blocky_planet.world import World

MAX_RADIUS, MAX_SHARE_OF_PLANET = 96.0, 0.5
# The share of the energy that digs. The rest is heat.
_EFFICIENCY = 1 / 3
_PASCALS_PER_TOUGHNESS = 1e5
# All in the crater's radii.
_DEPTH, _RIM, _EJECTA_REACH, _FELLING_REACH, _SCORCHED_REACH, _HEADROOM = 0.42, 0.15, 1.9, 1.45, 0.62, 2.0
_SCORCHED = (*["basalt"] * 52, *["obsidian"] * 7, *["iron_ore"] * 4, "crystal")
_TURF = {"grass": "dirt", "snowy_grass": "dirt"}


def crater_radius(energy: float, gravity: float, ground: GroundMaterial, planet_radius: float) -> float:
    """A share of the energy breaks a bowl of ground loose, and lifts it by half the bowl's radius.

    So small craters grow with the cube root of the energy, and large ones with the fourth root.
    """
    work = _EFFICIENCY * checks.number("energy", energy, 0, math.inf) / (math.pi / 2 * _DEPTH)
    strength, weight = _PASCALS_PER_TOUGHNESS * ground.toughness, ground.density * gravity / 2
    low, high = 0.0, min(MAX_RADIUS, MAX_SHARE_OF_PLANET * planet_radius)
    while high - low > 1e-9:
        middle = (low + high) / 2
        low, high = (middle, high) if middle**3 * (strength + weight * middle) < work else (low, middle)
    return high


class Crater:
    """A scorched bowl, a raised rim and rays of ejecta, round a point on the ground.

    Water and unbreakable blocks stay. `ejecta` names the blocks that were thrown out.
    """

    def __init__(self, planet: World, center: Iterable[float], radius: float, ejecta: Sequence[str]) -> None:
        self._planet, self._center = planet, checks.point("center", center)
        self._up = np.array(checks.unit_vector("center", self._center))
        self._radius = max(checks.number("radius", radius, 0, MAX_RADIUS), 1e-3)
        self._level, library = math.hypot(*self._center), planet.library
        self._ejecta = np.sort(np.array([library.id_of(_TURF.get(it, it)) for it in ejecta], np.uint16))
        self._scorched = np.array(list(map(library.id_of, _SCORCHED)), np.uint16)
        self._trees, self._breaks = tree_blocks(library), np.isfinite(library.toughness)

    def dig(self) -> int:
        """Returns how many blocks changed. It is one step of the history."""
        planet, radius = self._planet, self._radius
        top = min(reach_of(planet) + _RIM * radius, self._level + _HEADROOM * radius + CHUNK)
        layers = max(math.floor(self._level - radius - 2), 0), min(math.ceil(top), planet.grid.ceiling - 1)
        keys = planet.grid.chunks_near(self._center, _EJECTA_REACH * radius + 1, layers)
        self._stacks = np.unique(keys & ~KEY_Y_MASK)
        directions = np.empty((len(self._stacks), CHUNK * CHUNK, 3))
        find_directions(planet.grid.layout, self._stacks, directions)
        self._plan(directions, layers)
        nearest_first = keys[np.argsort(planet.grid.chunk_distances(keys, self._center), kind="stable")]
        return planet.apply_edit(nearest_first, self._paint, int(self._heap.max(initial=0)), "impact")

    def _plan(self, directions: Floats, layers: tuple[int, int]) -> None:
        """For each column, the radii of the old ground, of the bowl, and of what is heaped on the ground."""
        radius, (bottom, top) = self._radius, layers
        random = np.random.default_rng(np.abs(np.array(self._center) * 16).astype(np.int64))
        across = directions @ sideways(self._up).T
        bearing = np.arctan2(across[..., 0], across[..., 1])
        out = np.arccos(np.clip(directions @ self._up, -1, 1)) * self._level / radius
        out *= 1 + 0.035 * _waves(bearing, (3, 5, 8), random)
        is_near = out < _EJECTA_REACH
        drops = np.full(out.shape, np.inf)
        drops[is_near] = distances_to_ground(
            self._planet, directions[is_near] * top, -directions[is_near], top - bottom
        )
        has_ground = np.isfinite(drops) & (drops > 0)
        self._ground = np.where(has_ground, np.rint(top - drops), 0).astype(np.int64)

        # Beyond the rim it steepens, so that a hill there is cut to a slope.
        bowl = (_DEPTH + _RIM) * out**2 - _DEPTH + 3 * np.maximum(out - 1, 0) ** 2
        bumps = random.uniform(-0.25, 0.25, out.shape)
        self._bowl = np.where(is_near, np.rint(self._level + radius * bowl + bumps), top + CHUNK).astype(
            np.int64
        )
        rays = np.clip(1 + 1.6 * _waves(bearing, (7, 11, 17), random) * np.clip(out - 1.1, 0, 0.6), 0, None)
        fading = np.clip((_EJECTA_REACH - out) / 0.6, 0, 1)
        thickness = _RIM * radius * np.minimum(out, 1 / np.maximum(out, 1)) ** 4 * rays * fading
        # Where less than a block falls, single blocks lie scattered.
        rounding = np.where(thickness < 1, random.random(out.shape), 0.5 + bumps)
        heap = self._ground + (thickness + rounding).astype(np.int64)
        self._heap = np.where(has_ground, np.minimum(np.minimum(heap, self._bowl), top), 0)
        self._is_felled = out < _FELLING_REACH
        self._is_scorched = out < _SCORCHED_REACH + random.uniform(-0.15, 0.15, out.shape)
        self._lining = random.choice(self._scorched, out.shape)
        # The kinds of ejecta lie in streaks, since an even mix would look like confetti.
        streaks = 0.5 + 0.26 * _waves(bearing, (5, 9, 14), random) + random.normal(0, 0.06, out.shape)
        self._fallen = self._ejecta.take((streaks * len(self._ejecta)).astype(np.int64), mode="clip")

    def _paint(self, keys: Keys, blocks: Blocks) -> None:
        stacks, solid = self._stacks.searchsorted(keys & ~KEY_Y_MASK), self._planet.library.solid
        layers = self._planet.grid.chunk_floors(keys)[:, None, None] + np.arange(CHUNK)
        columns = blocks.reshape(len(keys), CHUNK * CHUNK, CHUNK)
        ground, bowl, heap = (plan[stacks, :, None] for plan in (self._ground, self._bowl, self._heap))
        is_felled, is_scorched = self._is_felled[stacks, :, None], self._is_scorched[stacks, :, None]
        lining, ejecta = self._lining[stacks, :, None], self._fallen[stacks, :, None]
        breaks = self._breaks[columns]
        columns[breaks & ((layers >= bowl) | (is_felled & self._trees[columns]))] = AIR
        is_open = ~solid[columns]
        np.copyto(columns, lining, where=is_scorched & breaks & ~is_open & (layers >= bowl - 2))
        np.copyto(columns, ejecta, where=is_open & (layers >= ground) & (layers < heap))


def _waves(bearing: Floats, counts: Sequence[int], random: np.random.Generator) -> Floats:
    """About -1 to 1, and smooth all the way round."""
    waves: Floats = np.sum(
        [np.sin(count * bearing + random.uniform(0, math.tau)) for count in counts], axis=0
    )
    return waves / math.sqrt(len(counts))
