"""A character's collision shape, standing and crouched."""

from addons.blocky_planet.runtime.common.shape_bounds import active_owners, shape_bounds
from godot import Basis, CapsuleShape3D, CharacterBody3D, CylinderShape3D, Transform3D, Vector3

# It passes between any two walls of an equiangular grid: the narrowest blocks are 0.55 m wide.
_RADIUS, _HEIGHT = 0.25, 1.8
_STEPS_BETWEEN_MEASURING = 60


class CharacterShape:
    """Measures a character's shapes, and swaps them for a low capsule while it crouches.

    The body's own shapes are only disabled, so no resource is ever changed.
    """

    def __init__(self, body: CharacterBody3D) -> None:
        self._body = body
        self._switched_off: list[int] = []
        self._low_owner: int | None = None
        self._low_capsule: CapsuleShape3D | None = None
        self._steps = 0
        self.is_round = True
        """Whether it stands as one upright capsule or cylinder over its origin."""
        self.is_crouched = False
        self.radius, self.sole, self.height, self.standing_height = _RADIUS, 0.0, _HEIGHT, _HEIGHT

    def provide(self) -> None:
        """Gives a body that has no shape the standard one."""
        if not self._body.get_shape_owners():
            self._add_capsule(CapsuleShape3D(), _RADIUS, _HEIGHT)
        self.measure()

    def measure_now_and_then(self) -> None:
        """Polls the shape's size, since nothing announces a change of shape."""
        self._steps += 1
        if self._steps % _STEPS_BETWEEN_MEASURING == 0:
            self.measure()

    def measure(self) -> None:
        if self.is_crouched:
            return
        if (bounds := shape_bounds(self._body)) is not None:
            self.radius, self.sole = min(bounds.size.x, bounds.size.z) / 2, bounds.position.y
            self.height = self.standing_height = round(bounds.size.y, 4)
        self.is_round = self._has_one_round_shape()

    def crouch(self, height: float) -> None:
        self.measure()
        self._switched_off, self.height = active_owners(self._body), min(height, self.standing_height)
        if self._switched_off:
            self._low_capsule = self._low_capsule or CapsuleShape3D()
            self._low_owner = self._add_capsule(
                self._low_capsule, min(self.radius, self.height / 2), self.height
            )
        for owner in self._switched_off:
            self._body.shape_owner_set_disabled(owner, True)
        self.is_crouched = True

    def stand_if_there_is_room(self) -> None:
        body = self._body
        rise = body.global_basis.y * (self.standing_height - self.height)
        if not body.test_move(body.global_transform, rise):
            self.stand()

    def stand(self) -> None:
        body = self._body
        for owner in set(self._switched_off) & set(body.get_shape_owners()):
            body.shape_owner_set_disabled(owner, False)
        if self._low_owner is not None:
            body.remove_shape_owner(self._low_owner)
        self._low_owner, self.is_crouched, self.height = None, False, self.standing_height

    def _has_one_round_shape(self) -> bool:
        body, owners = self._body, active_owners(self._body)
        if len(owners) != 1 or body.shape_owner_get_shape_count(owners[0]) != 1:
            return False
        place = body.shape_owner_get_transform(owners[0])
        is_upright = place.basis.y.normalized().is_equal_approx(Vector3.UP)
        is_centered = place.origin.slide(Vector3.UP).is_zero_approx()
        shape = body.shape_owner_get_shape(owners[0], 0)
        return is_upright and is_centered and isinstance(shape, CapsuleShape3D | CylinderShape3D)

    def _add_capsule(self, capsule: CapsuleShape3D, radius: float, height: float) -> int:
        owner = self._body.create_shape_owner(self._body)
        capsule.radius, capsule.height = radius, height
        self._body.shape_owner_set_transform(
            owner, Transform3D(Basis(), Vector3.UP * (self.sole + height / 2))
        )
        self._body.shape_owner_add_shape(owner, capsule)
        return owner
