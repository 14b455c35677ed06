"""Runs an NpcCoverBehavior's plan, and joins it to the NPC's other nodes."""

import math
import random
from collections.abc import Generator, Iterator
from typing import Any, TypeVar

from addons.blocky_planet.runtime.npc.crowd import Crowd
from addons.blocky_planet.runtime.npc.fighting.debug_view import FightView
from addons.blocky_planet.runtime.npc.fighting.spot import Spot
from addons.blocky_planet.runtime.npc.fighting.squads import Squads
from addons.blocky_planet.runtime.npc.fighting.stances import READY, play, stance_of
from addons.blocky_planet.runtime.npc.fighting.steps import Steps
from addons.blocky_planet.runtime.npc.fighting.system import Fighters
from addons.blocky_planet.runtime.npc.fighting.tactics import Tactics
from addons.blocky_planet.runtime.npc.fighting.warnings import missing_siblings
from addons.blocky_planet.runtime.npc.member import Member
from addons.blocky_planet.runtime.npc.parts import part_of
from blocky_planet.checks import Triple
from blocky_planet.npcs.roster import NOBODY
from blocky_planet.npcs.senses.briefs import Brief, brief_of
from blocky_planet.tactics.query import Threat
from godot import Node, load, push_error, push_warning

_Result = TypeVar("_Result")
Plan = Generator[float, None, _Result]
"""It yields the seconds until it next needs to think. Any news wakes it sooner."""

_EVALUATOR = "res://addons/blocky_planet/nodes/cover_evaluator.py"
_SECONDS_BETWEEN_LOOKS_FOR_SIBLINGS = 0.5
_SUPPRESSION_OF_A_HIT = 0.35
# An enemy that has not been sensed for this long no longer bears on the choice of cover.
_STALE_SECONDS = 12.0


