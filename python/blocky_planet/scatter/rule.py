"""Where one kind of thing is scattered."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from blocky_planet import checks
from blocky_planet.terrain.rules import MAX_HEIGHT, Rule, checked_names, checked_range

MAX_DENSITY = 400.0
MIN_SCALE, MAX_SCALE = 0.01, 100.0


class Water(IntEnum):
    """Whether a thing stands in water."""

    DRY = 0
    """Only on dry ground."""
    UNDERWATER = 1
    """Only under water."""
    EITHER = 2
    """On any ground."""


@dataclass(frozen=True, kw_only=True)
class ScatterRule(Rule):
    """The places follow `key`, `seed` and the planet's seed. No other field moves one that both rules have.

    Attributes:
        density: Things on 100 m² of ground that fits.
        ground: The blocks that they stand on. With none, any will do, as with `biomes`.
        slope: A range in degrees, measured over 4 m.
        height: A range in metres above sea level.
        tilt: The most that one leans, in degrees.
        lift: Metres from the ground up to its origin, at a scale of 1.
    """

    key: str = ""
    seed: int = 0
    density: float = 1.0
    biomes: Sequence[str] = ()
    ground: Sequence[str] = ()
    water: Water = Water.DRY
    slope: tuple[float, float] = (0, 90)
    height: tuple[float, float] = (-MAX_HEIGHT, MAX_HEIGHT)
    scale: tuple[float, float] = (1, 1)
    random_turn: bool = True
    tilt: float = 0.0
    lift: float = 0.0

    def __post_init__(self) -> None:
        self.settle(
            density=checks.number("density", self.density, 0, MAX_DENSITY),
            biomes=checked_names("biomes", self.biomes),
            ground=checked_names("the ground blocks", self.ground),
            slope=checked_range("the slope", self.slope, 0, 90),
            height=checked_range("the height", self.height, -MAX_HEIGHT, MAX_HEIGHT),
            scale=checked_range("the scale", self.scale, MIN_SCALE, MAX_SCALE),
            tilt=checks.number("tilt", self.tilt, 0, 180),
            lift=checks.number("lift", self.lift, -MAX_HEIGHT, MAX_HEIGHT),
        )
