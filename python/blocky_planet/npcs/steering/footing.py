"""Feels for walls and edges round an NPC that leaves its route."""

import math
from typing import Any

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner
from blocky_planet.npcs.steering.agents import CROUCHED_STEP, SECTORS
from blocky_planet.tactics.scene import Scene, trace
from blocky_planet.tactics.stops import SOLID
from blocky_planet.util.vec3 import cross, distance_between, dot, load, plus, scaled, store, unit

_ASKEW = (0.36, 0.8011, 0.4782)
_STRIDES = (0.35, 0.8, 1.3)
# A floor may end just past the last place where it was felt.
_FROM_AN_EDGE = 0.3
# The floor is felt this share of its radius to each side, so that it cuts no corner of a pit.
_STANCE = 0.7
_LEAST_FLOOR_NORMAL = 0.6
_OVER, _NO_FLOOR = 0.06, 10.0
_KEPT_METRES, _KEPT_SECONDS = 0.15, 0.5


@inline
def casual_step(scene: Scene, agent: Any) -> float:
    """The highest step that it takes off its route. On an ordinary level, what is higher is furniture."""
    takes_blocks = scene.top != 0 and not (agent.is_crouched or agent.must_crouch or agent.glides)
    return float(agent.step_height if takes_blocks else min(agent.step_height, CROUCHED_STEP - _OVER))


@inner
def room_towards(scene: Scene, body: Any, direction: Triple, step: float, drop: float) -> float:
    """How far it can walk straight, or infinity if that is more than a few strides. It may be negative."""
    feet, up, scale = load(body.feet), load(body.up), max(body.radius / 0.4, 1.0)
    room, floor, wall, felt_at, last = math.inf, 0.0, math.inf, math.inf, 0.0
    # A navigation mesh need have no colliders under it, and then no edge can be felt.
    if (
        not scene.top
        and trace(scene, SOLID, plus(feet, up, step + _OVER), scaled(up, -1.0), _NO_FLOOR).distance
        == math.inf
    ):
        drop = math.inf
    for stride in _STRIDES:
        ahead, above = stride * scale, plus(feet, up, floor + step + _OVER)
        if abs(floor - felt_at) > 0.1:
            reach = _STRIDES[-1] * scale + body.radius - last
            hit = trace(scene, SOLID, plus(above, direction, last), direction, reach)
            felt_at, wall, room = floor, math.inf, math.inf
            if hit.distance < math.inf and dot(hit.normal, up) < _LEAST_FLOOR_NORMAL:
                wall = last + hit.distance
                room = wall - body.radius / max(-dot(hit.normal, direction), 0.3)
        if ahead >= wall:
            break
        if drop < math.inf:
            least = math.inf
            for foot in -_STANCE, _STANCE:
                origin = plus(plus(above, direction, ahead), cross(direction, up), foot * body.radius)
                fall = trace(scene, SOLID, origin, scaled(up, -1.0), step + drop + 0.2).distance
                if fall == math.inf:
                    return min(room, last - _FROM_AN_EDGE)
                # A foot in a wall slides along that.
                least = min(least, fall) if fall > 0 else least
            if least == math.inf:
                return min(room, last - _FROM_AN_EDGE)
            floor += step + _OVER - least
        last = ahead
    return room


@inline
def forget_room(agent: Any) -> None:
    for sector in range(SECTORS):
        agent.room[sector] = math.nan


@inner
def known_room(scene: Scene, agent: Any, body: Any, direction: Triple, now: float) -> float:
    """Like `room_towards`, but remembered. In a jam, where most directions are tried, nobody moves far."""
    feet, up = load(body.feet), load(body.up)
    if (
        now > agent.probed_at + _KEPT_SECONDS
        or distance_between(feet, load(agent.probed_from)) > _KEPT_METRES
    ):
        forget_room(agent)
        store(agent.probed_from, feet)
        agent.probed_at = now
    east = unit(cross(up, _ASKEW), (1.0, 0.0, 0.0))
    angle = math.atan2(dot(direction, cross(up, east)), dot(direction, east))
    sector = int((angle / math.tau + 1) * SECTORS) % SECTORS
    if math.isnan(agent.room[sector]):
        step = casual_step(scene, agent)
        agent.room[sector] = room_towards(
            scene, body, direction, step, math.inf if agent.is_swimming else step
        )
    return float(agent.room[sector])


@inline
def speed_in(agent: Any, room: float) -> float:
    """The fastest that it may go with so much room, and still stop."""
    return float(min(room * 6, math.sqrt(2 * agent.braking * room))) if room > 0 else 0.0


@inline
def meets_ledge(scene: Scene, agent: Any, body: Any, direction: Triple, reach: float) -> bool:
    """Whether something is in the way that it cannot walk up, but can hop onto."""
    feet, up = load(body.feet), load(body.up)
    hit = trace(scene, SOLID, plus(feet, up, agent.climb + _OVER), direction, reach)
    if hit.distance == math.inf or dot(hit.normal, up) > _LEAST_FLOOR_NORMAL:
        return False
    top = plus(feet, up, agent.step_height + _OVER)
    return trace(scene, SOLID, top, direction, hit.distance + 0.1).distance == math.inf
