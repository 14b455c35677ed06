"""What designers tell the generator: points to add, and areas to prefer, avoid or forbid."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from blocky_planet import checks
from blocky_planet.checks import Triple
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.tactics.digests import digest, of_places
from blocky_planet.tactics.generation.crowding import ELBOW_ROOM
from blocky_planet.tactics.generation.space import Area
from blocky_planet.tactics.points import Fire, Place, Points
from blocky_planet.tactics.store import CoverStore
from blocky_planet.tactics.zones import ZONE, Zones, new_zones

MODES = ("add", "prefer", "avoid", "forbid")
SHAPES = ("point", "line", "box")
LONGEST_ADDED = {"line": 256.0, "box": 64.0}
"""Added points are scanned on the main thread, whenever the level near them changes."""
MOST_RAISED = 1.5
"""How far above its floor an added point's hint may be."""
_UPRIGHT = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
FIRE_OVERRIDES = {
    "fire_left": Fire.LEFT,
    "fire_right": Fire.RIGHT,
    "fire_over": Fire.OVER,
    "fire_blind": Fire.BLIND,
}
_NUMBER_OVERRIDES = {"height": 100.0, "protection": 1.0, "health": math.inf}
_OVERRIDES = ("standing", *FIRE_OVERRIDES, *_NUMBER_OVERRIDES, "material", "place")


@dataclass(frozen=True)
class Hint:
    """One cover hint, in the generator's terms.

    Attributes:
    mode: "add", "prefer", "avoid" or "forbid".
    position: The feet of an added point, or the centre of a line or an area.
    facing: Towards an added point's obstacle. With None, it faces the nearest one.
    radius: How far an area reaches from its point or line. A box has none.
    weight: An added point's own. "prefer" multiplies weights by 1 + this, and "avoid" divides them.
    tags: Given to the added points, or to every point in the area.
    overrides: Properties of added points that replace the scanned ones.
    shape: "point", "line" or "box". As an area, a point is a ball.
    size: Of a box, along its axes. A line has only the first.
    axes: The directions of the size, square to each other.
    spacing: Metres between the points that a line or a box adds.
    is_lost_with_obstacle: If not, an added point whose obstacle goes is left in the open.
    """

    mode: str
    position: Triple
    facing: Triple | None = None
    radius: float = 2.0
    weight: float = 1.0
    tags: Sequence[str] = ()
    overrides: Mapping[str, Any] = field(default_factory=dict, hash=False)
    shape: str = "point"
    size: Triple = (0.0, 0.0, 0.0)
    axes: tuple[Triple, ...] = _UPRIGHT
    spacing: float = 2.0
    is_lost_with_obstacle: bool = True

    def __post_init__(self) -> None:
        if self.mode not in MODES:
            raise BlockyPlanetError(f"a hint's mode must be one of {', '.join(MODES)}, not {self.mode!r}")
        if self.shape not in SHAPES:
            raise BlockyPlanetError(f"a hint's shape must be one of {', '.join(SHAPES)}, not {self.shape!r}")
        tags = tuple(self.tags) if isinstance(self.tags, Iterable) else (None,)
        if isinstance(self.tags, str) or not all(isinstance(tag, str) for tag in tags):
            raise BlockyPlanetError(f"a hint's tags must be a list of words, not {self.tags!r}")
        if not isinstance(self.overrides, Mapping):
            raise BlockyPlanetError(f"a hint's overrides must be a dictionary, not {self.overrides!r}")
        checked = {
            "position": checks.point("a hint's position", self.position),
            "facing": None if self.facing is None else checks.unit_vector("a hint's facing", self.facing),
            "radius": checks.number("a hint's radius", self.radius, 0, 1e6),
            "weight": checks.number("a hint's weight", self.weight, 0, 1000),
            "tags": tags,
            "overrides": {name: _checked_override(name, value) for name, value in self.overrides.items()},
        }
        for name, value in (checked | self._checked_shape()).items():
            object.__setattr__(self, name, value)

    def _checked_shape(self) -> dict[str, Any]:
        if self.shape == "point":
            return {"size": (0.0, 0.0, 0.0), "axes": _UPRIGHT}
        name = f"a hint's {'length' if self.shape == 'line' else 'size'}"
        longest = LONGEST_ADDED[self.shape] if self.mode == "add" else 1e6
        x, y, z = (checks.number(name, side, 0, longest) for side in checks.point(name, self.size))
        axes = tuple(checks.unit_vector("a hint's axis", axis) for axis in self.axes)
        if len(axes) != 3 or np.abs(np.inner(axes, axes) - np.eye(3)).max() > 1e-3:
            raise BlockyPlanetError(f"a hint needs three axes that are square to each other, not {axes!r}")
        checked = {"axes": axes, "spacing": checks.number("a hint's spacing", self.spacing, 1, 16)}
        return checked | (
            {"size": (x, 0.0, 0.0)} if self.shape == "line" else {"size": (x, y, z), "radius": 0.0}
        )

    @cached_property
    def bounds(self) -> Area:
        """A ball round its area, or round the points that it can add and those that they replace."""
        reach = math.hypot(*self.size) / 2
        beyond = most_drop(reach) + ELBOW_ROOM if self.mode == "add" else self.radius
        return Area(np.array(self.position), reach + beyond)

    @cached_property
    def summary(self) -> str:
        """All of it that a bake depends on, but for rounding."""
        place = of_places([*self.position, *(self.facing or ()), self.radius, self.weight])
        parts = self.mode, place, self.tags, sorted(self.overrides.items())
        if self.shape == "point":
            return repr(parts)
        corners = np.multiply(self.axes, np.array(self.size)[:, None])
        return repr((*parts, self.shape, of_places([*corners.ravel(), self.spacing])))

    @cached_property
    def checksum(self) -> int:
        return int(digest(self.summary.encode()), 16)

    @cached_property
    def zone(self) -> bytes:
        """Its area as one ZONE, with no tags. That of an added line or box is the cover that it replaces."""
        zone = new_zones(1)
        zone["center"], zone["axes"], zone["half_size"] = self.position, self.axes, np.divide(self.size, 2)
        zone["radius"], zone["forbids"] = self.radius, self.mode in ("add", "forbid")
        zone["factor"] = {"prefer": 1 + self.weight, "avoid": 1 / (1 + self.weight)}.get(self.mode, 1)
        if (self.mode, self.shape) == ("add", "line"):
            zone["radius"], zone["half_size"][0, 1] = ELBOW_ROOM, MOST_RAISED - ELBOW_ROOM
        return zone.tobytes()


