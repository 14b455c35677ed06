"""Reads a planet node's terrain_script, biomes, ores and structure_rules for the core."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from addons.blocky_planet.resources.planet_biome import PlanetBiome, biome_of
from addons.blocky_planet.resources.planet_ore import PlanetOre, ore_of
from addons.blocky_planet.resources.planet_structure_rule import PlanetStructureRule, structure_rule_of
from addons.blocky_planet.runtime.common.warnings import IN_EDITOR
from blocky_planet import BlockyPlanetError, TerrainRules
from blocky_planet.terrain import TerrainFunction
from godot import Script, import_script


class _Kind(NamedTuple):
    resource: type
    needed: str
    convert: Callable[[Any], Any]


_KINDS = {
    "biomes": _Kind(PlanetBiome, "name", biome_of),
    "ores": _Kind(PlanetOre, "block", ore_of),
    "structure_rules": _Kind(PlanetStructureRule, "file", structure_rule_of),
}


class Entry(NamedTuple):
    """One entry of a list: its rule, or else what is wrong with it. An unfinished one is left out."""

    listed_in: str
    rule: Any
    problem: str = ""
    is_unfinished: bool = False


def entries_of(planet: Any) -> Iterator[Entry]:
    for name, kind in _KINDS.items():
        for index, resource in enumerate(getattr(planet, name)):
            title = f"entry {index} of {name}"
            if not isinstance(resource, kind.resource):
                yield Entry(name, None, f"{title} holds no {kind.resource.__name__}", True)
            elif not getattr(resource, kind.needed):
                # The preview goes on while the designer fills it in.
                yield Entry(name, None, f"{title} has no {kind.needed}", IN_EDITOR)
            else:
                try:
                    yield Entry(name, kind.convert(resource))
                except BlockyPlanetError as error:
                    yield Entry(name, None, f"in {title}, {error}")


def rules_of(planet: Any) -> TerrainRules:
    lists: dict[str, list[Any]] = {name: [] for name in _KINDS}
    for entry in entries_of(planet):
        if entry.rule:
            lists[entry.listed_in].append(entry.rule)
        elif not entry.is_unfinished:
            raise BlockyPlanetError(entry.problem)
    function = _terrain_function(planet.terrain_script)
    return TerrainRules(
        biomes=lists["biomes"], function=function, ores=lists["ores"], structures=lists["structure_rules"]
    )


def _terrain_function(script: Script | None) -> TerrainFunction | None:
    if script is None:
        return None
    path = script.resource_path
    function = getattr(import_script(path), "terrain", None) if path.endswith(".py") else None
    if not callable(function):
        raise BlockyPlanetError(f"terrain_script must be a .py file with a function `terrain`, unlike {path}")
    return function  # type: ignore[no-any-return]
