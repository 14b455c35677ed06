"""The shapes of the standard blocks. They face north, and are measured in sixteenths, like their textures."""

from blocky_planet.blocks.models import BlockBox, BlockModel


def _model(*boxes: tuple[float, float, float, float, float, float]) -> BlockModel:
    return BlockModel(
        tuple(BlockBox((a / 16, b / 16, c / 16), (x / 16, y / 16, z / 16)) for a, b, c, x, y, z in boxes)
    )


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
DOOR_OPEN = {"left": _model((0, 0, 0, 2, 16, 16)), "right": _model((14, 0, 0, 16, 16, 16))}
TRAPDOOR = _model((0, 0, 0, 16, 2, 16))
_GATE_POSTS = (0, 5, 7, 2, 16, 9), (14, 5, 7, 16, 16, 9)
GATE = _model(*_GATE_POSTS, (2, 6, 7, 14, 9, 9), (2, 12, 7, 14, 15, 9), (6, 9, 7, 10, 12, 9))
GATE_OPEN = _model(*_GATE_POSTS, *((x, y, 1, x + 2, y + 3, 7) for x in (0, 14) for y in (6, 12)))

FENCE_POST, FENCE_RAILS = _model((6, 0, 6, 10, 16, 10)), _model((7, 6, 0, 9, 9, 6), (7, 12, 0, 9, 15, 6))
WALL_POST, WALL_ARM = _model((4, 0, 4, 12, 16, 12)), _model((5, 0, 0, 11, 14, 4))
PANE_POST, PANE_ARM = _model((7, 0, 7, 9, 16, 9)), _model((7, 0, 0, 9, 16, 7))

TORCH, WALL_TORCH = _model((7, 0, 7, 9, 10, 9)), _model((7, 3, 13, 9, 13, 15), (7, 5, 15, 9, 7, 16))
LADDER = _model((0, 0, 15, 16, 16, 16))
CARPET = _model((0, 0, 0, 16, 1, 16))
CHEST = _model((1, 0, 1, 15, 14, 15)).with_fixed_textures()
