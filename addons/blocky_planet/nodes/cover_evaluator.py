"""The node through which an NPC finds and holds cover."""

from functools import cached_property
from itertools import cycle
from typing import Any

from addons.blocky_planet.resources.cover_query import CoverQuery, for_the_core
from addons.blocky_planet.resources.npc_profile import NpcProfile
from addons.blocky_planet.runtime.common.conversion import checked_point, triple
from addons.blocky_planet.runtime.common.warnings import IN_EDITOR, watch_warnings, watched
from addons.blocky_planet.runtime.cover import debug_draw
from addons.blocky_planet.runtime.cover.bodies import threats_of
from addons.blocky_planet.runtime.cover.evaluator_runtime import CoverEvaluatorRuntime
from addons.blocky_planet.runtime.cover.user_tests import name_of
from addons.blocky_planet.runtime.cover.warnings import evaluator_warnings
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.tactics import stops
from blocky_planet.tactics.query import Verdict
from blocky_planet.tactics.query.review import outcomes
from blocky_planet.tactics.query.routes import sheltered_path
from blocky_planet.tactics.query.sight import check_threat_count
from godot import (
    Dictionary,
    MultiMeshInstance3D,
    Node3D,
    PackedVector3Array,
    RemoteTransform3D,
    Timer,
    Vector3,
    export,
    exposed,
    signal,
)

_SECONDS_BETWEEN_WANTS = 1.0
_STAGGER = cycle(range(0, 100, 2))