class Fighter(Member):
    """Signals wait until a thought has ended, so that whatever they call finds the fighter at rest."""

    turns: Any
    navigator: Any = None
    perceiver: Any = None
    evaluator: Any = None
    _own_evaluator: Any = None

    def __init__(self, node: Any) -> None:
        super().__init__(node)
        self.steps = Steps(self)
        self.tactics = Tactics(self)
        self.random = random.Random()
        self.squad: Any = None
        self.spot: Spot | None = None
        self.state, self.pose, self.stance = "idle", READY, "stand"
        self.rounds_fired = self.hits = 0
        self.hit_at = -math.inf
        self.guns: list[Any] = []
        """The NpcGuns that fire for it."""
        self.answer: Any = None
        """The evaluator's answer to the last request, once it has come."""
        self.step_name = ""
        """Of the step that a script has called."""
        self._plan: Iterator[float] | None = None
        self._news: list[tuple[Any, ...]] = []
        self._told_state = "idle"
        self._brief: Brief | None = None
        self._briefed_at = 0.0
        self._has_warned_of_siblings = self._is_stood_down = False

    @property
    def now(self) -> float:
        return self.crowd.now if self.crowd else 0.0

    @property
    def brief(self) -> Brief:
        """What its senses made of things in this step."""
        assert self.crowd
        if self._brief is None or self._briefed_at != self.crowd.now:
            self._brief, self._briefed_at = (
                brief_of(self.perceiver.senses.briefs.rows, self.row),
                self.crowd.now,
            )
        return self._brief

    @property
    def feet(self) -> Triple:
        return self.brief.feet

    @property
    def rounds(self) -> int:
        return max(int(self.node.magazine_size) - self.rounds_fired, 0)

    def reach(self) -> float:
        """How near it must be to have a shot."""
        mind = self.perceiver.mind
        return float(min(mind["sight_range"], mind["reach"]))

    def threat(self) -> Threat | None:
        """Its target, where that was last known to be."""
        brief = self.brief
        return Threat(brief.target_feet, *brief.target_sizes) if brief.target >= 0 else None

    def threats(self) -> dict[int, Threat]:
        """Its target, and then the others that it has sensed lately, by their rows."""
        assert self.crowd
        if not (target := self.threat()):
            return {}
        bodies, found = self.crowd.roster.bodies, {self.brief.target: target}
        for who, feet, _, sensed_at, awareness, *_ in self.perceiver.contacts.tolist():
            if (
                who not in (NOBODY, self.brief.target)
                and awareness >= 1
                and self.now - sensed_at < _STALE_SECONDS
            ):
                body, (x, y, z) = bodies[who], feet.tolist()
                found[who] = Threat(
                    (x, y, z), float(body["tallest"]), float(body["radius"]), float(body["shell"])
                )
        return found

    def is_flanked(self) -> bool:
        if not (self.spot and self.crowd and self.crowd.has_ground and (threat := self.threat())):
            return False
        return not self.spot.shelters_from(self.crowd.ground, threat, self.now)

    def face(self, point: Triple | None = None, *, target: bool = False) -> None:
        """With neither, it faces where it goes."""
        assert self.crowd
        body = self.crowd.roster.bodies[self.row]
        self.perceiver.mind["faces_target"], body["has_look"] = target, point is not None
        if point is not None:
            body["look"] = point

    def say(self, signal: Any, *values: Any) -> None:
        self._news.append((signal, *values))

    def follow(self, plan: Iterator[float] | None, step_name: str = "") -> None:
        """Drops what it was doing. With no plan, it goes on by itself if it is automatic."""
        if self.step_name:
            self.say(self.node.step_finished, self.step_name, False)
        self._plan, self.step_name = plan, step_name
        self.tactics.is_on_errand = False
        self.wake()

    def run_step(self, name: str, step: Plan[bool]) -> None:
        def plan() -> Iterator[float]:
            yield 0.0  # Its senses must first take in what the script may just have told them.
            succeeded = yield from step
            self.step_name = ""
            self.say(self.node.step_finished, name, succeeded)

        self.follow(plan(), name)

    def wake(self) -> None:
        if self.crowd:
            self.turns.rows["think_at"][self.row] = min(self.turns.rows["think_at"][self.row], self.crowd.now)

    def think(self) -> None:
        assert self.crowd
        seconds: float | None = _SECONDS_BETWEEN_LOOKS_FOR_SIBLINGS
        if self._is_linked() or self._link():
            if self._plan is None and self.node.automatic:
                self._plan = self.tactics.live()
            try:
                seconds = next(self._plan, None) if self._plan else math.inf
            except Exception as error:
                push_error(f"The NpcCoverBehavior '{self.node.name}' had to start afresh: {error!r}")
                self.start_afresh()
                seconds = 1.0
            if seconds is None:
                self._plan, seconds = None, 0.0
        elif self.step_name:
            self.follow(None)
        self.turns.rows["think_at"][self.row] = self.crowd.now + (seconds or 0.0)
        self.announce()

    def announce(self) -> None:
        node = self.node
        if self.state != self._told_state:
            self._told_state = self.state
            self.say(node.state_changed, self.state)
        if self.crowd and (navigator := self.navigator):
            # A step back into cover is no walk.
            is_moving = self.turns.rows["is_moving"][self.row] and (
                self.state != "hiding" or navigator.running
            )
            stance = stance_of(
                self.pose, is_crouched=navigator.crouching, is_moving=is_moving, is_running=navigator.running
            )
            if stance != self.stance:
                self.stance = stance
                play(node.animation_tree, stance)
                self.say(node.stance_changed, stance)
        while self._news and node:
            signal, *values = self._news.pop(0)
            signal.emit(*values)

    def on_news(self, *, has_heard: bool) -> None:
        self.tactics.has_heard |= has_heard
        self.wake()

    def take_hit(self, attacker: Any) -> None:
        self.hit_at, self.hits = self.now, self.hits + 1
        if self._is_linked():
            mind = self.perceiver.mind
            mind["suppression"] = min(mind["suppression"] + _SUPPRESSION_OF_A_HIT, 1.0)
            if attacker and self.crowd:
                mind["menace"], mind["menaced_at"] = self.crowd.bodies.row_of(attacker), self.now
                self.perceiver.notice(attacker)
            self.wake()

    def leave_cover(self, reason: str) -> None:
        """With no reason, it goes without a signal."""
        if self.spot and reason:
            self.say(self.node.cover_left, reason)
        self.spot = None
        if self.evaluator:
            self.evaluator.release()
        if self.navigator:
            self.navigator.holds_position = False

    def start_afresh(self) -> None:
        """It leaves alone a navigator that it was not using."""
        self.follow(None)
        self.leave_cover("")
        if self.state != "idle" and self.crowd:
            self.crowd.roster.bodies["has_look"][self.row] = False
            if self.perceiver and self.perceiver.crowd:
                self.perceiver.mind["faces_target"] = False
            if self.navigator:
                self.navigator.stop()
                self.navigator.running = self.navigator.crouching = False
        self.state, self.pose = "idle", READY
        self.tactics.start_afresh()

    def apply_settings(self) -> None:
        self.wake()
        if self.crowd and self.node.debug_draw:
            self.crowd.system(FightView)
        if self.perceiver and self.perceiver.crowd:
            self.perceiver.mind["reach"] = min(it.max_range for it in (self.node, *self.guns))
            self.perceiver.choose_squad()

    def on_automatic_changed(self) -> None:
        if not self.step_name:
            self.follow(None)

    def on_join(self, crowd: Crowd) -> None:
        system = crowd.system(Fighters)
        self.turns, system.fighters[self.row] = system.turns, self
        self.apply_settings()

    def on_leave(self, crowd: Crowd) -> None:
        self.start_afresh()
        self._unlink()
        crowd.system(Fighters).fighters.pop(self.row, None)
        self.turns.clear(self.row)

    def on_pause(self, crowd: Crowd, is_running: bool) -> None:
        self.turns.rows["is_on"][self.row] = is_running
        if not (is_running or self.node.get_tree().paused):
            self.start_afresh()
            self.rounds_fired, self.hits, self._is_stood_down = 0, 0, True
        elif is_running and self._is_stood_down:
            self._is_stood_down = False
            if self.navigator and self.navigator.patrol_route and self.node.automatic:
                self.navigator.resume_patrol()
            play(self.node.animation_tree, self.stance)
        self.wake()

    def _is_linked(self) -> bool:
        return bool(
            self.navigator and self.evaluator and self.perceiver and self.perceiver.crowd is self.crowd
        )

    def _link(self) -> bool:
        assert self.crowd
        if self.perceiver:
            self.start_afresh()
            self._unlink()
        if missing := missing_siblings(self.node):
            if not self._has_warned_of_siblings:
                self._has_warned_of_siblings = True
                push_warning(f"The NpcCoverBehavior '{self.node.name}' does nothing. {missing[0]}")
            return False
        perceiver = part_of(self.body, "NpcPerception").runtime
        if perceiver.join() is not self.crowd:
            return False
        self.navigator, self.perceiver, perceiver.fighter = (
            part_of(self.body, "NpcNavigator"),
            perceiver,
            self,
        )
        self.evaluator = part_of(self.body, "CoverEvaluator") or self._new_evaluator(self.crowd.map)
        for signal, method in self._connections():
            signal.connect(method)
        self.apply_settings()
        self.squad = self.crowd.system(Squads).squad_with(perceiver)
        self.random.seed(hash((self.row, self.body.get_index())))
        play(self.node.animation_tree, self.stance)
        return True

    def _unlink(self) -> None:
        if self.perceiver:
            for signal, method in self._connections():
                signal.disconnect(method)
            self.perceiver.fighter = None
        if self._own_evaluator:
            self._own_evaluator.queue_free()
        self.navigator = self.perceiver = self.evaluator = self._own_evaluator = self.squad = None

    def _connections(self) -> list[tuple[Any, Any]]:
        navigator, evaluator = self.navigator, self.evaluator
        found = [(navigator.navigation_finished, self.wake)] if navigator else []
        if evaluator:
            return [
                *found,
                (evaluator.cover_found, self._on_answer),
                (evaluator.cover_lost, self._on_cover_lost),
            ]
        return found

    def _new_evaluator(self, cover_map: Node) -> Any:
        evaluator = load(_EVALUATOR).new()
        evaluator.cover_map, evaluator.profile = cover_map, self.navigator.profile
        evaluator.name, self._own_evaluator = "CoverEvaluator", evaluator
        self.body.add_child(evaluator, False, Node.INTERNAL_MODE_BACK)
        return evaluator

    def _on_answer(self, point: Any) -> None:
        self.answer = point
        # It is kept from the others only for this frame.
        self.steps.take_answer()
        self.wake()

    def _on_cover_lost(self, _point: Any) -> None:
        if self.spot:
            self.leave_cover("destroyed")
            self.follow(None)
