"""Minecraft's block states, and the blocks and states that it shares with us."""

from typing import NamedTuple

from blocky_planet.errors import BlockyPlanetError
from blocky_planet.structures.formats.contents import MAX_NAMES
from blocky_planet.structures.formats.nbt import Compound, List

OUR_NAMESPACE = "blocky_planet:"
# In the order of their old numbers.
DYES = """
    white orange magenta light_blue yellow lime pink gray light_gray cyan purple blue brown green red black
""".split()  # noqa: SIM905

_SAME_NAMES = """
    air stone cobblestone mossy_cobblestone bricks stone_bricks coal_ore iron_ore gold_ore basalt obsidian
    sandstone dirt gravel clay sand ice water cactus dead_bush glass torch ladder chest
    red_wool orange_wool yellow_wool green_wool blue_wool purple_wool white_wool black_wool
    stone_slab cobblestone_slab brick_slab stone_brick_slab sandstone_slab
    stone_stairs cobblestone_stairs brick_stairs stone_brick_stairs sandstone_stairs
"""
THEIR_NAMES = {name: name for name in _SAME_NAMES.split()} | {
    "grass": "grass_block",
    "snow": "snow_block",
    "log": "oak_log",
    "pine_log": "spruce_log",
    "planks": "oak_planks",
    "leaves": "oak_leaves",
    "pine_leaves": "spruce_leaves",
    "tall_grass": "short_grass",
    "red_flower": "poppy",
    "yellow_flower": "dandelion",
    "lamp": "glowstone",
    "crystal": "amethyst_block",
    "metal": "iron_block",
    "slab": "oak_slab",
    "stairs": "oak_stairs",
    "door": "oak_door",
    "trapdoor": "oak_trapdoor",
    "gate": "oak_fence_gate",
    "fence": "oak_fence",
    "wall": "cobblestone_wall",
    "pane": "glass_pane",
    "bars": "iron_bars",
}
"""Of each of our blocks that Minecraft has too."""
THEIR_PROPERTIES = {"part": "half", "corner": "shape"}
"""Of each of our states that Minecraft calls something else. A slab's half is its `type` there."""


class BlockState(NamedTuple):
    """A block as a file gives it. Only a mod's block has a namespace in its name."""

    name: str
    properties: dict[str, str]


STRUCTURE_VOID = BlockState("structure_void", {})


def parse_state(text: str) -> BlockState:
    """Takes `minecraft:oak_door[half=upper]`, and whatever else a file has in its place."""
    name, _, pairs = text.lower().removesuffix("]").partition("[")
    properties = {
        key.strip(): value.strip() for key, _, value in (p.partition("=") for p in pairs.split(","))
    }
    properties.pop("", None)
    return BlockState(name.strip().removeprefix("minecraft:"), properties)


def check_palette(count: int) -> None:
    if count > MAX_NAMES:
        raise BlockyPlanetError(f"its palette has more than the limit of {MAX_NAMES:,} entries")


def read_palette(palette: List) -> list[BlockState]:
    """Reads a list of compounds with a Name and Properties."""
    check_palette(len(palette))
    states = []
    for entry in palette:
        if not isinstance(entry, Compound):
            raise BlockyPlanetError("it is damaged: its palette holds something other than blocks")
        state = parse_state(entry.need("Name", str))
        if properties := entry.get("Properties", Compound):
            state.properties.update({key: (properties.get(key, str) or "").lower() for key in properties})
        states.append(state)
    return states
