"""Spells our blocks as block states that Minecraft accepts."""

from blocky_planet.blocks import WATER_LEVELS, states
from blocky_planet.blocks.states import COLOR, SIDES
from blocky_planet.structures.formats.contents import VOID
from blocky_planet.structures.formats.minecraft import colors
from blocky_planet.structures.formats.minecraft.stand_ins import standard_state
from blocky_planet.structures.formats.minecraft.states import OUR_NAMESPACE, THEIR_NAMES, THEIR_PROPERTIES

DATA_VERSION = 3700
"""Minecraft 1.20.4, whose names we write."""


def _dyed(colors_by_dye: dict[str, str], suffix: str) -> dict[str, str]:
    return {f"{dye}_{suffix}": color for dye, color in colors_by_dye.items()}


def _of_stuffs(shape: str) -> dict[str, str]:
    return {f"{stuff}_{shape}": colors.color_of(stuff) for stuff in _STEP_STUFFS.split()}


_STEP_STUFFS = """
    spruce birch acacia dark_oak mangrove cherry bamboo crimson warped quartz diorite andesite purpur
    prismarine dark_prismarine red_sandstone end_stone_brick nether_brick red_nether_brick blackstone
    cobbled_deepslate deepslate_tile waxed_cut_copper waxed_exposed_cut_copper waxed_weathered_cut_copper
    waxed_oxidized_cut_copper
"""
_BY_COLOR = {
    "paint": _dyed(colors.CONCRETE, "concrete")
    | _dyed(colors.TERRACOTTA, "terracotta")
    | _dyed(colors.WOOL, "wool"),
    **{f"paint_{shape}": _of_stuffs(shape) for shape in ("slab", "stairs")},
    "wool": _dyed(colors.WOOL, "wool"),
    "carpet": _dyed(colors.WOOL, "carpet"),
    "glass": _dyed(colors.GLASS, "stained_glass"),
    "pane": _dyed(colors.GLASS, "stained_glass_pane"),
}
_NEAREST = {
    **{name.replace("stairs", "ramp"): theirs for name, theirs in THEIR_NAMES.items() if "stairs" in name},
    **dict.fromkeys(WATER_LEVELS, "water"),
    "paint": "white_concrete",
    "paint_slab": "quartz_slab",
    "paint_stairs": "quartz_stairs",
    "wool": "white_wool",
    "carpet": "white_carpet",
    "snowy_grass": "grass_block",
}


def their_state(full_name: str) -> str:
    """A standard block becomes the nearest that Minecraft has. Any other keeps its name, in our namespace."""
    if full_name == VOID:
        return "minecraft:structure_void"
    name, state = standard_state(full_name)
    theirs = THEIR_NAMES.get(name) or _NEAREST.get(name)
    if theirs is None:
        return OUR_NAMESPACE + full_name
    if (color := state.pop(COLOR, "")) and name in _BY_COLOR:
        theirs = colors.nearest(color, _BY_COLOR[name])
    if name == "torch":
        theirs, state = ("wall_torch", {"facing": state["facing"]}) if state["wall"] == "true" else (name, {})
    return states.spell(f"minecraft:{theirs}", _properties(name, state))


def _properties(name: str, state: dict[str, str]) -> dict[str, str]:
    if name.endswith("slab"):
        return {"type": state["half"]}
    if name.endswith("leaves"):
        return {"persistent": "true"}
    if name == "snowy_grass":
        return {"snowy": "true"}
    if name.startswith("flowing_water"):
        return {"level": str(WATER_LEVELS["water"] - WATER_LEVELS[name])}
    if name == "wall":
        arms = [side for side in SIDES if state[side] == "true"]
        has_post = arms not in (["north", "south"], ["east", "west"])
        return {side: "low" if side in arms else "none" for side in SIDES} | {"up": states.text_of(has_post)}
    return {THEIR_PROPERTIES.get(key, key): text for key, text in state.items()}
