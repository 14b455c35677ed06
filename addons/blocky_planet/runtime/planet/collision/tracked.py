"""A node that can meet the ground, and the chunks that it needs colliders in."""

import math
from typing import Any, NamedTuple

from blocky_planet.grid import Grid
from godot import (
    AABB,
    BoxShape3D,
    CapsuleShape3D,
    CollisionObject3D,
    CylinderShape3D,
    SeparationRayShape3D,
    Shape3D,
    SphereShape3D,
    Transform3D,
    Vector3,
)

MAX_GROUND_RADIUS = 64.0
# A longer move in one step is a jump, and says nothing of the next.
_LONGEST_STRIDE = 16.0


class Step(NamedTuple):
    """The facts about a planet that hold for one physics step.

    `leeway` is how far its colliders may lie over or under the surface of its blocks.
    """

    grid: Grid
    planet_from_world: Transform3D
    seconds: float
    number: int
    layer: int
    leeway: float


def bounds_of(shape: Shape3D) -> AABB:
    """Returns a shape's bounds. Common shapes avoid the debug mesh, which is too slow for bullets."""
    if isinstance(shape, BoxShape3D):
        size = shape.size
    elif isinstance(shape, SphereShape3D):
        size = Vector3.ONE * (2 * shape.radius)
    elif isinstance(shape, CapsuleShape3D | CylinderShape3D):
        size = Vector3(2 * shape.radius, shape.height, 2 * shape.radius)
    else:
        return shape.get_debug_mesh().get_aabb()
    return AABB(size / -2, size)


def radius_of(box: AABB) -> float:
    """Returns the radius of the ball about the origin that holds the box."""
    return box.position.abs().max(box.end.abs()).length()


def shape_boxes(node: CollisionObject3D, *, solid_only: bool = False) -> list[AABB]:
    """Returns the bounds of a node's shapes, in its own space.

    With `solid_only`, shapes that are disabled or have no volume are left out.
    """
    boxes = []
    for owner in node.get_shape_owners():
        if not (solid_only and node.is_shape_owner_disabled(owner)):
            transform = node.shape_owner_get_transform(owner)
            for index in range(node.shape_owner_get_shape_count(owner)):
                shape = node.shape_owner_get_shape(owner, index)
                if not (solid_only and isinstance(shape, SeparationRayShape3D)):
                    boxes.append(transform * bounds_of(shape))
    return boxes


class Tracked:
    """Works out which chunks one node needs colliders in.

    The chunks in `needed` must have colliders before the node moves again. The chunks in `ahead` should have
    them soon, nearest first.

    Of those needed, it can itself reach only the `touched`. Colliders are made further out than needed, so
    in most steps `is_covered` is all that runs.
    """

    def __init__(self, node: Any) -> None:
        self.node = node
        self.needed: list[int] = []
        self.touched: list[int] = []
        self.ahead: list[int] = []
        self.is_idle = False
        """Whether it cannot meet the ground as it is, and so needs nothing."""
        self._size = math.nan
        self._anchor, self._slack, self._looked_in = Vector3.INF, -1.0, 0

    def wants_ground(self, layer: int) -> bool:
        return bool(self.node.collision_mask & layer)

    def is_covered(self, planet_from_world: Transform3D, seconds: float) -> bool:
        """Whether the chunks that the last look found are enough for another step."""
        position: Vector3 = planet_from_world * self.node.global_position
        return position.distance_to(self._anchor) < self._slack

    def look_around(self, step: Step) -> bool:
        """Works out which chunks the node needs, and returns whether it needs any or needed any before."""
        had_needs = bool(self.needed)
        self.needed, self.touched, self.ahead = [], [], []
        if math.isnan(self._size):
            self._size = self._measure()
        self.is_idle = not self.wants_ground(step.layer)
        if self.is_idle:
            self._anchor = Vector3.INF
        else:
            self._find_needs(step)
        return had_needs or bool(self.needed or self.ahead)

    def look_again(self) -> None:
        self._slack = -1.0

    def measure_again(self) -> None:
        """Makes the node look around again, and measure its shapes when it does."""
        self._size, self._slack = math.nan, -1.0

    def check_size(self) -> None:
        """Nothing announces a change of shape, so call this now and then."""
        if not (math.isnan(self._size) or math.isclose(self._measure(), self._size, rel_tol=0.01)):
            self.measure_again()

    def can_wait(self) -> bool:
        """Whether a step that is short of time may put off this node's look."""
        return False

    def touched_now(self, step: Step) -> list[int]:
        """Returns the chunks that the node can touch in this step, which may be fewer than `touched`."""
        return self.touched

    def note_ground(self, has_ground: bool) -> None:
        """Is called with whether any chunk that the node needs has faces."""

    def refresh(self) -> None:
        """Is called when colliders were built after scripts moved the node, and perhaps after it queried."""

    def wake(self) -> None:
        """Is called when the ground near the node has changed."""

    def _measure(self) -> float:
        """Returns how far the node reaches from its position."""
        return self._scale() * max(map(radius_of, shape_boxes(self.node)), default=0.0)

    def _scale(self) -> float:
        return float(max(self.node.global_basis.get_scale().abs()))

    def _find_needs(self, step: Step) -> None:
        raise NotImplementedError

    def _move_anchor(self, position: Vector3, step: Step) -> Vector3:
        """Returns how far the node has moved in an average step since the last look."""
        stride = (position - self._anchor) / max(step.number - self._looked_in, 1)
        self._anchor, self._looked_in = position, step.number
        return stride if stride.length() < _LONGEST_STRIDE else Vector3.ZERO

    def _is_out_of_range(self, step: Step, reach: float) -> bool:
        """Whether no block can be within reach. If so, the node is left alone until one can be."""
        self._slack = self._anchor.length() - step.grid.ceiling - reach
        return not self._slack <= 0


def chunks_near(step: Step, center: Vector3, radius: float) -> list[int]:
    keys: list[int] = step.grid.chunks_near((center.x, center.y, center.z), radius).tolist()
    return keys
