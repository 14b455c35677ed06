"""Works out what Minecraft 1.12 and earlier left out of a file, because it follows from a block's neighbours.

That is half of each door's state, the corners of stairs, and the arms of fences and the like.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blocky_planet.blocks.standard import STANDARD_BLOCKS
from blocky_planet.blocks.states import SIDES
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.structures.formats.contents import MAX_NAMES
from blocky_planet.structures.formats.minecraft.stand_ins import standard_state
from blocky_planet.util.arrays import Blocks

Codes = NDArray[np.uint8]

_STEPS = ((0, 0, -1), (1, 0, 0), (0, 0, 1), (-1, 0, 0))
_CORNERS = ("straight", "outer_left", "outer_right", "inner_left", "inner_right")
# Blocks join if these share a bit. A whole block has all of them.
_JOINS = {"fence": 1, "wall": 2, "pane": 4, "bars": 4}
_JOINS_ALL, _GATE_JOINS = 7, 3


class _Box:
    """Cells, and a list of names that grows as they are given new states."""

    def __init__(self, cells: Blocks, names: list[str]) -> None:
        self.cells, self.names = cells, names

    def codes(self, code_of: Callable[[str, dict[str, str]], int]) -> Codes:
        """A number for each cell, from its block's plain name and whole state."""
        return np.array([code_of(*standard_state(name)) for name in self.names], np.uint8)[self.cells]

    def restate(self, codes: Codes, state_of: Callable[[int], dict[str, str]]) -> None:
        """Changes the state of each cell whose code is not 0."""
        where = codes > 0
        keys = self.cells[where].astype(np.uint32) << 5 | codes[where]
        numbers = np.zeros(len(self.names) << 5, np.uint16)
        numbers[keys] = 1
        for key in np.flatnonzero(numbers).tolist():
            if len(self.names) >= MAX_NAMES:
                raise BlockyPlanetError(f"it has more than the limit of {MAX_NAMES:,} kinds of block")
            name, state = standard_state(self.names[key >> 5])
            numbers[key] = len(self.names)
            self.names.append(STANDARD_BLOCKS.types[name].full_name(state | state_of(key & 31)))
        self.cells[where] = numbers[keys]


def complete_states(cells: Blocks, names: list[str]) -> None:
    """Changes `cells`, and adds to the full names that they index."""
    box = _Box(cells, names)
    for step in (_pair_doors, _turn_corners, _join_arms):
        step(box)


def _beside(codes: NDArray[Any], step: tuple[int, int, int]) -> NDArray[Any]:
    """What each cell has at that step from it, or 0 outside the box."""
    moved = np.roll(codes, [-part for part in step], (0, 1, 2))
    for axis, part in enumerate(step):
        if part:
            np.moveaxis(moved, axis, 0)[-1 if part > 0 else 0] = 0
    return moved


def _pair_doors(box: _Box) -> None:
    """The lower half knows the facing and whether it is open. The upper half knows the hinge."""

    def known(name: str, state: dict[str, str]) -> int:
        if name != "door":
            return 0
        if state["part"] == "upper":
            return 16 + (state["hinge"] == "right")
        return 8 + SIDES.index(state["facing"]) + 4 * (state["open"] == "true")

    def learnt(code: int) -> dict[str, str]:
        if code >= 16:
            return {"hinge": "right" if code & 1 else "left"}
        return {"facing": SIDES[code & 3], "open": "true" if code & 4 else "false"}

    own = box.codes(known)
    if own.any():
        above, below = _beside(own, (0, 1, 0)), _beside(own, (0, -1, 0))
        box.restate(above * (own >> 3 == 1) * (above >= 16) + below * (own >= 16) * (below >> 3 == 1), learnt)


def _turn_corners(box: _Box) -> None:
    """Stairs turn where stairs of the same half cross before or behind them, unless their own row goes on."""

    def pose(name: str, state: dict[str, str]) -> int:
        return 8 + 4 * (state["half"] == "top") + SIDES.index(state["facing"]) if "corner" in state else 0

    own = box.codes(pose)
    if not own.any():
        return
    round_it, corners = [_beside(own, step) for step in _STEPS], np.zeros_like(own)
    for code in range(8, 16):
        facing, half, here = code & 3, code & 12, own == code
        if not here.any():
            continue
        left, back, right = (facing + 3) % 4, (facing + 2) % 4, (facing + 1) % 4
        # An outer corner wins, so it comes last.
        for corner, at, crossing, free in (
            (3, back, left, left),
            (4, back, right, right),
            (1, facing, left, right),
            (2, facing, right, left),
        ):
            corners[here & (round_it[at] == half + crossing) & (round_it[free] != code)] = corner
    box.restate(corners, lambda code: {"corner": _CORNERS[code]})


def _join_arms(box: _Box) -> None:
    def offered(name: str, state: dict[str, str]) -> int:
        block = STANDARD_BLOCKS.types.get(name)
        if block and block.solid and not block.model and not name.endswith("leaves"):
            return _JOINS_ALL
        return _GATE_JOINS if name == "gate" else _JOINS.get(name, 0)

    own = box.codes(lambda name, _: _JOINS.get(name, 0))
    if own.any():
        others, arms = box.codes(offered), np.zeros_like(own)
        for bit, step in enumerate(_STEPS):
            arms[own & _beside(others, step) > 0] |= 1 << bit
        box.restate(arms, lambda code: {side: "true" for bit, side in enumerate(SIDES) if code >> bit & 1})
