"""A planet, and the props on it, as ground for cover and paths."""

import math
import threading
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from blocky_planet import checks
from blocky_planet.checks import Triple
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.tactics.body import HUMAN, Body
from blocky_planet.tactics.colliders import PropSet
from blocky_planet.tactics.colliders.probes import PropArrays
from blocky_planet.tactics.ground import Edges
from blocky_planet.tactics.hits import Hits
from blocky_planet.tactics.walking.casting import BlockScene
from blocky_planet.tactics.walking.walkers import Walkers
from blocky_planet.util.arrays import Floats, Ints, plain_floats
from blocky_planet.util.vec3_rows import lengths_of
from blocky_planet.world import World

_Result = TypeVar("_Result")
LARGEST_RADIUS = 512.0
SMALLEST_SPACING = 0.1
_FLOAT = np.dtype(np.float64)
LONGEST_FLOOD = 256.0


class PlanetGround:
    """Implements `Ground`. It follows the planet's edits by itself, and any thread may call any method."""

    def __init__(self, planet: World, props: PropSet | None = None) -> None:
        self.planet = planet
        self._blocks = BlockScene(planet)
        # A strong reference would make a cycle, which keeps the caches until the collector runs.
        ground = weakref.proxy(self)
        self._walkers = Walkers(planet, lambda *arguments: ground.run(*arguments))
        self._surface = self._walkers.human.surface
        self._materials = list(self._blocks.materials)
        self._materials_lock = threading.Lock()
        self._known_props: tuple[PropSet | None, tuple[PropArrays, Ints]] = (
            None,
            (PropSet().arrays, np.empty(0, np.int64)),
        )
        self.props = props

    @property
    def props(self) -> PropSet | None:
        return self._surface.props

    @props.setter
    def props(self, props: PropSet | None) -> None:
        if props is not self._surface.props:
            self.replace_props(props)

    def replace_props(
        self, props: PropSet | None, changes: Iterable[tuple[Triple, float]] | None = None
    ) -> None:
        """Sets `props`. Given the (center, radius) of every change, it surveys only those places again."""
        boxes = None
        if changes is not None:
            corners = [(np.subtract(center, radius), np.add(center, radius)) for center, radius in changes]
            boxes = np.array(corners, np.float64).reshape(-1, 2, 3)
        self._walkers.set_props(props, boxes)
        self._prop_arrays()

    @property
    def materials(self) -> Sequence[str]:
        return self._materials

    def cast(self, origins: Floats, directions: Floats, lengths: Floats) -> Hits:
        origins, directions = _rows("origins", origins), _rows("directions", directions)
        lengths = _numbers("lengths", lengths)
        return self._blocks.cast(self._prop_arrays(), origins, directions, lengths)

    def run(self, kernel: Callable[..., _Result], *arguments: Any) -> _Result:
        return self._blocks.run(self._prop_arrays(), kernel, *arguments)

    def up_at(self, points: Floats) -> Floats:
        """Returns the direction away from the centre. At the centre itself, up is +Y."""
        ups = _rows("points", points).copy()
        lengths = lengths_of(ups)
        if not lengths.all():
            ups[lengths == 0, 1] = lengths[lengths == 0] = 1
        return ups / lengths[:, None]

    def edges(self, center: Triple, radius: float, box: Floats | None = None) -> Edges:
        """A step of one block is an edge on its lower side, since one can crouch behind it."""
        return self._surface.edges(*self._ball(center, radius), box)

    def standing_places(self, center: Triple, radius: float, spacing: float, body: Body = HUMAN) -> Floats:
        """The grid follows the blocks, and counts each as a metre wide."""
        spacing = checks.number("spacing", spacing, SMALLEST_SPACING, LARGEST_RADIUS)
        return self._walkers.of(body).surface.standing_places(*self._ball(center, radius), spacing)

    def path(self, start: Triple, end: Triple, body: Body = HUMAN) -> Floats | None:
        """Finds a path, in which each step or drop is its own leg. A search that spreads too far fails."""
        return self._walkers.of(body).navigator.path(checks.point("start", start), checks.point("end", end))

    def path_distances(self, start: Triple, ends: Floats, limit: float, body: Body = HUMAN) -> Floats:
        """Measures walks from block to block, which are up to a tenth longer than smoothed paths."""
        limit = min(checks.number("limit", limit, 0, math.inf), LONGEST_FLOOD)
        navigator = self._walkers.of(body).navigator
        return navigator.distances(checks.point("start", start), _rows("ends", ends), limit)

    def is_clear(self, path: Floats, body: Body = HUMAN) -> bool:
        """Whether a path, or the rest of one from where the NPC now is, can still be walked."""
        points, navigator = _rows("path", path), self._walkers.of(body).navigator
        if not (np.abs(points) < 2 * self.planet.grid.ceiling).all():
            return False
        return not len(points) or navigator.is_clear(points)

    def _ball(self, center: Triple, radius: float) -> tuple[Triple, float]:
        return checks.point("center", center), checks.number("radius", radius, 0, LARGEST_RADIUS)

    def _prop_arrays(self) -> tuple[PropArrays, Ints]:
        """The props, and our index for each of their materials."""
        props, (known, arrays) = self._surface.props, self._known_props
        if props is not known:
            with self._materials_lock:
                names = list(props.materials) if props else []
                self._materials.extend(name for name in dict.fromkeys(names) if name not in self._materials)
                indices = np.array([self._materials.index(name) for name in names], np.int64)
                arrays = (props or PropSet()).arrays, indices
                self._known_props = props, arrays
        return arrays


def _numbers(name: str, values: Floats) -> Floats:
    try:
        return plain_floats(values)
    except (TypeError, ValueError) as error:
        raise BlockyPlanetError(f"{name} must be an array of numbers: {error}") from None


def _rows(name: str, values: Floats) -> Floats:
    if (
        type(values) is np.ndarray
        and values.dtype is _FLOAT
        and values.shape[1:] == (3,)
        and values.flags.carray
    ):
        return values
    rows = _numbers(name, values)
    if rows.size and (rows.ndim != 2 or rows.shape[1] != 3):
        raise BlockyPlanetError(f"{name} must be rows of three numbers, not an array of shape {rows.shape}")
    return rows if rows.size else rows.reshape(0, 3)
