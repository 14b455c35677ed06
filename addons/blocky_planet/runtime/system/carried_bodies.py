"""Keeps track of the bodies that a system carries, and of the planet that each one moves with."""

from collections.abc import Iterator, Sequence

import numpy as np

from addons.blocky_planet.runtime.common.conversion import triple
from addons.blocky_planet.runtime.common.groups import PLANET_GROUP, SPAWN_GROUP
from addons.blocky_planet.runtime.gravity.field import GravityField, Ride
from addons.blocky_planet.runtime.gravity.pulled_body import PulledBody
from addons.blocky_planet.runtime.gravity.pulled_soft_body import PulledSoftBody
from addons.blocky_planet.runtime.system.carried_body import PARKING_DISTANCE, CarriedBody
from addons.blocky_planet.runtime.system.carried_platforms import CarriedPlatforms
from addons.blocky_planet.runtime.system.carried_soft_body import CarriedSoftBody
from addons.blocky_planet.runtime.system.members import Member, Members
from addons.blocky_planet.runtime.system.world_joints import sole_body_of, tie_to_planet
from blocky_planet.util.arrays import Floats
from godot import (
    AnimatableBody3D,
    CharacterBody3D,
    Joint3D,
    Node,
    Node3D,
    PhysicalBone3D,
    Skeleton3D,
    Transform3D,
    Vector3,
)

CARRIED_GROUP = "planet_riders"
_STEPS_BETWEEN_LOOKS = 15


def state_on(member: Member, position: Vector3, velocity: Vector3) -> Floats:
    """Converts a global position, and a velocity over a planet's ground, to the orrery's form."""
    return np.array([*(position * member.placed), *(velocity * member.placed.basis)])


