"""Judges cover by Godot's own physics, and shares no code with what it judges."""

import math
from collections import deque
from functools import cache

from blocky_planet.tactics import body
from godot import (
    Basis,
    CapsuleShape3D,
    PhysicsRayQueryParameters3D,
    PhysicsShapeQueryParameters3D,
    Quaternion,
    Transform3D,
    Vector3,
)

from .levels import made

STRIDE = 0.5
OBSTACLE_WITHIN = 1.5
_STEEPEST_FLOOR = 0.7
_KNEE = 0.25
_ROUND_ABOUT = 3


class Referee:
    """Looks at a lattice of upright lines, a stride apart, round the origin of `frame`.

    A place is (column, row, height along the line). `step` and `drop` limit a stride.
    """

    def __init__(self, stage, frame, up_at, step, drop, is_under_water=lambda _: False):
        self._is_under_water = is_under_water
        self.frame, self.up_at, self._step, self._drop = frame, up_at, step, drop
        self._space = stage.get_world_3d().direct_space_state
        self._ray = made(PhysicsRayQueryParameters3D, hit_from_inside=True)
        capsule = made(CapsuleShape3D, radius=body.RADIUS - 0.02, height=body.HEIGHT - _KNEE)
        self._body = made(PhysicsShapeQueryParameters3D, shape=capsule)
        self.feet, self._neighbours, self.fits = cache(self.feet), cache(self._neighbours), cache(self.fits)

    def ray(self, start, end):
        self._ray.from_, self._ray.to = start, end
        return self._space.intersect_ray(self._ray)

    def eye(self, feet):
        return feet + self.up_at(feet) * body.STANDING_HEAD

    def hides(self, feet, eye, crouched, spare=0.0):
        """Whether nothing is seen of the head, the chest or either shoulder."""
        up = self.up_at(feet)
        head, shoulders, chest = (0.85, 0.68, 0.5) if crouched else (1.65, 1.45, 1.2)
        side = (eye - feet).cross(up).normalized() * (body.HALF_WIDTH + spare)
        parts = (head + spare, 0), (chest, 0), (chest, 1), (chest, -1), (shoulders, 1), (shoulders, -1)
        return all(self.ray(eye, feet + up * height + side * across) for height, across in parts)

    def is_on_floor(self, feet):
        up = self.up_at(feet)
        floor = self.ray(feet + up * _KNEE, feet - up * _KNEE)
        return bool(floor) and floor["normal"].dot(up) > _STEEPEST_FLOOR

    def can_shoot(self, found, eye):
        """Whether the muzzle is that of an NPC who stands at the peek position, and its line is clear."""
        peek, muzzle = found["peek"], found["muzzle"]
        heights = body.MUZZLE_CROUCHED, body.MUZZLE_STANDING
        is_held = any(muzzle.distance_to(peek + self.up_at(peek) * height) < 0.05 for height in heights)
        return is_held and self.is_on_floor(peek) and not self.ray(muzzle, eye)

    def feet(self, place):
        base = self.frame * Vector3(place[0] * STRIDE, 0, place[1] * STRIDE)
        return base + self.up_at(base) * place[2]

    def floor_under(self, column, row, top, depth):
        """The first floor down a line, if it has headroom and leaves the head out of water."""
        start = self.feet((column, row, top))
        up = self.up_at(start)
        hit = self.ray(start, start - up * depth)
        if not hit or hit["normal"].dot(up) < _STEEPEST_FLOOR:
            return None
        if self.ray(hit["position"] + up * 0.05, hit["position"] + up * body.HEIGHT):
            return None
        if self._is_under_water(self.eye(hit["position"])):
            return None
        return column, row, round(top - start.distance_to(hit["position"]), 2)

    def fits(self, place):
        return self.has_room(self.feet(place))

    def has_room(self, feet):
        up = self.up_at(feet)
        upright = Basis(Quaternion(Vector3.UP, up))
        self._body.transform = Transform3D(upright, feet + up * (body.HEIGHT + _KNEE) / 2)
        return not self._space.intersect_shape(self._body, 1)

    def walk(self, start, radius):
        """Every place that can be walked to without leaving the radius, nearest first."""
        origin, waiting, seen = self.feet(start), deque([start]), {(*start[:2], round(start[2]))}
        while waiting:
            place = waiting.popleft()
            if self.feet(place).distance_to(origin) > radius:
                continue
            yield place
            for other in self._neighbours(place):
                if (key := (*other[:2], round(other[2]))) not in seen:
                    seen.add(key)
                    waiting.append(other)

    def search(self, start, eye, radius):
        """The brute-force search: it tries every place of a walk, and gives the distance to cover.

        There an NPC fits and, crouched, is hidden with 6 cm to spare by something within OBSTACLE_WITHIN of
        its head. Ground that is only behind a distant hill does not count, nor that beside the threat.
        """
        origin, nearest = self.feet(start), math.inf
        for place in self.walk(start, radius + _ROUND_ABOUT):
            feet = self.feet(place)
            if feet.distance_to(origin) < min(nearest, radius) and feet.distance_to(eye) > 4:
                head = feet + self.up_at(feet) * body.CROUCHED_HEAD
                is_close = self.ray(head.move_toward(eye, OBSTACLE_WITHIN), head)
                if is_close and self.fits(place) and self.hides(feet, eye, crouched=True, spare=0.06):
                    nearest = feet.distance_to(origin)
                    if nearest < radius / 2:
                        break
        return nearest

    def _neighbours(self, place):
        column, row, height = place
        top, places = height + self._step + 0.1, []
        for across, along in (1, 0), (-1, 0), (0, 1), (0, -1):
            other = self.floor_under(column + across, row + along, top, self._step + self._drop + 0.2)
            if other:
                waist = max(height, other[2]) + body.CROUCHED_CHEST
                if not self.ray(self.feet((column, row, waist)), self.feet((*other[:2], waist))):
                    places.append(other)
        return places
