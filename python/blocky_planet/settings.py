"""Everything that decides what an untouched planet looks like."""

from dataclasses import dataclass

from blocky_planet import checks
from blocky_planet.errors import BlockyPlanetError

MIN_RADIUS = 16
MAX_RADIUS = 8192
PRESETS = {"earth": 160, "desert": 160, "ice": 160, "ocean": 160, "moon": 48}
"""Each preset, and the radius that suits it."""
PROJECTIONS = ("equiangular", "normalized")


@dataclass(frozen=True, kw_only=True)
class PlanetSettings:
    """Equal settings give the same planet on every machine.

    Attributes:
        seed: Any signed 64-bit whole number.
        radius: From the centre to sea level, in blocks (metres), 16 to 8,192.
        projection: "equiangular" keeps blocks close to one size; "normalized" is the plain quad sphere.
    """

    seed: int = 7
    radius: int = 160
    projection: str = "equiangular"
    preset: str = "earth"
    generator: int = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "seed", checks.whole_number("seed", self.seed, -(2**63), 2**63 - 1))
        object.__setattr__(self, "radius", checks.whole_number("radius", self.radius, MIN_RADIUS, MAX_RADIUS))
        if not isinstance(self.projection, str) or self.projection not in PROJECTIONS:
            choices = " or ".join(map(repr, PROJECTIONS))
            raise BlockyPlanetError(f"projection must be {choices}, not {self.projection!r}")
