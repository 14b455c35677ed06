"""The dock's page that says what each stage of the last bake dropped."""

import numpy as np

from addons.blocky_planet.editor.cover.widgets import Table, add_paragraph, say
from addons.blocky_planet.resources.baked_cover import BakedCover
from godot import Control

_STAGES = {
    "spacing": (
        "Too close together",
        "Thinned out along walls, or on too short an edge.\nLower Spacing or Min Edge Length to keep more.",
    ),
    "open": ("No wall beside it", "No floor, or nothing to hide behind within 1.1 m, as at a cliff's edge."),
    "height": ("Wall too low", "The obstacle does not reach a crouching NPC's head, at 0.85 m."),
    "sides": (
        "Narrow, or no shot",
        "Narrower than an NPC, in a crease, or with no way to fire over or round it.",
    ),
    "scan": ("Too many gaps", "Too few rays were blocked.\nLower Min Protection to keep more."),
    "hints": ("Removed by hints", "In a Forbid hint's area, or in the way of a point that a hint adds."),
}


class CoverCounts:
    """Shows a bake's candidates, and how many each stage dropped, in a table."""

    def __init__(self, page: Control) -> None:
        self._empty = add_paragraph(page)
        self._table = Table(page, "CoverCounts")

    def show(self, baked: BakedCover | None) -> None:
        say(self._empty, "" if baked else "Bake to see how many places each stage drops.")
        self._table.show(_rows(baked) if baked else [])


def _rows(baked: BakedCover) -> list[tuple[list[str], str]]:
    flags = np.asarray(baked.columns.get("hinted", ()))
    hinted = int(np.count_nonzero(flags))
    kept, dropped = len(flags) - hinted, {stage: baked.stage_counts.get(stage, 0) for stage in _STAGES}
    tried = "Every place that was tried: one for each metre of the walkable surface's edge, or a grid's."
    return [
        (["Candidates", f"{kept + sum(dropped.values()):,}"], tried),
        *(([f"    {name}", f"{-dropped[stage]:,}"], tip) for stage, (name, tip) in _STAGES.items()),
        (["Kept", f"{kept:,}"], "The candidates that passed every stage."),
        (["Added by hints", f"{hinted:,}"], "The points of the CoverHints in Add mode."),
    ]
