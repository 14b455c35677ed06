"""What cover and paths need to know of a level. A planet and a flat level each provide it.

Points are float64 rows in the source's own space: a planet's, or a navigation region's. Every method takes
batches, releases the GIL for its work, and may be called from any thread.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from blocky_planet.checks import Triple
from blocky_planet.tactics.body import HUMAN, Body
from blocky_planet.tactics.hits import Hits
from blocky_planet.util.arrays import Floats

_Result = TypeVar("_Result")


class Edges(NamedTuple):
    """Straight pieces of the line where the walkable surface ends, at the height of the floor.

    Seen from above, the walkable side is on the left. An edge runs where an NPC's middle can be, so an
    obstacle is about `body.RADIUS` to 0.6 m to its right. Pieces that are in line need not be merged.
    """

    starts: Floats
    ends: Floats


class Caster(Protocol):
    """Casts batches of rays through a level."""

    @property
    def materials(self) -> Sequence[str]:
        """The names of the materials. The list only grows, so that indices stay valid."""

    def cast(self, origins: Floats, directions: Floats, lengths: Floats) -> Hits:
        """Directions are unit vectors. A ray that starts inside something solid hits it at distance 0."""


class Ground(Caster, Protocol):
    """The walkable side of a level: its up, its edges, its standing places and its paths."""

    def run(self, kernel: Callable[..., _Result], *arguments: Any) -> _Result:
        """Calls a kernel with the level's `Scene` and these arguments, until it waits for no more chunks."""

    def up_at(self, points: Floats) -> Floats:
        """Unit vectors."""

    def edges(self, center: Triple, radius: float, box: Floats | None = None) -> Edges:
        """Returns at least the edges within the radius, which may be infinite on a flat level.

        Given the lowest and highest corner of a box, it may leave out those that are not in that too.
        """

    def standing_places(self, center: Triple, radius: float, spacing: float, body: Body = HUMAN) -> Floats:
        """Feet positions on an even grid within the radius, on every floor."""

    def path(self, start: Triple, end: Triple, body: Body = HUMAN) -> Floats | None:
        """Feet positions to walk straight between, or None. Both ends go to the nearest floor within 2 m."""

    def path_distances(self, start: Triple, ends: Floats, limit: float, body: Body = HUMAN) -> Floats:
        """The walk to each end, from one flood. Infinite where there is none within the limit."""
