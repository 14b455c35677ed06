"""The smoke test's own NPC."""

import math
from typing import Any

from addons.blocky_planet.nodes.cover_evaluator import CoverEvaluator
from addons.blocky_planet.nodes.npc_navigator import NpcNavigator
from addons.blocky_planet.nodes.planet_character import PlanetCharacter
from addons.blocky_planet.resources.cover_query import CoverQuery
from godot import Resource

_START_METRES, _THREAT_METRES = 3.0, 6.0
_START_DEGREES = (180, 135, 225, 90, 270)


class _IsHinted(Resource):
    def accepts(self, point: dict[str, Any], context: dict[str, Any]) -> bool:
        return bool(point["hinted"])


class Seeker(PlanetCharacter):
    """Starts a few steps from a hint, asks for cover from a threat beyond its obstacle, and walks there."""

    def __init__(self, cover_map: Any, hint: Any) -> None:
        self.name = "SmokeTestNpc"
        self.trouble = "the hint gives no cover point"
        self._map, self._hint = cover_map, hint
        self.evaluator, self._navigator = CoverEvaluator(), NpcNavigator()
        self.evaluator.cover_map, self.evaluator.query = cover_map, CoverQuery()
        self.evaluator.query.tests = [_IsHinted()]
        self.add_child(self.evaluator)
        self.add_child(self._navigator)

    def _ready(self) -> None:
        self._map.ensure(self._hint.global_position, _THREAT_METRES)
        any(self._set_out_for(point) for point in self._map.get_points() if point["hinted"])

    def _set_out_for(self, point: dict[str, Any]) -> bool:
        goal, facing, up = point["position"], point["facing"], point["up"]
        self.trouble = "it found no path to the hint, or no cover there"
        for degrees in _START_DEGREES:
            way_out = self._map.find_path(
                goal, goal + facing.rotated(up, math.radians(degrees)) * _START_METRES
            )
            if not len(way_out) or way_out[-1].distance_to(goal) < _START_METRES / 2:
                continue
            self.teleport(way_out[-1])
            chosen = self.evaluator.find_cover(goal + facing * _THREAT_METRES)
            if self.evaluator.reserve(chosen):
                self._navigator.target_position = chosen["position"]
                self.trouble = "it was stopped on its way"
                return True
        return False
