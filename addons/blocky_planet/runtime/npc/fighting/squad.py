"""What a squad decides: who holds, who covers and who moves."""

import math
from collections.abc import Iterator
from enum import IntEnum
from typing import Any

import numpy as np

from addons.blocky_planet.runtime.npc.crowd import Crowd
from addons.blocky_planet.runtime.npc.fighting.areas import MarkedArea
from addons.blocky_planet.runtime.npc.fighting.cover_terms import ADVANCE, DEFEND, FLANK, RETREAT
from addons.blocky_planet.runtime.npc.fighting.tactics import LOST_AFTER, SEARCH
from blocky_planet.checks import Triple
from blocky_planet.npcs.roster import NOBODY
from blocky_planet.tactics.claims import Claim
from godot import Area3D


class Order(IntEnum):
    AUTOMATIC = 0
    HOLD = 1
    ADVANCE = 2
    FLANK = 3
    SEARCH = 4
    RETREAT = 5


_MANOEUVRES = {Order.ADVANCE: ADVANCE, Order.FLANK: FLANK, Order.RETREAT: RETREAT}
_CALLS = {ADVANCE: "advancing", FLANK: "flanking", RETREAT: "retreating"}
# A bound waits for its covering fire, but not for ever.
_LONGEST_OPENING_SECONDS, _LONGEST_BOUND_SECONDS, _SECONDS_BETWEEN_BOUNDS = 4.0, 7.0, 1.0
_SECONDS_BEFORE_MOVING, _SECONDS_BETWEEN_FLANKINGS = 3.0, 3.0
_FIGHTING_RANGE, _NEAREST_ADVANCE = 28.0, 7.0
_RETREAT_SECONDS, _FAVOURED_SECONDS, _STALEMATE_SECONDS = 8.0, 6.0, 5.0
_HITS_TO_REST = 3
_AREA_UNMOVED = 2.0


def _range_of(fighter: Any) -> float:
    return math.dist(fighter.feet, fighter.brief.target_feet)


