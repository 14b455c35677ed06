"""Block types, and the ids and lookup tables that kernels use for them."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from difflib import get_close_matches
from enum import IntEnum
from typing import Any

import numpy as np

from blocky_planet import checks
from blocky_planet.errors import BlockyPlanetError

AIR = 0
MAX_LIGHT = 15
# Each takes up to three layers of a texture array, and graphics cards promise only 2,048.
MAX_BLOCK_TYPES = 640
STONE_DENSITY, MAX_DENSITY = 2700.0, 1e9
FULL_WATER = 8
FLOWING_WATER = tuple(f"flowing_water_{level}" for level in range(1, FULL_WATER))
WATER_LEVELS = {"water": FULL_WATER} | {name: level for level, name in enumerate(FLOWING_WATER, 1)}
"""How high each kind of water stands, in eighths of a block."""
_NAME = re.compile(r"[a-z0-9_]{1,64}")
_FACES = ("side", "top", "bottom")


class Look(IntEnum):
    """How a block is drawn, from the clearest to the densest. Each look is one surface of a mesh."""

    LIQUID = 0
    BLENDED = 1
    CUTOUT = 2
    OPAQUE = 3


class Shelter(IntEnum):
    """What a block shelters an NPC from."""

    AUTOMATIC = 0
    """A solid block stops bullets, and blocks sight too if it is opaque."""
    SIGHT_AND_BULLETS = 1
    SIGHT = 2
    BULLETS = 3
    NOTHING = 4


@dataclass(frozen=True)
class BlockType:
    """A kind of block.

    Attributes:
        name: Lower-case letters, digits and underscores.
        side: A texture's name; the block's own by default. `top` defaults to that, and `bottom` to `top`.
        solid: Whether bodies and rays stop at it. A liquid or a plant never is.
        plant: Drawn as two crossed sheets.
        light: How far it shines, from 0 to 15 blocks.
        material: What it is made of, such as "stone" or "wood".
        toughness: How well it stands up to blasts. Dirt has 1, and infinity never breaks.
        density: In kg/m³, for gravity from mass. Water has 1,000, and stone 2,700.
        shelter: For cover. Leaves only block sight, and glass only stops bullets.
    """

    name: str
    look: Look = Look.OPAQUE
    _: KW_ONLY
    side: str = ""
    top: str = ""
    bottom: str = ""
    solid: bool = True
    plant: bool = False
    light: int = 0
    material: str = "stone"
    toughness: float = 3.0
    density: float = STONE_DENSITY
    shelter: Shelter = Shelter.AUTOMATIC

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and _NAME.fullmatch(self.name)) or self.name == "air":
            raise BlockyPlanetError(
                "a block's name must be 1 to 64 lower-case letters, digits and underscores, "
                f"and not 'air'; it cannot be {self.name!r}"
            )
        if self.look not in tuple(Look):
            raise BlockyPlanetError(f"the look of {self.name} must be a Look, not {self.look!r}")
        if self.shelter not in tuple(Shelter):
            raise BlockyPlanetError(f"the shelter of {self.name} must be a Shelter, not {self.shelter!r}")
        settled = {
            "shelter": Shelter(self.shelter),
            "look": Look.CUTOUT if self.plant else Look(self.look),
            "solid": bool(self.solid) and not self.plant and self.look != Look.LIQUID,
            "light": checks.whole_number(f"the light of {self.name}", self.light, 0, MAX_LIGHT),
            "toughness": checks.number(f"the toughness of {self.name}", self.toughness, 0, math.inf),
            "density": checks.number(f"the density of {self.name}", self.density, 0, MAX_DENSITY),
        }
        for field, value in settled.items():
            object.__setattr__(self, field, value)

    @property
    def blocks_sight(self) -> bool:
        if self.shelter == Shelter.AUTOMATIC:
            return self.solid and self.look == Look.OPAQUE
        return self.shelter in (Shelter.SIGHT_AND_BULLETS, Shelter.SIGHT)

    @property
    def stops_bullets(self) -> bool:
        if self.shelter == Shelter.AUTOMATIC:
            return self.solid
        return self.shelter in (Shelter.SIGHT_AND_BULLETS, Shelter.BULLETS)

    @property
    def textures(self) -> tuple[str, str, str]:
        """The side, top and bottom textures."""
        side = self.side or self.name
        top = self.top or side
        return side, top, self.bottom or top


class BlockLibrary:
    """Numbers a set of block types. Ids hold for this library only: anything kept stores names.

    The arrays are indexed by id.
    """

    def __init__(self, types: Sequence[BlockType]) -> None:
        # Ids rise with the look, so the mesher classifies 16 blocks with one vector comparison.
        # Among the cut-outs, plants come first.
        by_id = sorted(types, key=lambda block: (block.look, not block.plant))
        self.types = {block.name: block for block in types}
        self.names = ("air", *(block.name for block in by_id))
        self.listed_names = tuple(name for name in self.types if name not in FLOWING_WATER)
        liquid, blended, cutout, opaque = (1 + sum(block.look < look for block in types) for look in Look)
        self.first_ids = liquid, blended, cutout, opaque
        self.solid = np.array([False, *(block.solid for block in by_id)])
        self.plant = np.array([False, *(block.plant for block in by_id)])
        self.light = np.array([0, *(block.light for block in by_id)], np.uint8)
        self.toughness = np.array([0.0, *(block.toughness for block in by_id)])
        self.density = np.array([0.0, *(block.density for block in by_id)])
        self.water_level = np.array([WATER_LEVELS.get(name, 0) for name in self.names], np.uint8)
        self.texture_names = tuple(dict.fromkeys(name for block in types for name in block.textures))
        layer_of = {name: layer for layer, name in enumerate(self.texture_names)}
        layers = [[layer_of[name] for name in block.textures] for block in by_id]
        self.texture_layers = np.array([[0, 0, 0], *layers], np.int64)
        self._ids = {name: block_id for block_id, name in enumerate(self.names)}

    def extended(self, types: Iterable[BlockType]) -> "BlockLibrary":
        """Returns a library with these types added. A type replaces any earlier one of the same name."""
        added: dict[str, BlockType] = {}
        for block in types:
            if not isinstance(block, BlockType):
                raise BlockyPlanetError(f"blocks must be BlockTypes, not {block!r}")
            if block.name in added:
                raise BlockyPlanetError(f"two block types are named {block.name!r}")
            added[block.name] = block
        merged = self.types | added
        if len(merged) > MAX_BLOCK_TYPES:
            raise BlockyPlanetError(f"a planet has at most {MAX_BLOCK_TYPES} block types, not {len(merged)}")
        return BlockLibrary(list(merged.values())) if added else self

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


def _many(names: str, material: str, toughness: float, **shared: Any) -> list[BlockType]:
    return [
        BlockType(name, material=material, toughness=toughness, density=_DENSITIES[name], **shared)
        for name in names.split()
    ]


def _topped(names: str, material: str, toughness: float, bottom: str = "") -> list[BlockType]:
    return [
        replace(block, top=f"{block.name}_top", bottom=bottom) for block in _many(names, material, toughness)
    ]


_WOOL_COLORS = ("red", "orange", "yellow", "green", "blue", "purple", "white", "black")
# Of a whole block, with the air in it.
_NAMES_BY_DENSITY = {
    0: "tall_grass red_flower yellow_flower dead_bush",
    20: "leaves pine_leaves",
    200: " ".join(f"{color}_wool" for color in _WOOL_COLORS),
    350: "snow",
    500: "planks pine_log cactus",
    700: "log",
    917: "ice",
    1200: "lamp",
    1500: "dirt grass snowy_grass",
    1600: "sand",
    1800: "gravel clay",
    1900: "bricks",
    2300: "sandstone cobblestone mossy_cobblestone coal_ore",
    2400: "obsidian",
    2500: "glass stone_bricks",
    2650: "crystal",
    STONE_DENSITY: "stone",
    3000: "basalt",
    3200: "gold_ore",
    3400: "iron_ore",
    7800: "metal",
}
_DENSITIES = {name: density for density, names in _NAMES_BY_DENSITY.items() for name in names.split()}
_DENSITIES |= {name: 1000 * level / FULL_WATER for name, level in WATER_LEVELS.items()}

STANDARD_BLOCKS = BlockLibrary(
    [
        *_many("stone cobblestone mossy_cobblestone bricks coal_ore iron_ore gold_ore", "stone", 3),
        *_many("stone_bricks basalt", "stone", 4),
        *_many("obsidian", "stone", 12),
        *_topped("sandstone", "stone", 2),
        *_many("dirt gravel clay", "earth", 1),
        *_topped("grass snowy_grass", "earth", 1, bottom="dirt"),
        *_many("sand", "sand", 0.8),
        *_many("snow", "snow", 0.5),
        *_many("ice", "ice", 1, look=Look.BLENDED),
        *_many(" ".join(WATER_LEVELS), "water", math.inf, look=Look.LIQUID, side="water"),
        *_topped("log pine_log", "wood", 2),
        *_many("planks", "wood", 1.5),
        *_many("leaves pine_leaves", "plant", 0.2, look=Look.CUTOUT, shelter=Shelter.SIGHT),
        *_topped("cactus", "plant", 0.5),
        *_many("tall_grass red_flower yellow_flower dead_bush", "plant", 0, plant=True),
        *_many("glass", "glass", 0.3, look=Look.CUTOUT),
        *_many("lamp", "glass", 0.5, light=15),
        *_many("crystal", "glass", 2, light=11),
        *_many("metal", "metal", 8),
        *_many(" ".join(f"{color}_wool" for color in _WOOL_COLORS), "cloth", 0.5),
    ]
)
