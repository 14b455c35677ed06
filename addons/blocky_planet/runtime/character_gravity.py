"""What pulls a character: one planet, a system of them, or a flat level."""

import math
from typing import Any, NamedTuple

from addons.blocky_planet.runtime import surroundings
from addons.blocky_planet.runtime.surroundings import triple
from blocky_planet.checks import Triple
from blocky_planet.motion import gravity
from blocky_planet.motion.triples import dot, plus, scaled, unit
from godot import CharacterBody3D, Vector3


class Felt(NamedTuple):
    """`up` is against its own planet's pull, if there is any. `turning` is a share of righting_speed."""

    pull: Triple
    up: Triple | None
    from_center: float
    turning: float = 1.0
    height_in_system: float | None = None


def felt_by(body: CharacterBody3D) -> Felt:
    system = surroundings.system_round(body)
    rider = system and system._motion.riders.add(body)
    member = rider and system._motion.riders.ruler_of(rider)
    felt = felt_at(body, body.global_position, member and member.planet)
    if not member:
        return felt
    from_center = member.placed.origin.distance_to(body.global_position)
    return felt._replace(
        # On its feet it would creep under a pull from the side.
        pull=felt.pull if body.is_on_floor() else plus(felt.pull, triple(rider.outside)),
        turning=gravity.share_of_turning(rider.rivalry, rider.freedom),
        height_in_system=from_center - member.top,
    )


def felt_at(body: CharacterBody3D, position: Vector3, planet: Any = None) -> Felt:
    source = surroundings.ruling_gravity(body, position, planet)
    pull = triple(source.gravity_at(position) if source else Vector3.ZERO if planet else body.get_gravity())
    # However far from its planet, a traveller in a system has a way down.
    up = unit(scaled(pull, -1), pull) if math.hypot(*pull) > (1e-12 if planet else 1e-5) else None
    if up and source and source._mass:
        # Seas and mountains pull aside, but blocks stand along the radius, and so must it.
        up = unit(triple(position - source.global_position), up)
        pull = scaled(up, dot(pull, up)) if body.is_on_floor() else pull
    return Felt(pull, up, source.global_position.distance_to(position) if source else math.inf)


def note_arrival(body: CharacterBody3D) -> None:
    """After a teleport it belongs to the planet that it is on, and brings no motion from the last."""
    if system := surroundings.system_round(body):
        system._motion.riders.add(body).forget()
