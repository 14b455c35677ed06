"""The colours of Minecraft's blocks and of ours, as rrggbb. Each is about the mean of a texture."""

from collections.abc import Mapping
from functools import lru_cache
from math import dist

import numpy as np

from blocky_planet.structures.formats.minecraft.clues import Clues, words_of
from blocky_planet.structures.formats.minecraft.states import DYES

OUR_COLORS = {
    "stone": "858384",
    "cobblestone": "787679",
    "mossy_cobblestone": "767c6f",
    "stone_bricks": "807e80",
    "basalt": "3f3f47",
    "obsidian": "211935",
    "snow": "eef3f8",
    "sand": "dfcb95",
    "sandstone": "d5ba84",
    "dirt": "835d3f",
    "bricks": "ae735e",
    "planks": "a67f4b",
    "metal": "a4acb6",
}


def _by_dye(colors: str) -> dict[str, str]:
    return dict(zip(DYES, colors.split(), strict=True))


WOOL = _by_dye(
    "eaeced f17614 be45b4 3aafd9 f9c628 70b91a ee8dac 3f4448 "
    "8e8e87 158a91 7a2aad 35399d 724829 556e1c a12723 15151a"
)
CONCRETE = _by_dye(
    "cfd5d6 e06101 a9309f 2489c7 f1af15 5ea919 d6658f 373a3e "
    "7d7d73 157788 64209c 2d2f8f 603c20 495b24 8e2121 080a0f"
)
TERRACOTTA = _by_dye(
    "d2b2a1 a25426 96586d 716d8a ba8523 687635 a24e4f 3a2a24 "
    "876b62 575b5b 764656 4a3c5b 4d3324 4c532a 8f3d2f 251710"
)
GLASS = _by_dye(
    "ffffff d87f33 b24cd8 6699d8 e5e533 7fcc19 f27fa5 4c4c4c "
    "999999 4c7f99 7f3fb2 334cb2 664c33 667f33 993333 191919"
)
_POWDER = _by_dye(
    "e2e3e4 e38420 c154b9 4ab5d5 e9c737 7dbd2a e599b5 4d5155 "
    "9b9b94 25949d 8438b2 4649a7 7e5536 61772d a83633 191b20"
)
_GLAZE = _by_dye(
    "bdd4cb 9b935c d064c0 5fa5d1 eac059 a3c637 eb9bb6 535a5e "
    "90a6a8 34777d 6e3098 2f418b 786a56 758e43 b63c35 441e20"
)
_DYED = {"powder": _POWDER, "concrete": CONCRETE, "glazed": _GLAZE, "terracotta": TERRACOTTA, "glass": GLASS}
_DYE = Clues([("light_blue", "light+blue"), ("light_gray", "light+gray"), *((dye, dye) for dye in DYES)])

_UNDYED = """
    2c262f tinted+glass
    e5adc2 cherry+leaves
    827c78 dead+coral
    cf5b9f brain+coral
    a51aa2 bubble+coral
    a4232f fire+coral
    d8c842 horn+coral
    3157cf tube+coral
    957051 brown+mushroom
    c82f2d red+mushroom
    cbc5ba mushroom
    bb631d red+sand red+sandstone
    460709 red+nether
    730302 nether+wart
    73392f nether+ore
    2c161a nether+brick nether+bricks
    622626 netherrack
    177879 warped+wart
    2b6f64 warped
    831f1f crimson+nylium
    653147 crimson
    432b14 dark+oak
    e4dad8 pale+oak
    a2834f oak
    735531 spruce
    c0af79 birch
    a07351 jungle
    a85a32 acacia
    48392e roots
    763631 mangrove
    e3b3ad cherry
    7f903a =bamboo_block
    c1ad50 bamboo
    52a385 oxidized
    6c996e weathered
    a17e68 exposed
    9a6a4f raw+copper
    a6886b raw+iron
    dea92f raw+gold
    c06c50 copper
    f6d03e gold bell
    62ede4 diamond
    2acb58 emerald
    1f438c lapis
    5f371e redstone+lamp
    b01905 redstone
    101010 coal dragon
    433d40 netherite
    464546 anvil cauldron hopper observer
    312c34 blackstone enchanting
    373737 deepslate+tile deepslate+tiles chiseled+deepslate
    666d65 reinforced
    4b4b4e deepslate basalt bedrock
    666b64 tuff pale+moss
    596e2d moss dripleaf azalea
    727865 mossy
    3c393d =mud
    8a694f mud
    866c5d dripstone
    4f3c31 soul
    5c3f18 podzol farmland
    947a41 path
    6f6365 mycelium
    dcdf9e end+stone
    d8cb9c sandstone
    ece6df quartz
    e2e1d6 bone calcite
    bebdbf diorite
    878888 andesite
    976958 granite
    9f9f9f smooth+stone
    345c4c dark+prismarine
    63a796 prismarine
    aa7eaa purpur
    7a5979 chorus
    7a2aad =shulker_box
    985e44 =terracotta decorated
    d35d18 resin
    963f3b cinnabar
    bdab5e sulfur
    0d1c22 sculk
    8e3f1f magma
    604038 debris
    2a1b41 anchor
    2b3a48 spawner vault
    6e6961 piston crafter smoker
    593b29 note jukebox
    372324 smithing
    6c5132 barrel composter cartography
    7a623d bookshelf crafting
    b1866c command
    4c404d structure jigsaw
    a68826 hay
    26311e kelp
    72921e melon
    bb6c16 pumpkin
    fbbc3a honey
    e5941e honeycomb
    70c05c slime
    c0bd4a sponge
    b65854 tnt
    e5b0a8 target
"""
_COLORS = Clues((line.split()[0], line.split(maxsplit=1)[1]) for line in _UNDYED.strip().splitlines())
# The two matrices of Oklab, a space in which distance is how different two colours look.
_CONES = np.array([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]])
_OPPONENTS = np.array([[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]])
# Light and shade change a block's lightness anyway, so its hue matters more.
_LIGHTNESS_WEIGHT = 0.5


def color_of(name: str) -> str:
    """The colour of one of Minecraft's blocks. It is empty if the name gives no clue."""
    if color := _COLORS.answer(name):
        return color
    words = words_of(name)
    return next((colors for word, colors in _DYED.items() if word in words), WOOL).get(_DYE.answer(name), "")


@lru_cache(maxsize=1024)
def _lab(color: str) -> tuple[float, ...]:
    light = (np.frombuffer(bytes.fromhex(color), np.uint8) / 255) ** 2.2
    return tuple((_OPPONENTS @ np.cbrt(_CONES @ light) * (_LIGHTNESS_WEIGHT, 1, 1)).tolist())


def difference(first: str, second: str) -> float:
    """0 for the same colour, and 0.5 for black and white."""
    return dist(_lab(first), _lab(second))


def nearest(color: str, choices: Mapping[str, str]) -> str:
    """The key whose colour is most like this one."""
    return min(choices, key=lambda key: difference(color, choices[key]))
