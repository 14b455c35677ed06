"""Turns Minecraft's block states into ours."""

from blocky_planet.blocks import FLOWING_WATER, states
from blocky_planet.structures.formats.contents import VOID, Contents, Index, tidy, used_indices
from blocky_planet.structures.formats.minecraft import colors, old_names
from blocky_planet.structures.formats.minecraft.neighbors import complete_states
from blocky_planet.structures.formats.minecraft.stand_ins import stand_in, with_state
from blocky_planet.structures.formats.minecraft.states import (
    DYES,
    OUR_NAMESPACE,
    THEIR_NAMES,
    THEIR_PROPERTIES,
    BlockState,
)
from blocky_planet.util.arrays import Blocks

_OURS = {
    **{f"{dye}_{name}": f"{name}[color={colors.WOOL[dye]}]" for dye in DYES for name in ("wool", "carpet")},
    **{f"{dye}_stained_glass": f"glass[color={colors.GLASS[dye]}]" for dye in DYES},
    **{f"{dye}_stained_glass_pane": f"pane[color={colors.GLASS[dye]}]" for dye in DYES},
    **dict.fromkeys(("cave_air", "void_air"), "air"),
    "structure_void": VOID,
    "wall_torch": "torch[wall=true]",
    **{theirs: ours for ours, theirs in THEIR_NAMES.items()},
}
_WATER_BY_LEVEL = {str(level): FLOWING_WATER[-level if level < 8 else -1] for level in range(1, 16)}
_THIN = ("air", "tall_grass", "red_flower", "yellow_flower", "dead_bush")


def translate(
    cells: Blocks, palette: list[BlockState], origin: Index | None = None, data_version: int | None = None
) -> Contents:
    """Contents from indices into a file's palette, in the names of whichever Minecraft wrote it."""
    is_old = old_names.has_old_names(palette, data_version)
    palette = [old_names.renamed(state) for state in palette] if is_old else palette
    return translate_new_names(cells, palette, origin, is_incomplete=is_old)


def translate_new_names(
    cells: Blocks, palette: list[BlockState], origin: Index | None, *, is_incomplete: bool
) -> Contents:
    """States are incomplete if they lack what follows from a block's neighbours."""
    names, stand_ins = ["air"] * len(palette), dict[str, str]()
    for index in used_indices(cells, len(palette)):
        names[index], is_stand_in = our_block(palette[index])
        if is_stand_in:
            stand_ins.setdefault(palette[index].name, states.plain_name(names[index]))
    if is_incomplete:
        complete_states(cells, names)
    return tidy(cells, names, origin)._replace(stand_ins=stand_ins)


def our_block(state: BlockState) -> tuple[str, bool]:
    """Returns a full name, and whether that is only a stand-in."""
    name, properties = state
    own = states.spell(name.removeprefix(OUR_NAMESPACE), properties)
    if name.startswith(OUR_NAMESPACE) and states.FULL_NAME.fullmatch(own):
        return own, False
    block = _chosen_by_properties(name, properties) or _OURS.get(name) or stand_in(name)
    if block in _THIN and properties.get("waterlogged") == "true":
        block = "water"
    # A standing torch faces nowhere, though the campfire that it stands in for does.
    return block if block == "torch" else with_state(block, _our_state(properties)), name not in _OURS


def _chosen_by_properties(name: str, properties: dict[str, str]) -> str:
    """Where one of Minecraft's blocks is several of ours."""
    if name.endswith("_slab") and properties.get("type") == "double":
        return stand_in(name.removesuffix("slab") + "cube")
    if name == "water":
        return _WATER_BY_LEVEL.get(properties.get("level", ""), "")
    if name == "grass_block" and properties.get("snowy") == "true":
        return "snowy_grass"
    if name == "snow" and properties.get("layers") == "8":
        return "snow"
    if properties.get("lit", "false") == "false" and name == "redstone_lamp":
        return f"paint[color={colors.color_of(name)}]"
    if properties.get("lit", "false") == "false" and name.endswith(("candle", "candle_cake")):
        return "air"
    return "lamp" if properties.get("lit") == "true" and name.endswith("bulb") else ""


def _our_state(properties: dict[str, str]) -> dict[str, str]:
    """Every state that the properties may mean. A block then takes those that it has."""
    state = {key: properties.get(key, "") for key in ("facing", "axis", "open", "hinge")}
    state["half"] = properties.get("half") or properties.get("type", "")
    state |= {ours: properties.get(theirs, "") for ours, theirs in THEIR_PROPERTIES.items()}
    return state | {side: "true" for side in states.SIDES if properties.get(side) in ("true", "low", "tall")}
