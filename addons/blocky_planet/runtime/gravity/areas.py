"""The Area3Ds that set gravity: which there are, which hold each body, and what they add up to."""

from collections import OrderedDict
from collections.abc import Iterable, Sequence
from functools import partial

from godot import (
    Area3D,
    Callable,
    Node3D,
    PhysicsPointQueryParameters3D,
    PhysicsServer3D,
    StaticBody3D,
    Vector3,
    World3D,
)

# Nothing announces that an area has begun to set gravity, so all are looked at in turn.
_LOOKS_A_STEP = 16
_REPLACING = Area3D.SPACE_OVERRIDE_REPLACE, Area3D.SPACE_OVERRIDE_REPLACE_COMBINE
_FINAL = Area3D.SPACE_OVERRIDE_REPLACE, Area3D.SPACE_OVERRIDE_COMBINE_REPLACE


def rank_of(area: Area3D) -> float:
    """Returns an area's priority in the physics server. For a RadialGravity it differs from the node's."""
    return float(PhysicsServer3D.area_get_param(area.get_rid(), PhysicsServer3D.AREA_PARAM_PRIORITY))


def pull_of(area: Area3D, position: Vector3) -> Vector3:
    if not area.gravity_point:
        return area.gravity_direction * area.gravity
    towards = area.global_transform * area.gravity_point_center - position
    unit_distance, squared = area.gravity_point_unit_distance, towards.length_squared()
    share = unit_distance**2 / squared if unit_distance > 0 and squared else 1.0
    return towards.normalized() * (area.gravity * share)


def combined(areas: Iterable[Area3D], position: Vector3) -> tuple[Vector3, bool]:
    """Adds up areas in order of priority, by Godot's override modes.

    Returns the sum, and whether a pull of lower priority still counts.
    """
    total = Vector3.ZERO
    for area in areas:
        if mode := area.gravity_space_override:
            total = pull_of(area, position) + (Vector3.ZERO if mode in _REPLACING else total)
            if mode in _FINAL:
                return total, False
    return total, True


class GravityAreas:
    """Keeps track of a world's gravity areas, and of the bodies in each.

    It learns of overlaps from the areas' signals, which come just before the engine acts on them.

    Attributes:
        holding: The ids of the areas that hold each body, by the body's id.
        zones: The game's own gravity areas, by id.
        zone_entries: How often a body has entered one of those.
    """

    def __init__(self, world: World3D) -> None:
        self._world = world
        self.holding: dict[int, list[int]] = {}
        self.zones: dict[int, Area3D] = {}
        self.zone_entries = 0
        self._followed: dict[int, tuple[Area3D, Callable, Callable]] = {}
        self._new: dict[int, Area3D] = {}
        self._in_turn: OrderedDict[int, Area3D] = OrderedDict()

    def notice(self, area: Area3D) -> None:
        self._new[area.get_instance_id()] = area

    def keep_up(self) -> None:
        # One more look for each new area, or freed ones could pile up.
        for _ in range(min(len(self._in_turn), _LOOKS_A_STEP + len(self._new))):
            self._look_at(*self._in_turn.popitem(last=False))
        self._look_at_new()

    def follow(self, area: Area3D) -> None:
        identity = area.get_instance_id()
        entered, exited = Callable(partial(self._enter, identity)), Callable(partial(self._exit, identity))
        area.body_entered.connect(entered)
        area.body_exited.connect(exited)
        self._followed[identity] = area, entered, exited
        for body in area.get_overlapping_bodies() if area.monitoring else ():
            self._enter(identity, body)

    def drop(self, identity: int) -> None:
        area, entered, exited = self._followed.pop(identity)
        self.zones.pop(identity, None)
        if area:
            area.body_entered.disconnect(entered)
            area.body_exited.disconnect(exited)
            for body in area.get_overlapping_bodies() if area.monitoring else ():
                self._exit(identity, body)

    def close(self) -> None:
        for identity in list(self._followed):
            self.drop(identity)

    def round(self, body_id: int) -> list[Area3D]:
        """Returns the areas that hold a body, both the game's own and the RadialGravity nodes."""
        return [self._followed[identity][0] for identity in self.holding.get(body_id, ())]

    def zones_round(self, body_id: int) -> Sequence[Area3D]:
        if not self.zones:
            return ()
        return [self.zones[identity] for identity in self.holding.get(body_id, ()) if identity in self.zones]

    def zones_at(self, position: Vector3, layer: int) -> Sequence[Area3D]:
        """Queries the game's areas at a point, for a body that the engine has not found there."""
        self._look_at_new()
        if not self.zones:
            return ()
        query = PhysicsPointQueryParameters3D()
        query.position, query.collide_with_areas, query.collide_with_bodies = position, True, False
        found = {hit["collider_id"] for hit in self._world.direct_space_state.intersect_point(query)}
        zones = (self.zones[identity] for identity in found & self.zones.keys())
        return [zone for zone in zones if zone.monitoring and zone.collision_mask & layer]

    def _look_at_new(self) -> None:
        while self._new:
            self._look_at(*self._new.popitem())

    def _look_at(self, identity: int, area: Area3D) -> None:
        is_here = area and area.is_inside_tree()
        if is_here:
            self._in_turn[identity] = area
        is_zone = is_here and area.gravity_space_override != Area3D.SPACE_OVERRIDE_DISABLED
        is_zone = is_zone and area.get_world_3d() == self._world
        if is_zone and identity not in self.zones:
            self.zones[identity] = area
            self.follow(area)
        elif not is_zone and identity in self.zones:
            self.drop(identity)

    def _enter(self, area_id: int, body: Node3D) -> None:
        if not isinstance(body, StaticBody3D):
            self.holding.setdefault(body.get_instance_id(), []).append(area_id)
            self.zone_entries += area_id in self.zones

    def _exit(self, area_id: int, body: Node3D) -> None:
        identity = body.get_instance_id()
        if area_id in (areas := self.holding.get(identity, [])):
            areas.remove(area_id)
            if not areas:
                del self.holding[identity]
