"""Blocks that have come away together, and the record that keeps them while they fall."""

import json
import secrets
from functools import cached_property
from typing import NamedTuple

import numpy as np

from blocky_planet.blocks import BlockLibrary, Variant
from blocky_planet.collapse.codes import cells_of, spots_of
from blocky_planet.collapse.marks import packed, unpacked
from blocky_planet.collapse.rules import MAX_BLOCKS, rules_of
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.grid.bending import cell_axes
from blocky_planet.grid.cells import Cell
from blocky_planet.grid.facing import upright_frame
from blocky_planet.grid.sectors import AXES
from blocky_planet.util.arrays import Blocks, Flags, Floats, Ints
from blocky_planet.world import World
from blocky_planet.world.editing.events import places_of

PREFIX = "piece:"
# With its foliage, and a fixture on every face.
_MOST_BLOCKS = 16 * MAX_BLOCKS
_LEAST_DENSITY, _LEAST_SHARE = 10.0, 0.02
# A block breaks at this many m/s, times the root of its toughness.
_BREAKING_SPEED, _LEAST_TOUGHNESS = 12.0, 0.2
# A blow is half as hard this many metres in from the side that takes it.
_CUSHION = 2.0
_FARTHEST = 1e9
_WORD = np.dtype("<i8")


class Motion(NamedTuple):
    """In the planet's space. `axes` has a piece's own three as rows, and `center` is its centre of mass."""

    axes: Floats
    center: Floats
    velocity: Floats
    spin: Floats


class Piece:
    """Its blocks are named by the cells that they came from, from low to high.

    Attributes:
        data: The blocks' data, by their indices.
        shocks: The hardest blow that each block has taken, in m/s.
    """

    def __init__(self, planet: World, codes: Ints, ids: Blocks, label: str = "") -> None:
        self.library, self.layout, self.codes, self.ids = planet.library, planet.grid.layout, codes, ids
        self.label = label or PREFIX + secrets.token_hex(8)
        self.data: dict[int, str] = {}
        self.shocks = np.zeros(len(codes))
        self.spots = spots_of(self.layout, codes)
        self.key = int(self.spots[0][0])
        self.cells, centers = places_of(self.layout, *self.spots)
        weights = np.maximum(self.library.density[ids], _LEAST_DENSITY) / 4.0 ** self.cells[:, 1]
        center = weights @ centers / weights.sum()
        # It turns about the block nearest to its middle, among those of its finest shell.
        finest = self.cells[:, 1] == self.cells[-1, 1]
        self.pivot = int(np.where(finest, ((centers - center) ** 2).sum(axis=1), np.inf).argmin())
        pivot: Cell = tuple(self.cells[self.pivot].tolist())
        self.start = Motion(np.array(upright_frame(self.layout, pivot)), center, np.zeros(3), np.zeros(3))
        self.motion = self.start
        self.points = (centers - center) @ self.start.axes.T
        self.radius = float(np.linalg.norm(self.points, axis=1).max()) + 1
        size = abs(np.linalg.det(cell_axes(self.layout, pivot))) * 4.0 ** pivot[1]
        self.masses = weights * size
        self.mass = float(self.masses.sum())
        shares = self.library.derived(_filled_shares)[ids]
        self.volume = float((shares / 4.0 ** self.cells[:, 1]).sum() * size)

    @cached_property
    def offsets(self) -> Ints:
        """Each block's steps from the pivot, along the axes of that one's sector, unfolded over edges."""
        sectors, shells, x, layers, z = self.cells.T
        sides = self.layout.core_side << shells
        own = np.column_stack([(2 * x + 1) / sides - 1, np.ones(len(x)), (2 * z + 1) / sides - 1])
        on_cube = np.einsum("bi,bij->bj", own, AXES[sectors]) @ AXES[sectors[self.pivot]].T
        overhang = np.where(np.abs(on_cube) == 1, on_cube, 0) * (1 - on_cube[:, 1:2])
        steps = (on_cube + overhang) * sides[self.pivot] / 2
        steps[:, 1] = layers
        offsets: Ints = np.floor(steps - steps[self.pivot] + 0.25).astype(np.int64)
        return offsets

    @property
    def inertia(self) -> Floats:
        """About its own three axes."""
        spreads = self.masses @ (self.points**2 + 1 / 12)
        inertia: Floats = spreads.sum() - spreads
        return inertia

    def positions(self, motion: Motion) -> Floats:
        positions: Floats = self.points @ motion.axes + motion.center
        return positions

    def strike(self, before: Motion, after: Motion, damage: float) -> None:
        """Notes a sudden change of motion, which is hardest on the underside."""
        arms = self.points @ after.axes
        changes = after.velocity - before.velocity + np.cross(after.spin - before.spin, arms)
        heights = arms @ after.center / max(float(np.linalg.norm(after.center)), 1.0)
        blows = damage * np.linalg.norm(changes, axis=1) / (1 + (heights - heights.min()) / _CUSHION)
        self.shocks = np.maximum(self.shocks, blows)

    def crush(self, is_buried: Flags) -> None:
        """Breaks the foliage among some blocks, since no hull has kept that out of the ground."""
        rules = self.library.derived(rules_of)
        self.shocks[is_buried & (rules.holds & ~rules.bears)[self.ids]] = np.finfo(np.float64).max

    def broken(self) -> Flags:
        """Sand never breaks, and nor does a block with data."""
        toughness = np.maximum(self.library.toughness[self.ids], _LEAST_TOUGHNESS)
        broken: Flags = self.shocks > _BREAKING_SPEED * np.sqrt(toughness)
        broken &= ~self.library.derived(rules_of).slides[self.ids]
        broken[[*self.data]] = False
        return broken

    @cached_property
    def blocks_text(self) -> str:
        used, kinds = np.unique(self.ids, return_inverse=True)
        words = np.concatenate([np.diff(self.codes, prepend=0), kinds]).astype(_WORD)
        names = [self.library.names[block] for block in used.tolist()]
        return json.dumps([names, packed(words.tobytes())])

    def text(self) -> str:
        """Its record: three lines of JSON."""
        motion = np.vstack(self.motion).round(5).tolist()
        return "\n".join([self.blocks_text, json.dumps([*self.data.items()]), json.dumps(motion)])


