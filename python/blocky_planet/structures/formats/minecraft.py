"""Minecraft's names for our blocks, and our stand-ins for the rest of its blocks."""

import re

BLOCK_NAME = re.compile(r"[a-z0-9_]{1,64}")
_OUR_NAMESPACE = "blocky_planet"
_SHARED_NAMES = """
    air stone cobblestone mossy_cobblestone bricks stone_bricks coal_ore iron_ore gold_ore basalt obsidian
    sandstone dirt gravel clay sand ice water cactus dead_bush glass
    red_wool orange_wool yellow_wool green_wool blue_wool purple_wool white_wool black_wool
"""
_STATES = {name: name for name in _SHARED_NAMES.split()} | {
    "grass": "grass_block",
    "snow": "snow_block",
    "log": "oak_log",
    "pine_log": "spruce_log",
    "planks": "oak_planks",
    "leaves": "oak_leaves[persistent=true]",
    "pine_leaves": "spruce_leaves[persistent=true]",
    "tall_grass": "short_grass",
    "red_flower": "poppy",
    "yellow_flower": "dandelion",
    "lamp": "glowstone",
    "crystal": "amethyst_block",
    "metal": "iron_block",
}
_OURS = {state.partition("[")[0]: name for name, state in _STATES.items()} | {
    "cave_air": "air",
    "void_air": "air",
    "structure_void": "air",
}

# The first line that has a word of the name decides. Words that are joined by + must all be there.
_STAND_INS = {
    "air": "barrier",
    "glass": "glass",
    "iron_ore": "ore+iron ore+copper",
    "gold_ore": "ore+gold",
    "coal_ore": "ore",
    "lamp": "lamp lantern torch glowstone shroomlight froglight beacon campfire fire lava candle end+rod",
    "pine_leaves": "spruce+leaves",
    "leaves": "leaves vine vines azalea",
    "pine_log": "spruce+log spruce+wood dark+log dark+wood",
    "log": "log wood stem hyphae brown",
    "yellow_flower": "sunflower dandelion",
    "red_flower": "flower tulip rose poppy lilac peony orchid allium bluet daisy cornflower lily petals",
    "grass": "grass+block moss+block podzol mycelium",
    "dirt": "dirt farmland mud soil path",
    "tall_grass": "grass fern sapling wheat carrots potatoes beetroots cane bush seagrass kelp",
    "mossy_cobblestone": "mossy",
    "cobblestone": "cobblestone cobbled furnace smoker dispenser dropper",
    "sandstone": "sandstone end+stone",
    "basalt": "basalt blackstone deepslate bedrock",
    "stone_bricks": "stone+brick stone+bricks",
    "snow": "snow quartz diorite calcite bone",
    "bricks": "brick bricks granite netherrack",
    "obsidian": "obsidian",
    "ice": "ice",
    "water": "water bubble",
    "sand": "sand",
    "crystal": "amethyst diamond emerald prismarine",
    "metal": "iron copper netherite anvil chain cauldron hopper rail piston bell",
    "planks": "planks oak spruce birch jungle acacia mangrove cherry bamboo crimson warped chest barrel "
    "bookshelf table ladder loom lectern composter scaffolding door trapdoor fence sign",
    "red_wool": "red pink redstone tnt",
    "orange_wool": "orange pumpkin",
    "yellow_wool": "yellow gold hay sponge",
    "green_wool": "green lime melon moss slime",
    "blue_wool": "blue cyan lapis",
    "purple_wool": "purple magenta purpur",
    "white_wool": "white wool cobweb",
    "black_wool": "black coal",
    "clay": "light+gray terracotta",
}
_RULES = [(set(clue.split("+")), name) for name, clues in _STAND_INS.items() for clue in clues.split()]


def state_of(name: str) -> str:
    """How a .schem file spells one of our blocks: as Minecraft does, if it has that block."""
    return f"minecraft:{_STATES[name]}" if name in _STATES else f"{_OUR_NAMESPACE}:{name}"


def without_properties(state: str) -> str:
    return state.partition("[")[0].lower().removeprefix("minecraft:")


def our_name(name: str) -> str | None:
    """The block that a name from a file is, if we have just that block or wrote the name ourselves."""
    namespace, _, own = name.partition(":")
    return own if namespace == _OUR_NAMESPACE and BLOCK_NAME.fullmatch(own) else _OURS.get(name)


def stand_in(name: str) -> str:
    """The standard block most like one that we lack, going by the words of its name."""
    name = name.rpartition(":")[2]
    if name == "light":
        return "air"
    words = set(name.split("_"))
    return next((block for clue, block in _RULES if clue <= words), "stone")