class Squad:
    """One NpcSquad's members in one crowd. Each is the runtime of an NpcPerception."""

    def __init__(self, node: Any, crowd: Crowd) -> None:
        self.node, self.crowd = node, crowd
        self.members: list[Any] = []
        self.doing = Order.HOLD
        self.movers: list[Any] = []
        self.fired_at: dict[int, float] = {}
        """When each enemy's place last had covering fire."""
        self._bound: Iterator[None] | None = None
        self._strength, self._favourite = 0, NOBODY
        self._engaged_at = self._beaten_at = math.inf
        self._next_bound_at = self._had_shot_at = 0.0
        self._favoured_at = -math.inf
        self._area: tuple[float, MarkedArea | None] = -1.0, None
        self._last_area: tuple[Any, Triple] = None, (0.0, 0.0, 0.0)
        node.runtime.append(self)

    def join_up(self) -> None:
        """Makes the ring round which knowledge is passed."""
        self._strength = max(self._strength, len(self.members))
        for index, member in enumerate(self.members):
            member.mind["next_mate"] = self.members[index - 1].row
        if not self.members and self.node:
            self.node.runtime.remove(self)
        elif self.node and self not in self.node.runtime:
            self.node.runtime.append(self)

    def fighters(self) -> list[Any]:
        """Those that take orders."""
        return [
            it for member in self.members if (it := member.fighter) and it.node.automatic and not it.step_name
        ]

    def area(self) -> MarkedArea | None:
        """Where its members belong now."""
        if self._area[0] != self.crowd.now:
            node = self._area_node()
            self._area = self.crowd.now, MarkedArea(node, self.crowd.source_from_global) if node else None
        return self._area[1]

    def lets_roam(self) -> bool:
        order = self.node.order if self.node else Order.AUTOMATIC
        return order not in (Order.HOLD, Order.RETREAT) and self.doing != Order.RETREAT

    def rank_of(self, fighter: Any) -> tuple[int, int]:
        return self.members.index(fighter.perceiver), len(self.members)

    def place_for(self, fighter: Any) -> Triple:
        x, y, z = area.place_for(*self.rank_of(fighter)).tolist() if (area := self.area()) else fighter.feet
        return x, y, z

    def claims_but(self, fighter: Any) -> list[Claim]:
        others = (
            it for member in self.members if (it := member.fighter) and it is not fighter and it.evaluator
        )
        return [claim for it in others if (claim := it.evaluator.runtime.held_claim())]

    def think(self) -> None:
        fighters = self.fighters()
        engaged = [it for it in fighters if it.brief.target >= 0]
        doing, now = self._choose(engaged), self.crowd.now
        self._focus_fire(engaged)
        self._lay_down_fire(engaged)
        if doing != self.doing:
            self.doing, self._next_bound_at, self._area = doing, 0.0, (-1.0, None)
            self._end_bound()
            self._begin(fighters)
        self._keep_to_area(fighters)
        if self._bound is None and doing in _MANOEUVRES and engaged and now >= self._next_bound_at:
            self._bound = self._make_a_bound(_MANOEUVRES[doing], engaged)
        if self._bound is not None and next(self._bound, True):
            self._end_bound()

    def _keep_to_area(self, fighters: list[Any]) -> None:
        """Sends in those who are outside, once the area is another or has moved."""
        node = self._area_node()
        place = self.crowd.to_source(node.global_position) if node else (0.0, 0.0, 0.0)
        if node is self._last_area[0] and math.dist(place, self._last_area[1]) < _AREA_UNMOVED:
            return
        self._last_area = node, place
        area = self.area()
        for fighter in fighters:
            if area and not area.contains(np.array([fighter.feet]))[0]:
                fighter.follow(fighter.tactics.live(DEFEND if fighter.spot else ""))

    def _area_node(self) -> Area3D | None:
        if not (node := self.node):
            return None
        area = node.retreat_area if self.doing == Order.RETREAT else node.area
        return area if isinstance(area, Area3D) and area and area.is_inside_tree() else None

    def _choose(self, engaged: list[Any]) -> Order:
        now = self.crowd.now
        if not engaged:
            self.fired_at.clear()
            self._engaged_at, self._beaten_at, self._strength = math.inf, math.inf, len(self.members)
        elif 1 - len(self.members) / self._strength >= self.node.retreat_losses:
            self._beaten_at = min(self._beaten_at, now)
        self._engaged_at = min(self._engaged_at, now) if engaged else math.inf
        if self.node.order != Order.AUTOMATIC:
            return Order(self.node.order)
        if self._beaten_at <= now:
            return (
                Order.RETREAT
                if self.node.retreat_area or now < self._beaten_at + _RETREAT_SECONDS
                else Order.HOLD
            )
        if now < self._engaged_at + _SECONDS_BEFORE_MOVING:
            return Order.HOLD
        if min(it.brief.age for it in engaged) > LOST_AFTER:
            return Order.SEARCH
        if self._bound is not None:
            return self.doing
        if min(map(_range_of, engaged)) > _FIGHTING_RANGE:
            return Order.ADVANCE
        # A dash across the open pays only with guns to spare, or when firing from here gets nowhere.
        is_stalemate = now > max(self._had_shot_at, self._engaged_at) + _STALEMATE_SECONDS
        return Order.FLANK if is_stalemate or len(engaged) >= 2 * self._count_enemies() else Order.HOLD

    def _count_enemies(self) -> int:
        contacts = self.members[0].senses.contacts.rows["who"][[it.row for it in self.members]]
        return len(set(contacts.ravel().tolist()) - {NOBODY})

    def _focus_fire(self, engaged: list[Any]) -> None:
        """It keeps to one enemy for as long as that keeps showing, since a wounded one still fires back."""
        targets, now = [it.brief.target for it in engaged if it.brief.has_shot], self.crowd.now
        if targets:
            self._had_shot_at = now
        if self._favourite in targets:
            self._favoured_at = now
        elif targets and now > self._favoured_at + _FAVOURED_SECONDS:
            self._favourite, self._favoured_at = max(targets, key=targets.count), now
            self.members[0].senses.minds.rows["favourite"][[it.row for it in self.members]] = self._favourite

    def _lay_down_fire(self, engaged: list[Any]) -> None:
        """All who stay put keep the enemy's heads down. The worst hurt rests."""
        fewest_hits = min((it.hits for it in engaged), default=0)
        worst: Any = max(engaged, key=lambda it: it.hits, default=None)
        for fighter in engaged:
            tactics = fighter.tactics
            tactics.stays_down = fighter is worst and fighter.hits >= fewest_hits + _HITS_TO_REST
            covers = (
                len(engaged) > 1
                and fighter.brief.age < LOST_AFTER
                and not (tactics.stays_down or tactics.is_on_errand)
            )
            if covers and not tactics.is_covering:
                fighter.wake()
            tactics.is_covering = covers

    def _begin(self, fighters: list[Any]) -> None:
        self.node.action_changed.emit(int(self.doing))
        if self.doing == Order.SEARCH and fighters and self.node:
            for fighter in self.fighters():
                fighter.follow(fighter.tactics.live(SEARCH))
            self._call(fighters[0], "searching")

    def _make_a_bound(self, manoeuvre: str, engaged: list[Any]) -> Iterator[None]:
        """Some open fire, and then the others move. Nobody moves while most are still looking for cover."""
        placed = [(_range_of(it), it) for it in engaged if it.state != "moving"]
        if 2 * len(placed) <= len(engaged):
            return
        placed.sort(key=lambda pair: pair[0], reverse=manoeuvre != RETREAT)
        if manoeuvre == FLANK:
            placed.sort(key=lambda pair: (pair[1].tactics.stays_down, pair[1].tactics.fired_at))
        count = max(len(placed) // (3 if manoeuvre == FLANK else 2), 1)
        self.movers = [it for far, it in placed[:count] if manoeuvre != ADVANCE or far > _NEAREST_ADVANCE]
        covering = [it for _, it in placed[count:]] if self.movers else []
        if covering:
            self._call(covering[0], "covering")
            picky_until = self.crowd.now + _LONGEST_OPENING_SECONDS / 2
            for _ in self._wait(_LONGEST_OPENING_SECONDS):
                yield
                is_covered = any(
                    it.state == "peeking" and 2 * it.rounds > it.node.magazine_size for it in covering
                )
                # It is best to run while no enemy is looking out.
                is_watched = any(it.steps.has_shot() for it in covering if it.squad is self)
                if is_covered and not (is_watched and self.crowd.now < picky_until):
                    break
        self.movers = [it for it in self.movers if it in self.fighters()]
        for fighter in self.movers:
            fighter.follow(fighter.tactics.live(manoeuvre))
            fighter.tactics.is_on_errand = True
        has_called = False
        for _ in self._wait(_LONGEST_BOUND_SECONDS):
            if not has_called and (mover := next((it for it in self.movers if it.state == "moving"), None)):
                has_called = True
                self._call(mover, _CALLS[manoeuvre])
            if not any(it.tactics.is_on_errand for it in self.movers):
                break
            yield
        pause = (
            _SECONDS_BETWEEN_FLANKINGS if manoeuvre == FLANK or not has_called else _SECONDS_BETWEEN_BOUNDS
        )
        self._next_bound_at = self.crowd.now + pause

    def _wait(self, seconds: float) -> Iterator[None]:
        end = self.crowd.now + seconds
        while self.crowd.now < end:
            yield

    def _end_bound(self) -> None:
        self._bound, self.movers = None, []

    def _call(self, fighter: Any, call: str) -> None:
        fighter.say(self.node.member_called, fighter.body, call)
        fighter.wake()
