"""What a user's terrain function is given."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from blocky_planet import checks
from blocky_planet.blocks import BlockLibrary
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.terrain.names import biome_flags, block_flags
from blocky_planet.terrain.noise import Field, sample_fractal
from blocky_planet.terrain.rules import check_biomes, checked_names
from blocky_planet.terrain.version1.surveying import Survey, Surveyor
from blocky_planet.util.arrays import Blocks, Flags, Floats, Ints

_MOST_OCTAVES = 12
_CHANNEL_SHIFT = 13.37


class Source(NamedTuple):
    """What points know of their planet."""

    surveyor: Surveyor
    library: BlockLibrary
    biome_names: tuple[str, ...]


class Names:
    """An array of names. Comparing it with one name gives a boolean array, and a misspelt name is refused."""

    def __init__(self, numbers: Blocks | Ints, flags_of: Callable[[tuple[str, ...]], Flags]) -> None:
        self._numbers, self._flags_of = numbers, flags_of

    def is_any(self, *names: str) -> Flags:
        return self._flags_of(checked_names("what is compared", names))[self._numbers]

    def __eq__(self, name: str) -> Flags:  # type: ignore[override]
        return self.is_any(name)

    def __ne__(self, name: str) -> Flags:  # type: ignore[override]
        return ~self.is_any(name)

    __hash__ = None  # type: ignore[assignment]


class TerrainPoints:
    """The centres of a batch of blocks, as read-only arrays that broadcast to (columns, layers).

    Attributes:
        radius: The planet's sea level, in metres from its centre.
        height: Metres above sea level, (1, layers).
        up: The x, y and z of each column's unit vector, (columns, 1) each. The poles are at y = ±1.
    """

    def __init__(self, source: Source, directions: Floats, layers: range, blocks: Blocks | None) -> None:
        self._source, self._blocks = source, blocks
        self._noise, radius = source.surveyor.parameters.noise, source.surveyor.parameters.sea_level
        self._directions = directions.view()
        self._directions.flags.writeable = False
        self.radius = radius
        self.height: Floats = np.array([layers]) + (0.5 - radius)
        self.height.flags.writeable = False
        self.up = self._directions[:, 0:1], self._directions[:, 1:2], self._directions[:, 2:3]

    @cached_property
    def latitude(self) -> Floats:
        """Degrees from -90 to 90, (columns, 1)."""
        degrees: Floats = np.degrees(np.arcsin(np.clip(self.up[1], -1, 1)))
        return degrees

    @cached_property
    def position(self) -> tuple[Floats, Floats, Floats]:
        """x, y and z in metres from the centre, (columns, layers) each."""
        x, y, z = (axis * (self.height + self.radius) for axis in self.up)
        return x, y, z

    @property
    def block(self) -> Names:
        """What the preset has at each point, (columns, layers)."""
        if self._blocks is None:
            raise BlockyPlanetError("only a function that is decorated with @from_preset has `block`")
        return Names(self._blocks, lambda names: block_flags(self._source.library, names, "a comparison"))

    @property
    def biome(self) -> Names:
        """The preset's biome, or the game's own that takes its place, (columns, 1)."""
        return Names(self._survey.biome[:, None], self._biome_flags)

    @property
    def ground(self) -> Floats:
        """Metres from sea level to the top of the preset's ground, (columns, 1)."""
        return (self._survey.ground[:, None] - self.radius).astype(np.float64)

    @cached_property
    def depth(self) -> Floats:
        """How many blocks of the preset's ground lie over each point, (columns, layers).

        It is 0 for the surface block, and -1 for the block on that.
        """
        return self.ground - self.height - 0.5

    @property
    def temperature(self) -> Floats:
        """In °C, (columns, 1)."""
        return self._survey.temperature[:, None]

    @property
    def moisture(self) -> Floats:
        """From 0 to 1, (columns, 1)."""
        return self._survey.moisture[:, None]

    @cached_property
    def _survey(self) -> Survey:
        return self._source.surveyor.of_preset(self._directions)

    def _biome_flags(self, names: tuple[str, ...]) -> Flags:
        check_biomes("in a comparison", names, self._source.biome_names)
        return biome_flags(self._source.biome_names, names) & bool(names)

    def surface_noise(self, size: float, octaves: int = 3, channel: int = 0) -> Floats:
        """Noise for height maps: one value a column, about -1 to 1, with features about `size` metres wide.

        It follows the planet's seed. Different channels are unrelated.
        """
        return self._sample(self._directions * self.radius, size, octaves, channel)[:, None]

    def noise(self, size: float, octaves: int = 1, channel: int = 0) -> Floats:
        """Like `surface_noise`, but with one value a block, for shapes in three dimensions."""
        points = np.stack(self.position, axis=-1)
        return self._sample(points.reshape(-1, 3), size, octaves, channel).reshape(points.shape[:2])

    def _sample(self, points: Floats, size: float, octaves: int, channel: int) -> Floats:
        frequency = 1 / checks.number("the size of noise", size, 0.01, 1e6)
        field = Field(
            _CHANNEL_SHIFT * checks.whole_number("channel", channel, 0, 9999),
            checks.whole_number("octaves", octaves, 1, _MOST_OCTAVES),
        )
        values = np.empty(len(points))
        sample_fractal(self._noise, np.ascontiguousarray(points), frequency, field, values)
        return values * 1.5
