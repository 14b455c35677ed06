"""A graph of a surface that grows as far as searches reach, and follows edits."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.tactics.walking import graph, path_smoothing, shape_ends, shapes, snapping
from blocky_planet.tactics.walking.floors import BY_SHAPE, MOVES, ON_PROP
from blocky_planet.tactics.walking.graph import GONE, NODES, NOWHERE, OPEN, WANTED, Nodes, Ways
from blocky_planet.tactics.walking.obstacles import props_allow
from blocky_planet.tactics.walking.prop_floors import ways_in
from blocky_planet.tactics.walking.solids import new_room
from blocky_planet.tactics.walking.surface import WalkableSurface
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.util.vec3 import length, scaled
from blocky_planet.util.vec3_rows import lengths_of

_Result = TypeVar("_Result")

_FIRST_CAPACITY = 1 << 13
_NO_ENDS = np.empty((0, 3))
# A point is on a prop if the top is no farther than this above or below it.
_OVER, _UNDER = 0.3, 1.5


class GraphCache:
    """For one thread at a time. A node keeps its number for good, but `graph` is replaced as it grows."""

    def __init__(self, surface: WalkableSurface, run: Callable[..., Any]) -> None:
        """`run` calls a kernel with the planet's `Scene`."""
        self.surface, self._run_in_scene = surface, run
        self.graph = graph.new_graph(surface.layout, surface.gait, _FIRST_CAPACITY)
        self.chunks: dict[int, Ints] = {}
        """The nodes of the floors of each chunk that has been added, and last the chunk's own."""
        self._near = snapping.room_for_near_floors()

    def drop(self, keys: list[int]) -> None:
        for key in keys:
            if key in self.chunks:
                self.graph.states[self.chunks.pop(key)] = GONE

    def run(self, step: Callable[..., _Result], *arguments: Any) -> _Result:
        """Calls a kernel until it wants no more chunks."""
        while True:
            self.graph.counts[WANTED] = 0
            result = step(*arguments)
            if not self.graph.counts[WANTED]:
                return result
            self.add(self.take_wanted())

    def take_wanted(self) -> list[int]:
        keys: list[int] = self.graph.wanted[: self.graph.counts[WANTED]].tolist()
        self.graph.counts[WANTED] = 0
        return keys

    def add(self, keys: list[int]) -> None:
        for key, ways in zip(keys, self._ways_in(keys), strict=True):
            self.reserve(len(ways.floors) * (1 + MOVES) + 1)
            nodes = self.chunks[key] = np.empty(len(ways.floors) + 1, np.int64)
            graph.add_chunk(self.graph, key, ways, nodes)

    def reserve(self, count: int) -> None:
        """Makes room for so many more nodes."""
        needed = int(self.graph.counts[NODES]) + count
        if needed > len(self.graph.floors):
            self.graph = graph.new_graph(*self.graph[:2], 1 << needed.bit_length(), self.graph)

    def floor_at(self, point: Triple) -> tuple[int, Triple]:
        """The node from which a point is reached, and the place for the feet."""
        own, state, feet = self.run(lambda: snapping.own_floor(self.graph, point))
        sides = self.graph.sides[own]
        if state == OPEN and not (self.graph.gait.is_wide and sides & BY_SHAPE):
            return own, feet
        if on_prop := self._on_prop(point, own, feet):
            return on_prop
        if self.surface.shaped_chunks and (own == NOWHERE or sides & BY_SHAPE):
            (node,), ((x, y, z),) = self._by_shapes(point, _NO_ENDS, np.array([snapping.UNSETTLED]))
            if node == NOWHERE:
                return NOWHERE, point
            if node != snapping.UNSETTLED and self._props_allow(np.array([self.feet_on(node), point])):
                return int(node), (float(x), float(y), float(z))
        if state == OPEN:
            return own, self.feet_on(own)
        if own != NOWHERE and not self.graph.sides[own] & ON_PROP:
            # The nearest floor may be on the other side of a thin prop.
            count = self.run(lambda: snapping.find_neighbours(self.graph, own, point, self._near))
            near = self._near[:count]
            for node in near[
                np.argsort(lengths_of(self.graph.middles[near] - point), kind="stable")
            ].tolist():
                if self.allows(np.array([self.feet_on(node), feet])):
                    return node, feet
        (node,) = self._by_rays(point, _NO_ENDS, np.array([snapping.UNSETTLED])).tolist()
        return node, point if node == NOWHERE else self.feet_on(node)

    def settled(self, start: Triple, ends: Floats, nodes: Ints) -> Ints:
        if self.surface.shaped_chunks:
            found, _ = self._by_shapes(start, ends, nodes)
            for row in (
                np.flatnonzero((found != nodes) & (found != NOWHERE)).tolist()
                if self.surface.props_if_any
                else ()
            ):
                if not self._props_allow(
                    np.array([self.feet_on(found[row]), ends[row - 1] if row else start])
                ):
                    found[row] = snapping.UNSETTLED
            nodes = found
        return self._by_rays(start, ends, nodes)

    def feet_on(self, node: int) -> Triple:
        floor, sides = int(self.graph.floors[node]), int(self.graph.sides[node])
        return shapes.feet_on(self.graph.layout, floor, sides, self.graph.gait.radius)

    def smoothed(
        self, way: Nodes, first: Triple, last: Triple, barred: int = 0, surface: WalkableSurface | None = None
    ) -> Floats:
        """The path along a way. Give the `surface` of another gait for a body that crouches on it."""
        points, with_walls = np.empty((len(way) + 2, 3)), (surface or self.surface).with_walls
        arguments = way, first, last, barred, points
        return points[: self.run(lambda: with_walls(path_smoothing.smooth, self.graph, *arguments))]

    def allows(self, path: Floats, barred: int = 0, surface: WalkableSurface | None = None) -> bool:
        walked = surface or self.surface
        return self.run(
            lambda: walked.with_walls(path_smoothing.blocks_allow, self.graph, path, barred)
        ) and self._props_allow(path, walked)

    def _props_allow(self, path: Floats, surface: WalkableSurface | None = None) -> bool:
        walked = surface or self.surface
        props = walked.props_if_any
        return props is None or props_allow(props.arrays, walked.gait, path)

    def _by_shapes(self, start: Triple, ends: Floats, nodes: Ints) -> tuple[Ints, Floats]:
        settled, feet, room = np.empty_like(nodes), np.empty((len(nodes), 3)), new_room()
        with_walls, arguments = self.surface.with_walls, (start, ends, nodes, settled, feet)
        self.run(lambda: with_walls(shape_ends.settle_by_shapes, room, self.graph, *arguments, reads=True))
        return settled, feet

    def _by_rays(self, start: Triple, ends: Floats, nodes: Ints) -> Ints:
        settled = np.empty_like(nodes)
        arguments = start, ends, nodes, self._near, settled
        self.run(lambda: self._run_in_scene(snapping.settle, self.graph, *arguments))
        return settled

    def _ways_in(self, keys: list[int]) -> list[Ways]:
        return [ways_in(self.surface, *pair) for pair in zip(keys, self.surface.tiles(keys), strict=True)]

    def _on_prop(self, point: Triple, own: int, own_feet: Triple) -> tuple[int, Triple] | None:
        """The same for a point whose nearest floor below is the top of a prop."""
        props, height = self.surface.props_if_any, length(point)
        if props is None or not _UNDER < height < self.surface.grid.ceiling:
            return None
        up = np.array([point]) / height
        gap = float(props.cast(up * (height + _OVER), -up, np.array([_OVER + _UNDER])).distances[0])
        top = height + _OVER - gap
        if not 0 < gap < math.inf or (own != NOWHERE and top < length(own_feet) - _UNDER / 2):
            return None
        feet = scaled(point, top / height)
        # On a ramp, the top of this very column may be in the next layer.
        for rise in (0.0, 0.7, -0.7):
            place = scaled(point, (top + rise) / height)
            node = self.run(lambda at: snapping.own_floor(self.graph, at), place)[0]
            if self.graph.sides[node] & ON_PROP and self.allows(np.array([self.feet_on(node), feet])):
                return node, feet
        return None