def piece_of(planet: World, key: int, label: str, text: str) -> Piece:
    try:
        (names, words), data, rows = map(json.loads, text.split("\n"))
        steps, kinds = np.frombuffer(unpacked(words, 2 * _MOST_BLOCKS * _WORD.itemsize), _WORD).reshape(2, -1)
        if unknown := [name for name in names if not planet.library.knows(name)]:
            raise BlockyPlanetError(f"this game does not define its block {unknown[0][:80]!r}")
        ids = np.array([*map(planet.library.nearest_id, names)], np.uint16)[kinds]
        motion, data = np.array(rows, np.float64).reshape(6, 3), dict(data)
        is_sound = all(
            type(row) is int and 0 <= row < len(ids) and type(it) is str for row, it in data.items()
        )
        is_sound &= bool((np.abs(motion) < _FARTHEST).all() and ids.all() and steps.min() >= 0)
        if not (is_sound and _are_cells(planet, steps.cumsum()) and _is_rotation(motion[:3])):
            raise ValueError
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError) as error:
        raise error if isinstance(error, BlockyPlanetError) else BlockyPlanetError("it is damaged") from None
    piece = Piece(planet, steps.cumsum(), ids, label)
    piece.key, piece.data, piece.motion = key, data, Motion(motion[:3], *motion[3:])
    return piece


def _is_rotation(axes: Floats) -> bool:
    return bool(np.allclose(axes @ axes.T, np.eye(3), atol=0.01) and np.linalg.det(axes) > 0)


def _are_cells(planet: World, codes: Ints) -> bool:
    sectors, shells, x, layers, z = cells_of(codes).T
    if codes.min() < 0 or sectors.max() >= 6 or shells.max() >= planet.grid.shell_count:
        return False
    sides = planet.grid.layout.core_side << shells
    return bool(((np.maximum(np.maximum(x, z), layers) < sides) & (2 * layers >= sides * (shells > 0))).all())


def _filled_shares(library: BlockLibrary) -> Floats:
    def share(variant: Variant) -> float:
        boxes = variant.model.boxes if variant.model else ()
        filled = sum(np.prod(np.subtract(box.high, box.low)) / (2 if box.cut else 1) for box in boxes)
        return min(max(float(filled), _LEAST_SHARE), 1.0) if variant.model or variant.block.plant else 1.0

    return library.per_id(share, np.float64)