class CarriedBodies:
    """Moves bodies along with their planets, and hands each to the planet that pulls it most."""

    def __init__(self, members: Members) -> None:
        self._members = members
        self._by_id: dict[int, CarriedBody] = {}
        self._steps = 0
        self._platforms = CarriedPlatforms(self.carrier_of)
        self._field: GravityField | None = None
        self._new_joints: list[Joint3D] = []

    def __iter__(self) -> Iterator[CarriedBody]:
        return iter(self._by_id.values())

    def join(self, system: Node3D) -> None:
        """Takes every falling body over from the world's gravity field, until `let_go`."""
        self._field = GravityField.open(system)
        self._field.add_carrier(self)
        self._new_joints = list(system.get_tree().root.find_children("*", "Joint3D", True, False))

    def notice(self, node: Node) -> None:
        if isinstance(node, CharacterBody3D):
            self.add(node)
        elif isinstance(node, Node3D) and node.is_in_group(SPAWN_GROUP):
            if not self.carrier_of(node):
                self.add(node)
        elif isinstance(node, Joint3D):
            self._new_joints.append(node)
        elif isinstance(node, AnimatableBody3D | PhysicalBone3D):
            self._platforms.notice(node)

    def take_on(self, body: PulledBody | PulledSoftBody) -> None:
        node = body.node
        if isinstance(body, PulledSoftBody):
            self._by_id.setdefault(node.get_instance_id(), CarriedSoftBody(body))
            return
        self.add(node).loose = body
        if isinstance(node, PhysicalBone3D):
            # What is drawn hangs from the skeleton, and a bone that sleeps no longer poses it.
            parent = node.get_parent()
            skeleton = parent if isinstance(parent, Skeleton3D) else parent.get_parent()
            if isinstance(skeleton, Skeleton3D) and not self.carrier_of(skeleton):
                self.add(skeleton)
            self._platforms.notice(node)

    def drop(self, body_id: int) -> None:
        if carried := self._by_id.pop(body_id, None):
            carried.let_go()

    def ride_of(self, body_id: int) -> Ride | None:
        carried = self._by_id.get(body_id)
        if not (carried and (member := self._members.by_body.get(carried.body))):
            return None
        return Ride(member.planet, carried.outside, member is not self._members.anchor)

    def add(self, node: Node3D) -> CarriedBody:
        if (carried := self._by_id.get(node.get_instance_id())) is None:
            carried = self._by_id[node.get_instance_id()] = CarriedBody(node)
        return carried

    def carrier_of(self, node: Node3D) -> CarriedBody | Member | None:
        """Returns the carried body or the planet that a node is, or is a descendant of."""
        link: Node | None = node
        while isinstance(link, Node3D):
            if carrier := self._by_id.get(link.get_instance_id()) or self._members.find(link):
                return carrier
            link = None if link.top_level else link.get_parent()
        return None

    def member_of(self, node: Node3D) -> Member | None:
        """Returns the planet that a node moves with, or would move with if it were carried."""
        carrier = self.carrier_of(node)
        if isinstance(carrier, CarriedBody):
            return self.dominant_member_of(carrier)
        return carrier or self.member_at(node.global_position)

    def dominant_member_of(self, carried: CarriedBody) -> Member | None:
        member = self._members.by_body.get(carried.body)
        if not (member and member.is_present) and (member := self.member_at(carried.place().origin)):
            self._lift_out_of_planets(carried.node)
            carried.board(member.body, member.placed)
        return member

    def member_at(self, position: Vector3) -> Member | None:
        present = self._members.present()
        if not (present and position.is_finite()):
            return None
        nearest = min(present, key=lambda member: member.placed.origin.distance_to(position))
        state = state_on(nearest, position, Vector3.ZERO)
        dominant = self._members.by_body[self._members.orrery.dominant_at(nearest.body, state)]
        return dominant if dominant.is_present else nearest

    def note_moves(self, seconds: float, *, boards: bool) -> None:
        """Notes how the bodies have moved by themselves. Call it before the planets move.

        A body that has no planet yet gets one only if `boards` is true.
        """
        by_body, anchor = self._members.by_body, self._members.anchor
        if self._field:
            self._field.find_ragdolls()
        for identity, carried in [item for item in self._by_id.items() if not item[1].is_batched]:
            if not (carried.node and carried.node.is_inside_tree()):
                self.drop(identity)
                continue
            member = by_body.get(carried.body)
            if member and not carried.note_moves(member.placed, seconds):
                carried.forget()
            elif member and member is anchor:
                carried.note_place(member.placed)
            if boards or member:
                self.dominant_member_of(carried)
        if boards and self._new_joints:
            self._tie_joints()

    def carry(self, before: dict[int, Transform3D]) -> None:
        """Moves the bodies with their planets. Call it after the planets have moved."""
        for carried in self:
            if carried.body in before:
                if carried.is_batched:
                    carried.board(carried.body, before[carried.body])
                carried.carry(before[carried.body], self._members.by_body[carried.body].placed)
        self._platforms.carry(self._members.by_body, before)

    def take_off(self, member: Member) -> None:
        """Hands the bodies of a planet that is about to go to the nearest planet that is left."""
        for carried in self:
            if carried.body == member.body and carried.node and carried.node.is_inside_tree():
                if (heir := self.member_at(carried.place().origin)) and carried.is_finite():
                    self._hand_over(carried, member, heir)
                else:
                    carried.forget()

    def step(self, seconds: float, origin: Vector3) -> None:
        """Works out each body's pull, hands it on if another planet now dominates, and pulls loose bodies."""
        self._steps += 1
        self._platforms.end_step()
        if self._steps % _STEPS_BETWEEN_LOOKS == 0:
            self._platforms.tidy()
        by_body = self._members.by_body
        on_planets = [carried for carried in self if carried.body in by_body and not carried.is_batched]
        # Near the ground there is nothing to feel but the planet, so a crowd costs little.
        self._feel(
            [
                carried
                for index, carried in enumerate(on_planets)
                if carried.freedom
                or (self._steps + index) % _STEPS_BETWEEN_LOOKS == 0
                or carried.local.origin.length() > by_body[carried.body].top
            ]
        )
        for carried in on_planets:
            if carried.loose or isinstance(carried.node, CharacterBody3D):
                is_far = carried.node.global_position.distance_to(origin) > PARKING_DISTANCE
                carried.set_parked(is_far and not carried.freedom)
        if self._field and self._field.carrier is self:
            self._field.step(seconds)

    def let_go(self) -> None:
        for carried in self:
            carried.let_go()
        self._by_id.clear()
        self._platforms.let_go()
        if field := self._field:
            self._field = None
            field.remove_carrier(self)

    def _tie_joints(self) -> None:
        joints, self._new_joints = self._new_joints, []
        for joint in joints:
            body = sole_body_of(joint) if joint and joint.is_inside_tree() else None
            carried = self._by_id.get(body.get_instance_id()) if body else None
            if body and carried and (member := self.dominant_member_of(carried)):
                tie_to_planet(joint, body, member.planet)

    def _feel(self, bodies: Sequence[CarriedBody], *, hands_over: bool = True) -> None:
        if not (bodies := [carried for carried in bodies if carried.is_finite()]):
            return
        members = [self._members.by_body[carried.body] for carried in bodies]
        states = [
            (*triple(carried.local.origin), *triple(carried.velocity() * member.placed.basis))
            for carried, member in zip(bodies, members, strict=True)
        ]
        pull = self._members.orrery.feel(np.array([it.body for it in members], np.int64), np.array(states))
        handed = []
        for carried, member, dominant, outside, rivalry, freedom in zip(
            bodies, members, *(column.tolist() for column in pull), strict=True
        ):
            carried.outside, carried.rivalry, carried.freedom = (
                member.placed.basis * Vector3(*outside),
                rivalry,
                freedom,
            )
            if (
                hands_over
                and dominant != member.body
                and (heir := self._members.by_body[dominant]).is_present
            ):
                self._hand_over(carried, member, heir)
                handed.append(carried)
        self._feel(handed, hands_over=False)

    def _hand_over(self, carried: CarriedBody, old: Member, new: Member) -> None:
        """Gives a body to another planet. Its true motion stays, but its velocity is now relative to that."""
        orrery = self._members.orrery
        state = orrery.to_fixed_frame(old.body, state_on(old, carried.place().origin, carried.velocity()))
        carried.set_velocity(new.placed.basis * Vector3(*orrery.to_frame_of(new.body, state)[3:].tolist()))
        carried.board(new.body, new.placed)

    @staticmethod
    def _lift_out_of_planets(node: Node3D) -> None:
        """Makes a planet's descendant top-level, or it would be dragged along after leaving the planet."""
        link = node.get_parent()
        while isinstance(link, Node3D) and not node.top_level:
            if link.is_in_group(PLANET_GROUP):
                node.top_level = True
                node.reset_physics_interpolation()
            link = link.get_parent()
