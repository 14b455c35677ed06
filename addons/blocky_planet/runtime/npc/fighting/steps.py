"""The things that a fighter can do. Each is a plan that returns whether it succeeded."""

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from addons.blocky_planet.runtime.cover.bodies import GlobalThreat
from addons.blocky_planet.runtime.npc.fighting.cover_terms import DEFEND, terms_for
from addons.blocky_planet.runtime.npc.fighting.spot import Spot
from addons.blocky_planet.runtime.npc.fighting.stances import (
    AIM,
    BLIND_FIRE,
    PEEK_LEFT,
    PEEK_RIGHT,
    READY,
    RELOAD,
)
from blocky_planet.checks import Triple
from blocky_planet.npcs.peeking import can_suppress
from blocky_planet.npcs.senses.knowledge import CHEST
from blocky_planet.util.vec3 import plus

if TYPE_CHECKING:
    from addons.blocky_planet.runtime.npc.fighting.fighter import Fighter, Plan

_ARRIVED, _IN_PLACE = 0.4, 0.06
_LONGEST_SIDESTEP_SECONDS = 4.0
_RISING_SECONDS, _PATIENCE_SECONDS = 0.15, 0.5
# These multiply a gun's own spread.
_BLIND_SPREAD, _SPREAD_WHEN_SUPPRESSED = 3.0, 3.0
_BLIND_SHOTS, _COVERING_PACE = 4, 2.5
# The share of its aim time that it needs with its gun already up.
_QUICKEST_AIM = 0.25
_LATEST_THOUGHT = 1 / 30
_POSES = {"left": PEEK_LEFT, "right": PEEK_RIGHT}


