"""The cover that a fighter holds, in the source's space, where a moving planet does not outdate it."""

import math
from typing import Any, NamedTuple

from addons.blocky_planet.runtime.common.conversion import triple
from blocky_planet.checks import Triple
from blocky_planet.npcs.peeking import (
    CROUCHED,
    EXPOSED,
    LEFT,
    NO_WAY,
    OVER,
    RIGHT,
    blind_muzzle_height,
    choose_peek,
    shelter_from,
)
from blocky_planet.tactics.body import Body
from blocky_planet.tactics.ground import Ground
from blocky_planet.tactics.query import Query, Threat

_SIDES = {OVER: "over", LEFT: "left", RIGHT: "right"}
_LOW_MUZZLE = 0.62
_THREAT_UNMOVED, _SECONDS_TRUSTED = 0.5, 3.0


class Peek(NamedTuple):
    """A place to fire from."""

    side: str
    feet: Triple
    is_crouched: bool


class Spot:
    """A reserved point, and the ways to fire from it."""

    def __init__(self, point: dict[str, Any], body: Body, query: Query) -> None:
        to_source = point["global_from_source"].affine_inverse()
        self.home, self.must_crouch = triple(to_source * point["position"]), bool(point["crouch"])
        self._body, self._query = body, query
        self._safe_from = self.home, -math.inf
        self.planned: Peek | None = None
        """The way to fire that its query found."""
        if side := point["peek_side"]:
            is_low = (point["muzzle"] - point["peek"]).length() < _LOW_MUZZLE * body.height
            self.planned = Peek(side, triple(to_source * point["peek"]), is_low)

    def peek_at(self, ground: Ground, threat: Threat) -> Peek | None:
        """The shortest step to a shot at a threat where it is now."""
        way, feet, is_crouched = ground.run(choose_peek, self._body, self.home, _as_target(threat))
        return Peek(_SIDES[way], feet, is_crouched) if way != NO_WAY else None

    def blind_muzzle_height(self, ground: Ground, threat: Threat) -> float:
        """0 if a gun that is held over the cover has no shot."""
        return ground.run(blind_muzzle_height, self._body, self.home, _as_target(threat)) * self.must_crouch

    def shelters_from(self, ground: Ground, threat: Threat, now: float) -> bool:
        """It also notes if the NPC must crouch from now on."""
        position, until = self._safe_from
        if not self._query.hidden or (now < until and math.dist(position, threat.position) < _THREAT_UNMOVED):
            return True
        shelter = ground.run(shelter_from, self._body, self.home, _as_target(threat), self._query.shield.kind)
        if shelter != EXPOSED:
            self._safe_from = threat.position, now + _SECONDS_TRUSTED
        self.must_crouch |= shelter == CROUCHED
        return shelter != EXPOSED


def _as_target(threat: Threat) -> tuple[Triple, float, float]:
    return threat.position, threat.height, threat.shell
