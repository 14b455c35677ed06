"""Which CoverMap an NPC uses if it names none."""

from typing import Any

from addons.blocky_planet.runtime.common.groups import COVER_MAP_GROUP
from addons.blocky_planet.runtime.common.lookup import members_of
from addons.blocky_planet.runtime.common.places import planet_with
from godot import Node3D


def default_map(npc: Node3D, current: Any) -> Any:
    """That of its planet, or else of the nearest level. It keeps the current one while that is as good."""
    maps = members_of(COVER_MAP_GROUP, npc)
    if len(maps) > 1 and (planet := planet_with(npc)):
        maps = [it for it in maps if planet_with(it.runtime.source_node()) == planet] or maps
    if len(maps) > 1:
        distances = [it.runtime.distance_to(npc.global_position) for it in maps]
        maps = [it for it, far in zip(maps, distances, strict=True) if far <= min(distances) + 1]
    return current if current in maps else next(iter(maps), None)
