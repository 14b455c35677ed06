"""Configuration warnings of a CoverEvaluator."""

from typing import Any

from addons.blocky_planet.resources.cover_query import CoverQuery, for_the_core, with_fallbacks
from addons.blocky_planet.runtime.common.groups import COVER_MAP_GROUP
from addons.blocky_planet.runtime.common.lookup import members_of, system_round
from addons.blocky_planet.runtime.common.places import planet_with
from addons.blocky_planet.runtime.cover.user_tests import name_of
from blocky_planet import BlockyPlanetError
from godot import Node3D


def evaluator_warnings(evaluator: Any) -> list[str]:
    """A missing CoverMap gives no warning, since an NPC's own scene uses the level's map."""
    warnings, maps = [], members_of(COVER_MAP_GROUP, evaluator)
    if evaluator.cover_map and not evaluator.cover_map.is_in_group(COVER_MAP_GROUP):
        warnings.append(f"{evaluator.cover_map.name} is not a CoverMap. Set Cover Map to one, or clear it.")
    elif not evaluator.cover_map and len(maps) > 1 and not _is_choice_clear(evaluator, maps):
        warnings.append(f"The scene has {len(maps)} CoverMaps. Set Cover Map to the one that this NPC is on.")
    if evaluator.owner and not isinstance(evaluator.get_parent(), Node3D):
        warnings.append("It will not move with its NPC. Make it a child of the NPC's body, at the feet.")
    return warnings + query_warnings(evaluator.query)


def query_warnings(first: Any) -> list[str]:
    if first and not isinstance(first, CoverQuery):
        return ["Query is not a CoverQuery. Choose one from addons/blocky_planet/queries."]
    warnings = []
    for query in with_fallbacks(first):
        try:
            for_the_core(query)
        except BlockyPlanetError as error:
            warnings.append(f"In {name_of(query, 'its query')}, {error}.")
    return warnings


def _is_choice_clear(evaluator: Any, maps: list[Any]) -> bool:
    """Whether each map is on a different planet, and the NPC will know which planet it is on."""
    planets = {planet_with(cover_map.runtime.source_node()) for cover_map in maps} - {None}
    return len(planets) == len(maps) and bool(system_round(evaluator) or planet_with(evaluator))
