"""Where on a floor a body stands, if not in its middle, and how many blocks up. It is bits of `sides`."""

from blocky_planet.checks import Triple
from blocky_planet.grid.layout import Layout
from blocky_planet.jit.decorators import inline
from blocky_planet.tactics.walking.floors import EDGE, point_on, unpack
from blocky_planet.util.vec3 import scaled

NO_POSE = 0
ANY_POSE = 1 << EDGE
"""For a floor that needs none. It has no bit that says where the feet are."""
POSE_STEPS = 64
"""From one side of a floor to the other."""
_IS_POSED, _X, _Z, _LIFT = 12, 13, 20, 27
# Rounding could give a point on the very border to the next floor.
_BORDER = 0.01


@inline
def fine_pose(steps_x: int, steps_z: int, lift: int) -> int:
    return 1 << _IS_POSED | steps_x << _X | steps_z << _Z | lift << _LIFT


@inline
def new_pose(quarters_x: int, quarters_z: int, lift: int) -> int:
    return fine_pose(quarters_x * POSE_STEPS // 4, quarters_z * POSE_STEPS // 4, lift)


@inline
def is_posed(sides: int) -> bool:
    return sides >> _IS_POSED & 1 != 0


@inline
def lift_of(pose: int) -> int:
    return pose >> _LIFT & 15


@inline
def along_floor(pose: int, axis: int) -> float:
    """From 0 to 1 along x or z."""
    return min(max((pose >> (_Z if axis else _X) & 2 * POSE_STEPS - 1) / POSE_STEPS, _BORDER), 1 - _BORDER)


@inline
def place_of(layout: Layout, floor: int, pose: int) -> Triple:
    """A unit vector."""
    point = point_on(layout, floor, along_floor(pose, 0), along_floor(pose, 1))
    return scaled(point, 1 / unpack(floor)[3])
