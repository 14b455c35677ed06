"""A box of blocks that belongs to no planet."""

import warnings
from collections.abc import Iterable, Mapping
from types import MappingProxyType

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blocky_planet import checks
from blocky_planet.blocks.states import FULL_NAME, plain_name
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.structures.formats import files
from blocky_planet.structures.formats.contents import (
    MAX_FRAME,
    MAX_NAMES,
    Contents,
    Index,
    check_size,
    is_block,
    tidy,
)
from blocky_planet.structures.formats.files import FilePath

_NAMES_IN_A_WARNING = 12


class Structure:
    """A box of blocks, with y up. It never changes, and can be placed on any planet, any number of times.

    Args:
        names: Block names, plain or full, nested as `names[x][y][z]`.
        origin: The (x, y, z) of the block that it is placed by: the middle of its bottom layer by default.
    """

    _frame_count = 1

    def __init__(self, names: ArrayLike, origin: Iterable[int] | None = None) -> None:
        array = _name_array(names)
        palette, cells = np.unique(array, return_inverse=True)
        if len(palette) >= MAX_NAMES:
            raise BlockyPlanetError(f"a structure must have fewer than {MAX_NAMES:,} kinds of block")
        for name in palette.tolist():
            if not FULL_NAME.fullmatch(name):
                raise BlockyPlanetError(f"{name!r} is not a block's name, such as 'stone' or 'air'")
        index = None if origin is None else _checked_origin(origin, array.shape)
        # These two serve the rest of this package, and are not for users.
        self.contents = tidy(cells.reshape(array.shape).astype(np.uint16), palette.tolist(), index)
        self.is_from_file = False

    @classmethod
    def load(cls, path: FilePath, *, frame: int = 0) -> "Structure":
        """Reads a .vox, .schem, .schematic, .litematic or .nbt file. Warns once if blocks got stand-ins.

        `frame` chooses a frame of a .vox animation.
        """
        return cls._parse(cls.__new__(cls), files.read_file(path), path, frame)

    @classmethod
    def from_bytes(cls, data: bytes, name: FilePath, *, frame: int = 0) -> "Structure":
        """Like `load`, for a file that is in memory. The extension of `name` says which format it has."""
        if not isinstance(data, bytes | bytearray | memoryview):
            raise BlockyPlanetError(f"data must be bytes, not {type(data).__name__}")
        return cls._parse(cls.__new__(cls), bytes(data), name, frame)

    def save(self, path: FilePath) -> None:
        """Writes a Sponge .schem file. If that fails, the file is as it was."""
        files.write_file(path, self.contents)

    @property
    def size(self) -> Index:
        """Its width, height and depth."""
        width, height, depth = self.contents.cells.shape
        return width, height, depth

    @property
    def origin(self) -> Index:
        return self.contents.origin

    @property
    def block_count(self) -> int:
        """How many of its blocks are not air."""
        return int(np.count_nonzero(is_block(self.contents)[self.contents.cells]))

    @property
    def frame_count(self) -> int:
        """How many frames its file has: 1, unless that is an animation."""
        return self._frame_count

    @property
    def stand_ins(self) -> Mapping[str, str]:
        """The blocks of its file that we lack, and what each became."""
        return MappingProxyType(self.contents.stand_ins)

    def to_array(self, *, states: bool = False) -> NDArray[np.object_]:
        """A new array of its block names, indexed [x, y, z]. With `states`, they are full names."""
        palette = self.contents.palette
        return np.array(palette if states else [*map(plain_name, palette)], object)[self.contents.cells]

    def __repr__(self) -> str:
        return f"<Structure of {self.block_count} blocks, size {self.size}, origin {self.origin}>"

    def _parse(self, data: bytes, name: FilePath, frame: int) -> "Structure":
        frame = checks.whole_number("frame", frame, 0, MAX_FRAME)
        self.contents, self._frame_count = files.parse(data, name, frame)
        self.is_from_file = True
        warn_of_stand_ins(f"'{name}' has blocks that Blocky Planet lacks", self.stand_ins)
        return self


def from_contents(contents: Contents) -> Structure:
    structure = Structure.__new__(Structure)
    structure.contents, structure.is_from_file = contents, False
    return structure


def warn_of_stand_ins(problem: str, stand_ins: Mapping[str, str], stacklevel: int = 4) -> None:
    """Gives one warning for all stand-ins, attributed to the user's call."""
    if stand_ins:
        first = sorted(stand_ins.items())[:_NAMES_IN_A_WARNING]
        listed = [f"{plain_name(new)} for {old[:64]}" for old, new in first]
        rest = f", and {len(stand_ins) - len(listed)} more" if len(stand_ins) > len(listed) else ""
        warnings.warn(f"{problem}. Stand-ins: {', '.join(listed)}{rest}", stacklevel=stacklevel)


def _name_array(names: ArrayLike) -> NDArray[np.str_]:
    try:
        array = np.asarray(names)
    except ValueError:
        array = np.empty(0)
    if array.ndim == 3:
        check_size(array.shape)
        if array.dtype.kind in "UT" or set(map(type, array.flat)) <= {str, np.str_}:
            return array if array.dtype.kind in "UT" else array.astype(str)
    raise BlockyPlanetError("a structure is made from block names nested as names[x][y][z], in even rows")


def _checked_origin(origin: Iterable[int], size: tuple[int, ...]) -> Index:
    x, y, z = (
        checks.whole_number(f"the origin's {axis}", value, 0, side - 1)
        for axis, value, side in zip("xyz", checks.point("origin", origin), size, strict=True)
    )
    return x, y, z
