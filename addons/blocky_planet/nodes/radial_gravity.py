"""The gravity node."""

from enum import IntEnum
from functools import partial
from typing import Any

from addons.blocky_planet.runtime.mass_pull import MassPull
from addons.blocky_planet.runtime.pulled_body import PulledBody
from addons.blocky_planet.runtime.surroundings import (
    GRAVITY_GROUP,
    PLANET_GROUP,
    checked_point,
    system_above,
    triple,
)
from addons.blocky_planet.runtime.warning_watch import IN_EDITOR, watch_warnings
from blocky_planet import checks
from blocky_planet.motion import gravity
from godot import Area3D, Node3D, PhysicsServer3D, RigidBody3D, SphereShape3D, Vector3, export, exposed

_MOST_STRENGTH, _MOST_REACH = 1000.0, 1e6
# Changing a body's share of the pull wakes it, so one at rest must see no change.
_SMALLEST_CHANGE = 0.002
# In a system, the area only answers get_gravity() near the ground. This is its radius, in the planet's.
_NEAR = 2.0


@exposed(tool=True, global_name=True, icon="../icons/radial_gravity.svg")
class RadialGravity(Area3D):
    """Pulls bodies to the centre of the BlockyPlanet that is its parent.

    Below sea level, the pull fades to nothing at the centre. It needs no shape.
    """

    class Falloff(IntEnum):
        AUTOMATIC = 0
        INVERSE_SQUARE = 1
        FROM_MASS = 2

    strength = export(
        float,
        default=9.8,
        range=(0, 50),
        or_greater=True,
        unit="m/s²",
        doc="The pull at sea level.",
        check=partial(checks.number, "strength", low=0, high=_MOST_STRENGTH),
        changed="_apply_settings",
    )
    falloff = export(
        Falloff,
        doc="Automatic is the same at every height, but inverse-square in a PlanetSystem. From Mass "
        "follows the blocks and their edits.",
        changed="_apply_settings",
    )
    reach = export(
        float,
        default=50_000.0,
        range=(1, 100_000, 1),
        or_greater=True,
        unit="m",
        doc="How far from the centre it pulls. In a PlanetSystem there is no limit.",
        check=partial(checks.number, "reach", low=1, high=_MOST_REACH),
        changed="_apply_settings",
    )

    _system: Any = None
    _mass: MassPull | None = None
    _left_by_impacts = 1.0

    def __init__(self) -> None:
        self._sphere = SphereShape3D()
        self._shares: dict[RigidBody3D, float] = {}
        self._pulled: dict[RigidBody3D, PulledBody] = {}

    def gravity_at(self, position: Vector3) -> Vector3:
        """Its own acceleration at a global point. PlanetSystem.gravity_at adds that of the other planets."""
        position = checked_point("position", position)
        is_in_reach = self._system or position.distance_to(self.global_position) <= self.reach
        return self._pull_at(position) if is_in_reach else Vector3.ZERO

    def _pull_at(self, position: Vector3) -> Vector3:
        if self._mass:
            return self._mass.pull_at(position) * self.strength
        from_center, falls_off = triple(position - self.global_position), self._falls_off()
        strength = self.strength * self._left_by_impacts
        return Vector3(
            *gravity.acceleration(from_center, self._sea_level(), strength, inverse_square=falls_off)
        )

    def _share_of_mass(self) -> float:
        """Of what its planet had before any edit."""
        return self._mass.share_left if self._mass else self._left_by_impacts

    def _get_configuration_warnings(self) -> list[str]:
        if not self.is_inside_tree() or self == self.get_tree().edited_scene_root:
            return []
        if not self._planet():
            return ["It has no planet, so it pulls to its own origin. Make it a child of a BlockyPlanet."]
        warnings = []
        if not self.position.is_zero_approx():
            warnings.append("It pulls to a point that is not the planet's centre. Reset its Position.")
        if self.reach <= self._sea_level() and not self._system:
            warnings.append(f"Its pull ends below sea level. Raise Reach well above {self._sea_level():g} m.")
        return warnings

    def _ready(self) -> None:
        # Also in the editor, where it stops Godot's warning of a missing shape.
        shape_owner = self.create_shape_owner(self)
        if IN_EDITOR:
            self.update_configuration_warnings()
            return
        self.shape_owner_add_shape(shape_owner, self._sphere)
        self.gravity_space_override = self.SPACE_OVERRIDE_REPLACE
        self.gravity_point, self.gravity_point_center = True, Vector3.ZERO
        self.input_ray_pickable = False
        self.body_entered.connect(self._take_in)
        self.body_exited.connect(self._let_go)
        self._apply_settings()

    def _enter_tree(self) -> None:
        self.add_to_group(GRAVITY_GROUP)
        self._system = system_above(self) if self._planet() else None
        self._apply_settings()

    def _exit_tree(self) -> None:
        for body in [*self._shares, *self._pulled]:
            self._let_go(body)

    def _apply_settings(self) -> None:
        if IN_EDITOR:
            self.update_configuration_warnings()
            return
        planet = self._planet() if self.falloff == self.Falloff.FROM_MASS else None
        if planet != (self._mass and self._mass.planet):
            self._mass = MassPull(planet) if planet else None
        for body in [*self._shares, *self._pulled]:
            self._let_go(body)
            self._take_in(body)
        self._fit_area()
        self.set_physics_process(not self._system or bool(self._mass))
        if self._system and self.is_inside_tree():
            self._system._refresh()

    def _fit_area(self) -> None:
        self.gravity = self.strength * self._left_by_impacts
        self._sphere.radius = _NEAR * self._sea_level() if self._system else self.reach

    def _planet(self) -> Any:
        parent = self.get_parent()
        return parent if parent and parent.is_in_group(PLANET_GROUP) else None

    def _falls_off(self) -> bool:
        return bool(self._system) or self.falloff != self.Falloff.AUTOMATIC

    def _sea_level(self) -> float:
        return float(getattr(self.get_parent(), "radius", 0.0))

    def _take_in(self, body: Node3D) -> None:
        """A system pulls its bodies itself."""
        if isinstance(body, RigidBody3D) and not self._system:
            if self._falls_off():
                self._pulled[body] = PulledBody(body)
            else:
                self._shares[body] = 1.0

    def _let_go(self, body: Node3D) -> None:
        if isinstance(body, RigidBody3D):
            if self._shares.pop(body, 1.0) != 1.0:
                _scale_pull(body, 1.0)
            if pulled := self._pulled.pop(body, None):
                pulled.let_go()

    def _physics_process(self, delta: float) -> None:
        if IN_EDITOR:
            watch_warnings(self)
            return
        if self._mass:
            self._mass.keep_up()
        for body, pulled in self._pulled.items():
            if not pulled.is_asleep():
                pulled.pull(self._pull_at(body.global_position), delta)
        if self._shares:
            self._fade_inside()

    def _fade_inside(self) -> None:
        """An area cannot fade its pull towards the centre, so each body's share of it is scaled."""
        center, sea_level = self.global_position, self._sea_level()
        for body, old_share in self._shares.items():
            share = gravity.share_of_pull(body.global_position.distance_to(center), sea_level)
            if abs(share - old_share) > _SMALLEST_CHANGE or (share == 1.0 and old_share != 1.0):
                self._shares[body] = share
                _scale_pull(body, share)


def _scale_pull(body: RigidBody3D, share: float) -> None:
    """In the server alone, so that the node's own gravity_scale stays as its user set it."""
    scale = body.gravity_scale * share
    PhysicsServer3D.body_set_param(body.get_rid(), PhysicsServer3D.BODY_PARAM_GRAVITY_SCALE, scale)
