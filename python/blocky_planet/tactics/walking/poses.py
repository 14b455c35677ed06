"""Where on a floor a wide body, or one on a prop, stands, and how many blocks up. It is bits of `sides`."""

from blocky_planet.checks import Triple
from blocky_planet.grid.layout import Layout
from blocky_planet.jit.decorators import inline
from blocky_planet.tactics.walking.floors import point_on, unpack
from blocky_planet.util.vec3 import scaled

NO_POSE = 0
_IS_POSED, _X, _Z, _LIFT = 12, 13, 16, 19
# Rounding could give a point on the very border to the next floor.
_QUARTERS = (0.01, 0.25, 0.5, 0.75, 0.99)


@inline
def new_pose(quarters_x: int, quarters_z: int, lift: int) -> int:
    return 1 << _IS_POSED | quarters_x << _X | quarters_z << _Z | lift << _LIFT


@inline
def is_posed(sides: int) -> bool:
    return sides >> _IS_POSED & 1 != 0


@inline
def lift_of(pose: int) -> int:
    return pose >> _LIFT & 15


@inline
def place_of(layout: Layout, floor: int, pose: int) -> Triple:
    """A unit vector."""
    point = point_on(layout, floor, _QUARTERS[pose >> _X & 7], _QUARTERS[pose >> _Z & 7])
    return scaled(point, 1 / unpack(floor)[3])
