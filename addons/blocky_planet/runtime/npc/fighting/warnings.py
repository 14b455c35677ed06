"""Configuration warnings of the nodes that make an NPC fight."""

from typing import Any

from addons.blocky_planet.runtime.common.shape_bounds import active_owners
from addons.blocky_planet.runtime.cover.warnings import query_warnings
from addons.blocky_planet.runtime.npc.fighting.stances import state_machine_of
from addons.blocky_planet.runtime.npc.member import placement_warnings
from addons.blocky_planet.runtime.npc.parts import is_a, part_of
from godot import Area3D, Node


def missing_siblings(behavior: Node) -> list[str]:
    needs = {"NpcNavigator": "to move", "NpcPerception": "to know of enemies"}
    return [
        f"It needs an {name} {purpose}. Add one to the NPC's body, beside this node."
        for name, purpose in needs.items()
        if not part_of(behavior.get_parent(), name)
    ]


def perception_warnings(node: Any) -> list[str]:
    if warnings := placement_warnings(node):
        return warnings
    groups, body = [name for name in node.enemy_groups if name], node.get_parent()
    if not groups:
        warnings.append("It has no enemies. Add the name of a group, such as player, to Enemy Groups.")
    elif own := next((name for name in groups if body.is_in_group(name)), None):
        warnings.append(
            f"Its own body is in the group {own}, so it fights its like. Take that out of Enemy Groups."
        )
    elif body.owner and not any(map(node.get_tree().has_group, groups)):
        warnings.append(
            f"No node of this scene is in the group {' or '.join(groups)}. Unless the game adds one, "
            "select the player and add it to that group in the Groups dock."
        )
    return warnings + _squad_warnings(node)


def behavior_warnings(node: Any) -> list[str]:
    if warnings := placement_warnings(node):
        return warnings
    if node.animation_tree and not state_machine_of(node.animation_tree):
        warnings.append(
            "Stances cannot be played. Set the Tree Root of its AnimationTree to a state machine, "
            "with states such as stand, run, crouch and aim."
        )
    return missing_siblings(node) + warnings + _squad_warnings(node) + query_warnings(node.query)


def squad_warnings(squad: Any) -> list[str]:
    warnings = [
        f"{area.name} marks no ground. Give it a CollisionShape3D with a shape."
        for area in (squad.area, squad.retreat_area)
        if isinstance(area, Area3D)
        and area
        and not any(map(area.shape_owner_get_shape_count, active_owners(area)))
    ]
    if squad.owner and not any(
        is_a(it, "NpcPerception") for it in squad.find_children("*", "Node", True, False)
    ):
        naming = (
            it for it in squad.owner.find_children("*", "Node", True, False) if it.get("squad") == squad
        )
        if not next(naming, None):
            warnings.append(
                "It has no members. Put NPCs with an NpcPerception under it, or set their Squad to it."
            )
    return warnings


def _squad_warnings(node: Any) -> list[str]:
    if node.squad and not is_a(node.squad, "NpcSquad"):
        return [f"{node.squad.name} is not an NpcSquad. Set Squad to one, or clear it."]
    return []
