"""Fifty soldiers against fifty, among ruins that their shots and grenades break."""

import itertools

import numpy as np

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.nodes.cover_map import CoverMap
from godot import Node3D, Vector3, exposed
from scenes.skirmish import ruins
from scenes.skirmish.planet_skirmish import Demolition
from scenes.skirmish.skirmish import Skirmish, Team


@exposed
class Battle(Node3D):
    def _ready(self) -> None:
        planet, cover_map, self._fight = BlockyPlanet(), CoverMap(), Skirmish()
        self.add_child(planet)
        site = ruins.site_at(planet.core, ruins.find_site(planet.core, np.array([0.0, 0.0, 1.0])))
        ruins.build(planet.core, site, tiles=3)
        cover_map.source, self._fight.cover_map = planet, cover_map
        self._fight.respawn_seconds = 0.5  # so that all of them are fighting nearly all the time
        self.add_child(cover_map)
        self.add_child(self._fight)
        self._demolition = Demolition(planet, self._fight)
        cover_map.ensure(Vector3(*site.center.tolist()), 64.0)

        def team(side: int) -> Team:
            places = itertools.product(range(-36, 37, 3), (13 * side, 15 * side))
            return Team([Vector3(*site.place(*place).tolist()) for place in places])

        self._fight.begin([team(1), team(-1)])

    def losses(self) -> int:
        return sum(self._fight.losses)
