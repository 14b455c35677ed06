"""Round, fully destructible worlds of blocks."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from blocky_planet.blocks import Attachment, BlockBox, BlockModel, BlockType, Look, Shelter
    from blocky_planet.errors import BlockyPlanetError
    from blocky_planet.grid import BlockAddress, Direction
    from blocky_planet.planet import Planet
    from blocky_planet.settings import PlanetSettings
    from blocky_planet.structures import Structure
    from blocky_planet.structures.scattering import StructureRule
    from blocky_planet.terrain import Biome, Ore, TerrainRules
    from blocky_planet.world import RayHit, RayHits

__all__ = [
    "Attachment",
    "Biome",
    "BlockAddress",
    "BlockBox",
    "BlockModel",
    "BlockType",
    "BlockyPlanetError",
    "Direction",
    "Look",
    "Ore",
    "Planet",
    "PlanetSettings",
    "RayHit",
    "RayHits",
    "Shelter",
    "Structure",
    "StructureRule",
    "TerrainRules",
]

# Names load on first use, so that the command line starts without importing numba.
_MODULES = {
    "BlockAddress": "grid",
    "BlockyPlanetError": "errors",
    "Direction": "grid",
    "Planet": "planet",
    "PlanetSettings": "settings",
    "RayHit": "world",
    "RayHits": "world",
    "Attachment": "blocks",
    "BlockBox": "blocks",
    "BlockModel": "blocks",
    "BlockType": "blocks",
    "Look": "blocks",
    "Shelter": "blocks",
    "Structure": "structures",
    "StructureRule": "structures.scattering",
    "Biome": "terrain",
    "Ore": "terrain",
    "TerrainRules": "terrain",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
