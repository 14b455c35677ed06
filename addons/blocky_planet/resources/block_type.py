"""The resource for a block of the user's own."""

from enum import IntEnum, IntFlag

from addons.blocky_planet.resources.block_variant import BlockVariant
from blocky_planet.blocks import MAX_LIGHT, STONE_DENSITY, Attachment, Shelter
from blocky_planet.blocks.block_type import MAX_VARIANTS
from godot import (
    AABB,
    PROPERTY_HINT_COLOR_NO_ALPHA,
    Color,
    Mesh,
    PackedScene,
    PackedStringArray,
    Resource,
    Texture2D,
    export,
    exposed,
)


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

    class BuiltInStates(IntFlag):
        FACING = 1
        """It turns to any of four sides."""
        HALF = 2
        """It can hang upside down."""
        AXIS = 4
        """It can lie on its side, like a log."""
        PART = 8
        """It is two blocks high, like a door."""

    Shelter = Shelter
    Attachment = Attachment

    name = export(str, doc="Lower-case letters, digits and underscores. A standard block's name replaces it.")
    texture = export(Texture2D, doc="The sides, and any face that has no texture of its own.")
    top_texture = export(Texture2D, doc="The top, and the bottom if that has none.")
    bottom_texture = export(Texture2D, doc="The underside.")
    front_texture = export(Texture2D, doc="The side that it faces with.")
    shape = export(
        Shape, doc="Cut out is like leaves, translucent like ice, and a plant is two crossed sheets."
    )
    solid = export(bool, True, doc="Whether bodies and rays stop at it. A plant is never solid.")
    light = export(int, range=(0, MAX_LIGHT), unit="blocks", doc="How far it shines.")
    light_color = export(
        Color,
        Color.BLACK,
        hint=PROPERTY_HINT_COLOR_NO_ALPHA,
        doc="Black stands for the planet's lamp colour.",
    )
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
    attachment = export(Attachment, doc="Which neighbour takes it along when that is dug.")
    climbable = export(bool, doc="Whether characters climb it, as they do a ladder.")
    slides = export(bool, doc="Whether it runs off edges as sand does, while the planet's collapse is on.")
    scene = export(
        PackedScene, doc="Each such block has an instance at its centre, while its chunk is loaded."
    )
    mesh = export(
        Mesh, group="Model", doc="Its shape, from -0.5 to 0.5 and facing -Z. By default it is a cube."
    )
    collision_boxes = export(
        list[AABB],
        group="Model",
        doc="Where it is solid, from -0.5 to 0.5. By default one box fits the mesh. With no mesh they show.",
    )
    drawn = export(bool, True, group="Model", doc="Turn it off if its scene is all that should be seen.")
    arm_mesh = export(
        Mesh, group="Model", doc="What it reaches out along -Z to join a neighbour, as a fence does."
    )
    arm_boxes = export(list[AABB], group="Model", doc="Where that arm is solid.")
    built_in_states = export(
        BuiltInStates, group="States", doc="The states that the planet acts on by itself."
    )
    states = export(
        dict[str, PackedStringArray],
        group="States",
        doc="More states, each with its values as text. The first is the default. None means false and true.",
    )
    variants = export(list[BlockVariant], group="States", doc="What differs in some states. Later ones win.")
    colors = export(
        int,
        range=(0, MAX_VARIANTS),
        group="States",
        doc="How many tints it can have on a planet, as the state color.",
    )
