"""The resource for a block of the user's own."""

from dataclasses import fields
from enum import IntEnum
from typing import Any

import blocky_planet
from blocky_planet.blocks import AIR, MAX_LIGHT, STONE_DENSITY, BlockLibrary, Look, Shelter
from godot import Resource, Texture2D, export, exposed


@exposed(global_name=True, icon="../icons/block_type.svg", tool=True)
class BlockType(Resource):
    """A kind of block. Add it to a BlockyPlanet's custom_blocks, and use it by its name."""

    class Shape(IntEnum):
        OPAQUE = 0
        """Hides what is behind it."""
        CUT_OUT = 1
        """Has holes where its texture is clear, like leaves."""
        TRANSLUCENT = 2
        """Tints what is behind it, like ice."""
        PLANT = 3
        """Two crossed sheets."""

    Shelter = Shelter

    name = export(str, doc="Lower-case letters, digits and underscores. A standard block's name replaces it.")
    texture = export(Texture2D, doc="The sides, and any face that has no texture of its own.")
    top_texture = export(Texture2D, doc="The top, and the bottom if that has none.")
    bottom_texture = export(Texture2D, doc="The underside.")
    shape = export(
        Shape, doc="Cut out is like leaves, translucent like ice, and a plant is two crossed sheets."
    )
    solid = export(bool, True, doc="Whether bodies and rays stop at it. A plant is never solid.")
    light = export(int, range=(0, MAX_LIGHT), unit="blocks", doc="How far it shines.")
    material = export(str, "stone", doc="What it is made of, for your own sounds and rules.")
    toughness = export(
        float, 3.0, range=(0, 20), or_greater=True, doc="Against blasts. Dirt has 1, and stone 3."
    )
    density = export(
        float,
        STONE_DENSITY,
        range=(0, 20000),
        or_greater=True,
        unit="kg/m³",
        doc="For gravity from mass. Water has 1,000, and stone 2,700.",
    )
    shelter = export(
        Shelter,
        doc="What it shelters NPCs from. Automatic: bullets if solid, and sight if opaque too.",
    )


# The core's fields that say how a block is drawn. `for_the_core` works these out.
_APPEARANCE: tuple[str, ...] = ("name", "look", "side", "top", "bottom", "plant")
_APPEARANCE += (
    "front",
    "light_color",
    "model",
    "arm",
    "states",
    "when",
    "colors",
    "attachment",
    "climbable",
    "slides",
)
PROPERTIES: dict[str, Any] = {
    it.name: it.default for it in fields(blocky_planet.BlockType) if it.name not in _APPEARANCE
}
"""The core's other fields, with their defaults. Each is an export, and a key of `info_of`."""
_AIR = {name: type(default)(0) for name, default in PROPERTIES.items()} | {"material": "air"}
_LOOKS = {BlockType.Shape.OPAQUE: Look.OPAQUE, BlockType.Shape.TRANSLUCENT: Look.BLENDED}


def for_the_core(block: BlockType) -> tuple[blocky_planet.BlockType, dict[str, Texture2D]]:
    """The core's description of a block, and the textures that it names."""
    faces = {"side": block.texture, "top": block.top_texture, "bottom": block.bottom_texture}
    names = {face: f"{block.name}:{face}" for face, texture in faces.items() if texture}
    described = blocky_planet.BlockType(
        block.name,
        _LOOKS.get(block.shape, Look.CUTOUT),
        side=names.get("side", "missing"),
        top=names.get("top", ""),
        bottom=names.get("bottom", ""),
        plant=block.shape == BlockType.Shape.PLANT,
        **{name: getattr(block, name) for name in PROPERTIES},
    )
    return described, {names[face]: texture for face, texture in faces.items() if texture}


def info_of(library: BlockLibrary, name: str) -> dict[str, Any]:
    """A block's properties by name. Those of air are all zero or empty, except for its material."""
    if library.id_of(name) == AIR:
        return dict(_AIR)
    block = library.types[name]
    return {key: getattr(block, key) for key in PROPERTIES}
