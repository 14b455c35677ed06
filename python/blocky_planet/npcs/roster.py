"""Everyone on a level, as the rows of arrays. Positions are in the space of the level's ground."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from blocky_planet.jit.decorators import kernel
from blocky_planet.tactics.body import HEIGHT, RADIUS
from blocky_planet.util.arrays import Floats32
from blocky_planet.util.vec3 import dot, length, level, load, minus, scaled, store, unit

NOBODY = -1
BODY = np.dtype(
    [
        ("feet", np.float64, 3),
        ("up", np.float64, 3),
        ("forward", np.float64, 3),  # level, and of length 1
        ("velocity", np.float64, 3),  # how it really moved in the last step
        ("look", np.float64, 3),  # a point that it should face, if it `has_look`
        ("height", np.float64),  # as it is now, so a crouch counts
        ("tallest", np.float64),
        ("radius", np.float64),
        ("shell", np.float64),  # if it is one of the level's colliders, how far that reaches from its middle
        ("groups", np.int64),  # a bit for each group that somebody watches for
        ("is_here", np.bool_),  # false for a free row, and until the body's first reading
        ("is_solid", np.bool_),  # whether others must walk round it
        ("has_look", np.bool_),
        ("is_sized", np.bool_),  # whether a system keeps its height, so that it needs no measuring
    ],
    align=True,
)
Rows = NDArray[Any]
"""A structured array, with a row for each row of the roster."""

_FIRST_CAPACITY = 16
# Anything faster has been teleported.
_FASTEST = 100.0
_FARTHEST = 1e9
_ASKEW = (0.36, 0.8011, 0.4782)


class Table:
    """What one system keeps for everyone. `rows` is replaced when the roster grows, so do not keep it."""

    def __init__(self, dtype: np.dtype[Any], capacity: int, defaults: dict[str, Any]) -> None:
        self._blank = np.zeros(1, dtype)
        for name, value in defaults.items():
            self._blank[name] = value
        self.rows: Rows = np.repeat(self._blank, capacity, axis=0)

    def clear(self, row: int) -> None:
        self.rows[row] = self._blank[0]

    def grow(self, capacity: int) -> None:
        self.rows = np.concatenate([self.rows, np.repeat(self._blank, capacity - len(self.rows), axis=0)])


class Roster:
    """Hands out rows, which are the same in all of its tables. A row keeps its number while it is in use."""

    def __init__(self) -> None:
        self._bodies = Table(BODY, _FIRST_CAPACITY, {"height": HEIGHT, "radius": RADIUS})
        self._tables = [self._bodies]
        self._free = list(range(_FIRST_CAPACITY))[::-1]

    @property
    def bodies(self) -> Rows:
        return self._bodies.rows

    def add_table(self, dtype: np.dtype[Any], **defaults: Any) -> Table:
        """A row is set to the defaults, or else to zero, whenever it is freed."""
        self._tables.append(table := Table(dtype, len(self.bodies), defaults))
        return table

    def add(self) -> int:
        if not self._free:
            capacity = len(self.bodies)
            self._free = list(range(capacity, 2 * capacity))[::-1]
            for table in self._tables:
                table.grow(2 * capacity)
        return self._free.pop()

    def remove(self, row: int) -> None:
        for table in self._tables:
            table.clear(row)
        self._free.append(row)


@kernel
def place_bodies(
    bodies: Rows, first: int, readings: Floats32, level_up: tuple[float, float, float], seconds: float
) -> None:
    """Takes each body's feet and forward, from a row on. On a planet, `level_up` is zero."""
    for index in range(len(readings) // 2):
        body, at = bodies[first + index], 2 * index
        feet = np.float64(readings[at, 0]), np.float64(readings[at, 1]), np.float64(readings[at, 2])
        ahead = (
            np.float64(readings[at + 1, 0]),
            np.float64(readings[at + 1, 1]),
            np.float64(readings[at + 1, 2]),
        )
        if not length(feet) < _FARTHEST:
            body.is_here = False
            continue
        up = level_up if dot(level_up, level_up) else unit(feet, (0.0, 1.0, 0.0))
        if seconds > 0:
            velocity = scaled(minus(feet, load(body.feet)), 1 / seconds)
            store(
                body.velocity, velocity if body.is_here and length(velocity) < _FASTEST else (0.0, 0.0, 0.0)
            )
        store(body.feet, feet)
        store(body.up, up)
        store(body.forward, unit(level(ahead, up), unit(level(_ASKEW, up), _ASKEW)))
        body.tallest, body.is_here = max(body.tallest, body.height), True
