"""The node that makes an NPC fight from cover."""

from functools import cached_property
from typing import Any

from addons.blocky_planet.resources.cover_query import CoverQuery
from addons.blocky_planet.runtime.common.export_options import bounded
from addons.blocky_planet.runtime.common.warnings import IN_EDITOR, watch_warnings, watched
from addons.blocky_planet.runtime.npc.fighting.cover_terms import MANOEUVRES
from addons.blocky_planet.runtime.npc.fighting.fighter import Fighter
from addons.blocky_planet.runtime.npc.fighting.warnings import behavior_warnings
from blocky_planet import BlockyPlanetError
from godot import AnimationTree, Dictionary, Node, Node3D, Vector3, export, exposed, signal


@exposed(tool=True, global_name=True, icon="../icons/npc_cover_behavior.svg")
class NpcCoverBehavior(Node):
    """Makes its parent take cover from what its NpcPerception knows of, and fight from there.

    It moves through an NpcNavigator beside it. It has no weapon and no model: connect `fired`, or add an
    NpcGun, and set `animation_tree`.
    """

    automatic = export(
        bool,
        True,
        doc="Whether it decides for itself. Turn it off to call its steps from your own state machine.",
        changed="runtime.on_automatic_changed",
    )
    uses_cover = export(bool, True, doc="Without this, it stands and fires, and closes in.")
    query = export(
        CoverQuery,
        doc="The cover that it likes. If empty, that of a CoverEvaluator beside it, or else defend.",
    )
    squad = export(
        Node3D, doc="Its NpcSquad. If empty, the one that it is under.", changed="runtime.apply_settings"
    )
    animation_tree = export(
        AnimationTree, doc="Its state machine is sent to the state of each stance's name."
    )
    cover_map = export(
        Node3D, doc="A CoverMap. If empty, that of its planet, or of the scene.", changed="runtime.join_soon"
    )
    magazine_size = bounded(8, "Firing", (0, 60), "", "Shots between reloads. With 0 it only hides.")
    max_range = bounded(
        100.0,
        "Firing",
        (1, 150),
        "m",
        "It closes in to this, or to its sight's or its NpcGun's range.",
        changed="runtime.apply_settings",
    )
    shot_interval = bounded(0.18, "Firing", (0.02, 3), "s", "From one shot to the next.")
    aim_time = bounded(
        0.4, "Firing", (0, 2), "s", "Before its first shot. With its gun already up, it takes a quarter."
    )
    reload_time = bounded(1.6, "Firing", (0, 6), "s", "It reloads in cover if it has any.")
    debug_draw = export(
        bool,
        group="Debugging",
        doc="In the game, shows its state, its rounds, its cover and its way to peek.",
        changed="runtime.apply_settings",
    )
    fired = signal(
        muzzle=Vector3,
        target=Vector3,
        spread=float,
        doc="Shoot now. `spread` scales the gun's own: 1 when calm, 3 when blind, up to 4 under fire.",
    )
    reload_started = signal(doc="It is ready again after reload_time.")
    cover_reached = signal(point=Dictionary, doc="It has arrived at a cover point.")
    cover_left = signal(
        reason=str, doc="The reason is flanked, suppressed, destroyed, no_shot, no_target or ordered."
    )
    state_changed = signal(state=str, doc="get_state() has changed.")
    stance_changed = signal(stance=str, doc="get_stance() has changed.")
    step_finished = signal(
        step=str, succeeded=bool, doc="A step that a script called has ended, or another has cut it short."
    )

    runtime = cached_property(Fighter)

    def get_state(self) -> str:
        """What it is doing.

        That is idle, investigating, moving, hiding, peeking, firing_blind, reloading, fighting_in_the_open or
        searching.
        """
        return self.runtime.state

    def get_stance(self) -> str:
        """What its model should show.

        That is stand, walk, run, crouch, blind_fire, or one of aim, peek_left, peek_right and reload, each of
        which starts with crouch_ while it crouches.
        """
        return self.runtime.stance

    def get_cover(self) -> dict[str, Any]:
        """The point that it holds or is running to, or an empty Dictionary."""
        runtime = self.runtime
        return runtime.evaluator.get_reserved() if runtime.spot and runtime.evaluator else {}

    def get_rounds(self) -> int:
        """How many shots it has before it must reload."""
        return self.runtime.rounds

    def is_flanked(self) -> bool:
        """Whether its cover fails to shelter it from where its target was last known to be."""
        return self.runtime.is_flanked()

    def take_hit(self, attacker: Node3D | None = None) -> None:
        """Call it when the NPC is hurt. It ducks, and learns where the attacker is."""
        if not (attacker is None or isinstance(attacker, Node3D)):
            raise BlockyPlanetError(f"take_hit takes a Node3D or null, not {attacker!r}")
        self.runtime.take_hit(attacker if attacker and attacker.is_inside_tree() else None)

    def take_cover(self, manoeuvre: str = "defend") -> None:
        """A step: runs to cover from the enemies that it knows of, and tucks in.

        The manoeuvre is defend, advance, flank, retreat, or shift for any cover but its own.
        """
        if manoeuvre not in MANOEUVRES:
            raise BlockyPlanetError(f"manoeuvre must be one of {', '.join(MANOEUVRES)}, not {manoeuvre!r}")
        self.runtime.run_step("take_cover", self.runtime.steps.take_cover(manoeuvre, "ordered"))

    def tuck_in(self) -> None:
        """A step: goes back behind its cover."""
        self.runtime.run_step("tuck_in", self.runtime.steps.tuck_in())

    def peek(self) -> None:
        """A step: stands up or steps out, on the side that has a shot. It succeeds if it then has one."""
        self.runtime.run_step("peek", self.runtime.steps.peek())

    def fire(self) -> None:
        """A step: fires from where it is, for as long as it has a shot and rounds."""
        self.runtime.run_step("fire", self.runtime.steps.fire())

    def fire_blind(self) -> None:
        """A step: fires a short burst over low cover, and stays hidden."""
        self.runtime.run_step("fire_blind", self.runtime.steps.fire_blind())

    def reload(self) -> None:
        """A step: tucks in if it has cover, and reloads."""
        self.runtime.run_step("reload", self.runtime.steps.reload())

    def leave_cover(self) -> None:
        """Ends any step, gives up its cover and stands up."""
        self.runtime.leave_cover("ordered")
        self.runtime.start_afresh()

    def is_busy(self) -> bool:
        """Whether a step is under way."""
        return bool(self.runtime.step_name)

    def _notification(self, what: int) -> None:
        self.runtime.notify(what)

    def _ready(self) -> None:
        self.set_process(IN_EDITOR)

    def _process(self, delta: float) -> None:
        if IN_EDITOR:
            watch_warnings(self)

    @watched
    def _get_configuration_warnings(self) -> list[str]:
        return behavior_warnings(self)
