"""All that routes know of a planet for one way of getting about. It shares no lock with `Ground.path`."""

from collections import deque
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from blocky_planet.character.swimming import FLOATING_DEPTH
from blocky_planet.checks import Triple
from blocky_planet.tactics.body import LIMITS
from blocky_planet.tactics.colliders import PropSet
from blocky_planet.tactics.routing import digging
from blocky_planet.tactics.routing.crouching import with_crouching
from blocky_planet.tactics.routing.regions import Regions, find_regions
from blocky_planet.tactics.routing.route import Abilities
from blocky_planet.tactics.walking import PlanetGround
from blocky_planet.tactics.walking.gait import Gait, gait_of
from blocky_planet.tactics.walking.graph import BY_PROP, NODES, Ways
from blocky_planet.tactics.walking.graph_cache import GraphCache
from blocky_planet.tactics.walking.prop_floors import ways_in
from blocky_planet.tactics.walking.search import GraphSearch, new_search
from blocky_planet.tactics.walking.surface import WalkableSurface
from blocky_planet.util.arrays import Flags, Floats, Ints

_Result = TypeVar("_Result")

# Feet afloat must round to the layer of their floor.
_MOST_AFLOAT = 0.45
_CROUCHED_STEP = 0.5
_CLEARANCE = 0.02
# So that even the softest block is worth a step aside.
_LEAST_DIG_COST = 0.01
_CHANGES_KEPT, _MOST_CHANGED_CHUNKS = 64, 128
_MOST_SHARED = 256
# A graph grows from the one to its full size in one go. The system gives memory only to what gets used, and
# freeing large arrays that have been outgrown would hold Python's lock for milliseconds.
_SMALL_GRAPH, _LARGE_GRAPH = 1 << 15, (1 << 20) - 1


class Gaits(NamedTuple):
    """How a body goes upright, and crouched if that gets it through more."""

    standing: Gait
    low: Gait | None


def gaits_of(abilities: Abilities) -> Gaits:
    body = abilities.body
    gait, low = gait_of(body._replace(height=_with_clearance(body.height))), None
    gait = gait._replace(opens_doors=abilities.can_open_doors, climbs_ladders=abilities.can_climb)
    if abilities.can_swim:
        bank = gait.headroom - 1
        afloat = min(max(bank - FLOATING_DEPTH * gait.height, -_MOST_AFLOAT), _MOST_AFLOAT)
        gait = gait._replace(swims=True, bank=bank, afloat=afloat)
    if body.crouch_height < body.height:
        height, step = _with_clearance(max(body.crouch_height, 0.2)), min(body.step_height, _CROUCHED_STEP)
        low = gait_of(body._replace(height=height, step_height=step, max_drop=min(body.max_drop, step)))
    return Gaits(gait, low if low and low.height < gait.height else None)


def _with_clearance(height: float) -> float:
    """A body that is exactly as high as a gap sticks in it, and Godot's default capsule is 2 m high."""
    is_tight = -height % 1 < _CLEARANCE
    return min(height + 2 * _CLEARANCE, LIMITS["height"][1]) if is_tight else height


