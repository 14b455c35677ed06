"""The blocks that every planet has."""

import itertools
import math
from dataclasses import replace
from typing import Any

from blocky_planet.blocks import standard_models as models
from blocky_planet.blocks.block_type import STONE_DENSITY, Attachment, BlockType, Look, Shelter
from blocky_planet.blocks.library import FULL_WATER, WATER_LEVELS, BlockLibrary
from blocky_planet.blocks.states import SIDES


def _many(names: str, material: str, toughness: float, **shared: Any) -> list[BlockType]:
    return [
        BlockType(name, material=material, toughness=toughness, density=_DENSITIES[name], **shared)
        for name in names.split()
    ]


def _topped(names: str, material: str, toughness: float, **shared: Any) -> list[BlockType]:
    return [replace(block, top=f"{block.name}_top") for block in _many(names, material, toughness, **shared)]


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

_STAINED: dict[str, dict[str, Any]] = {"color": {"look": Look.BLENDED, "side": "stained_glass"}}

_CUBES = [
    *_many("stone cobblestone mossy_cobblestone bricks coal_ore iron_ore gold_ore", "stone", 3),
    *_many("stone_bricks basalt", "stone", 4),
    *_many("obsidian", "stone", 12),
    *_topped("sandstone", "stone", 2),
    *_many("dirt clay", "earth", 1),
    *_many("gravel", "earth", 1, slides=True),
    *_topped("grass snowy_grass", "earth", 1, bottom="dirt"),
    *_many("sand", "sand", 0.8, slides=True),
    *_many("snow", "snow", 0.5),
    *_many("ice", "ice", 1, look=Look.BLENDED),
    *_many(" ".join(WATER_LEVELS), "water", math.inf, look=Look.LIQUID, side="water"),
    *_topped("log pine_log", "wood", 2, states={"axis": None}),
    *_many("planks", "wood", 1.5),
    *_many("leaves pine_leaves", "plant", 0.2, look=Look.CUTOUT, shelter=Shelter.SIGHT),
    *_topped("cactus", "plant", 0.5),
    *_many("tall_grass red_flower yellow_flower dead_bush", "plant", 0, plant=True),
    *_many("glass", "glass", 0.3, look=Look.CUTOUT, colors=128, when=_STAINED),
    *_many("lamp", "glass", 0.5, light=15, colors=128, when={"color": {"side": "colored_lamp"}}),
    *_many("crystal", "glass", 2, light=11),
    *_many("metal", "metal", 8),
    *_many(" ".join(f"{color}_wool" for color in _WOOL_COLORS), "cloth", 0.5),
    BlockType("wool", material="cloth", toughness=0.5, density=200, colors=64),
    BlockType("paint", toughness=3, density=2300, colors=1024),
]
_CUBES_BY_NAME = {block.name: block for block in _CUBES}


def _cut(name: str, cube: str, share: float, **changes: Any) -> BlockType:
    """A shape that is made of a cube's stuff, and fills a share of its cell."""
    whole = _CUBES_BY_NAME[cube]
    side, top, bottom, _ = whole.textures
    stuff: dict[str, Any] = {"side": side, "top": top, "bottom": bottom, "density": whole.density * share}
    return replace(whole, name=name, **stuff | changes)


def _steps(prefix: str, cube: str) -> list[BlockType]:
    turns = {"facing": None, "half": None}
    corners = {f"corner={corner}": {"model": model} for corner, model in models.STAIRS.items()}
    return [
        _cut(f"{prefix}slab", cube, 0.5, model=models.SLAB, states={"half": None}),
        _cut(
            f"{prefix}stairs",
            cube,
            0.75,
            model=models.STAIRS["straight"],
            states={**turns, "corner": tuple(models.STAIRS)},
            when=corners,
        ),
        _cut(f"{prefix}ramp", cube, 0.5, model=models.RAMP, states=turns),
    ]


