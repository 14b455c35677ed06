"""What an untouched planet is made of. Each version of the generator is one package."""

from blocky_planet.blocks import BlockLibrary
from blocky_planet.grid import Grid
from blocky_planet.settings import PlanetSettings
from blocky_planet.terrain.additions import ExtendedTerrain
from blocky_planet.terrain.changed import ChangedPreset
from blocky_planet.terrain.custom import CustomTerrain
from blocky_planet.terrain.function import (
    TerrainFunction,
    changes_preset,
    from_preset,
    terrain_heights,
    trial_directions,
)
from blocky_planet.terrain.points import TerrainPoints
from blocky_planet.terrain.protocol import Ground, Terrain
from blocky_planet.terrain.rules import Biome, Ore, TerrainRules
from blocky_planet.terrain.version1 import TerrainVersion1

__all__ = [
    "Biome",
    "Ore",
    "Terrain",
    "TerrainFunction",
    "TerrainPoints",
    "TerrainRules",
    "TerrainSource",
    "absent_biomes",
    "changes_preset",
    "from_preset",
    "make_terrain",
    "rules_of",
    "terrain_heights",
]

TerrainSource = TerrainFunction | TerrainRules
_VERSIONS = {1: TerrainVersion1}
_BIOME_SAMPLES = 8192


def rules_of(source: TerrainSource | None) -> TerrainRules:
    return source if isinstance(source, TerrainRules) else TerrainRules(function=source)


def make_terrain(
    settings: PlanetSettings, grid: Grid, library: BlockLibrary, source: TerrainSource | None
) -> Terrain:
    rules = rules_of(source)
    ground: Ground
    if rules.function is not None and not changes_preset(rules.function):
        ground = CustomTerrain(settings, grid, library, rules)
    else:
        preset = _VERSIONS[settings.generator](settings, grid, library, rules)
        ground = preset if rules.function is None else ChangedPreset(preset)
    has_additions = rules.ores or rules.structures or (rules.biomes and ground.is_custom)
    return ExtendedTerrain(settings, ground) if has_additions else ground


def absent_biomes(terrain: Terrain) -> list[str]:
    """The biomes that a terrain's rules name, and that thousands of samples of its ground never meet."""
    rules = terrain.rules
    named = [biome.name for biome in rules.biomes]
    named += [name for listed in (rules.ores, rules.structures) for rule in listed for name in rule.biomes]
    met = terrain.survey(trial_directions(_BIOME_SAMPLES)).biome if named else ()
    return [name for name in dict.fromkeys(named) if rules.biome_names.index(name) not in met]
