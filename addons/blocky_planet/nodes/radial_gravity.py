"""The gravity node."""

from functools import partial

from addons.blocky_planet.runtime.surroundings import GRAVITY_GROUP, PLANET_GROUP, triple
from addons.blocky_planet.runtime.warning_watch import IN_EDITOR, watch_warnings
from blocky_planet import checks
from blocky_planet.motion import gravity
from godot import Area3D, Node3D, PhysicsServer3D, RigidBody3D, SphereShape3D, Vector3, export, exposed

_MOST_STRENGTH, _MOST_REACH = 1000.0, 1e6
# Changing a body's share of the pull wakes it, so one at rest must see no change.
_SMALLEST_CHANGE = 0.002


@exposed(tool=True, global_name=True, icon="../icons/radial_gravity.svg")
class RadialGravity(Area3D):
    """Pulls bodies to the centre of the BlockyPlanet that is its parent.

    The pull is constant from sea level outwards, and fades to nothing at the centre. It needs no shape.
    """

    strength = export(
        float,
        default=9.8,
        range=(0, 50),
        or_greater=True,
        unit="m/s²",
        doc="The pull at sea level and above.",
        check=partial(checks.number, "strength", low=0, high=_MOST_STRENGTH),
        changed="_apply_settings",
    )
    reach = export(
        float,
        default=50_000.0,
        range=(1, 100_000, 1),
        or_greater=True,
        unit="m",
        doc="How far from the centre it pulls.",
        check=partial(checks.number, "reach", low=1, high=_MOST_REACH),
        changed="_apply_settings",
    )

    def __init__(self) -> None:
        self._sphere = SphereShape3D()
        self._shares: dict[RigidBody3D, float] = {}

    def gravity_at(self, position: Vector3) -> Vector3:
        """The acceleration at a global point."""
        from_center = Vector3(*checks.point("position", position)) - self.global_position
        if from_center.length() > self.reach:
            return Vector3.ZERO
        return Vector3(*gravity.acceleration(triple(from_center), self._sea_level(), self.strength))

    def _get_configuration_warnings(self) -> list[str]:
        planet = self.get_parent()
        if not self.is_inside_tree() or self == self.get_tree().edited_scene_root:
            return []
        if not (planet and planet.is_in_group(PLANET_GROUP)):
            return ["It has no planet, so it pulls to its own origin. Make it a child of a BlockyPlanet."]
        warnings = []
        if not self.position.is_zero_approx():
            warnings.append("It pulls to a point that is not the planet's centre. Reset its Position.")
        if self.reach <= self._sea_level():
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
        self._apply_settings()
        self.body_entered.connect(self._take_in)
        self.body_exited.connect(self._let_go)

    def _enter_tree(self) -> None:
        self.add_to_group(GRAVITY_GROUP)

    def _apply_settings(self) -> None:
        if IN_EDITOR:
            self.update_configuration_warnings()
        else:
            self.gravity, self._sphere.radius = self.strength, self.reach

    def _sea_level(self) -> float:
        return float(getattr(self.get_parent(), "radius", 0.0))

    def _take_in(self, body: Node3D) -> None:
        if isinstance(body, RigidBody3D):
            self._shares[body] = 1.0

    def _let_go(self, body: Node3D) -> None:
        if isinstance(body, RigidBody3D) and self._shares.pop(body, 1.0) != 1.0:
            _scale_pull(body, 1.0)

    def _physics_process(self, delta: float) -> None:
        """An area cannot fade its pull towards the centre, so each body's share of it is scaled."""
        if IN_EDITOR:
            watch_warnings(self)
            return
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
