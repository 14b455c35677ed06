"""Block types, and the ids and lookup tables that kernels use for them."""

from collections.abc import Sequence
from difflib import get_close_matches
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from blocky_planet.errors import BlockyPlanetError

AIR = 0
_FACES = ("side", "top", "bottom")


class Look(IntEnum):
    """How a block is drawn, from the clearest to the densest. Each look is one surface of a mesh."""

    LIQUID = 0
    BLENDED = 1
    CUTOUT = 2
    OPAQUE = 3


class BlockType(NamedTuple):
    """A kind of block. Its side texture has its name; `top` defaults to that, and `bottom` to `top`."""

    name: str
    look: Look = Look.OPAQUE
    top: str = ""
    bottom: str = ""

    @property
    def textures(self) -> tuple[str, str, str]:
        """The side, top and bottom textures."""
        top = self.top or self.name
        return self.name, top, self.bottom or top


class BlockLibrary:
    """Numbers a set of block types. Ids hold for this library only: anything kept stores names."""

    def __init__(self, types: Sequence[BlockType]) -> None:
        # Ids rise with the look, so the mesher classifies 16 blocks with one vector comparison.
        by_id = sorted(types, key=lambda block: block.look)
        self.types = {block.name: block for block in types}
        self.names = ("air", *(block.name for block in by_id))
        liquid, blended, cutout, opaque = (1 + sum(block.look < look for block in types) for look in Look)
        self.first_ids = liquid, blended, cutout, opaque
        self.solid = np.array([False, *(block.look != Look.LIQUID for block in by_id)])
        self.texture_names = tuple(dict.fromkeys(name for block in types for name in block.textures))
        layers = [[self.texture_names.index(name) for name in block.textures] for block in by_id]
        self.texture_layers = np.array([[0, 0, 0], *layers], np.int64)
        self._ids = {name: block_id for block_id, name in enumerate(self.names)}

    def id_of(self, name: str) -> int:
        if not isinstance(name, str):
            raise BlockyPlanetError(f"a block name must be a string such as 'stone', not {name!r}")
        if name not in self._ids:
            guesses = get_close_matches(name.lower(), self.names, n=1)
            hint = f"did you mean {guesses[0]!r}?" if guesses else f"the blocks are {', '.join(self.names)}"
            raise BlockyPlanetError(f"unknown block {name!r}; {hint}")
        return self._ids[name]

    def texture_name(self, name: str, face: str) -> str:
        if self.id_of(name) == AIR:
            raise BlockyPlanetError("air has no texture")
        if face not in _FACES:
            raise BlockyPlanetError(f"face must be 'side', 'top' or 'bottom', not {face!r}")
        return self.types[name].textures[_FACES.index(face)]


_WOOL_COLORS = ("red", "orange", "yellow", "green", "blue", "purple", "white", "black")

STANDARD_BLOCKS = BlockLibrary(
    [
        BlockType("stone"),
        BlockType("dirt"),
        BlockType("grass", top="grass_top", bottom="dirt"),
        BlockType("sand"),
        BlockType("water", Look.LIQUID),
        BlockType("snow"),
        BlockType("ice", Look.BLENDED),
        BlockType("gravel"),
        BlockType("clay"),
        BlockType("cobblestone"),
        BlockType("mossy_cobblestone"),
        BlockType("sandstone", top="sandstone_top"),
        BlockType("basalt"),
        BlockType("obsidian"),
        BlockType("log", top="log_top"),
        BlockType("planks"),
        BlockType("leaves", Look.CUTOUT),
        BlockType("pine_log", top="pine_log_top"),
        BlockType("pine_leaves", Look.CUTOUT),
        BlockType("bricks"),
        BlockType("stone_bricks"),
        BlockType("glass", Look.CUTOUT),
        BlockType("coal_ore"),
        BlockType("iron_ore"),
        BlockType("gold_ore"),
        BlockType("crystal"),
        BlockType("lamp"),
        BlockType("metal"),
        BlockType("snowy_grass", top="snowy_grass_top", bottom="dirt"),
        BlockType("cactus", top="cactus_top"),
        *(BlockType(f"{color}_wool") for color in _WOOL_COLORS),
    ]
)
