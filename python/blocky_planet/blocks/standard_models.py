"""The shapes of the standard blocks. They face north, and are measured in sixteenths, like their textures."""

from collections.abc import Callable, Iterable

from blocky_planet.blocks.models import (
    BOTTOM,
    EAST,
    FRONT_TEXTURE,
    NORTH,
    SIDE_TEXTURE,
    SOUTH,
    TOP,
    TOP_TEXTURE,
    WEST,
    BlockBox,
    BlockModel,
    Quad,
    nearest_face,
)
from blocky_planet.checks import Triple


def _model(*boxes: tuple[float, float, float, float, float, float]) -> BlockModel:
    return BlockModel(
        tuple(BlockBox((a / 16, b / 16, c / 16), (x / 16, y / 16, z / 16)) for a, b, c, x, y, z in boxes)
    )


def _drawn_as(model: BlockModel, quads: Iterable[Quad]) -> BlockModel:
    return BlockModel(model.boxes, tuple(quads))


def _door(model: BlockModel, from_hinge: Callable[[Triple], float]) -> BlockModel:
    """Both sides of the leaf have the front texture, with its left edge at the hinges."""

    def dressed(quad: Quad) -> Quad:
        if max(map(abs, quad.area)) < 1:
            return quad._replace(texture=TOP_TEXTURE)
        return Quad(quad.corners, tuple((from_hinge(it), 1 - it[1]) for it in quad.corners), FRONT_TEXTURE)

    return _drawn_as(model, map(dressed, model.drawn))


def pane_post(arms: tuple[bool, ...]) -> BlockModel:
    """It is glass in line with an arm, and an edge elsewhere. `arms` go clockwise from the north."""
    sides, quads = (NORTH, EAST, SOUTH, WEST), []
    for quad in _PANE_POST.drawn:
        if (face := nearest_face(quad.area)) in (TOP, BOTTOM):
            quads.append(quad)
        elif not arms[side := sides.index(face)]:
            quads.append(
                quad._replace(texture=SIDE_TEXTURE if arms[side - 1] or arms[side - 3] else TOP_TEXTURE)
            )
    return _drawn_as(_PANE_POST, quads)


def _on_wall(quad: Quad) -> Quad:
    """Leans a standing torch out from the wall."""
    return quad._replace(corners=tuple((x, y + 3 / 16, z + 7.4 / 16 - 0.3 * y) for x, y, z in quad.corners))


_LOWER_HALF, _NORTH_STEP = (0, 0, 0, 16, 8, 16), (0, 8, 0, 16, 16, 8)
SLAB = _model(_LOWER_HALF)
STAIRS = {
    "straight": _model(_LOWER_HALF, _NORTH_STEP),
    "inner_left": _model(_LOWER_HALF, _NORTH_STEP, (0, 8, 8, 8, 16, 16)),
    "inner_right": _model(_LOWER_HALF, _NORTH_STEP, (8, 8, 8, 16, 16, 16)),
    "outer_left": _model(_LOWER_HALF, (0, 8, 0, 8, 16, 8)),
    "outer_right": _model(_LOWER_HALF, (8, 8, 0, 16, 16, 8)),
}
RAMP = BlockModel((BlockBox((0, 0, 0), (1, 1, 1), cut=(0, 1, 1, 1)),))

# A door is thin, so that a body fits past it when it is open, even where blocks are narrow.
SHEET_AT_BACK = _model((0, 0, 14, 16, 16, 16))
DOOR_SHUT = {
    "left": _door(SHEET_AT_BACK, lambda at: at[0]),
    "right": _door(SHEET_AT_BACK, lambda at: 1 - at[0]),
}
DOOR_OPEN = {
    hinge: _door(_model((x, 0, 0, x + 2, 16, 16)), lambda at: 1 - at[2])
    for hinge, x in (("left", 0), ("right", 14))
}
TRAPDOOR = _model((0, 0, 0, 16, 2, 16))
_GATE_POSTS = (0, 5, 7, 2, 16, 9), (14, 5, 7, 16, 16, 9)
GATE = _model(*_GATE_POSTS, (2, 6, 7, 14, 9, 9), (2, 12, 7, 14, 15, 9), (6, 9, 7, 10, 12, 9))
GATE_OPEN = _model(*_GATE_POSTS, *((x, y, 1, x + 2, y + 3, 7) for x in (0, 14) for y in (6, 12)))

FENCE_POST, FENCE_RAILS = _model((6, 0, 6, 10, 16, 10)), _model((7, 6, 0, 9, 9, 6), (7, 12, 0, 9, 15, 6))
WALL_POST, WALL_ARM = _model((4, 0, 4, 12, 16, 12)), _model((5, 0, 0, 11, 14, 4))
_PANE_POST, _PANE_ARM = _model((7, 0, 7, 9, 16, 9)), _model((7, 0, 0, 9, 16, 7))
PANE_ARM = _drawn_as(_PANE_ARM, (it for it in _PANE_ARM.drawn if nearest_face(it.area) != SOUTH))
BARS_POST = _PANE_POST.with_fixed_textures()
BARS_ARM = _drawn_as(
    _PANE_ARM, _model((7.25, 0, 2.25, 8.75, 16, 3.75), *((7.5, y, 0, 8.5, y + 2, 7) for y in (2, 12))).drawn
)

TORCH = _drawn_as(
    _model((7, 0, 7, 9, 10, 9)), _model((7, 0, 7, 9, 8, 9), (6.25, 8, 6.25, 9.75, 12.5, 9.75)).drawn
)
WALL_TORCH = _drawn_as(_model((7, 3, 13, 9, 13, 15), (7, 5, 15, 9, 7, 16)), map(_on_wall, TORCH.drawn))
_RAILS = ((x, 0, 15, x + 2, 16, 16) for x in (2, 12))
_RUNGS = ((1, y, 15.25, 15, y + 2, 15.75) for y in (1, 5, 9, 13))
LADDER = _drawn_as(_model((0, 0, 15, 16, 16, 16)), _model(*_RAILS, *_RUNGS).drawn)
CARPET = _model((0, 0, 0, 16, 1, 16))
CHEST = _model((1, 0, 1, 15, 14, 15)).with_fixed_textures()
