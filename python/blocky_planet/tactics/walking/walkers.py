"""A surface and a navigator for each gait in use. Those least lately used give way to keep memory bounded."""

import itertools
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from blocky_planet.errors import BlockyPlanetError
from blocky_planet.tactics.body import HUMAN, Body
from blocky_planet.tactics.colliders import PropSet
from blocky_planet.tactics.walking.gait import Gait, gait_of
from blocky_planet.tactics.walking.navigator import Navigator
from blocky_planet.tactics.walking.surface import WalkableSurface
from blocky_planet.util.arrays import Floats
from blocky_planet.world import World

# Of all gaits but HUMAN's together.
_MOST_GAITS, _MOST_FLOORS = 24, 500_000


@dataclass
class Walker:
    """What is known of a planet for one gait."""

    surface: WalkableSurface
    navigator: Navigator
    last_used: int = 0


class Walkers:
    """Safe to use from any thread. HUMAN's walker is always kept, since cover is generated on its surface."""

    def __init__(self, planet: World, run: Callable[..., Any]) -> None:
        """`run` calls a kernel with the planet's `Scene`."""
        self._planet, self._run = planet, run
        self._lock = threading.Lock()
        self._clock = itertools.count()
        self._others: dict[Gait, Walker] = {}
        self.human = self._new(gait_of(HUMAN))

    def of(self, body: Body) -> Walker:
        if body is HUMAN:
            return self.human
        if not isinstance(body, Body):
            raise BlockyPlanetError(f"body must be a Body, not {body!r}")
        gait = gait_of(body)
        if gait == self.human.surface.gait:
            return self.human
        with self._lock:
            if (walker := self._others.get(gait)) is None:
                walker = self._others[gait] = self._new(gait)
                walker.surface.set_props(self.human.surface.props, None)
            walker.last_used = next(self._clock)
            while len(self._others) > 1 and self._is_full():
                del self._others[min(self._others, key=lambda other: self._others[other].last_used)]
        return walker

    def set_props(self, props: PropSet | None, changed: Floats | None) -> None:
        with self._lock:
            for walker in self.human, *self._others.values():
                walker.surface.set_props(props, changed)

    def _new(self, gait: Gait) -> Walker:
        surface = WalkableSurface(self._planet, gait)
        return Walker(surface, Navigator(surface, self._run))

    def _is_full(self) -> bool:
        floors = sum([walker.surface.size for walker in self._others.values()])
        return len(self._others) > _MOST_GAITS or floors > _MOST_FLOORS
