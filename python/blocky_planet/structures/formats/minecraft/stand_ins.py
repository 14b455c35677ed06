"""Our stand-ins for the blocks that we lack: first by shape, then by stuff and colour."""

from blocky_planet.blocks import states
from blocky_planet.blocks.standard import STANDARD_BLOCKS
from blocky_planet.structures.formats.minecraft.clues import Clues
from blocky_planet.structures.formats.minecraft.colors import OUR_COLORS, color_of, difference

# Whatever is not a plain cube. Nothing that one can walk through in Minecraft gets a solid answer.
_SHAPES = Clues(
    [
        ("air", "air barrier =light structure+void moving+piston sign banner button lever tripwire"),
        ("stairs", "stairs"),
        ("slab", "slab bed"),
        ("ramp", "ramp"),
        ("trapdoor", "trapdoor"),
        ("door", "door"),
        ("gate", "gate"),
        ("fence", "fence"),
        ("pane", "pane"),
        ("carpet", "carpet"),
        ("cube", "cube block ore leaves bricks planks log wood hyphae nylium wool concrete terracotta glass"),
        ("cube", "=sea_lantern jack+lantern end+portal+frame mangrove+roots piston cauldron command"),
        ("cube", "crimson+stem warped+stem mushroom+stem path"),
        ("water", "seagrass kelp bubble+column"),
        ("torch[wall=true]", "wall+torch"),
        ("air", "coral cobweb web portal gateway =vine lichen vein clump frogspawn head skull cocoa"),
        ("air", "pot bud cluster pickle turtle+egg conduit hanging+roots spore+blossom"),
        ("torch", "torch lantern fire campfire end+rod candle"),
        ("carpet[color=7e7e7e]", "pressure+plate rail repeater comparator"),
        ("carpet[color=b01905]", "redstone+wire"),
        ("carpet[color=d9691a]", "lava"),
        ("carpet[color=eaeced]", "=snow powder+snow"),
        ("carpet[color=ee8dac]", "petals"),
        ("carpet[color=556e1c]", "pad =big_dripleaf"),
        ("carpet[color=724829]", "litter"),
        ("ladder", "ladder scaffolding"),
        ("chest", "chest"),
        ("trapdoor[open=true]", "shelf"),
        ("bars", "bars =chain iron+chain copper+chain lightning+rod brewing"),
        ("fence", "=bamboo lectern"),
        ("wall", "wall grindstone pointed spike"),
        ("slab[half=bottom]", "daylight cake"),
        ("stone_slab", "stonecutter sensor shrieker"),
        ("leaves", "=azalea =flowering_azalea"),
        ("dead_bush", "dead+bush dry+grass mushroom fungus roots =nether_wart weeping"),
        ("yellow_flower", "sunflower dandelion wildflowers torchflower"),
        ("cube", "chorus"),
        ("red_flower", "flower tulip rose poppy lilac peony orchid allium bluet daisy cornflower lily"),
        ("red_flower", "eyeblossom"),
        ("tall_grass", "grass fern sapling propagule wheat carrots potatoes beetroots crop cane bush plant"),
        ("tall_grass", "stem vine vines sprouts dripleaf hanging+moss potted"),
    ]
)
_STUFFS = Clues(
    [
        ("glass", "glass"),
        ("paint", "nether+ore"),
        ("iron_ore", "ore+iron ore+copper"),
        ("gold_ore", "ore+gold"),
        ("coal_ore", "ore"),
        ("lamp[color=c8f0e8]", "sea+lantern beacon"),
        ("lamp[color=f5a04a]", "shroomlight jack+lantern"),
        ("lamp[color=d3ebd0]", "verdant"),
        ("lamp[color=f0e0ee]", "pearlescent"),
        ("lamp", "lamp lantern glowstone froglight"),
        ("wool", "cherry+leaves wool"),
        ("pine_leaves", "spruce+leaves"),
        ("leaves", "leaves"),
        ("log", "stripped"),
        ("pine_log", "spruce+log spruce+wood dark+log dark+wood cherry+log cherry+wood crimson+stem"),
        ("pine_log", "warped+stem hyphae"),
        ("log", "log wood"),
        ("grass", "grass+block"),
        ("dirt", "dirt farmland mud soil path podzol"),
        ("mossy_cobblestone", "mossy"),
        ("sandstone", "sandstone end+stone"),
        ("basalt", "basalt blackstone deepslate bedrock"),
        ("cobblestone", "cobblestone cobbled furnace dispenser dropper"),
        ("stone_bricks", "stone+brick stone+bricks tuff+brick tuff+bricks"),
        ("bricks", "brick bricks granite"),
        ("snow", "snow"),
        ("obsidian", "obsidian"),
        ("ice", "ice"),
        ("gravel", "gravel"),
        ("sand", "sand"),
        ("crystal", "amethyst"),
        ("metal", "iron"),
        ("planks", "planks oak spruce birch jungle acacia mangrove cherry bamboo crimson warped"),
        ("planks", "barrel bookshelf table loom composter beehive nest"),
        ("stone", "stone andesite tuff"),
    ]
)
_STEPS = ("slab", "stairs", "ramp")
_STEP_PREFIXES = {
    "planks": "",
    "stone": "stone_",
    "cobblestone": "cobblestone_",
    "bricks": "brick_",
    "stone_bricks": "stone_brick_",
    "sandstone": "sandstone_",
}
# A block of ours that is this near in colour is better than paint, since it has a texture.
_NEAR_ENOUGH = 0.04


