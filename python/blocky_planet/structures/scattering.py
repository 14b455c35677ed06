"""The rule by which terrain scatters a structure over a planet."""

import hashlib
from dataclasses import dataclass
from typing import Any

from blocky_planet.blocks import BlockLibrary
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.structures.placing import ids_of, warn_of_lacking_blocks
from blocky_planet.structures.structure import Structure
from blocky_planet.terrain.rules import SiteRule, Template

MAX_SIDE = 256


@dataclass(frozen=True)
class StructureRule(SiteRule):
    """Makes copies of a structure part of the terrain.

    Attributes:
        structure: Its origin's layer is the first over the ground, less the `depth`.
        name: Its sites follow this and the planet's seed.
        spacing: Each plot of so many blocks a side has one site. No plot is narrower than the structure.
        chance: The share of the sites that are used.
        depth: The least and the most blocks that it is sunk by.
        biomes: Those that it stands in, or lies under. With none, it stands on any dry land.
        max_rise: The most that the ground under it may rise. It rests on the lowest.
        clears_air: Whether its air replaces the ground, so that its rooms are empty.
        random_turns: Whether each copy is turned by a random number of quarter turns.
    """

    structure: Structure

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.structure, Structure):
            raise BlockyPlanetError(
                f"{self.title} needs a Structure, such as Structure.load gives, not {self.structure!r}"
            )
        if max(self.structure.size) > MAX_SIDE:
            size = " x ".join(map(str, self.structure.size))
            raise BlockyPlanetError(f"{self.title} has {size} blocks, over the limit of {MAX_SIDE} a side")

    def choices(self) -> dict[str, Any]:
        contents = self.structure.contents
        cells = hashlib.sha256(contents.cells.astype("<u2").tobytes()).hexdigest()
        return super().choices() | {
            "structure": [cells, contents.cells.shape, contents.palette, contents.origin]
        }

    def template(self, library: BlockLibrary) -> Template:
        try:
            ids = ids_of(library, self.structure)
        except BlockyPlanetError as error:
            raise BlockyPlanetError(f"in {self.title}: {error}") from None
        warn_of_lacking_blocks(library, self.structure)
        return Template(self.structure.contents.cells, ids, self.structure.origin[1])
