"""What a batch of rays has hit."""

from typing import NamedTuple

from blocky_planet.util.arrays import Floats, Ints


class Hits(NamedTuple):
    """One row for each ray. A miss has an infinite distance, and its other values mean nothing."""

    distances: Floats
    normals: Floats
    materials: Ints
    """Indices into the caster's `materials`."""
    health: Floats
    """A block's toughness, or a prop's own health. Infinite if it cannot be destroyed."""
