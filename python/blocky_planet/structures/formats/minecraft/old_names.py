"""The named block states of Minecraft 1.12 and earlier, as today's. Version 1.13 renamed most of them."""

from blocky_planet.structures.formats.minecraft.states import BlockState

_FIRST_NEW_VERSION = 1451
_NEW_ENDINGS = ("_planks", "_log", "_leaves", "_wool", "_concrete", "_stained_glass", "grass_block")

# The braces take a block's variant, colour or type.
_RENAMED = {
    **dict.fromkeys(("stone", "dirt", "sand", "double_plant", "red_flower", "prismarine"), "{}"),
    **dict.fromkeys(("stone_slab", "stone_slab2", "wooden_slab"), "{}_slab"),
    **{name: "{}_" + name for name in ("planks", "sapling", "wool", "carpet", "concrete", "concrete_powder")},
    **{name: "{}_" + name for name in ("stained_glass", "stained_glass_pane")},
    **{old: "{}_" + name for name in ("log", "leaves") for old in (name, f"{name}2")},
    **{f"wooden_{name}": f"oak_{name}" for name in ("door", "button", "pressure_plate")},
    **{name: f"oak_{name}" for name in ("fence", "fence_gate", "trapdoor")},
    "stained_hardened_clay": "{}_terracotta",
    "hardened_clay": "terracotta",
    "grass": "grass_block",
    "grass_path": "dirt_path",
    "snow": "snow_block",
    "snow_layer": "snow",
    "stone_stairs": "cobblestone_stairs",
    "stonebrick": "stone_bricks",
    "brick_block": "bricks",
    "nether_brick": "nether_bricks",
    "red_nether_brick": "red_nether_bricks",
    "end_bricks": "end_stone_bricks",
    "yellow_flower": "dandelion",
    "tallgrass": "short_grass",
    "deadbush": "dead_bush",
    "waterlily": "lily_pad",
    "reeds": "sugar_cane",
    "web": "cobweb",
    "portal": "nether_portal",
    "bed": "red_bed",
    "noteblock": "note_block",
    "lit_pumpkin": "jack_o_lantern",
    "piston_extension": "moving_piston",
    "flowing_water": "water",
    "flowing_lava": "lava",
    "monster_egg": "infested_stone",
}
_VARIANTS = {
    "silver": "light_gray",
    "syringa": "lilac",
    "paeonia": "peony",
    "houstonia": "azure_bluet",
    "double_rose": "rose_bush",
    "double_grass": "tall_grass",
    "double_fern": "large_fern",
    "wood_old": "oak",
}


def has_old_names(palette: list[BlockState], data_version: int | None) -> bool:
    """The names count too, since some files give no version, and some tools always give an old one."""
    own = [state for state in palette if ":" not in state.name]
    if any(map(_is_new, own)):
        return False
    return 0 < (data_version or 0) < _FIRST_NEW_VERSION or any("variant" in it.properties for it in own)


def _is_new(state: BlockState) -> bool:
    name, properties = state
    is_new_slab = name.endswith("_slab") and "type" in properties
    return is_new_slab or "waterlogged" in properties or name.endswith(_NEW_ENDINGS)


def renamed(state: BlockState) -> BlockState:
    name, properties = state.name, dict(state.properties)
    if ":" in name:
        return state
    variant = properties.get("variant") or properties.get("color") or properties.get("type") or ""
    if "slab" in name:
        properties["type"] = "double" if "double_" in name else properties.get("half", "bottom")
        name = name.replace("double_", "")
    elif name.endswith("torch") and properties.get("facing", "up") != "up":
        name = name.replace("torch", "wall_torch")
    elif name == "lit_redstone_lamp":
        name, properties = "redstone_lamp", {"lit": "true"}
    pattern = _RENAMED.get(name, "")
    if pattern and (variant or "{}" not in pattern):
        name = pattern.format(_VARIANTS.get(variant, variant))
    return BlockState(name, properties)
