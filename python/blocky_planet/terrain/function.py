"""Calls a user's terrain function, and checks what it returns."""

import traceback
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

from blocky_planet import checks
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.grid import Grid
from blocky_planet.grid.cells import column_direction
from blocky_planet.grid.chunks import CHUNK, CHUNK_VOLUME, KEY_Y_MASK, chunk_size, first_cell
from blocky_planet.grid.layout import Layout
from blocky_planet.jit.decorators import kernel
from blocky_planet.terrain.names import block_id
from blocky_planet.terrain.points import Source, TerrainPoints
from blocky_planet.util.arrays import Blocks, Flags, Floats, Keys

TerrainFunction = Callable[[TerrainPoints], Mapping[str, Any]]
_Function = TypeVar("_Function", bound=TerrainFunction)

_FARTHEST_HEIGHT = 512
_POINTS_PER_CALL = 2**17


def terrain_heights(lowest: int, highest: int) -> Callable[[_Function], _Function]:
    """Decorates a terrain function with the heights that it is asked for."""
    lowest = checks.whole_number("the lowest height", lowest, -_FARTHEST_HEIGHT, _FARTHEST_HEIGHT - 1)
    highest = checks.whole_number("the highest height", highest, lowest + 1, _FARTHEST_HEIGHT)

    def decorate(function: _Function) -> _Function:
        function.terrain_heights = lowest, highest  # type: ignore[attr-defined]
        return function

    return decorate


def from_preset(function: _Function) -> _Function:
    """Decorates a terrain function that changes the preset. A block that it does not claim stays as it is."""
    if not callable(function):
        raise BlockyPlanetError(
            f"from_preset decorates a function, and takes no options such as {function!r}"
        )
    function.from_preset = True  # type: ignore[attr-defined]
    return function


def changes_preset(function: TerrainFunction | None) -> bool:
    return getattr(function, "from_preset", False) is True


def trial_directions(count: int) -> Floats:
    """Unit vectors all over the planet, to bring a function's faults to light before play."""
    trial = np.random.default_rng(0).normal(size=(count, 3))
    trial /= np.linalg.norm(trial, axis=1, keepdims=True)
    return trial


def in_stacks(grid: Grid, keys: Keys, fill: Callable[[Keys, Floats, range], Blocks]) -> Blocks:
    """Makes chunks from whole columns. Stacks that span the same chunks are filled together.

    `fill` gets the keys, (stacks, heights), their columns' directions and the layers. It returns the blocks
    as (columns, layers).
    """
    blocks = np.empty((len(keys), CHUNK_VOLUME), np.uint16)
    bases, stack_of = np.unique(keys & ~KEY_Y_MASK, return_inverse=True)
    heights, directions = keys & KEY_Y_MASK, np.empty((len(bases), CHUNK * CHUNK, 3))
    find_directions(grid.layout, bases, directions)
    lows, highs = np.full(len(bases), KEY_Y_MASK), np.zeros(len(bases), np.int64)
    np.minimum.at(lows, stack_of, heights)
    np.maximum.at(highs, stack_of, heights + 1)
    spans = ((bases >> 48 & 0xFF) << 32 | lows << 16 | highs)[stack_of]
    for span in np.unique(spans).tolist():
        chosen, low, high = np.flatnonzero(spans == span), span >> 16 & KEY_Y_MASK, span & KEY_Y_MASK
        stacks, places = np.unique(stack_of[chosen], return_inverse=True)
        floor = grid.shell_radii(span >> 32)[0]
        layers = range(floor + low * CHUNK, floor + high * CHUNK)
        columns = fill(bases[stacks, None] + np.arange(low, high), directions[stacks].reshape(-1, 3), layers)
        by_chunk = columns.reshape(len(stacks), CHUNK * CHUNK, high - low, CHUNK)
        blocks[chosen] = by_chunk[places, :, heights[chosen] - low].reshape(-1, CHUNK_VOLUME)
    return blocks


class CheckedFunction:
    """A terrain function, and the layers that it is asked for."""

    def __init__(self, function: TerrainFunction, source: Source, layers: range) -> None:
        self._function, self._source, self.layers = function, source, layers
        self._title = f"the terrain function {getattr(function, '__name__', type(function).__name__)}"

    def paint(self, directions: Floats, layers: range, blocks: Blocks) -> None:
        """Sets the blocks that it claims in some columns, (columns, layers)."""
        asked = range(max(layers.start, self.layers.start), min(layers.stop, self.layers.stop))
        if not asked:
            return
        step, library = max(_POINTS_PER_CALL // len(asked), 1), self._source.library
        for start in range(0, len(directions), step):
            target = blocks[start : start + step, asked.start - layers.start : asked.stop - layers.start]
            before = target if changes_preset(self._function) else None
            points = TerrainPoints(self._source, directions[start : start + step], asked, before)
            for name, mask in reversed(list(self._call(points).items())):
                block = block_id(library, name, f"what {self._title} returned")
                np.copyto(target, block, where=self._checked(name, mask, target.shape))

    def _call(self, points: TerrainPoints) -> Mapping[str, Any]:
        try:
            masks = self._function(points)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)[1:]
            place = f" at {frames[0].filename}, line {frames[0].lineno}" if frames else ""
            raise BlockyPlanetError(f"{self._title} raised {type(error).__name__}{place}: {error}") from error
        if not isinstance(masks, Mapping):
            raise BlockyPlanetError(
                f"{self._title} must return a dict of block names and masks, such as "
                f"{{'stone': at.height < 0}}, not {type(masks).__name__}"
            )
        return masks

    def _checked(self, name: str, mask: Any, shape: tuple[int, ...]) -> Flags:
        what = f"the mask for {name!r} from {self._title}"
        if not isinstance(mask, np.ndarray | np.bool_ | bool) or np.asarray(mask).dtype != np.bool_:
            found = getattr(mask, "dtype", type(mask).__name__)
            raise BlockyPlanetError(f"{what} must be a boolean array, such as at.height < 0, not {found}")
        flags = np.asarray(mask)
        # One axis alone could mean either columns or layers.
        fits = flags.ndim == 2 and all(
            size in (1, full) for size, full in zip(flags.shape, shape, strict=True)
        )
        if flags.ndim and not fits:
            raise BlockyPlanetError(
                f"{what} has shape {flags.shape}, but must have two axes that broadcast to "
                f"(columns, layers), here {shape}"
            )
        return flags


@kernel
def find_directions(layout: Layout, keys: Keys, directions: Floats) -> None:
    for chunk in range(len(keys)):
        sector, shell, first_x, _, first_z = first_cell(layout, keys[chunk])
        size_x, _, size_z = chunk_size(layout, keys[chunk])
        for index in range(CHUNK * CHUNK):
            x, z = first_x + min(index >> 4, size_x - 1), first_z + min(index & 15, size_z - 1)
            up = column_direction(layout, sector, shell, x, z)
            for axis in range(3):
                directions[chunk, index, axis] = up[axis]
