"""What an automatic fighter decides for itself."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from addons.blocky_planet.runtime.npc.fighting.cover_terms import ADVANCE, DEFEND, FLANK, SHIFT
from addons.blocky_planet.runtime.npc.fighting.stances import AIM, READY
from blocky_planet.checks import Triple
from blocky_planet.npcs.senses.briefs import DUCKS_AT
from blocky_planet.util.vec3 import level, minus, plus, rotated, unit

if TYPE_CHECKING:
    from addons.blocky_planet.runtime.npc.fighting.fighter import Fighter, Plan

SEARCH = "search"
LOST_AFTER = 8.0
"""The seconds without a sign of its target after which it goes to look."""
_SHORTEST_HIDING_SECONDS, _LONGEST_LULL = 0.5, 0.8
_WATCHING_SECONDS = 0.8, 1.6
# How suppressed it is when it no longer dares to look out.
_PINNED_AT = 0.4
# One that has risen under fire ducks again only at more of it.
_RATTLE = 0.25
_PINNED_SECONDS_TO_MOVE = 4.0
_SHARE_OF_BLIND_FIRE = 0.4
# How often it looks out in vain before it moves on.
_PATIENCE = 3
# With no cover that has a shot, it fights without any for this long.
_SECONDS_IN_THE_OPEN = 6.0
_CLOSE_QUARTERS = 10.0
_SEARCH_STRIDE, _GLANCE_SECONDS = 4.0, 0.6
_GOLDEN_ANGLE = 2.39996


class Tactics:
    """Its plans are generators, so a squad's order can replace one at any point."""

    def __init__(self, fighter: "Fighter") -> None:
        self._fighter: Any = fighter
        self._steps = fighter.steps
        self.start_afresh()

    def start_afresh(self) -> None:
        self.has_heard = self.is_on_errand = self.is_covering = self.stays_down = False
        self.fired_at = self._exposed_until = -math.inf
        self._post: tuple[Any, Triple, Triple | None] | None = None
        """Whom it was following, where it was or was going, and what it faced, when it was disturbed."""

    def live(self, errand: str = "") -> "Plan[None]":
        fighter = self._fighter
        if errand == SEARCH:
            yield from self._search()
        elif errand:
            yield from self._run_errand(errand)
        while True:
            if not self._has_target():
                yield from self._idle()
                continue
            self._note_post()
            if self._has_lost_it():
                yield from self._search()
            elif fighter.spot or (self._wants_cover() and (yield from self._find_cover())):
                yield from self._hold_cover()
            else:
                yield from self._fight_in_the_open()
            yield 0.0

    def _has_target(self) -> bool:
        return bool(self._fighter.brief.target >= 0)

    def _is_target_fresh(self) -> bool:
        return self._has_target() and self._fighter.brief.age < 1

    def _wants_cover(self) -> bool:
        return bool(self._fighter.node.uses_cover and self._fighter.now >= self._exposed_until)

    def _has_lost_it(self) -> bool:
        return self._has_target() and self._fighter.brief.age > LOST_AFTER and self._may_roam()

    def _may_roam(self) -> bool:
        fighter = self._fighter
        return bool(fighter.node.magazine_size and (not fighter.squad or fighter.squad.lets_roam()))

    def _allows(self, place: Triple) -> bool:
        area = self._fighter.squad and self._fighter.squad.area()
        return not area or bool(area.contains(np.array([place]))[0])

    def _run_errand(self, manoeuvre: str) -> "Plan[None]":
        fighter, old = self._fighter, self._fighter.spot
        self.is_on_errand, self.is_covering = True, False
        if not self._allows(fighter.feet):
            fighter.leave_cover("ordered")
            yield from self._find_cover()
        elif fighter.node.uses_cover:
            yield from self._steps.tuck_in()
            has_moved = yield from self._steps.take_cover(manoeuvre, "ordered")
            if not has_moved and manoeuvre == FLANK and fighter.spot is old:
                yield from self._steps.take_cover(ADVANCE, "ordered")
        self.is_on_errand = False

    def _find_cover(self) -> "Plan[bool]":
        fighter, steps = self._fighter, self._steps
        fighter.face(target=True)
        if fighter.state in ("idle", "investigating", "searching"):
            fighter.navigator.stop()
            fighter.state = "moving"
        if (yield from steps.take_cover()):
            return True
        if not self._allows(fighter.feet):
            yield from steps.run_to(fighter.squad.place_for(fighter), sheltered=True)
        elif len(fighter.threats()) < 2 and not fighter.squad:
            return False
        return (yield from steps.take_cover(DEFEND, is_last_try=True))

    def _hold_cover(self) -> "Plan[None]":
        """Hides and fires by turns, for as long as that pays."""
        fighter, steps, fruitless, pinned_since = self._fighter, self._steps, 0, math.inf
        while fighter.spot and self._has_target() and not self._has_lost_it():
            if not (yield from steps.tuck_in()):
                fighter.leave_cover("destroyed")
                return
            is_empty = fighter.node.magazine_size and not fighter.rounds
            yield from steps.wait(0.0 if is_empty else _SHORTEST_HIDING_SECONDS, fighter.is_flanked)
            if fighter.is_flanked():
                yield from self._get_away()
                return
            if not fighter.node.magazine_size:
                continue
            if fighter.rounds <= fighter.node.magazine_size // 2:
                yield from steps.reload()
            lull = fighter.random.uniform(0, _LONGEST_LULL)
            yield from steps.wait(lull, lambda: self.is_covering or fighter.is_flanked())
            if fighter.is_flanked():
                continue
            # To stay down while an enemy walks up would be the end of it.
            if fighter.brief.suppression > _PINNED_AT and not self._is_at_close_quarters():
                pinned_since = min(pinned_since, fighter.now)
                if fighter.now - pinned_since > _PINNED_SECONDS_TO_MOVE:
                    yield from self._steps.take_cover(SHIFT, "suppressed")
                    return
                if not (fighter.random.random() < _SHARE_OF_BLIND_FIRE and (yield from steps.fire_blind())):
                    yield from steps.wait(0.3)
                continue
            pinned_since = math.inf
            if self.stays_down and fighter.squad and len(fighter.squad.members) > 1:
                yield from steps.fire_blind()
                continue
            fruitless = 0 if (yield from self._look_out()) else fruitless + 1
            if fruitless >= _PATIENCE:
                yield from self._look_for_a_shot()
                return
            yield 0.0

    def _look_out(self) -> "Plan[bool]":
        """Returns whether it had anybody to fire at."""
        fighter, steps, began, has_fired = self._fighter, self._steps, self._fighter.now, False

        suppression = fighter.brief.suppression

        def ducks() -> bool:
            return bool(
                fighter.hit_at > began or fighter.brief.suppression > max(DUCKS_AT, suppression + _RATTLE)
            )

        yield from steps.peek()
        if fighter.state != "peeking":
            yield from steps.wait(0.3)
        end = fighter.now + fighter.random.uniform(*_WATCHING_SECONDS)
        while fighter.state == "peeking" and fighter.rounds and self._has_target() and not ducks():
            if steps.has_shot():
                has_fired |= yield from steps.fire(ducks)
                self.fired_at = fighter.now
            elif self.is_covering and (yield from steps.suppress(lambda: ducks() or not self.is_covering)):
                has_fired = True
            elif (yield from steps.wait(end - fighter.now, lambda: steps.has_shot() or ducks())):
                break
            yield 0.0
        return has_fired or ducks()

    def _get_away(self) -> "Plan[None]":
        """From an enemy that is upon it, running would only show its back."""
        fighter, steps = self._fighter, self._steps
        fighter.leave_cover("flanked")
        if self._is_at_close_quarters() and fighter.rounds:
            fighter.state = "fighting_in_the_open"
            yield from steps.look_now()
            if steps.has_shot():
                yield from steps.fire()

    def _is_at_close_quarters(self) -> bool:
        brief = self._fighter.brief
        return bool(brief.target >= 0 and math.dist(brief.feet, brief.target_feet) < _CLOSE_QUARTERS)

    def _look_for_a_shot(self) -> "Plan[None]":
        """In a squad it keeps to its side, since the squad chooses who goes forward."""
        fighter, steps = self._fighter, self._steps
        yield from steps.tuck_in()
        if not ((threat := fighter.threat()) and (spot := fighter.spot)):
            return
        manoeuvres = [] if fighter.squad else fighter.random.sample((ADVANCE, FLANK), 2)
        is_useless = self._is_target_fresh() or not spot.peek_at(fighter.crowd.ground, threat)
        for manoeuvre in manoeuvres + [SHIFT] * is_useless:
            if (yield from steps.take_cover(manoeuvre, "no_shot")):
                return
        if is_useless and self._may_roam():
            fighter.leave_cover("no_shot")
            self._exposed_until = fighter.now + _SECONDS_IN_THE_OPEN

    def _fight_in_the_open(self) -> "Plan[None]":
        """Stands and fires for a while, and closes in if it has no shot."""
        fighter, steps = self._fighter, self._steps
        fighter.navigator.stop()
        fighter.navigator.crouching, is_armed = False, fighter.node.magazine_size > 0
        fighter.state = "fighting_in_the_open"
        fighter.face(target=True)
        if is_armed and not fighter.rounds:
            yield from steps.reload()
        elif not (yield from steps.wait(1.0, lambda: is_armed and steps.has_shot())):
            yield from steps.fire()
            self.fired_at = fighter.now
        elif self._may_roam() and (threat := fighter.threat()) and self._allows(goal := threat.position):
            end = fighter.now + 4
            yield from steps.run_to(goal, unless=lambda: steps.has_shot() or fighter.now > end)
            if not self._is_target_fresh() and math.dist(fighter.feet, goal) < 2:
                yield from self._search()

    def _search(self) -> "Plan[None]":
        """Goes to the last known position, and round it ever wider. A squad's members fan out."""
        fighter, steps = self._fighter, self._steps
        if not (threat := fighter.threat()):
            return
        fighter.leave_cover("no_shot")
        center, (rank, count) = (
            threat.position,
            fighter.squad.rank_of(fighter) if fighter.squad else (0, 1),
        )
        up = fighter.brief.up
        onwards, turn = unit(level(minus(center, fighter.feet), up), (1.0, 0.0, 0.0)), rank

        def ends() -> bool:
            return not (self._has_target() and self._may_roam()) or self._is_target_fresh()

        while not ends():
            place = plus(
                center, rotated(onwards, up, (turn - 1) * _GOLDEN_ANGLE), _SEARCH_STRIDE * math.sqrt(turn)
            )
            fighter.state, turn = "searching", turn + count
            if self._allows(place):
                yield from steps.run_to(place, runs=False, unless=ends)
            yield from self._look_round(ends)

    def _look_round(self, unless: Any) -> "Plan[None]":
        fighter = self._fighter
        body = fighter.crowd.roster.bodies[fighter.row]
        up, forward = tuple(body["up"].tolist()), tuple(body["forward"].tolist())
        fighter.navigator.crouching, fighter.pose = False, AIM if fighter.node.magazine_size else READY
        for angle in (1.4, -1.4):
            fighter.face(plus(fighter.feet, rotated(forward, up, angle), 10.0))
            yield from self._steps.wait(_GLANCE_SECONDS, unless)

    def _idle(self) -> "Plan[None]":
        """Until something disturbs it, the navigator is the game's to use."""
        fighter, steps = self._fighter, self._steps
        if fighter.state != "idle":
            self.has_heard = False
            self._return_to_post()
        if not self._allows(fighter.feet) and not fighter.navigator.patrol_route:
            fighter.navigator.go_to(fighter.crowd.to_global(fighter.squad.place_for(fighter)))
            self._post = None
        yield from steps.wait(math.inf, lambda: self.has_heard or self._has_target() or self._is_back())
        if self._is_back() and self._post:
            fighter.face(self._post[2])
            self._post = None
            yield from steps.wait(_GLANCE_SECONDS, self._has_target)
            fighter.face()
        elif self.has_heard and not self._has_target():
            yield from self._investigate()

    def _is_back(self) -> bool:
        return bool(self._post and self._fighter.navigator.is_navigation_finished())

    def _investigate(self) -> "Plan[None]":
        fighter, steps = self._fighter, self._steps
        self._note_post()
        self.has_heard, (x, y, z) = False, fighter.perceiver.mind["noise"].tolist()
        fighter.state = "investigating"
        fighter.navigator.stop()
        fighter.face((x, y, z))
        yield from steps.wait(1.0, self._has_target)
        if not self._has_target() and self._may_roam() and self._allows((x, y, z)):
            short = plus((x, y, z), unit(minus(fighter.feet, (x, y, z)), (0.0, 0.0, 0.0)), 2.0)
            yield from steps.run_to(short, runs=False, unless=self._has_target)
            yield from self._look_round(self._has_target)
        if (
            self.has_heard
            and not self._has_target()
            and math.dist(fighter.perceiver.mind["noise"], (x, y, z)) > _SEARCH_STRIDE
        ):
            yield from self._investigate()

    def _note_post(self) -> None:
        fighter, navigator = self._fighter, self._fighter.navigator
        if self._post or fighter.state != "idle":
            return
        if navigator.target or not navigator.is_navigation_finished():
            self._post = navigator.target, fighter.crowd.to_source(navigator.target_position), None
        else:
            forward = fighter.crowd.roster.bodies["forward"][fighter.row].tolist()
            self._post = None, fighter.feet, plus(fighter.feet, forward, 10.0)

    def _return_to_post(self) -> None:
        fighter, navigator = self._fighter, self._fighter.navigator
        fighter.leave_cover("no_target")
        fighter.hits = 0
        fighter.face()
        fighter.state, fighter.pose, self.is_covering = "idle", READY, False
        navigator.running = navigator.crouching = False
        navigator.stop()
        if self._post and self._post[0]:
            navigator.target, self._post = self._post[0], None
        elif navigator.patrol_route:
            self._post = None
            navigator.resume_patrol()
        elif self._post and self._allows(self._post[1]):
            navigator.go_to(fighter.crowd.to_global(self._post[1]))