class RouteGraph(GraphCache):
    """Floors, their regions, and what searches have found out about goals since the last change."""

    def __init__(self, ground: PlanetGround, gaits: Gaits) -> None:
        super().__init__(WalkableSurface(ground.planet, gaits.standing), ground.run)
        self.ground = ground
        self.low = WalkableSurface(ground.planet, gaits.low) if gaits.low else None
        self.regions = Regions(*np.zeros((2, len(self.graph.floors)), np.int32))
        self.regions_in: dict[int, Ints] = {}
        self.version = 0
        """It rises with every change of the ground."""
        self.shared: dict[Hashable, Any] = {}
        self.breaches: dict[tuple[int, float], tuple[Any, float]] = {}
        """By the goal's node and the cost of digging: a way that was dear to find, and when that was."""
        self._changes: deque[Floats | None] = deque(maxlen=_CHANGES_KEPT)
        self._surfaces = [self.surface, *([self.low] if self.low else [])]
        self._searches: dict[int, tuple[GraphSearch, Flags]] = {}
        self._dig_costs: tuple[float, Floats] = 0.0, np.empty(0)
        self._cells = np.empty(digging.MOST_BLOCKS, np.int64)

    @property
    def size(self) -> int:
        return int(self.graph.counts[NODES])

    def catch_up(self) -> None:
        """Follows the edits and the props. A search that is under way may go on, but must be checked."""
        if (props := self.ground.props) is not self.surface.props:
            before, after = ({*(it or PropSet()).props} for it in (self.surface.props, props))
            boxes = np.array([prop.tree.boxes[0] for prop in before ^ after]).reshape(-1, 2, 3)
            for surface in self._surfaces:
                surface.set_props(props, boxes)
        if self.surface.is_unchanged():
            return
        # What matters to a crouched body matters to a standing one too.
        dropped, *_ = (surface.take_dropped() for surface in self._surfaces)
        count = len(self.chunks)
        self.drop(list(self.chunks if dropped is None else dropped))
        if len(self.chunks) < count:
            self.shared = {}
        self.version += 1
        if dropped is None or len(dropped) > _MOST_CHANGED_CHUNKS:
            self._changes.append(None)
        else:
            middles, halves = self.surface.grid.chunk_boxes(np.array(list(dropped), np.int64))
            self._changes.append(np.stack([middles - halves, middles + halves], axis=1))

    def changes_since(self, version: int) -> Floats | None:
        """Boxes round them, or None if they may be anywhere."""
        if self.version - version > len(self._changes):
            return None
        changes = list(self._changes)[len(self._changes) - (self.version - version) :]
        boxes = [it for it in changes if it is not None]
        if len(boxes) < len(changes) or sum(map(len, boxes)) > 2 * _MOST_CHANGED_CHUNKS:
            return None
        return np.concatenate([np.empty((0, 2, 3)), *boxes])

    def share(self, key: Hashable, value: Any) -> None:
        self.shared[key] = value
        if len(self.shared) > _MOST_SHARED:
            del self.shared[next(iter(self.shared))]

    def add(self, keys: list[int]) -> None:
        super().add(keys)
        for key in keys:
            nodes = self.chunks[key][:-1]
            found = np.empty(len(nodes), np.int64)
            self.regions_in[key] = found[: find_regions(self.graph, self.regions, key, nodes, found)].copy()

    def reserve(self, count: int) -> None:
        super().reserve(max(count, _LARGE_GRAPH - self.size) if self.size + count > _SMALL_GRAPH else count)
        if len(self.regions.labels) < (capacity := len(self.graph.floors)):
            self.regions = Regions(*(_longer(column, capacity) for column in self.regions))

    def search_in(self, lane: int) -> tuple[GraphSearch, Flags]:
        """A lane's buffers, and its flags for `dig_way`. They are replaced as the graph grows."""
        capacity, kept = len(self.graph.floors), self._searches.get(lane)
        if kept is None:
            kept = new_search(capacity), np.zeros(capacity, np.bool_)
        elif len(kept[1]) < capacity:
            kept = new_search(capacity, kept[0]), _longer(kept[1], capacity)
        self._searches[lane] = kept
        return kept

    def is_floor(self, node: int) -> bool:
        """False too if its chunk has been dropped, and not come back yet."""
        return bool(self.graph.states[node] >= BY_PROP)

    def middle(self, node: int) -> Triple:
        x, y, z = self.graph.middles[node].tolist()
        return x, y, z

    def with_digger(self, dig_cost: float, kernel: Callable[..., _Result], *arguments: Any) -> _Result:
        """Calls a kernel with a `Digger` and these arguments, with the planet's store locked."""
        planet = self.ground.planet
        if self._dig_costs[0] != dig_cost:
            library = planet.library
            costs = np.where(library.solid, library.toughness * dig_cost + _LEAST_DIG_COST, 0.0)
            self._dig_costs = dig_cost, np.where(library.water_level > 0, digging.WATER, costs)
        layout, gait, costs = self.surface.layout, self.surface.gait, self._dig_costs[1]
        tops = planet.library.derived(digging.floor_heights)
        return planet.store.run(
            lambda table: kernel(digging.Digger(layout, table, gait, costs, tops, self._cells), *arguments)
        )

    def _ways_in(self, keys: list[int]) -> list[Ways]:
        standing, *low = (
            [ways_in(surface, *pair) for pair in zip(keys, surface.new_tiles(keys), strict=True)]
            for surface in self._surfaces
        )
        return list(map(with_crouching, standing, low[0])) if low else standing


def _longer(column: Any, size: int) -> Any:
    longer = np.zeros(size, column.dtype)
    longer[: len(column)] = column
    return longer
