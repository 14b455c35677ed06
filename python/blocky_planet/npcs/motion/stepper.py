"""Steps the characters on one planet, and sees to it that the blocks round them are at hand."""

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.grid.chunks import find_chunks_near
from blocky_planet.jit.decorators import inner, kernel
from blocky_planet.npcs.motion.block_copies import BlockCopies, index_of_key
from blocky_planet.npcs.motion.characters import Characters, is_due
from blocky_planet.npcs.motion.columns import MOST_COLUMNS, MOST_PRISMS, Axes, Ground, into_planet, traits_of
from blocky_planet.npcs.motion.neighbors import MOST_NEIGHBORS, NEIGHBOR, Buckets
from blocky_planet.npcs.motion.on_blocks import LONGEST_MOVE, Site, is_within, step_on_blocks, travel_of
from blocky_planet.npcs.motion.sliding import depth_of_patch, patch_reach
from blocky_planet.tactics.prisms import PRISM_ROWS
from blocky_planet.util.arrays import Keys
from blocky_planet.util.vec3 import distance_between, length, load, minus, store
from blocky_planet.world.world import World

# How far a character may move before its chunks are listed again, and how far ahead they are fetched.
_SLACK, _AHEAD = 2.0, 8.0
_SURVEY_EVERY = 128
_MOST_KEYS, _MOST_KEYS_OF_ONE = 4096, 512
_Scratch = tuple[Keys, Buckets, Characters]


@inner
def _list_missing(
    ground: Ground, point: Triple, reaches: Triple, step: int, near: Keys, missing: Keys, count: int
) -> int:
    """`reaches` go sideways, down and up. It also marks the chunks that are there as used."""
    layers = max(int(length(point) - reaches[1]), 0), int(length(point) + reaches[2]) + 1
    for index in range(min(find_chunks_near(ground.layout, point, reaches[0], layers, near), len(near))):
        found = index_of_key(ground.copies.keys, near[index])
        if found >= 0:
            ground.copies.used_in[found] = step
        else:
            missing[count] = near[index]
            count += 1
    return count


@inner
def _survey(
    rows: Characters, site: Site, ground: Ground, step: int, seconds: float, keys: Keys
) -> tuple[int, int, bool]:
    """Lists the missing chunks that this step needs in keys[0], and those for later in keys[1].

    Returns how many there are of each, and whether it ran out of room. keys[2] is for its own use.
    """
    needed = wanted = 0
    for slot in range(len(rows)):
        me = rows[slot]
        if me.site != site.number or me.surveyed_in == step:
            continue
        position, travel = load(me.position), min(travel_of(me, step, seconds), LONGEST_MOVE)
        is_covered = distance_between(position, load(me.surveyed_from)) + travel < _SLACK
        if not is_due(me):
            me.surveyed_from[0] = np.inf  # Its chunks may be dropped meanwhile.
        elif is_within(site, position) and not (is_covered and (step + slot) % _SURVEY_EVERY):
            if max(needed, wanted) + _MOST_KEYS_OF_ONE > _MOST_KEYS:
                return needed, wanted, True
            point, near = into_planet(ground.axes, minus(position, site.center)), keys[2, :_MOST_KEYS_OF_ONE]
            # It may also take a step before the next survey.
            margin = _SLACK + travel + me.step_height + abs(me.sole)
            aside, below = patch_reach(me) + _SLACK + travel, depth_of_patch(me) + margin
            above = 2 * me.standing_height + me.step_height + margin + 1
            needed = _list_missing(ground, point, (aside, below, above), step, near, keys[0], needed)
            ahead = aside + _AHEAD, below + _AHEAD / 2, above + _AHEAD / 2
            wanted = _list_missing(ground, point, ahead, step, near, keys[1], wanted)
            store(me.surveyed_from, position)
            me.surveyed_in = step
    return needed, wanted, False


@kernel
def _survey_and_step(
    rows: Characters, site: Site, ground: Ground, scratch: _Scratch, step: int, seconds: float
) -> tuple[int, int, bool]:
    """Steps only if no chunk is missing. Returns how many are needed and wanted, and whether it stepped."""
    keys, buckets, neighbors = scratch
    needed, wanted, is_unfinished = _survey(rows, site, ground, step, seconds, keys)
    if needed or is_unfinished:
        return needed, wanted, False
    step_on_blocks(rows, site, ground, buckets, neighbors, step, seconds)
    return needed, wanted, True


class BlockStepper:
    """For one planet in one pose. `axes` must be orthonormal to the last bit, or characters would creep."""

    def __init__(self, planet: World, axes: Axes) -> None:
        self._blocks = BlockCopies(planet)
        walls, solid = np.empty((4 * MOST_COLUMNS, 3)), np.empty(MOST_COLUMNS, np.int64)
        shapes = planet.library.derived(traits_of), planet.library.tables.boxes.rows
        prisms = np.empty((PRISM_ROWS * MOST_PRISMS, 3))
        self._ground = Ground(planet.grid.layout, self._blocks.copies, *shapes, axes, walls, solid, prisms)
        self._keys, self._neighbors = np.empty((3, _MOST_KEYS), np.int64), np.zeros(MOST_NEIGHBORS, NEIGHBOR)
        self._buckets = _new_buckets(1)

    def step(self, rows: Characters, site: Site, step: int, seconds: float) -> None:
        blocks, keys, has_stepped = self._blocks, self._keys, False
        if blocks.keep_up(step):
            rows["is_stirred"] |= rows["site"] == site.number
        if len(self._buckets.nexts) < len(rows):
            self._buckets = _new_buckets(len(rows))
        while not has_stepped:
            ground, scratch = self._current_ground(), (keys, self._buckets, self._neighbors)
            needed, wanted, has_stepped = _survey_and_step(rows, site, ground, scratch, step, seconds)
            if needed:
                blocks.fetch_now(keys[0, :needed])
            if wanted:
                blocks.fetch_soon(keys[1, :wanted])

    def close(self) -> None:
        self._blocks.close()

    def _current_ground(self) -> Ground:
        if self._ground.copies is not self._blocks.copies:
            self._ground = self._ground._replace(copies=self._blocks.copies)
        return self._ground


def _new_buckets(rows: int) -> Buckets:
    return Buckets(*(np.empty(size, np.int64) for size in (2 << rows.bit_length(), rows, rows)))
