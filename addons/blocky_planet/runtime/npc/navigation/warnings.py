"""An NpcNavigator's configuration warnings."""

from typing import Any

from addons.blocky_planet.runtime.npc.member import placement_warnings
from addons.blocky_planet.runtime.npc.navigation.patrol import stops_of


def navigator_warnings(node: Any) -> list[str]:
    warnings, body = placement_warnings(node), node.get_parent()
    if any(it != node and it.get_script() == node.get_script() for it in body.get_children()):
        warnings.append("A body can follow only one NpcNavigator. Remove the others.")
    if node.target and (node.target == body or body.is_ancestor_of(node.target)):
        warnings.append("The target is part of this NPC. Set Target to another node, or clear it.")
    if route := node.patrol_route:
        if route == body or body.is_ancestor_of(route):
            warnings.append("The patrol route moves with the NPC. Put it in the level instead.")
        elif not stops_of(route):
            warnings.append(
                "The patrol route has no stops. Give its curve points, or give it Marker3D children."
            )
    return warnings
