"""Fifty soldiers against fifty on each of some fields of ruins, which their shots and grenades break."""

import itertools
import time
from collections import Counter

import numpy as np

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.nodes.cover_map import CoverMap
from addons.blocky_planet.nodes.radial_gravity import RadialGravity
from addons.blocky_planet.runtime.common.building import add
from godot import Node3D, Vector3, exposed
from scenes.skirmish import ruins
from scenes.skirmish.planet_skirmish import Demolition
from scenes.skirmish.skirmish import Skirmish, Team

_ON_A_FIELD, _RADIUS = 100, 256
# The middles of the grid's faces, and of four of its edges.
_DIRECTIONS = np.vstack([np.eye(3)[::-1], -np.eye(3), [(x, 0, z) for x in (-1, 1) for z in (-1, 1)]])
_IN_COVER = ("hiding", "peeking", "firing_blind")


@exposed
class Battle(Node3D):
    def __init__(self, count: int = _ON_A_FIELD) -> None:
        self._fields = count // _ON_A_FIELD
        self._fights: list[Skirmish] = []
        self._demolitions: list[Demolition] = []
        self._shots = 0

    def _ready(self) -> None:
        planet = add(self, BlockyPlanet(), radius=_RADIUS)
        add(planet, RadialGravity())
        directions = _DIRECTIONS[: self._fields]
        sites = [ruins.site_at(planet.core, ruins.find_site(planet.core, way)) for way in directions]
        for site in sites:
            ruins.build(planet.core, site, tiles=3)
        cover_map = add(self, CoverMap(), source=planet)
        for seed, site in enumerate(sites):
            cover_map.ensure(Vector3(*site.center.tolist()), 64.0)
            # They come back so soon that all of them are fighting nearly all the time.
            fight = add(
                self, Skirmish(), cover_map=cover_map, seed=seed, respawn_seconds=0.5, has_models=False
            )
            fight.fired.connect(self._count_shot)
            fight.begin([_team(site, 1), _team(site, -1)])
            self._fights.append(fight)
            self._demolitions.append(Demolition(planet, fight))

    def tally(self) -> dict[str, object]:
        """What has happened so far, and what they all do now."""
        soldiers = [soldier for fight in self._fights for soldier in fight.soldiers]
        states = Counter(it.get_node("NpcCoverBehavior").get_state() for it in soldiers)
        return {
            "shots": self._shots,
            "losses": sum(sum(fight.losses) for fight in self._fights),
            "in_cover": sum(states[state] for state in _IN_COVER),
            "states": dict(states),
            "thread_ms": time.thread_time() * 1000,
        }

    def _count_shot(self, _position: Vector3) -> None:
        self._shots += 1


def _team(site: ruins.Site, side: int) -> Team:
    places = itertools.product(range(-36, 37, 3), (13 * side, 15 * side))
    return Team([Vector3(*site.place(*place).tolist()) for place in places])
