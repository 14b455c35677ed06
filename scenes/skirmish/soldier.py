"""What one soldier decides. A plan is a generator, which yields the seconds until it next needs to think."""

from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from addons.blocky_planet.nodes.cover_evaluator import CoverEvaluator
from blocky_planet.tactics import body
from blocky_planet.util.arrays import Floats
from blocky_planet.util.vec3_rows import lengths_of, units_of
from godot import Vector3
from scenes.skirmish.fighters import CROUCH, FULL_HEALTH, MAGAZINE, RAISE_GUN, THROW
from scenes.skirmish.rifles import SHOT_SECONDS

if TYPE_CHECKING:
    from scenes.skirmish.skirmish import Skirmish

_RUN_SPEED, _SIDESTEP_SPEED = 5.0, 3.5
_PATH_CHECK_SECONDS = 0.4
_PEEK_SHARES = np.linspace(0.1, 1.0, 10)
_LONGEST_LEAN = 0.5
_NEAREST_THROW, _FURTHEST_THROW = 7.0, 28.0
_CLOSE_QUARTERS = 6.0
_THREATS = 3
_PATIENCE = 4
"""How often it looks out in vain before it moves on."""
_SECONDS_UNHURT_TO_DARE = 8.0
_SECONDS_TO_FLANK = 4.0, 12.0
_CALLS = {"flank": "Flanking!", "advance": "Moving up!", "retreat": "Falling back!", "defend": "Take cover!"}


