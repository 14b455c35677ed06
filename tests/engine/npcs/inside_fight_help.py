"""The warnings and the debug views of the nodes that make an NPC fight."""

from addons.blocky_planet.nodes.npc_squad import NpcSquad
from godot import AnimationTree, Area3D, Camera3D, PackedStringArray

from .yards import Yard, play


def warnings_of(node):
    return " ".join(node._get_configuration_warnings())


async def test_each_warning_names_its_remedy_and_goes_with_it(stage):
    yard, squad = Yard(stage, "level").open(), stage.add(NpcSquad())
    npc = yard.fighter(0, 0)
    for node in (squad, npc, npc.perception, npc.behavior):
        node.owner = stage
    assert "Groups dock" in warnings_of(npc.perception) and "no members" in warnings_of(squad)
    yard.dummy(0, 20)
    npc.behavior.squad = squad
    assert not any(map(warnings_of, (npc.perception, npc.behavior, squad)))
    npc.add_to_group("player")
    assert "fights its like" in warnings_of(npc.perception)
    npc.perception.enemy_groups, npc.perception.squad = PackedStringArray(), npc
    assert "has no enemies" in warnings_of(npc.perception) and "not an NpcSquad" in warnings_of(
        npc.perception
    )
    npc.behavior.animation_tree, squad.area = stage.add(AnimationTree()), stage.add(Area3D())
    assert "Tree Root" in warnings_of(npc.behavior) and "CollisionShape3D" in warnings_of(squad)
    yard.map.free()
    assert "no CoverMap" in warnings_of(npc.behavior)
    npc.free()


async def test_debug_views_come_and_go_with_their_switches(stage):
    yard, squad = Yard(stage, "level"), stage.add(NpcSquad(), order=NpcSquad.Order.HOLD)
    yard.wall(0, 0, 4, 1)
    npc, _ = yard.open().fighter(3, 6, squad, debug_draw=True), yard.dummy(0, -14)
    stage.add(Camera3D(), position=yard.at(0, 12, 5))
    npc.perception.debug_draw = squad.debug_draw = True
    assert await play(stage, 8, lambda: npc.behavior.get_state() == "peeking")
    await stage.frames()

    def shown():
        (view,) = yard.map.find_children("*", "MultiMeshInstance3D", True, False)
        return view.multimesh.visible_instance_count, {it.text for it in view.get_children() if it.visible}

    lines, texts = shown()
    assert lines > 40 and texts == {"peeking (8)", "squad: hold"}
    npc.behavior.debug_draw = npc.perception.debug_draw = False
    await stage.frames(2)
    assert shown() == (1, {"squad: hold"})
    squad.debug_draw = False
    await stage.frames(2)
    assert shown() == (0, set())
