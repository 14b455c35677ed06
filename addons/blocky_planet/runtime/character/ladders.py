"""Takes a character up and down climbable blocks."""

from typing import Any

from addons.blocky_planet.runtime.character.nearby_blocks import NearbyBlocks
from addons.blocky_planet.runtime.character.shape import CharacterShape
from addons.blocky_planet.runtime.common.conversion import triple
from blocky_planet.character.walking import GRIP_HEIGHT, GRIP_PUSH, GRIP_REACH
from blocky_planet.checks import Triple
from godot import Vector3

# It catches a ladder whose top is this far under its feet, and climbs until they are a little over that.
_CATCH, _OVER_THE_TOP = 0.4, 0.05
# A lighter push than this does not count.
_LEAST_PUSH = 0.3
# In m/s. It leans on the wall so gently that it slides past whatever juts out.
_LEAN = 0.5
_SIDEWAYS = 0.5
# It steps off for a floor that is this far away, and no farther above or below its feet than this.
_STRIDES, _HIGHEST_FLOOR, _LOWEST_FLOOR = (0.75, 1.3), 0.3, 0.8
_SECONDS_TO_LET_GO = 0.35


class Ladders:
    """A push towards the ladder climbs it. Otherwise the character goes down, unless it crouches."""

    def __init__(self, body: Any, shape: CharacterShape, blocks: NearbyBlocks) -> None:
        self._body, self._shape, self._blocks = body, shape, blocks
        self.into: Vector3 | None = None
        """Towards the ladder, while the character is on one."""
        self.is_at_top = False
        self._seconds_to_wait = 0.0

    def let_go(self, *, jumps: bool = False) -> None:
        self.into, self.is_at_top = None, False
        if jumps:
            self._seconds_to_wait = _SECONDS_TO_LET_GO

    def take_hold(self, wish: Triple, on_floor: bool, seconds: float, *, is_sent_up: bool) -> None:
        """Call it in each step in which the character may climb. One that is sent up need not push."""
        body = self._body
        self._seconds_to_wait = max(self._seconds_to_wait - seconds, 0.0)
        wall = -body.get_wall_normal() if any(wish) and body.is_on_wall() else None
        if self._seconds_to_wait or (on_floor and wall is None and not is_sent_up):
            self.let_go()
            return
        heading, up, feet = Vector3(*wish).normalized(), body.up_direction, self._feet()
        into = self._ladder_at(feet + up * GRIP_HEIGHT, wall, heading)
        may_catch = not on_floor and (self.into is not None or body.velocity.dot(up) <= 0)
        self.is_at_top = False
        if into is None and may_catch:
            into = self._ladder_at(feet - up * _CATCH, wall, heading)
            is_over = into is not None and self._ladder_at(feet - up * _OVER_THE_TOP, wall, heading) is None
            self.is_at_top = is_over
        if into is not None and (may_catch or is_sent_up or heading.dot(into) > GRIP_PUSH):
            self.into = into
        else:
            self.let_go()

    def velocity(self, wish: Triple) -> Triple:
        assert self.into is not None
        body, push, up = self._body, Vector3(*wish), self._body.up_direction
        inwards, along_ground = push.dot(self.into), push.slide(self.into) * _SIDEWAYS
        rise = 0.0 if self._shape.is_crouched and inwards > -_LEAST_PUSH and not body.descending else -1.0
        if inwards > _LEAST_PUSH and not body.descending:
            if self.is_at_top:
                return triple(push * body.climb_speed)
            rise = push.length()
        elif push.length() > _LEAST_PUSH and (floor := self._floor_towards(push.normalized())) is not None:
            rise = min(max((floor + 2 * _OVER_THE_TOP) / _CATCH, -1.0), 1.0)
            return triple((push + up * rise) * body.climb_speed)
        return triple((along_ground + up * rise) * body.climb_speed + self.into * _LEAN * abs(rise))

    def _feet(self) -> Vector3:
        feet: Vector3 = self._body.global_position + self._body.up_direction * self._shape.sole
        return feet

    def _floor_towards(self, heading: Vector3) -> float | None:
        """How far above its feet a floor is that it could step off for, as round a hole."""
        planet, up = self._blocks.planet, self._body.up_direction
        knees = self._feet() + up * _HIGHEST_FLOOR
        for stride in _STRIDES:
            if planet.raycast(knees, heading, stride):
                return None
            if hit := planet.raycast(knees + heading * stride, -up, _HIGHEST_FLOOR + _LOWEST_FLOOR):
                return _HIGHEST_FLOOR - float(hit["distance"])
        return None

    def _ladder_at(self, point: Vector3, wall: Vector3 | None, heading: Vector3) -> Vector3 | None:
        """The way into what it can climb. That may be solid and beside it, or have no front, like a rope."""
        blocks, up = self._blocks, self._body.up_direction
        side = self.into if self.into is not None else wall
        if blocks.is_climbable(point):
            if (facing := blocks.facing_at(point)) is not None:
                return -facing.slide(up).normalized()
        elif side is None or not blocks.is_climbable(
            point + side * (self._shape.radius + GRIP_REACH), solid=True
        ):
            return None
        into = (heading if side is None else side).slide(up)
        return -self._body.global_basis.z if into.is_zero_approx() else into.normalized()
