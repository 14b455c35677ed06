"""The planets on whose blocks a batch can step characters: those that stand still, and pull evenly."""

from itertools import count
from typing import Any

import numpy as np

from addons.blocky_planet.runtime.common.conversion import pose_of, triple
from addons.blocky_planet.runtime.gravity.field import GravityField
from blocky_planet.npcs.motion.on_blocks import Site
from blocky_planet.npcs.motion.stepper import BlockStepper
from godot import Vector3

# Nearer the centre, blocks are far from square and a character turns upright only slowly.
_LOWEST = 16.0
# A character may jump this far over the highest block, and needs so much room under the grid's ceiling.
_HEADROOM = 16.0
_STEPS_TO_COUNT_AS_STILL = 30
_OFF_CENTER = 1e-3
_NO_SPHERES = np.empty((0, 4))
_numbers = count()


class PlanetSite:
    """One planet, as long as it keeps its blocks, its place and its layer."""

    def __init__(self, planet: Any, opens_in: int) -> None:
        """It takes no character before the step `opens_in`."""
        self.planet, self.number, self.opens_in = planet, next(_numbers), opens_in
        self._core, self._place, self._layer = planet.core, planet.global_transform, planet.collision_layer
        self._stepper: BlockStepper | None = None
        self.source: Any = None
        self.facts: Site | None = None
        """None while its gravity is not plain."""

    @property
    def stepper(self) -> BlockStepper:
        if self._stepper is None:
            left, _, right = np.linalg.svd(pose_of(self._place)[:3])
            x, y, z = map(tuple, (left @ right).tolist())
            self._stepper = BlockStepper(self._core, (x, y, z))
        return self._stepper

    def is_current(self) -> bool:
        planet = self.planet
        if not (planet and planet.is_inside_tree()) or planet.runtime.failure:
            return False
        is_same = planet.core is self._core and planet.collision_layer == self._layer
        return bool(is_same and planet.global_transform == self._place)

    def refresh(self, planets: list[Any], field: GravityField | None) -> None:
        sources = field.sources if field else []
        own = [it for it in sources if it.runtime.planet == self.planet]
        self.source = source = own[0] if len(own) == 1 else None
        self.facts, center = None, self._place.origin
        if not source or source.runtime.mass or source.global_position.distance_to(center) > _OFF_CENTER:
            return
        pull = source.runtime
        if not source.strength or (pull.system and pull.system.runtime.is_passing(self.planet)):
            return
        highest = min(self._core.editor.empty_above + _HEADROOM, self._core.grid.ceiling - _HEADROOM)
        highest = highest if pull.system else min(highest, source.reach)
        spheres = _NO_SPHERES
        if len(planets) > 1 or len(sources) > 1:
            rivals = [_sphere_round(it) for it in planets if it != self.planet]
            rivals += (_sphere_of_rule(it, source, highest) for it in sources if it != source)
            spheres = np.array(rivals, np.float64)
        strength, falls_off = float(source.strength * pull.left_by_impacts), bool(pull.falls_off())
        self.facts = Site(
            self.number,
            triple(center),
            pull.sea_level(),
            strength,
            falls_off,
            _LOWEST,
            float(highest),
            spheres,
        )

    def holds(self, position: Vector3) -> bool:
        if (
            not (facts := self.facts)
            or not facts.lowest < position.distance_to(self._place.origin) < facts.highest
        ):
            return False
        return all(position.distance_to(Vector3(*it[:3])) >= it[3] for it in facts.spheres.tolist())

    def close(self) -> None:
        if self._stepper:
            self._stepper.close()


class Sites:
    """The sites of one world."""

    def __init__(self) -> None:
        self._by_id: dict[int, PlanetSite] = {}
        self._have_changed: set[int] = set()

    def all(self) -> list[PlanetSite]:
        return list(self._by_id.values())

    def open(self, planet: Any, step: int) -> PlanetSite | None:
        """A planet's site, if that takes characters now. It needs a `refresh` before its `facts` are read."""
        if (site := self._by_id.get(identity := planet.get_instance_id())) is None:
            if planet.runtime.failure:
                return None
            # One that moves all the time never gets a site that lasts so long.
            wait = _STEPS_TO_COUNT_AS_STILL if identity in self._have_changed else 0
            site = self._by_id[identity] = PlanetSite(planet, step + wait)
        return site if site.opens_in <= step and site.is_current() else None

    def drop_changed(self) -> list[PlanetSite]:
        changed = {identity: site for identity, site in self._by_id.items() if not site.is_current()}
        for identity, site in changed.items():
            del self._by_id[identity]
            site.close()
            if site.planet:
                self._have_changed.add(identity)
        return list(changed.values())

    def close(self) -> None:
        while self._by_id:
            self._by_id.popitem()[1].close()


def _sphere_round(planet: Any) -> tuple[float, ...]:
    data = planet.runtime.made_data
    top = data.planet.editor.empty_above if data else 2 * planet.radius
    return *triple(planet.global_position), top + _HEADROOM


def _sphere_of_rule(rival: Any, source: Any, highest: float) -> tuple[float, ...]:
    """Holds all the places under `highest` where another source may be the one that counts."""
    radius = min(rival.runtime.sea_level() + highest - source.runtime.sea_level(), rival.reach)
    if not rival.runtime.system and rival.priority != source.priority:
        radius = rival.reach if rival.priority > source.priority else 0.0
    return *triple(rival.global_position), radius