@exposed(tool=True, global_name=True, icon="../icons/cover_evaluator.svg")
class CoverEvaluator(Node3D):
    """Finds cover for the NPC that is its parent. Put it at the NPC's feet."""

    cover_map = export(
        Node3D, doc="A CoverMap. If empty, that of its planet, or of the scene.", changed="_choose_map"
    )
    query = export(CoverQuery, doc="What to look for. If empty, the nearest cover.")
    profile = export(
        NpcProfile, doc="The NPC's size. If empty, that of the body that this is on, or else a person's."
    )
    debug_draw = export(
        bool,
        group="Debugging",
        doc="In the game, draws the last query: its points, lines of fire and paths, in the dock's colours.",
        changed="_redraw",
    )
    cover_found = signal(
        point=Dictionary, doc="The answer to request_cover. It is empty if there is no cover."
    )
    cover_lost = signal(point=Dictionary, doc="The reserved point is cover no longer, and has been released.")

    _view: MultiMeshInstance3D | None = None
    _view_carrier: RemoteTransform3D | None = None

    runtime = cached_property(CoverEvaluatorRuntime)

    def find_cover(self, threat_position: Any) -> dict[str, Any]:
        """The best point against a threat or an array of them, or an empty Dictionary.

        A threat is a position, or a node whose height and stance count. It reserves nothing, but no other
        NPC gets that point in this frame.
        """
        found = self.runtime.find(threats_of(threat_position))
        if self.debug_draw:
            self._redraw()
        return found

    def request_cover(self, threat_position: Any) -> None:
        """Like find_cover, but in the background. The answer comes in a later frame, as cover_found."""
        runtime = self.runtime
        try:
            threats = threats_of(threat_position)
            check_threat_count(len(threats) or 1)
        except BlockyPlanetError:
            runtime.answer_with_nothing()
            raise
        runtime.request(threats)

    def is_searching(self) -> bool:
        """Whether a request is waiting for its answer. Another in that time gets the same one."""
        return self.runtime.is_searching()

    def reserve(self, point: Any) -> bool:
        """Takes a point in place of the last. If it is empty, gone or another's, nothing changes."""
        if not isinstance(point, dict | Dictionary) or (point and not isinstance(point.get("id"), int)):
            raise BlockyPlanetError(f"reserve takes a point from find_cover or get_points, not {point!r}")
        return bool(self.runtime.ensure_claims() and point) and self.runtime.reserve(dict(point))

    def release(self) -> None:
        """Gives up the reserved point, if there is one."""
        runtime = self.runtime
        if runtime.map and runtime.reserved:
            runtime.map.store.claims.release(runtime.holder)
        runtime.reserved = {}

    def get_reserved(self) -> dict[str, Any]:
        """The point as it was reserved, but where its planet has it now, or an empty Dictionary."""
        return self.runtime.reserved_now() if self.runtime.held_claim() else {}

    def is_safe_from(self, threat_position: Any) -> bool:
        """Whether the reserved point shelters the crouching NPC from threats, as the query asks."""
        runtime = self.runtime
        threats = threats_of(threat_position)
        sight, claim = runtime.sight(threats) if runtime.reserved else None, runtime.held_claim()
        if not (sight and claim):
            return bool(claim)
        query = for_the_core(runtime.query())
        return sight.shelters(claim.position, runtime.body(), query.shield.kind, query.max_exposure)

    def is_hidden_from(self, threat_position: Any, crouched: bool = True) -> bool:
        """Whether threats see nothing of the NPC where it really is."""
        return not self.get_exposure(threat_position, crouched)

    def get_exposure(self, threat_position: Any, crouched: bool = True) -> float:
        """The share of the NPC that a threat sees where it really is, from 0 to 1. With no map, it is 1."""
        runtime, threats = self.runtime, threats_of(threat_position)
        if not (sight := runtime.sight(threats)):
            return float(bool(threats))
        body, feet = runtime.body(), triple(runtime.map.global_from_source.affine_inverse() * runtime.feet())
        return sight.exposure(feet, body, body.crouch_height if crouched else body.height, stops.SIGHT)

    def find_path(self, end: Vector3, threat_position: Any = ()) -> PackedVector3Array:
        """A path for this NPC's body that keeps clear of threats, and out of their sight where that is cheap.

        It is empty if there is no way.
        """
        runtime, end = self.runtime, checked_point("end", end)
        sight = runtime.sight(threats_of(threat_position))
        if not (runtime.ensure_claims() and (ground := runtime.map.ground)):
            return PackedVector3Array()
        global_from_source, body = runtime.map.global_from_source, runtime.body()
        start, goal = (triple(global_from_source.affine_inverse() * place) for place in (runtime.feet(), end))
        clearance = for_the_core(runtime.query()).threat_clearance
        path = (
            sheltered_path(sight, body, start, goal, clearance) if sight else ground.path(start, goal, body)
        )
        return PackedVector3Array() if path is None else global_from_source * PackedVector3Array(path)

    def explain(self) -> list[dict[str, Any]]:
        """The id, position, query, chosen, score and reason of each candidate of the last search."""
        runtime = self.runtime
        if not runtime.map:
            return []
        global_from_source = runtime.map.global_from_source
        return [
            {
                "id": outcome.id,
                "position": global_from_source * Vector3(*outcome.point["position"].tolist()),
                "query": name_of(query, f"query {index}"),
                "chosen": outcome.verdict == Verdict.CHOSEN and search is runtime.winner,
                "score": outcome.score,
                "reason": outcome.reason,
            }
            for index, (query, search) in enumerate(runtime.searches)
            for _, outcome in outcomes(search)
        ]

    def _ready(self) -> None:
        self.set_process(IN_EDITOR)
        if IN_EDITOR:
            return
        self.cover_found.connect(self._draw_answer)
        timer = Timer()
        # The periods differ, or NPCs that were made in one frame would all ask in the same frame.
        timer.wait_time, timer.autostart = _SECONDS_BETWEEN_WANTS * (1 + next(_STAGGER) / 100), True
        timer.timeout.connect(self._keep_cover_near)
        self.add_child(timer, False, self.INTERNAL_MODE_BACK)

    def _process(self, delta: float) -> None:
        if IN_EDITOR:
            watch_warnings(self)

    @watched
    def _get_configuration_warnings(self) -> list[str]:
        return evaluator_warnings(self)

    def _enter_tree(self) -> None:
        self.runtime.board()
        self.runtime.choose_map()
        # A map further down the scene is not in its group yet.
        self.call_deferred("_choose_map")

    def _exit_tree(self) -> None:
        if self.runtime.is_searching():
            self.call_deferred("_resume_request")
        self.runtime.leave_map()
        self.runtime.alight()
        if self._view_carrier:
            self._view_carrier.queue_free()
        self._view_carrier = None

    def _resume_request(self) -> None:
        """An NPC with a new parent carries on with its request. One that has left the scene finds nothing."""
        runtime = self.runtime
        if self.is_inside_tree() and runtime.ensure_claims():
            runtime.map.runtime.requests.add(runtime)
        else:
            self.cover_found.emit({})

    def _choose_map(self) -> None:
        self.runtime.choose_map()

    def _keep_cover_near(self) -> None:
        """Has the map make cover round the NPC before it asks, and keep the point that it holds."""
        runtime = self.runtime
        runtime.choose_map()  # The NPC may be on another planet by now.
        if runtime.ensure_claims():
            runtime.want_cover()

    def _draw_answer(self, _point: Any) -> None:
        if self.debug_draw:
            self._redraw()

    def _redraw(self) -> None:
        runtime = self.runtime
        for node in (self._view, self._view_carrier):
            if node:
                node.free()
        self._view = self._view_carrier = None
        if self.debug_draw and runtime.searches and runtime.map:
            self._view = debug_draw.new_view()
            self.add_child(self._view, False, self.INTERNAL_MODE_BACK)
            self._view.global_transform = runtime.map.global_from_source
            debug_draw.draw(self._view, runtime.winner or runtime.searches[-1][1])
            if (source := runtime.map.runtime.source_node()) and self.is_inside_tree():
                self._view_carrier = debug_draw.tie(self._view, source)
