"""The block ids and data values of Minecraft 1.12 and earlier, as today's block states."""

from blocky_planet.structures.formats.minecraft.states import DYES, BlockState

_WOODS = ["oak", "spruce", "birch", "jungle", "acacia", "dark_oak"]
_STONE_SLABS = ["smooth_stone", "sandstone", "petrified_oak", "cobblestone", "brick", "stone_brick"]
_STONE_SLABS += ["nether_brick", "quartz"]


def _each(kinds: list[str], suffix: str) -> str:
    return "/".join(f"{kind}_{suffix}" for kind in kinds)


# Ten ids to a line, from 0. Slashes part the blocks that a data value chooses between.
_TABLE = f"""
air stone/granite/polished_granite/diorite/polished_diorite/andesite/polished_andesite grass_block
    dirt/coarse_dirt/podzol cobblestone {_each(_WOODS, "planks")} {_each(_WOODS, "sapling")} bedrock
    water water
lava lava sand/red_sand gravel gold_ore iron_ore coal_ore {_each(_WOODS[:4], "log")}
    {_each(_WOODS[:4], "leaves")} sponge/wet_sponge
glass lapis_ore lapis_block dispenser sandstone/chiseled_sandstone/cut_sandstone note_block red_bed
    powered_rail detector_rail sticky_piston
cobweb dead_bush/short_grass/fern dead_bush piston piston_head {_each(DYES, "wool")} moving_piston dandelion
    poppy/blue_orchid/allium/azure_bluet/red_tulip/orange_tulip/white_tulip/pink_tulip/oxeye_daisy
    brown_mushroom
red_mushroom gold_block iron_block {_each(_STONE_SLABS, "slab")} {_each(_STONE_SLABS, "slab")} bricks tnt
    bookshelf mossy_cobblestone obsidian
torch fire spawner oak_stairs chest redstone_wire diamond_ore diamond_block crafting_table wheat
farmland furnace furnace oak_sign oak_door ladder rail cobblestone_stairs oak_wall_sign lever
stone_pressure_plate iron_door oak_pressure_plate redstone_ore redstone_ore redstone_torch redstone_torch
    stone_button snow ice
snow_block cactus clay sugar_cane jukebox oak_fence carved_pumpkin netherrack soul_sand glowstone
nether_portal jack_o_lantern cake repeater repeater {_each(DYES, "stained_glass")} oak_trapdoor
    infested_stone/infested_cobblestone/infested_stone_bricks/infested_mossy_stone_bricks
    stone_bricks/mossy_stone_bricks/cracked_stone_bricks/chiseled_stone_bricks brown_mushroom_block
red_mushroom_block iron_bars glass_pane melon pumpkin_stem melon_stem vine oak_fence_gate brick_stairs
    stone_brick_stairs
mycelium lily_pad nether_bricks nether_brick_fence nether_brick_stairs nether_wart enchanting_table
    brewing_stand cauldron end_portal
end_portal_frame end_stone dragon_egg redstone_lamp redstone_lamp {_each(_WOODS, "slab")}
    {_each(_WOODS, "slab")} cocoa sandstone_stairs emerald_ore
ender_chest tripwire_hook tripwire emerald_block spruce_stairs birch_stairs jungle_stairs command_block beacon
    cobblestone_wall/mossy_cobblestone_wall
flower_pot carrots potatoes oak_button skeleton_skull anvil trapped_chest light_weighted_pressure_plate
    heavy_weighted_pressure_plate comparator
comparator daylight_detector redstone_block nether_quartz_ore hopper
    quartz_block/chiseled_quartz_block/quartz_pillar/quartz_pillar/quartz_pillar quartz_stairs activator_rail
    dropper {_each(DYES, "terracotta")}
{_each(DYES, "stained_glass_pane")} {_each(_WOODS[4:], "leaves")} {_each(_WOODS[4:], "log")} acacia_stairs
    dark_oak_stairs slime_block barrier iron_trapdoor prismarine/prismarine_bricks/dark_prismarine sea_lantern
hay_block {_each(DYES, "carpet")} terracotta coal_block packed_ice
    sunflower/lilac/tall_grass/large_fern/rose_bush/peony white_banner white_wall_banner daylight_detector
    red_sandstone/chiseled_red_sandstone/cut_red_sandstone
red_sandstone_stairs red_sandstone_slab red_sandstone_slab spruce_fence_gate birch_fence_gate
    jungle_fence_gate dark_oak_fence_gate acacia_fence_gate spruce_fence birch_fence
jungle_fence dark_oak_fence acacia_fence spruce_door birch_door jungle_door acacia_door dark_oak_door end_rod
    chorus_plant
chorus_flower purpur_block purpur_pillar purpur_stairs purpur_slab purpur_slab end_stone_bricks beetroots
    dirt_path end_gateway
repeating_command_block chain_command_block frosted_ice magma_block nether_wart_block red_nether_bricks
    bone_block structure_void observer
{_each(DYES, "shulker_box").replace("/", " ")}
{_each(DYES, "glazed_terracotta").replace("/", " ")}
{_each(DYES, "concrete")} {_each(DYES, "concrete_powder")} air air structure_block
"""
_NAMES = [names.split("/") for names in _TABLE.split()]
_DOUBLE_SLABS = (43, 125, 181, 204)
_LIT_LAMP = 124
# For each kind of block, the way that it faces with the data values from 0.
_FACINGS = {
    "stairs": "east west south north",
    "door": "east south west north",
    "trapdoor": "north south west east",
    "gate": "south west north east",
    "torch": "north east west south north north north north",
    "ladder": "north north north south west east north north",
    "chest": "north north north south west east north north",
}


def numbered_state(number: int, data: int) -> BlockState:
    """A mod's block is called by its number. A door's halves each know only part of its state."""
    if number >= len(_NAMES):
        return BlockState(f"block_{number}", {})
    names = _NAMES[number]
    kind = names[0].rpartition("_")[2]
    choice = data & (3 if kind in ("log", "leaves") else 7 if kind in ("slab", "sapling") else 15)
    name = names[choice] if choice < len(names) else names[0]
    properties = _properties(kind, data)
    if number in _DOUBLE_SLABS:
        properties["type"] = "double"
    elif number == _LIT_LAMP:
        properties["lit"] = "true"
    elif kind == "torch" and 1 <= data <= 4:
        name = name.replace("torch", "wall_torch")
    elif name.endswith("mushroom_block") and data in (10, 15):
        name = "mushroom_stem"
    elif kind == "sunflower" and data & 8:
        name = "tall_grass"
    return BlockState(name, properties)


def _properties(kind: str, data: int) -> dict[str, str]:
    facings = _FACINGS.get(kind, "").split()
    facing = {"facing": facings[data % len(facings)]} if facings else {}
    is_open = {"open": "true" if data & 4 else "false"}
    match kind:
        case "stairs":
            return facing | {"half": "top" if data & 4 else "bottom"}
        case "slab":
            return {"type": "top" if data & 8 else "bottom"}
        case "door" if data & 8:
            return {"half": "upper", "hinge": "right" if data & 1 else "left"}
        case "door" | "gate":
            return facing | is_open
        case "trapdoor":
            return facing | is_open | {"half": "top" if data & 8 else "bottom"}
        case "log":
            return {"axis": "yxzy"[data >> 2]}
        case "snow":
            return {"layers": str(data % 8 + 1)}
        case "water":
            return {"level": str(data)}
    return facing
