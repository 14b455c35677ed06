"""The states that a player expects of a block, from where they look and the face that they build on."""

from typing import Any

from blocky_planet.blocks import Attachment, BlockType, states
from blocky_planet.checks import Triple
from blocky_planet.util.vec3 import dot, length, level, scaled, unit

_UPRIGHT_FACE = 0.5


def placing_state(block: BlockType, point: Triple, normal: Triple, view: Triple) -> dict[str, Any]:
    """`point` is on a face with that normal. Stairs rise away from the player, and a front faces them."""
    up = unit(point, (0.0, 1.0, 0.0))
    slope = dot(normal, up)
    ahead = unit(level(view, up), view)
    # What opens is placed as it is walked through.
    faces_player = bool(block.front) and "open" not in block.states
    state: dict[str, Any] = {
        "facing": scaled(ahead, -1.0) if faces_player else ahead,
        "axis": normal,
        "half": "top" if (length(point) % 1 > 0.5 if abs(slope) < _UPRIGHT_FACE else slope < 0) else "bottom",
    }
    on_wall = next((it for it in block.variants if it.block.attachment == Attachment.WALL), None)
    if on_wall and abs(slope) < _UPRIGHT_FACE:
        spelled = states.parse(on_wall.name)[1]
        state |= {key: states.value_of(text) for key, text in spelled.items()} | {"facing": normal}
    elif block.attachment == Attachment.WALL:
        state["facing"] = scaled(ahead, -1.0)
    if "open" in block.states and "half" in block.states and abs(slope) < _UPRIGHT_FACE:
        state["facing"] = normal  # A trapdoor hinges on the wall that it was put on.
    return {key: value for key, value in state.items() if key in block.states}
