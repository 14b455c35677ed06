"""The resource for what differs in some of a block's states."""

from enum import IntEnum

from blocky_planet.blocks import MAX_LIGHT
from godot import AABB, Mesh, Resource, Texture2D, export, exposed


@exposed(global_name=True, icon="../icons/block_type.svg", tool=True)
class BlockVariant(Resource):
    """What differs in some states of a BlockType. Whatever is left empty stays as it is."""

    class Solidity(IntEnum):
        UNCHANGED = 0
        SOLID = 1
        NOT_SOLID = 2

    when = export(str, doc="The states in which it applies, such as open=true or open=true,part=upper.")
    texture = export(Texture2D, doc="The sides, and any face that has no texture of its own.")
    top_texture = export(Texture2D, doc="The top, and the bottom if that has none.")
    bottom_texture = export(Texture2D, doc="The underside.")
    front_texture = export(Texture2D, doc="The side that it faces with.")
    mesh = export(Mesh, doc="As in a BlockType. It replaces the type's boxes too.")
    collision_boxes = export(list[AABB], doc="As in a BlockType. They replace the type's mesh too.")
    solidity = export(Solidity, doc="Whether bodies and rays stop at it.")
    light = export(int, -1, range=(-1, MAX_LIGHT), unit="blocks", doc="How far it shines. -1 is unchanged.")