def most_drop(offset: Any) -> Any:
    """How far below a line the floor may be, this far from its middle. A planet curves away under it."""
    return MOST_RAISED + abs(offset) / 4


def zones_of(hints: Sequence[Hint], store: CoverStore) -> Zones:
    """The hints' zones, with the store's bits for their tags."""
    zones = np.frombuffer(bytearray().join([hint.zone for hint in hints]), ZONE)
    tags = [() if hint.mode == "forbid" else hint.tags for hint in hints]
    masks = {names: store.tag_mask(names) for names in dict.fromkeys(tags)}
    zones["tags"] = [masks[names] for names in tags]
    return zones


def _checked_override(name: str, value: Any) -> Any:
    if name not in _OVERRIDES:
        raise BlockyPlanetError(f"a hint cannot override {name!r}; it can override {', '.join(_OVERRIDES)}")
    if name in _NUMBER_OVERRIDES:
        return checks.number(f"the override {name}", value, 0, _NUMBER_OVERRIDES[name])
    if name == "place":
        if isinstance(value, Place):
            return value
        if isinstance(value, str) and value.upper() in Place.__members__:
            return Place[value.upper()]
        raise BlockyPlanetError(f"the override place must be wall, corner, ledge or balcony, not {value!r}")
    kind, wording = (str, "a word") if name == "material" else (bool, "true or false")
    if not isinstance(value, kind):
        raise BlockyPlanetError(f"the override {name} must be {wording}, not {value!r}")
    return value


def renumber_materials(points: Points, materials: Sequence[str], store: CoverStore) -> None:
    """Changes the points' materials from indices into `materials` to the store's indices."""
    used, places = np.unique(points["material"], return_inverse=True)
    indices = np.array([store.material_index(materials[index]) for index in used], np.int32)
    points["material"] = indices[places]
