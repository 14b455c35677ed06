"""Everything that decides what an untouched planet looks like."""

from collections.abc import Collection
from dataclasses import dataclass

from blocky_planet import checks
from blocky_planet.errors import BlockyPlanetError

MIN_RADIUS = 16
MAX_RADIUS = 8192
PRESETS = {"earth": 160, "desert": 160, "ice": 160, "ocean": 160, "moon": 48}
"""Each preset, and the radius that suits it."""
PROJECTIONS = ("equiangular", "normalized")
LATEST_GENERATOR = 1


def _choice(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        *others, last = map(repr, choices)
        raise BlockyPlanetError(f"{name} must be {', '.join(others)} or {last}, not {value!r}")
    return str(value)


def _known_generator(value: object) -> int:
    version = checks.whole_number("generator", value, 1, 2**31 - 1)
    if version > LATEST_GENERATOR:
        raise BlockyPlanetError(
            f"terrain generator {version} is unknown: the newest in this release is {LATEST_GENERATOR}, "
            "so this planet needs a newer Blocky Planet"
        )
    return version


@dataclass(frozen=True, init=False)
class PlanetSettings:
    """Equal settings give the same planet on every machine.

    Attributes:
        seed: Any signed 64-bit whole number.
        radius: From the centre to sea level, in blocks (metres), 16 to 8,192. By default, the preset's.
        projection: "equiangular" keeps blocks close to one size; "normalized" is the plain quad sphere.
        preset: "earth", "desert", "ice", "ocean" or "moon".
        generator: The version of the terrain generator. A released version never changes.
    """

    seed: int = 7
    radius: int = PRESETS["earth"]
    projection: str = "equiangular"
    preset: str = "earth"
    generator: int = LATEST_GENERATOR

    def __init__(
        self,
        *,
        seed: int = seed,
        radius: int | None = None,
        projection: str = projection,
        preset: str = preset,
        generator: int = generator,
    ) -> None:
        preset = _choice("preset", preset, PRESETS)
        radius = PRESETS[preset] if radius is None else radius
        checked = {
            "seed": checks.whole_number("seed", seed, -(2**63), 2**63 - 1),
            "radius": checks.whole_number("radius", radius, MIN_RADIUS, MAX_RADIUS),
            "projection": _choice("projection", projection, PROJECTIONS),
            "preset": preset,
            "generator": _known_generator(generator),
        }
        for field, value in checked.items():
            object.__setattr__(self, field, value)
