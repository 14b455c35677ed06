"""The node that takes an NPC from place to place."""

from functools import cached_property
from typing import Any

from addons.blocky_planet.resources.npc_profile import NpcProfile
from addons.blocky_planet.runtime.common.conversion import checked_point
from addons.blocky_planet.runtime.common.export_options import bounded
from addons.blocky_planet.runtime.common.warnings import IN_EDITOR, watch_warnings, watched
from addons.blocky_planet.runtime.npc.navigation.navigator_runtime import Kind, NavigatorRuntime
from addons.blocky_planet.runtime.npc.navigation.warnings import navigator_warnings
from blocky_planet.npcs.steering import Outcome
from blocky_planet.npcs.steering.agents import CROUCH, JUMP
from godot import PROPERTY_USAGE_STORAGE, Node, Node3D, PackedVector3Array, Vector3, export, exposed, signal

_APPLY = "runtime.apply_settings"


@exposed(tool=True, global_name=True, icon="../icons/npc_navigator.svg")
class NpcNavigator(Node):
    """Finds the way for the body that is its parent, under any gravity, and keeps it clear of other bodies.

    It drives a PlanetCharacter by itself. Any other body's script reads get_desired_velocity(). Each order
    replaces the last, and one that is not replaced always ends in navigation_finished.
    """

    target_position = export(
        Vector3,
        unit="m",
        doc="Set it to send the NPC to a global point, which then moves with the planet.",
        check=lambda value: checked_point("target_position", value),
        changed="runtime.on_target_position_set",
    )
    target = export(
        Node3D, doc="A node to follow, until another order clears it.", changed="runtime.on_target_set"
    )
    target_desired_distance = bounded(
        0.0,
        "",
        (0, 20),
        "m",
        "It stops this far along its path from the target. With 0, it goes exactly there.",
        changed=_APPLY,
    )
    profile = export(
        NpcProfile,
        doc="Its size, and if it swims and digs. If empty, a sibling CoverEvaluator's, or its body's size.",
        changed="runtime.on_profile_set",
    )
    cover_map = export(
        Node3D, doc="A CoverMap. If empty, that of its planet, or of the scene.", changed="runtime.join_soon"
    )
    max_speed = bounded(
        4.5,
        "Moving",
        (0, 30),
        "m/s",
        "For a body that is no PlanetCharacter, which has its own speeds.",
        changed=_APPLY,
    )
    avoidance_enabled = export(
        bool,
        True,
        group="Moving",
        doc="Whether it steers round other bodies, and gives way to NPCs.",
        changed=_APPLY,
    )
    holds_position = export(
        bool,
        False,
        group="Moving",
        doc="While it has nowhere to go, it stays put instead of stepping aside for others.",
        changed="_hold_position",
    )
    dig_speed = bounded(
        2.0,
        "Moving",
        (0.1, 20),
        "/s",
        "The toughness that it digs away, if its profile has a dig_cost. Stone has 3.",
    )
    patrol_route = export(
        Node,
        group="Patrol",
        doc="A Path3D, or a node whose children are the stops. It goes round them until another order.",
        changed="runtime.on_patrol_route_set",
    )
    patrol_wait = bounded(1.0, "Patrol", (0, 30), "s", "The pause at each stop.")
    debug_draw = export(
        bool, group="Debugging", doc="In the game, draws its path and its desired velocity.", changed=_APPLY
    )
    navigation_finished = signal(doc="It has arrived, got as near as it can, or given up.")
    target_reached = signal(doc="It has arrived. navigation_finished follows.")
    path_changed = signal(doc="It has a new path.")
    stuck = signal(doc="It has got no further for some seconds. It keeps trying for a few more.")
    link_reached = signal(
        start=Vector3,
        end=Vector3,
        doc="It sets out over a NavigationLink3D. For a ladder, move the body yourself.",
    )
    block_struck = signal(
        position=Vector3, damage=float, doc="It digs at a block, which breaks at a damage of 1."
    )
    block_dug = signal(position=Vector3, block=str, doc="It has removed a block of that name.")
    door_opened = signal(position=Vector3, doc="It has opened a door or a gate, and leaves that open.")

    _running = _crouching = False
    runtime = cached_property(NavigatorRuntime)

    @property
    def running(self) -> bool:
        """Whether a PlanetCharacter goes at its run_speed."""
        return self._running

    @running.setter
    def running(self, value: bool) -> None:
        self._running = bool(value)
        self.runtime.set_flag("running", self._running)

    @property
    def crouching(self) -> bool:
        """Whether it crouches, also while it stands still. It rises for high steps."""
        return self._crouching

    @crouching.setter
    def crouching(self, value: bool) -> None:
        self._crouching = bool(value)
        self.runtime.set_flag("crouching", self._crouching)

    def go_to(self, position: Vector3, threats: Any = ()) -> None:
        """Like setting target_position, but the way keeps out of the sight of threats: nodes or positions."""
        self.runtime.go_to(checked_point("position", position), threats)

    def step_to(self, position: Vector3) -> None:
        """Goes straight to a point close by, at once and with no search, so it heeds no wall or edge."""
        self.runtime.step_to(checked_point("position", position))

    def stop(self) -> None:
        """Drops its order, with no signal. That also ends a patrol."""
        self.runtime.stop()

    def resume_patrol(self) -> None:
        """Goes round patrol_route again, from the nearest stop. With no route, it does nothing."""
        self.runtime.resume_patrol()

    def get_desired_velocity(self) -> Vector3:
        """Global, and along the ground. For a body with no physics, it also follows the path's height."""
        return self.runtime.vector("velocity")

    def get_desired_facing(self) -> Vector3:
        """A global direction along the ground, or zero to keep facing as it does."""
        return self.runtime.vector("facing")

    def should_jump(self) -> bool:
        """Whether the body should jump now, if it is on the floor."""
        return self._has_action(JUMP)

    def should_crouch(self) -> bool:
        """Whether the body should be crouched now, for a low gap or because of `crouching`."""
        return self._has_action(CROUCH)

    def is_navigation_finished(self) -> bool:
        """Whether its order has ended, or it has none."""
        return self.runtime.is_finished

    def is_target_reached(self) -> bool:
        """False if it ended short, as when others had taken the place."""
        return not self.runtime.is_pending and self.runtime.order.outcome is Outcome.REACHED

    def is_target_reachable(self) -> bool:
        """True until a search has found no way. Searches run in the background, and end in path_changed."""
        return self.runtime.is_pending or self.runtime.order.is_reachable

    def get_next_path_position(self) -> Vector3:
        """The global point that it is heading for, or else where the body is."""
        point = self.runtime.next_point()
        return self._position() if point is None else point

    def get_current_navigation_path(self) -> PackedVector3Array:
        """Global feet positions. It is empty until the search has ended."""
        runtime = self.runtime
        if runtime.is_pending or not (runtime.crowd and runtime.order.route):
            return PackedVector3Array()
        path: PackedVector3Array = runtime.crowd.map.global_from_source * PackedVector3Array(
            runtime.order.route.points
        )
        return path

    def get_final_position(self) -> Vector3:
        """The end of its path, which is the nearest approach to an unreachable target."""
        runtime, route = self.runtime, self.runtime.order.route
        if runtime.crowd and route and not (runtime.is_pending or route.is_provisional):
            return runtime.crowd.to_global(route.points[-1])
        return self._position() if runtime.kind is Kind.NONE else runtime.goal()

    def distance_to_target(self) -> float:
        """In a straight line from the body. With no order, it is 0."""
        return 0.0 if self.runtime.kind is Kind.NONE else self._position().distance_to(self.runtime.goal())

    def _notification(self, what: int) -> None:
        self.runtime.notify(what)

    def _ready(self) -> None:
        self.set_process(IN_EDITOR)

    def _process(self, delta: float) -> None:
        if IN_EDITOR:
            watch_warnings(self)

    @watched
    def _get_configuration_warnings(self) -> list[str]:
        return navigator_warnings(self)

    def _validate_property(self, info: dict[str, Any]) -> None:
        # duplicate() sets every stored property, and setting this one is an order.
        if info["name"] == "target_position" and not (IN_EDITOR or self.runtime.kind is Kind.GO):
            info["usage"] &= ~PROPERTY_USAGE_STORAGE

    def _position(self) -> Vector3:
        body = self.runtime.body
        return body.global_position if body and body.is_inside_tree() else Vector3.ZERO

    def _has_action(self, action: int) -> bool:
        agent = self.runtime.agent
        return agent is not None and bool(agent["actions"] & action)

    def _hold_position(self) -> None:
        self.runtime.set_flag("holds_position", self.holds_position)

    def _find_target_again(self) -> None:
        if self.target and self.target.is_inside_tree():
            self.runtime.on_target_set()
