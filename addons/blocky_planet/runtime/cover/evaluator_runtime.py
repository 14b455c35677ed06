"""Joins a CoverEvaluator to a map, runs its queries and tracks its reserved point."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from addons.blocky_planet.resources.cover_query import CoverQuery, for_the_core
from addons.blocky_planet.resources.npc_profile import body_of
from addons.blocky_planet.runtime.common.conversion import checked_point, triple
from addons.blocky_planet.runtime.common.groups import COVER_MAP_GROUP, NPC_GROUP
from addons.blocky_planet.runtime.common.warnings import IN_EDITOR
from addons.blocky_planet.runtime.cover.bodies import GlobalThreat, Measures, carrier_of, eye_at, measure
from addons.blocky_planet.runtime.cover.frame_claims import FrameClaims
from addons.blocky_planet.runtime.cover.map_choice import default_map
from addons.blocky_planet.runtime.cover.points import carried, describe_choice
from addons.blocky_planet.runtime.cover.request import CoverRequest, Terms
from blocky_planet.tactics.body import Body
from blocky_planet.tactics.claims import Claim
from blocky_planet.tactics.query import CoverSearch, Shield, Sight
from blocky_planet.tactics.query.sight import can_stand
from godot import CollisionObject3D, Engine, Vector3, load, push_error, push_warning

if TYPE_CHECKING:
    from addons.blocky_planet.nodes.cover_evaluator import CoverEvaluator

_DEFAULT_QUERY = "res://addons/blocky_planet/queries/nearest.tres"
# Global positions are rounded to 32 bits.
_UNMOVED = 0.02
# A place is lost once this much more of the body shows.
_WORSE = 0.15
_STEPS_BETWEEN_MEASURING = 60
_SECONDS_BETWEEN_WANTS, _METRES_BETWEEN_WANTS = 12.0, 4.0


class CoverEvaluatorRuntime:
    """What one evaluator knows: its map, its last searches and the point that it holds."""

    def __init__(self, evaluator: "CoverEvaluator") -> None:
        self.node = evaluator
        self.holder = evaluator.get_instance_id()
        self.map: Any = None
        self.searches: list[tuple[CoverQuery | None, CoverSearch]] = []
        self.winner: CoverSearch | None = None
        self.reserved: dict[str, Any] = {}
        self.requested_threats: list[GlobalThreat] = []
        self.make_terms: Callable[[], Terms] | None = None
        self._measures: Measures | None = None
        self._measure_in = 0
        self._wanted = 0.0, Vector3.ZERO
        self._carrier: CollisionObject3D | None = None
        self._is_fitted = False
        """Whether the reserved place is not just where a stored point is."""
        self._default_query: Any = None
        self._has_warned = self._has_a_choice_of_maps = False

    def reserved_now(self) -> dict[str, Any]:
        """The reserved point, moved along with its planet."""
        has_source = self.map and self.map.runtime.source
        return carried(self.reserved, self.map.global_from_source) if has_source else dict(self.reserved)

    def lose(self, point_id: int) -> None:
        """The map calls this when a point that the NPC holds is cover no longer."""
        if self.reserved.get("id") == point_id:
            lost, self.reserved = self.reserved_now(), {}
            self.node.cover_lost.emit(lost)

    def choose_map(self) -> None:
        """Chooses the map anew. A change of map releases the reserved point."""
        if not self.node.is_inside_tree():
            return
        self._has_a_choice_of_maps = False
        wanted = self.node.cover_map or self._default_map()
        if wanted is self.map:
            return
        lost = self.node.get_reserved() if self._has_a_choice_of_maps else {}
        was_searching = self.is_searching()
        self.leave_map()
        if wanted and hasattr(wanted, "global_from_source"):
            self.map, self._has_warned, self._wanted = wanted, False, (0.0, Vector3.ZERO)
            self.map.runtime.claims.members[self.holder] = self.node
        if was_searching and self.map:
            self.map.runtime.requests.add(self)
        elif was_searching:
            self.answer_with_nothing()
        if lost:
            self.node.cover_lost.emit(lost)

    def _default_map(self) -> Any:
        self._has_a_choice_of_maps = self.node.get_tree().get_node_count_in_group(COVER_MAP_GROUP) > 1
        return default_map(self.node, self.map)

    def leave_map(self) -> None:
        self.node.release()
        if self.map:
            self.map.runtime.claims.leave(self.holder)
            self.map.runtime.requests.cancel(self.holder)
        self.map, self.searches, self.winner = None, [], None

    def ensure_claims(self) -> FrameClaims | None:
        """Joins a map if need be, and warns once if there is none."""
        if not self.map:
            self.choose_map()
        if self.map:
            return self.map.runtime.claims  # type: ignore[no-any-return]
        if not (self._has_warned or IN_EDITOR):
            self._has_warned = True
            advice = "add a CoverMap to the scene, or set cover_map to one"
            if not self.node.is_inside_tree():
                advice = "add the NPC to the scene before it asks for cover"
            push_warning(f"The CoverEvaluator '{self.node.name}' has no CoverMap: {advice}.")
        return None

    def query(self) -> CoverQuery:
        """The evaluator's query, or else the default one."""
        if not (self.node.query or self._default_query):
            self._default_query = load(_DEFAULT_QUERY)
        query: CoverQuery = self.node.query or self._default_query
        return query

    def want_cover(self) -> None:
        """The map keeps cover for half a minute, so an NPC that stays where it is need seldom ask."""
        position, now = self.node.global_position, time.monotonic()
        if now < self._wanted[0] and position.distance_to(self._wanted[1]) < _METRES_BETWEEN_WANTS:
            return
        self._wanted = now + _SECONDS_BETWEEN_WANTS, position
        reach = for_the_core(self.query()).max_distance
        self.map.want(position, reach)
        if (
            "position" in self.reserved
            and position.distance_to(held := self.reserved_now()["position"]) > reach
        ):
            self.map.want(held, 1.0)

    def board(self) -> None:
        """Keeps the map from taking the NPC's own collider for an obstacle."""
        self._measures, self._carrier = None, carrier_of(self.node)
        if self._carrier:
            self._carrier.add_to_group(NPC_GROUP)

    def alight(self) -> None:
        if self._carrier:
            self._carrier.remove_from_group(NPC_GROUP)
        self._carrier = None

    def body(self) -> Body:
        """The profile's sizes, or else those of the body that the evaluator is on."""
        return body_of(self.node.profile) if self.node.profile else self._measured().body

    def feet(self) -> Vector3:
        """Those of the body that the evaluator is on, whose origin is often at its middle."""
        _, carrier, sole = self._measured()
        return checked_point(
            "The NPC's position", carrier.to_global(sole) if carrier else self.node.global_position
        )

    def _measured(self) -> Measures:
        """Godot announces no change of shape, so the body is measured again once in a while."""
        if self._measures is None or Engine.get_physics_frames() >= self._measure_in:
            self._measure_in = Engine.get_physics_frames() + _STEPS_BETWEEN_MEASURING
            self._measures = measure(self.node, self._measures or Measures())
        return self._measures

    def sight(self, threats: list[GlobalThreat]) -> Sight | None:
        """None if there is no threat, or no ground."""
        if not (threats and self.ensure_claims() and (ground := self.map.ground)):
            return None
        source_from_global = self.map.global_from_source.affine_inverse()
        return Sight(ground, [threat.within(source_from_global) for threat in threats])

    def request(self, threats: list[GlobalThreat], make_terms: Callable[[], Terms] | None = None) -> None:
        """Terms are made when the request's turn comes. One with terms replaces any that is under way."""
        self.requested_threats, self.make_terms = threats, make_terms
        self.choose_map()
        if not self.ensure_claims():
            self.answer_with_nothing()
            return
        if make_terms:
            self.map.runtime.requests.cancel(self.holder)
        self.map.runtime.requests.add(self)

    def new_request(self, threats: list[GlobalThreat], *, in_background: bool) -> CoverRequest | None:
        self.searches, self.winner = [], None
        if self._has_a_choice_of_maps and not in_background:
            self.choose_map()
        # If there is no ground, the map has logged the reason.
        ground = self.map.ground if self.ensure_claims() and threats else None
        return CoverRequest(self, ground, threats, in_background=in_background) if ground else None

    def find(self, threats: list[GlobalThreat]) -> dict[str, Any]:
        if not (request := self.new_request(threats, in_background=False)):
            return {}
        for _ in request.steps():
            pass
        return self.take(request)

    def take(self, request: CoverRequest) -> dict[str, Any]:
        """The point that a finished request found. No other NPC gets it in this frame."""
        self.searches, self.winner = request.searches, request.winner
        if not (self.map and request.winner and request.winner.choice and (claim := request.claim())):
            return {}
        self.map.runtime.claims.current().offer(claim)
        return describe_choice(request.winner, self.map.store, self.map.global_from_source)

    def is_still_good(self, request: CoverRequest) -> bool:
        """Whether the answer of a request in the background holds, now that frames have passed."""
        if self.map.ground is not request.ground:
            return False
        if not (request.winner and (choice := request.winner.choice) and (claim := request.claim())):
            return True
        if not self.map.runtime.claims.current().is_free(claim) and request.winner.query.unreserved:
            return False
        if not (choice.is_improvised or self.map.store.row_of(claim.id) is not None):
            return False
        if self.map.runtime.level_version == request.level_version:
            return True
        sight, body, query = request.winner.sight, request.winner.asker.body, request.winner.query
        is_hidden = not query.hidden or sight.shelters(
            claim.position, body, query.shield.kind, query.max_exposure
        )
        return is_hidden and can_stand(request.ground, body, claim.position)

    @contextmanager
    def answering(self) -> Iterator[dict[str, Any]]:
        """Emits the answer unless the request goes on. An error answers too, so nobody waits for ever."""
        answer: dict[str, Any] = {}
        try:
            yield answer
        except Exception as error:
            push_error(f"The CoverEvaluator '{self.node.name}' could not finish its request: {error}")
        if self.node and not self.is_searching():
            self.node.cover_found.emit(answer)

    def answer_with_nothing(self) -> None:
        """It is deferred, since the caller may not be waiting for the signal yet."""
        self.node.call_deferred("emit_signal", "cover_found", {})

    def is_searching(self) -> bool:
        return bool(self.map and self.map.runtime.requests.has(self.holder))

    def reserve(self, point: dict[str, Any]) -> bool:
        """A stored point is good while the store has it. Any other place is looked at again."""
        if not (self.ensure_claims() and self.map.ground):
            return False
        point, stored = carried(point, self.map.global_from_source), self.map.store.get(point["id"])
        if stored is None and not (point.get("improvised") and "position" in point):
            return False
        if "position" in point:
            position = triple(
                self.map.global_from_source.affine_inverse() * checked_point("position", point["position"])
            )
        else:
            position = tuple(stored["position"].tolist())
        claim = Claim(self.holder, point["id"], position, self.body().radius)
        is_fitted = stored is None or math.dist(position, stored["position"]) > _UNMOVED
        if is_fitted and not self._gives_cover(point, claim):
            return False
        if not self.map.runtime.claims.current().reserve(claim):
            return False
        self.reserved, self._is_fitted = point, is_fitted
        return True

    def held_claim(self) -> Claim | None:
        claim: Claim | None = (
            self.map.store.claims.held_by(self.holder) if self.map and self.reserved else None
        )
        return claim

    def has_lost_its_place(self) -> bool:
        """After a change nearby. The map itself looks after the points that it stores."""
        claim = self.held_claim()
        return bool(claim and self._is_fitted and not self._gives_cover(self.reserved_now(), claim))

    def _gives_cover(self, point: dict[str, Any], claim: Claim) -> bool:
        """Whether a place still has room, and hides about as well as when it was found."""
        ground, body = self.map.runtime.source.ground, self.body()
        if not can_stand(ground, body, claim.position):
            return False
        if "eye" not in point:
            return True
        sight = Sight(ground, [eye_at(point["eye"]).within(self.map.global_from_source.affine_inverse())])
        seen = sight.exposure(claim.position, body, body.crouch_height, Shield(point["shield"]).kind)
        return bool(seen <= point["exposure"] + _WORSE)
