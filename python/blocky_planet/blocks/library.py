"""Numbers a planet's blocks. Every combination of a type's states has an id, and so has every colour."""

import copy
import threading
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from blocky_planet.blocks import states
from blocky_planet.blocks.block_type import Attachment, BlockType, Look, Variant
from blocky_planet.blocks.states import COLOR, SIDES, State
from blocky_planet.blocks.tables import Tables
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.util.arrays import Blocks

_Table = TypeVar("_Table")

AIR = 0
MAX_BLOCK_TYPES, MAX_IDS = 1024, 8192
# Graphics cards promise no more layers in a texture array.
MAX_TEXTURES = 2048
FULL_WATER = 8
FLOWING_WATER = tuple(f"flowing_water_{level}" for level in range(1, FULL_WATER))
WATER_LEVELS = {"water": FULL_WATER} | {name: level for level, name in enumerate(FLOWING_WATER, 1)}
"""How high each kind of water stands, in eighths of a block."""
_FACES = ("side", "top", "bottom", "front")
# How much a difference in red, green and blue shows.
_COLOR_WEIGHTS = np.array([3, 4, 2])
_new_colors = threading.Lock()


def _order(variant: Variant) -> tuple[int, int]:
    """Ids rise with the look, so the mesher classifies 16 blocks with one vector comparison.

    A shaped block hides as little as a cut-out. Among those, plants come first, then shapes, then cubes.
    """
    block = variant.block
    return (Look.CUTOUT, 1) if block.model else (block.look, 0 if block.plant else 2)


