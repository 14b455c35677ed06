"""The colours in which cover is drawn, in the editor and in games. Each has one meaning.

They stay apart with each kind of colour blindness, and shapes repeat what matters most.
"""

from typing import NamedTuple

Rgb = tuple[float, float, float]

HIGH: Rgb = 0.1, 0.3, 0.95
LOW: Rgb = 0.3, 0.85, 1.0
EXPOSED: Rgb = 0.9, 0.1, 0.05
FIRE: Rgb = 1.0, 0.86, 0.1
CHOSEN: Rgb = 0.22, 0.62, 0.4
RULED_OUT: Rgb = 0.3, 0.3, 0.3
PLACED: Rgb = 0.9, 0.25, 0.65
GROUND: Rgb = 1.0, 1.0, 1.0
OUTLINE: Rgb = 0.03, 0.03, 0.05
"""It has no meaning, and keeps the others readable on any ground."""


class Meaning(NamedTuple):
    """One entry of the legend."""

    name: str
    color: Rgb
    help_text: str


LEGEND = (
    Meaning(
        "High cover", HIGH, "Hides a standing NPC.\nIts shield has two tiers, and points to the obstacle."
    ),
    Meaning(
        "Low cover", LOW, "Hides only a crouching NPC.\nIts shield has one tier, and points to the obstacle."
    ),
    Meaning("No cover", EXPOSED, "The threat and what it sees, or a node that is misplaced."),
    Meaning("Fire", FIRE, "Where an NPC can fire: round a side, or over the top."),
    Meaning("Chosen", CHOSEN, "The NPC, the cover that it chose, and its way there."),
    Meaning("Ruled out", RULED_OUT, "Forbidden by a hint, or hidden but rejected by the query."),
    Meaning("Placed", PLACED, "What you have placed: hints, spawn points and structures."),
    Meaning("Ground", GROUND, "The walkable surface and its edges, and a planet's grid."),
)


def of_cover(is_standing: bool) -> Rgb:
    return HIGH if is_standing else LOW