class Steps:
    """A script may call each alone, and `Tactics` strings them together."""

    def __init__(self, fighter: "Fighter") -> None:
        self._fighter: Any = fighter
        self._next_shot_at = self._raised_at = 0.0
        self._found: Spot | None = None
        self._is_asking = False

    def has_shot(self) -> bool:
        return bool(self._fighter.brief.has_shot)

    def wait(self, seconds: float, unless: Callable[[], Any] = bool) -> "Plan[bool]":
        """Returns whether the time ran out. `unless` is asked whenever there is news."""
        end = self._fighter.now + seconds
        while not unless():
            if (left := end - self._fighter.now) <= 0:
                return True
            yield left
        return False

    def take_cover(
        self, manoeuvre: str = DEFEND, reason: str = "", *, is_last_try: bool = False
    ) -> "Plan[bool]":
        """If there is none to be had, it keeps the cover that it has. `reason` is why it would leave that."""
        fighter = self._fighter
        if not (threats := self._global_threats()[: 1 if is_last_try else None]):
            return False
        old, fighter.answer, self._found, self._is_asking = fighter.spot, None, None, True
        terms = partial(terms_for, fighter, manoeuvre, is_last_try=is_last_try)
        fighter.evaluator.runtime.request(threats, terms)
        try:
            # In a crowd the answer may take long, and one who stands in the open must not just wait.
            while (yield from self.wait(_PATIENCE_SECONDS, lambda: fighter.answer is not None)):
                if not old and self.has_shot():
                    yield from self.fire(lambda: fighter.answer is not None)
        finally:
            self._is_asking = False
        if not (spot := self._found):
            return False
        if old and math.dist(old.home, spot.home) > _ARRIVED:
            fighter.say(fighter.node.cover_left, reason)
        if math.dist(fighter.feet, spot.home) > _ARRIVED:
            yield from self.run_to(spot.home, sheltered=True)
        if math.dist(fighter.feet, spot.home) > _ARRIVED:
            fighter.leave_cover("")
            return False
        fighter.navigator.holds_position = True
        fighter.say(fighter.node.cover_reached, fighter.evaluator.get_reserved())
        return (yield from self.tuck_in())

    def take_answer(self) -> None:
        fighter = self._fighter
        if (
            self._is_asking
            and (search := fighter.evaluator.runtime.winner)
            and fighter.evaluator.reserve(fighter.answer)
        ):
            self._found = fighter.spot = Spot(
                fighter.evaluator.runtime.reserved, search.asker.body, search.query
            )

    def run_to(
        self, place: Triple, *, sheltered: bool = False, runs: bool = True, unless: Callable[[], Any] = bool
    ) -> "Plan[bool]":
        """Returns whether it got as near as it could."""
        fighter, navigator = self._fighter, self._fighter.navigator
        navigator.running, navigator.crouching, navigator.holds_position = runs, False, False
        fighter.pose, fighter.state = READY, "moving" if runs else fighter.state
        fighter.face()
        navigator.go_to(fighter.crowd.to_global(place), self._global_threats() if sheltered else ())
        yield from self.wait(math.inf, lambda: navigator.is_navigation_finished() or unless())
        if not (has_ended := bool(navigator.is_navigation_finished())):
            navigator.stop()
        return has_ended

    def tuck_in(self) -> "Plan[bool]":
        fighter = self._fighter
        if not (spot := fighter.spot):
            return False
        fighter.state, fighter.pose = "hiding", READY
        fighter.face(target=True)
        yield from self._step_to(spot.home, crouches=spot.must_crouch)
        return math.dist(fighter.feet, spot.home) < _ARRIVED

    def peek(self) -> "Plan[bool]":
        """Returns whether it has a shot from there. With no way to see its target's place, it stays in."""
        fighter = self._fighter
        if not ((spot := fighter.spot) and (threat := fighter.threat())):
            return False
        if not (way := spot.peek_at(fighter.crowd.ground, threat) or spot.planned):
            return False
        fighter.state, fighter.pose = "peeking", READY if way.side == "open" else _POSES.get(way.side, AIM)
        fighter.face(target=True)
        yield from self._step_to(way.feet, crouches=way.is_crouched)
        fighter.pose = _POSES.get(way.side, AIM)
        yield from self.wait(_RISING_SECONDS)
        yield from self.look_now()
        self._raised_at = fighter.now
        return self.has_shot()

    def look_now(self) -> "Plan[None]":
        mind = self._fighter.perceiver.mind
        mind["look_at"] = asked_at = self._fighter.now - 1
        while self._fighter.perceiver.mind["look_at"] == asked_at and self._fighter.perceiver.mind["is_on"]:
            yield 0.0

    def fire(self, unless: Callable[[], Any] = bool) -> "Plan[bool]":
        """Aims, and fires for as long as it has a shot and rounds. Returns whether it fired at all."""
        fighter, before = self._fighter, self._fighter.rounds_fired
        if not (fighter.rounds and fighter.threat()):
            return False
        if fighter.pose in (READY, RELOAD, BLIND_FIRE):
            fighter.pose, self._raised_at = AIM, fighter.now
        fighter.face(target=True)
        aim_time = fighter.node.aim_time
        yield from self.wait(max(self._raised_at + aim_time - fighter.now, aim_time * _QUICKEST_AIM), unless)
        while fighter.rounds and (yield from self._wait_for_gun(lambda: unless() or not self.has_shot())):
            self._shoot()
        return bool(fighter.rounds_fired > before)

    def suppress(self, unless: Callable[[], Any]) -> "Plan[bool]":
        """Fires slowly at the places of the enemies that it knows of, by turns, until one shows itself."""
        fighter = self._fighter
        while fighter.rounds and (aim := self._next_to_suppress()):
            fighter.face(aim)
            is_ready = yield from self.wait(
                _COVERING_PACE * fighter.node.shot_interval, lambda: unless() or self.has_shot()
            )
            fighter.face(target=True)
            if not is_ready:
                return True
            self._shoot(aim=aim)
        return not fighter.rounds

    def fire_blind(self) -> "Plan[bool]":
        fighter = self._fighter
        if not ((spot := fighter.spot) and fighter.rounds and (threat := fighter.threat())):
            return False
        if math.dist(fighter.feet, threat.position) > fighter.reach():
            return False
        if not (height := spot.blind_muzzle_height(fighter.crowd.ground, threat)):
            return False
        yield from self.tuck_in()
        fighter.state, fighter.pose = "firing_blind", BLIND_FIRE
        yield from self.wait(fighter.node.aim_time)
        for _ in range(min(fighter.rounds, _BLIND_SHOTS)):
            yield from self._wait_for_gun(bool)
            self._shoot(height, _BLIND_SPREAD)
        yield from self.wait(fighter.node.shot_interval)
        return (yield from self.tuck_in())

    def reload(self) -> "Plan[bool]":
        fighter = self._fighter
        if not fighter.node.magazine_size:
            return False
        yield from self.tuck_in()
        state, fighter.state, fighter.pose = fighter.state, "reloading", RELOAD
        fighter.say(fighter.node.reload_started)
        yield from self.wait(fighter.node.reload_time)
        fighter.rounds_fired, fighter.state, fighter.pose = 0, state, READY
        return True

    def _next_to_suppress(self) -> Triple | None:
        """The enemy that its squad has left alone for longest."""
        fighter, brief = self._fighter, self._fighter.brief
        muzzle, fired_at = (
            plus(brief.feet, brief.up, brief.muzzle_height),
            fighter.squad.fired_at if fighter.squad else {},
        )
        threats = fighter.threats()
        for who in sorted(threats, key=lambda it: fired_at.get(it, 0.0)):
            aim = plus(threats[who].position, brief.up, threats[who].height * CHEST)
            if math.dist(muzzle, aim) < fighter.reach() and fighter.crowd.ground.run(
                can_suppress, muzzle, aim
            ):
                fired_at[who] = fighter.now
                return aim
        return None

    def _wait_for_gun(self, unless: Callable[[], Any]) -> "Plan[bool]":
        return self.wait(self._next_shot_at - self._fighter.now, unless)

    def _shoot(self, muzzle_height: float = 0.0, spread: float = 1.0, aim: Triple | None = None) -> None:
        fighter = self._fighter
        if (brief := fighter.brief).target < 0:
            return
        muzzle, aim = plus(brief.feet, brief.up, muzzle_height or brief.muzzle_height), aim or brief.aim
        spread = max(spread, 1 + _SPREAD_WHEN_SUPPRESSED * brief.suppression**2)
        fighter.say(fighter.node.fired, fighter.crowd.to_global(muzzle), fighter.crowd.to_global(aim), spread)
        # A gun reports where its shots really go.
        if not fighter.guns:
            end = plus(
                aim, (fighter.random.gauss(), fighter.random.gauss(), fighter.random.gauss()), spread - 1
            )
            fighter.perceiver.senses.report_shot(muzzle, end, fighter.row)
        fighter.rounds_fired += 1
        # Its thoughts come a little late, which must not slow its rate of fire.
        self._next_shot_at = (
            max(self._next_shot_at, fighter.now - _LATEST_THOUGHT) + fighter.node.shot_interval
        )

    def _step_to(self, place: Triple, *, crouches: bool) -> "Plan[None]":
        fighter, navigator = self._fighter, self._fighter.navigator
        distance = math.dist(fighter.feet, place)
        navigator.running = distance > 2
        navigator.crouching = crouches and not navigator.running
        if distance > _IN_PLACE or not navigator.is_navigation_finished():
            navigator.step_to(fighter.crowd.to_global(place))
            yield from self.wait(_LONGEST_SIDESTEP_SECONDS, navigator.is_navigation_finished)
        navigator.running, navigator.crouching = False, crouches

    def _global_threats(self) -> list[GlobalThreat]:
        to_global = self._fighter.crowd.to_global
        return [
            GlobalThreat(to_global(threat.position), threat[1:])
            for threat in self._fighter.threats().values()
        ]