class BlockLibrary:
    """Numbers a set of block types. Ids hold for this library only: anything kept stores full names.

    The arrays are indexed by id. A colour gets its ids when it is first asked for, from any thread. Only
    `names`, `tints`, `light_colors` and `color_count` change then, in place.

    Attributes:
        names: Full names. Defaults are left out of them.
        kinds: The number of each id's type, from 1. Air has 0.
        solid: Whether it stops bodies anywhere in its cell. If it is also not `shaped`, it is `full`.
        turns: `turns[n, id]` is the block after n quarter turns anticlockwise, seen from above.
        unjoined: The same block with no arms.
        tints: Red, green and blue from 0 to 255, to multiply its textures by.
        light_colors: The same for its light. Black stands for the planet's own lamp colour.
    """

    def __init__(self, types: Sequence[BlockType]) -> None:
        self.types = {block.name: block for block in types}
        self.listed_names = tuple(name for name in self.types if name not in FLOWING_WATER)
        variants = sorted((variant for block in types for variant in block.variants), key=_order)
        self.texture_names = tuple(dict.fromkeys(name for it in variants for name in it.block.textures))
        self.tables = Tables(variants, self.texture_names)
        _check_size(len(types), int(self.tables.id_counts.sum()), len(self.texture_names))
        firsts = self.tables.id_counts.cumsum().tolist()
        self._firsts = {(it.name, it.is_tinted): first for it, first in zip(variants, firsts, strict=False)}
        self._ids = {"air": AIR} | {name: first for (name, tint), first in self._firsts.items() if not tint}
        self._variants: list[Variant] = self.per_id(lambda it: it, object, None).tolist()
        self.names: list[str] = self.per_id(lambda it: it.name, object, "air").tolist()
        self._colors: dict[str, list[str]] = {}
        self._derived: dict[object, Any] = {}
        self.color_count = 0
        self._describe_bodies()
        self._describe_looks()
        self._describe_states()

    def _describe_bodies(self) -> None:
        self.solid, self.plant = self._of_blocks("solid", np.bool_), self._of_blocks("plant", np.bool_)
        self.shaped = self.per_id(lambda it: it.block.model is not None, np.bool_)
        self.full = self.solid & ~self.shaped
        self.climbable = self._of_blocks("climbable", np.bool_)
        self.slides = self._of_blocks("slides", np.bool_)
        self.attachment = self._of_blocks("attachment", np.int64)
        self.rests = self.attachment == Attachment.GROUND
        self.toughness = self._of_blocks("toughness", np.float64)
        self.density = self._of_blocks("density", np.float64)
        self.water_level = self.per_id(lambda it: WATER_LEVELS.get(it.type.name, 0), np.uint8)

    def _describe_looks(self) -> None:
        self.look = self._of_blocks("look", np.int64)
        classes = self.per_id(lambda it: _order(it)[0], np.int64, -1)
        liquid, blended, cutout, opaque = classes.searchsorted(list(Look)).tolist()
        self.first_ids = liquid, blended, cutout, opaque
        self.light = self._of_blocks("light", np.uint8)
        self.tints = np.full((len(self.names), 3), 255, np.uint8)
        colors = self.per_id(lambda it: it.block.light_color or (0, 0, 0), np.float64)
        self.light_colors = np.rint(colors * 255).astype(np.uint8)

    def _describe_states(self) -> None:
        numbers = {name: number for number, name in enumerate(self.types, 1)}
        self.kinds = self.per_id(lambda it: numbers[it.type.name], np.int64)
        turned = self._mapped(lambda it: it.turned_name)
        self.turns = np.array(
            [np.arange(len(turned)), turned, turned[turned], turned[turned[turned]]], np.uint16
        )
        self.unjoined = self.with_state(dict.fromkeys(SIDES, "false"))

    def per_id(self, value_of: Callable[[Variant], Any], dtype: DTypeLike, of_air: Any = 0) -> NDArray[Any]:
        return self.tables.per_id(value_of, dtype, of_air)

    def derived(self, make: Callable[["BlockLibrary"], _Table]) -> _Table:
        """Calls `make` once for all libraries of these types. It must not look at colours."""
        if make not in self._derived:
            self._derived[make] = make(self)
        made: _Table = self._derived[make]
        return made

    def with_state(self, state: State) -> Blocks:
        """What each id becomes with these values. One whose type lacks any of the states stays as it is."""
        keys = state.keys()
        return self._mapped(
            lambda it: it.type.full_name({**it.state, **state}) if keys <= it.state.keys() else it.name
        )

    def extended(self, types: Iterable[BlockType]) -> "BlockLibrary":
        """Returns a new library with these types added. A type replaces any earlier one of the same name."""
        added: dict[str, BlockType] = {}
        for block in types:
            if not isinstance(block, BlockType):
                raise BlockyPlanetError(f"blocks must be BlockTypes, not {block!r}")
            if block.name in added:
                raise BlockyPlanetError(f"two block types are named {block.name!r}")
            added[block.name] = block
        if added:
            return BlockLibrary(list((self.types | added).values()))
        twin = copy.copy(self)
        for name in ("names", "tints", "light_colors", "_ids"):
            setattr(twin, name, getattr(self, name).copy())
        vars(twin)["_colors"] = copy.deepcopy(self._colors)
        return twin

    def id_of(self, name: str) -> int:
        """Takes a plain name, or a full one with its states in any order."""
        if not isinstance(name, str):
            raise BlockyPlanetError(f"a block name must be a string such as 'stone', not {name!r}")
        if name in self._ids:
            return self._ids[name]
        self._type_named(states.plain_name(name))
        return self.id_with(*states.parse(name))

    def id_with(self, name: str, state: State) -> int:
        """The id of a plain name with some of its states. The others have their defaults."""
        if name == "air" and not state:
            return AIR
        block = self._type_named(name)
        block.check_state(state)
        if COLOR not in state:
            return self._ids[block.full_name(state)]
        plain = block.full_name({key: text for key, text in state.items() if key != COLOR})
        return int(self._firsts[plain, True]) + self._slot_of(block, state[COLOR])

    def knows(self, name: str) -> bool:
        """Whether it has the type of a full name. If so, `nearest_id` has an answer."""
        return name == "air" or (
            states.plain_name(name) in self.types and bool(states.FULL_NAME.fullmatch(name))
        )

    def nearest_id(self, name: str) -> int:
        """Like `id_of`, for what was stored: a state that the type no longer has gets its default."""
        if name in self._ids or not self.knows(name):
            return self.id_of(name)
        plain, state = states.parse(name)
        block = self.types[plain]
        kept = {key: text for key, text in state.items() if text in block.states.get(key, ())}
        if block.colors and states.HEX_COLOR.fullmatch(state.get(COLOR, "")):
            kept[COLOR] = state[COLOR]
        return self.id_with(plain, kept)

    def variant_of(self, block: int) -> Variant:
        """Air has none."""
        return self._variants[block]

    def plain_name(self, block: int) -> str:
        return self._variants[block].type.name if block else "air"

    def state_of(self, block: int) -> dict[str, str]:
        """Every state of a block, and its colour if it has one."""
        if block == AIR:
            return {}
        variant = self._variants[block]
        return {**variant.state, **({COLOR: bytes(self.tints[block]).hex()} if variant.is_tinted else {})}

    def texture_name(self, name: str, face: str) -> str:
        if (block := self.id_of(name)) == AIR:
            raise BlockyPlanetError("air has no texture")
        if face not in _FACES:
            raise BlockyPlanetError(f"face must be 'side', 'top', 'bottom' or 'front', not {face!r}")
        return self._variants[block].block.textures[_FACES.index(face)]

    def _of_blocks(self, name: str, dtype: DTypeLike) -> NDArray[Any]:
        return self.per_id(lambda it: getattr(it.block, name), dtype)

    def _mapped(self, name_of: Callable[[Variant], str]) -> Blocks:
        """Maps each id to that of another combination of its type's states, in the same colour."""
        firsts = self._firsts
        steps = self.per_id(lambda it: firsts[name_of(it), it.is_tinted] - firsts[it.name, it.is_tinted], int)
        mapped: Blocks = (np.arange(len(steps)) + steps).astype(np.uint16)
        return mapped

    def _type_named(self, name: str) -> BlockType:
        if name == "air":
            raise BlockyPlanetError("air has no states")
        if name not in self.types:
            names = ["air", *self.types]
            guesses = get_close_matches(name.lower(), names, n=1)
            hint = f"did you mean {guesses[0]!r}?" if guesses else f"the blocks are {', '.join(names)}"
            raise BlockyPlanetError(f"unknown block {name!r}; {hint}")
        return self.types[name]

    def _slot_of(self, block: BlockType, color: str) -> int:
        """Once a type has all the colours that it can, a new one gets the nearest of those."""
        parts = np.frombuffer(bytes.fromhex(color), np.uint8)
        with _new_colors:
            known = self._colors.setdefault(block.name, [])
            if color in known:
                return known.index(color)
            if (slot := len(known)) == block.colors:
                first = self._firsts[block.name, True]
                differences = self.tints[first : first + slot] - parts.astype(np.int64)
                return int((differences**2 @ _COLOR_WEIGHTS).argmin())
            for variant in (it for it in block.variants if it.is_tinted):
                new = self._firsts[variant.name, True] + slot
                self.names[new] = block.full_name({**variant.state, COLOR: color})
                self.tints[new] = self.light_colors[new] = parts
                self._ids[self.names[new]] = new
            known.append(color)
            self.color_count += 1
            return slot


def _check_size(types: int, ids: int, textures: int) -> None:
    for count, most, what in (
        (types, MAX_BLOCK_TYPES, "block types"),
        (ids, MAX_IDS, "combinations of block types, states and colours"),
        (textures, MAX_TEXTURES, "block textures"),
    ):
        if count > most:
            raise BlockyPlanetError(f"a planet has at most {most} {what}, not {count}")