_STEP_STUFFS = {
    "": "planks",
    "stone_": "stone",
    "cobblestone_": "cobblestone",
    "brick_": "bricks",
    "stone_brick_": "stone_bricks",
    "sandstone_": "sandstone",
}
_PANE_STATES: dict[str, dict[str, Any]] = {
    ",".join(f"{side}={str(arm).lower()}" for side, arm in zip(SIDES, arms, strict=True)): {
        "model": models.pane_post(arms)
    }
    for arms in itertools.product((False, True), repeat=len(SIDES))
}
_STEP_COLORS = {"paint_slab": 64, "paint_stairs": 32}
_SHAPES = [
    *(block for prefix, cube in _STEP_STUFFS.items() for block in _steps(prefix, cube)),
    *(replace(block, colors=_STEP_COLORS[block.name]) for block in _steps("paint_", "paint")[:2]),
    _cut(
        "door",
        "planks",
        0.125,
        model=models.DOOR_SHUT["left"],
        side="door",
        front="door_lower",
        top="door_edge",
        bottom="door_edge",
        attachment=Attachment.GROUND,
        states={"facing": None, "open": None, "hinge": ("left", "right"), "part": None},
        when={
            "hinge=right": {"model": models.DOOR_SHUT["right"]},
            **{f"open=true,hinge={hinge}": {"model": model} for hinge, model in models.DOOR_OPEN.items()},
            "part=upper": {"attachment": Attachment.NONE, "front": "door_upper"},
        },
    ),
    _cut(
        "trapdoor",
        "planks",
        0.125,
        model=models.TRAPDOOR,
        side="trapdoor",
        top="trapdoor",
        bottom="trapdoor",
        states={"facing": None, "half": None, "open": None},
        when={"open=true": {"model": models.SHEET_AT_BACK}},
    ),
    _cut(
        "gate",
        "planks",
        0.1,
        model=models.GATE,
        shelter=Shelter.NOTHING,
        states={"facing": None, "open": None},
        when={"open=true": {"model": models.GATE_OPEN, "solid": False}},
    ),
    _cut("fence", "planks", 0.1, model=models.FENCE_POST, arm=models.FENCE_RAILS, shelter=Shelter.NOTHING),
    _cut("wall", "cobblestone", 0.4, model=models.WALL_POST, arm=models.WALL_ARM),
    _cut(
        "pane",
        "glass",
        0.1,
        model=models.pane_post((False,) * len(SIDES)),
        arm=models.PANE_ARM,
        top="pane_edge",
        bottom="pane_edge",
        colors=16,
        when={**_PANE_STATES, "color": _STAINED["color"] | dict.fromkeys(("top", "bottom"), "stained_edge")},
    ),
    _cut(
        "bars",
        "metal",
        0.03,
        model=models.BARS_POST,
        arm=models.BARS_ARM,
        side="bars",
        top="bars_top",
        bottom="bars_top",
        shelter=Shelter.NOTHING,
    ),
    _cut(
        "torch",
        "planks",
        0,
        model=models.TORCH,
        side="torch",
        top="torch_top",
        bottom="door_edge",
        solid=False,
        light=13,
        toughness=0,
        attachment=Attachment.GROUND,
        states={"facing": None, "wall": None},
        when={"wall=true": {"model": models.WALL_TORCH, "attachment": Attachment.WALL}},
    ),
    _cut(
        "ladder",
        "planks",
        0.03,
        model=models.LADDER,
        side="ladder",
        solid=False,
        toughness=0.4,
        climbable=True,
        attachment=Attachment.WALL,
        states={"facing": None},
    ),
    _cut(
        "carpet",
        "wool",
        0.06,
        model=models.CARPET,
        side="carpet",
        top="carpet",
        bottom="carpet",
        solid=False,
        attachment=Attachment.GROUND,
        colors=32,
    ),
    _cut(
        "chest",
        "planks",
        0.2,
        model=models.CHEST,
        side="chest",
        front="chest_front",
        top="chest_top",
        bottom="chest_top",
        states={"facing": None},
    ),
]

STANDARD_BLOCKS = BlockLibrary([*_CUBES, *_SHAPES])