class Soldier:
    """Chooses and follows the plans of one fighter."""

    def __init__(self, fight: "Skirmish", row: int, uses_cover: bool) -> None:
        self.row = row
        self.doing = "waiting"
        self.point: dict[str, Any] = {}
        self.evaluator = CoverEvaluator()
        self.evaluator.cover_map = fight.cover_map
        self.evaluator.cover_lost.connect(self._on_cover_lost)
        self._fight, self._all, self._uses_cover = fight, fight.fighters, uses_cover
        self._waypoints: list[Floats] = []
        self._plan: Iterator[float] = iter(())
        self._has_retreated = False
        self._places: dict[str, Floats] = {}

    def think(self) -> float:
        return next(self._plan, np.inf)

    def start(self) -> None:
        self._has_retreated = False
        self._follow(self._fight_on("defend"))

    def stop(self) -> None:
        self._follow(iter(()))
        self.doing = "down"

    def go_to(self, position: Vector3) -> None:
        """An order: it runs to a global position, and fights on from there."""

        end = self._fight.to_source(position)

        def plan() -> Iterator[float]:
            yield from self._run_to(end)
            yield from self._fight_on("defend")

        self._follow(plan())

    def leave_cover(self, call: str) -> None:
        self._say(call)
        self._follow(self._fight_on("defend"))

    def take_next_leg(self) -> None:
        if self._waypoints:
            self._all.start_leg(self.row, self._waypoints.pop(0), _RUN_SPEED)
        elif self._all.is_running[self.row]:
            self._all.is_running[self.row] = False
            self._fight.wake(self.row)

    def place_evaluator(self) -> None:
        self.evaluator.position = Vector3(*self._all.feet[self.row].tolist())

    def _on_cover_lost(self, _point: object) -> None:
        self.leave_cover("My cover's gone!")

    def _follow(self, plan: Iterator[float]) -> None:
        self._plan, self._waypoints, self.point, self.doing = plan, [], {}, "waiting"
        self.evaluator.release()
        self._all.stand_down(self.row)
        self._fight.wake(self.row)

    def _fight_on(self, query: str) -> Iterator[float]:
        while True:
            if self._all.target[self.row] < 0:
                yield 0.2
            elif self._uses_cover and (yield from self._take_cover(query)):
                query = yield from self._hold_cover()
            else:
                query = "advance"
                yield from self._fight_in_the_open()

    def _take_cover(self, wanted: str) -> Generator[float, None, bool]:
        for query, threats in dict.fromkeys([(wanted, _THREATS), ("defend", _THREATS), ("defend", 1)]):
            yield from self._wait_for_turn()
            self.evaluator.query = self._fight.queries[query]
            point = self.evaluator.find_cover(self._threats(threats))
            if point and self.evaluator.reserve(point):
                if point["id"] != self.point.get("id"):
                    self._say(_CALLS[query])
                self.point, self.doing = point, "waiting"
                self._places = {
                    key: self._fight.to_source(point[key]) for key in ("position", "peek", "muzzle")
                }
                if (yield from self._run_to(self._places["position"])):
                    return True
        self.evaluator.release()
        self.point = {}
        return False

    def _run_to(self, end: Floats, until_in_sight: bool = False) -> Generator[float, None, bool]:
        """Returns whether there was a way. It looks for another whenever its own is cut."""
        fight, fighters, row = self._fight, self._all, self.row
        while True:
            yield from self._wait_for_turn()
            path = fight.ground.path(tuple(fighters.feet[row].tolist()), tuple(end.tolist()))
            if path is None:
                return False
            fighters.stand_down(row)
            fighters.is_running[row] = fighters.wants_to_fire[row] = True
            self.doing, self._waypoints = "running", list(path)
            if len(path) > 1 and lengths_of(self._waypoints[0] - fighters.feet[row]) < body.RADIUS:
                del self._waypoints[0]
            self.take_next_leg()
            while True:
                yield _PATH_CHECK_SECONDS
                if not fighters.is_running[row]:
                    return True
                if until_in_sight and fighters.sees_target[row]:
                    self._halt()
                    return True
                if not fight.ground.is_clear(path[max(len(path) - len(self._waypoints) - 2, 0) :]):
                    self._halt()
                    self._say("The way's cut!")
                    break

    def _halt(self) -> None:
        self._waypoints, self.doing = [], "waiting"
        self._all.is_moving[self.row] = self._all.is_running[self.row] = False

    def _hold_cover(self) -> Generator[float, None, str]:
        """Hides and shoots by turns, for as long as that pays. Returns the query for its next cover."""
        fight, fighters, row = self._fight, self._all, self.row
        home, fruitless = self._places["position"], 0
        flanks_at = fight.now + fight.random.uniform(*_SECONDS_TO_FLANK) if row % 2 else np.inf
        # A dash across the open waits for a lull.
        while fruitless < _PATIENCE and not (fruitless and fight.now > flanks_at):
            self._hide(home)
            yield fight.random.uniform(0.4, 0.6)
            while fighters.next_shot_at[row] > fight.now + 0.3 and not fighters.sees_target[row]:
                yield 0.25
            if fighters.target[row] < 0:
                continue
            if not self.evaluator.is_safe_from(self._threats(1)):
                self._say("I'm flanked!")
                fighters.wanted_pose[row, CROUCH] = 1
                yield from self._empty_the_magazine(flinches=False)
                return "defend"
            is_hurt = fighters.health[row] < FULL_HEALTH * 0.35
            if is_hurt and not self._has_retreated and fruitless:
                self._has_retreated = True
                return "retreat"
            is_pinned = fight.now - fighters.hurt_at[row] < 3 or fruitless > 1
            is_in_reach = _NEAREST_THROW < lengths_of(fighters.aim[row] - home) < _FURTHEST_THROW
            if fruitless and is_in_reach and fight.take_grenade(row):
                yield from self._throw()
            elif is_pinned and not self.point["standing"] and fight.random.random() < 0.3:
                yield from self._fire_blind()
            elif self.point["peek_side"] not in ("", "open") and (yield from self._peek(home)):
                fruitless = 0
            else:
                fruitless += 1
            if fight.now > max(flanks_at, fighters.hurt_at[row]) + _SECONDS_UNHURT_TO_DARE:
                break
        return "flank" if row % 2 else "advance"

    def _hide(self, home: Floats) -> None:
        self.doing = "hiding"
        self._all.stand_down(self.row)
        self._all.wanted_pose[self.row, CROUCH] = self.point["crouch"]
        self._all.wants_to_fire[self.row] = True  # at whoever comes round the cover
        if lengths_of(home - self._all.feet[self.row]) > 0.01:
            self._all.start_leg(self.row, home, _SIDESTEP_SPEED)

    def _peek(self, home: Floats) -> Generator[float, None, bool]:
        """Empties the magazine, unless it is hit first. Returns whether it saw anyone."""
        fight, fighters, row = self._fight, self._all, self.row
        self.doing = f"firing {self.point['peek_side']}"
        peek, muzzle = self._places["peek"], self._places["muzzle"]
        if self.point["peek_side"] == "over":
            rise = fighters.up[row] * (body.MUZZLE_STANDING - body.MUZZLE_CROUCHED)
            fighters.wanted_pose[row, CROUCH] = 1 - self._least_share(rise, muzzle)
        else:
            height = (muzzle - peek) @ fighters.up[row]
            fighters.wanted_pose[row, CROUCH] = height < (body.MUZZLE_CROUCHED + body.MUZZLE_STANDING) / 2
            out = (peek - home) * self._least_share(peek - home, muzzle)
            fighters.wanted_lean[row] = lean = units_of(out) * min(float(lengths_of(out)), _LONGEST_LEAN)
            fighters.start_leg(row, home + out - lean, _SIDESTEP_SPEED)
        yield 0.25
        fight.look_now(row)
        yield 0.05
        has_seen = bool(fighters.sees_target[row])
        yield from self._empty_the_magazine(flinches=True)
        return has_seen

    def _least_share(self, way_out: Floats, muzzle: Floats) -> float:
        """How much of the way from hiding to the muzzle it must go to see its target."""
        muzzles = muzzle - way_out * (1 - _PEEK_SHARES[:, None])
        rays = self._all.aim[self.row] - muzzles
        is_clear = np.isinf(self._fight.ground.cast(muzzles, units_of(rays), lengths_of(rays)).distances)
        one_further = min(int(is_clear.argmax()) + 1, len(is_clear) - 1) if is_clear.any() else -1
        return float(_PEEK_SHARES[one_further])

    def _empty_the_magazine(self, flinches: bool) -> Iterator[float]:
        fighters, row, started = self._all, self.row, self._fight.now
        while fighters.sees_target[row] and not (flinches and fighters.hurt_at[row] > started):
            if fighters.next_shot_at[row] > self._fight.now + SHOT_SECONDS:
                self._say("Reloading!", chance=0.15)
                return
            yield SHOT_SECONDS / 2

    def _fire_blind(self) -> Iterator[float]:
        self.doing = "firing blind"
        self._say("Covering fire!", chance=0.5)
        self._all.wanted_pose[self.row] = 0
        self._all.wanted_pose[self.row, [CROUCH, RAISE_GUN]] = 1
        self._all.wants_to_fire[self.row] = True
        yield 0.3 + MAGAZINE * SHOT_SECONDS

    def _throw(self) -> Iterator[float]:
        fighters, row = self._all, self.row
        self.doing = "throwing"
        self._say("Grenade!")
        fighters.wanted_pose[row, THROW] = 1
        yield 0.45
        fighters.wanted_pose[row, THROW] = 0
        up, miss = fighters.up[row], self._fight.random.normal(size=3)
        self._fight.grenades.throw(fighters.feet[row] + up * 2.0, fighters.aim[row] + miss - up * 0.8, up)
        yield 0.3

    def _fight_in_the_open(self) -> Iterator[float]:
        """Stands and shoots, and closes in while it sees nobody."""
        fighters, row = self._all, self.row
        self.doing = "in the open"
        fighters.wanted_pose[row], fighters.wants_to_fire[row] = 0, True
        yield 1.5
        if fighters.target[row] >= 0 and not fighters.sees_target[row]:
            way = fighters.feet[fighters.target[row]] - fighters.feet[row]
            end = fighters.feet[row] + way
            if lengths_of(way) > 2 * _CLOSE_QUARTERS and self._uses_cover:
                end = fighters.feet[row] + units_of(way) * _CLOSE_QUARTERS
            yield from self._run_to(end, until_in_sight=True)

    def _wait_for_turn(self) -> Iterator[float]:
        while not self._fight.take_search():
            yield 0.1
        self.place_evaluator()

    def _threats(self, most: int) -> list[Vector3]:
        """The feet of its target, then of the nearest other enemies."""
        fighters, row = self._all, self.row
        enemies = np.flatnonzero((fighters.team != fighters.team[row]) & (fighters.health > 0))
        spans = lengths_of(fighters.feet[enemies] - fighters.feet[row]) * (enemies != fighters.target[row])
        nearest = fighters.feet[enemies[np.argsort(spans)[:most]]]
        return list(map(self._fight.to_scene, nearest))

    def _say(self, text: str, chance: float = 1.0) -> None:
        if self._fight.random.random() < chance:
            self._fight.called_out.emit(self.row, text)