def stand_in(name: str) -> str:
    """The full name of the standard block that is most like one that we lack, going by its name's words."""
    shape = _SHAPES.answer(name)
    if shape in _STEPS:
        return _step(name, shape)
    if shape in ("pane", "carpet"):
        return _colored(shape, name)
    return _cube(name) if shape in ("cube", "") else shape


def with_state(full_name: str, state: states.State) -> str:
    """Gives a standard block those of the states that it can have, and does not have yet."""
    name, own = states.parse(full_name)
    if (block := STANDARD_BLOCKS.types.get(name)) is None:
        return full_name
    kept = {key: text for key, text in state.items() if text in block.states.get(key, ())}
    return block.full_name(kept | own)


def standard_state(full_name: str) -> tuple[str, dict[str, str]]:
    """The plain name, with a fitting value for every state of that standard block. Other blocks have none."""
    name, state = states.parse(full_name)
    if (block := STANDARD_BLOCKS.types.get(name)) is None:
        return name, {}
    given = block.states.items()
    whole = {key: state[key] if state.get(key) in values else values[0] for key, values in given}
    has_color = block.colors and states.HEX_COLOR.fullmatch(state.get(states.COLOR, ""))
    return name, whole | ({states.COLOR: state[states.COLOR]} if has_color else {})


def _colored(block: str, name: str) -> str:
    color = color_of(name)
    return states.spell(block, {states.COLOR: color} if color else {})


def _cube(name: str) -> str:
    stuff, color = _STUFFS.answer(name), color_of(name)
    if stuff in ("glass", "wool"):
        return _colored(stuff, name)
    if stuff in ("", "paint", *OUR_COLORS) and color:
        return stuff if _is_near(color, stuff) else _colored("paint", name)
    return stuff or "stone"


def _step(name: str, shape: str) -> str:
    """It matches the whole block of the same stuff. No ramp can be painted."""
    stuff, color = _STUFFS.answer(name).removeprefix("mossy_"), color_of(name)
    if stuff in _STEP_PREFIXES and (shape == "ramp" or not color or _is_near(color, stuff)):
        return _STEP_PREFIXES[stuff] + shape
    return _colored(f"paint_{shape}", name) if color and shape != "ramp" else f"stone_{shape}"


def _is_near(color: str, stuff: str) -> bool:
    return stuff in OUR_COLORS and difference(color, OUR_COLORS[stuff]) < _NEAR_ENOUGH
