"""An NpcCoverBehavior, by itself and step by step."""

import pytest

from addons.blocky_planet.nodes.cover_hint import CoverHint
from addons.blocky_planet.nodes.npc_cover_behavior import NpcCoverBehavior
from addons.blocky_planet.nodes.npc_gun import NpcGun
from blocky_planet import BlockyPlanetError
from godot import (
    Animation,
    AnimationLibrary,
    AnimationNodeAnimation,
    AnimationNodeStateMachine,
    AnimationTree,
    Node,
    Node3D,
)

from ..cover.levels import made
from ..inside_recipes import recipe
from .yards import SOURCES, Yard, for_each, heard, play


def is_hidden(yard, npc, player):
    eye, up = player.global_position + player.global_basis.y * 1.65, npc.global_basis.y
    return not any(
        yard.is_clear(eye, npc.global_position + up * npc.get_height() * share) for share in (0.5, 0.85)
    )


async def step(yard, npc, name, *arguments):
    ended = heard(npc.behavior.step_finished)
    getattr(npc.behavior, name)(*arguments)
    assert npc.behavior.is_busy()
    assert await play(yard.stage, 10, lambda: ended)
    assert ended[0][0] == name and not npc.behavior.is_busy()
    return ended[0][1]


async def in_cover(stage, source, *walls, **settings):
    yard = Yard(stage, source)
    removers = [yard.wall(*wall) for wall in walls]
    npc, player = yard.open().fighter(3, 6, **settings), yard.dummy(0, -14)
    npc.perception.notice(player)
    if npc.behavior.automatic:
        assert await play(stage, 8, lambda: npc.behavior.get_state() == "hiding")
    else:
        assert await play(stage, 3, npc.perception.get_target)
        assert await step(yard, npc, "take_cover")
    await stage.frames(15)
    return yard, npc, player, removers


@for_each(("planet", 1), ("planet", 3), ("level", 1), ("level", 3))
async def test_it_hides_peeks_fires_and_reloads_by_turns(stage, source, height):
    yard, npc, player, _ = await in_cover(stage, source, (0, 0, 4, height))
    behavior, hidden, shots = npc.behavior, [], []
    states, stances = heard(behavior.state_changed), heard(behavior.stance_changed)
    behavior.fired.connect(lambda muzzle, target, _: shots.append((muzzle, target, npc.global_position)))
    for _ in range(40):
        await play(stage, 0.25)
        if behavior.get_state() == "reloading":
            hidden.append(is_hidden(yard, npc, player))
    assert set(states) == {"hiding", "peeking", "reloading"} and len(hidden) > 8 and all(hidden)
    assert (
        ({"aim", "crouch", "crouch_reload"} <= set(stances))
        if height == 1
        else any("peek_" in it for it in stances)
    )
    assert 16 <= len(shots) <= 32
    for muzzle, target, feet in shots:
        assert yard.is_clear(muzzle, target) and muzzle.distance_to(feet) < 1.6
        assert target.distance_to(yard.at(0, -14, 0.9)) < 0.9


@for_each(*SOURCES)
async def test_it_peeks_on_the_side_that_its_target_is_now(stage, source):
    yard, npc, player, _ = await in_cover(stage, source, (0.5, 0, 0.9, 3), automatic=False)
    for x, side in (2.5, "peek_right"), (-2.5, "peek_left"):
        home = yard.local(npc.behavior.get_cover()["position"])
        player.global_position = yard.at(home.x + x, -14)
        npc.perception.notice(player)
        assert await step(yard, npc, "peek")
        assert npc.behavior.get_stance().endswith(side)
        assert (yard.local(npc.global_position).x - home.x) * x > 0
        assert await step(yard, npc, "tuck_in")
        assert yard.local(npc.global_position).distance_to(home) < 0.1


@for_each(*SOURCES)
async def test_it_moves_when_flanked_suppressed_or_blown_out_of_cover(stage, source):
    walls = (0, 0, 4, 1), (8, 3, 1.5, 1, 4), (-7, 1, 4, 1), (9, 9, 4, 1)
    yard, npc, player, removers = await in_cover(stage, source, *walls)
    behavior = npc.behavior
    reasons, reached, spreads = (
        heard(behavior.cover_left),
        heard(behavior.cover_reached),
        heard(behavior.fired),
    )
    for _ in range(60):
        yard.map.report_shot(yard.at(0, -14, 1.5), npc.global_position + npc.global_basis.y, player)
        if await play(stage, 0.15, lambda: reasons):
            break
    assert reasons == ["suppressed"] and any(spread >= 3 for _, _, spread in spreads)
    assert await play(stage, 8, lambda: reached)
    home = yard.local(reached[0]["position"])
    for wall in sorted(range(4), key=lambda it: abs(walls[it][0] - home.x) + abs(walls[it][1] - home.z))[:-1]:
        removers[wall]()
    assert await play(stage, 8, lambda: len(reached) == 2)
    assert reasons[1] in ("destroyed", "flanked")
    await stage.frames(20)
    assert is_hidden(yard, npc, player)
    home = yard.local(npc.global_position)
    player.global_position = yard.at(home.x - 9, home.z + 9)
    behavior.take_hit(player)
    assert await play(stage, 8, lambda: len(reached) == 3)
    await stage.frames(20)
    assert reasons[2] == "flanked" and is_hidden(yard, npc, player)


async def test_each_step_can_be_called_alone(stage):
    yard, npc, player, _ = await in_cover(stage, "planet", (0, 0, 4, 1), (0, 12, 4, 1), automatic=False)
    behavior, shots = npc.behavior, heard(npc.behavior.fired)
    await stage.frames(120)
    assert behavior.get_state() == "hiding" and not shots and not behavior.is_flanked()
    assert not await step(yard, npc, "fire")
    assert await step(yard, npc, "fire_blind") and len(shots) == 4 and is_hidden(yard, npc, player)
    assert await step(yard, npc, "peek") and await step(yard, npc, "fire")
    assert len(shots) == 8 and behavior.get_rounds() == 0 and not await step(yard, npc, "fire")
    assert await step(yard, npc, "reload") and behavior.get_rounds() == 8 and is_hidden(yard, npc, player)
    assert await step(yard, npc, "take_cover", "retreat") and yard.local(npc.global_position).z > 11
    ended = heard(behavior.step_finished)
    behavior.reload()
    behavior.leave_cover()
    await stage.frames(20)
    assert ended == [("reload", False)] and not behavior.get_cover() and behavior.get_stance() == "stand"
    assert not await step(yard, npc, "peek") and not await step(yard, npc, "tuck_in")
    with pytest.raises(BlockyPlanetError, match="manoeuvre must be one of"):
        behavior.take_cover("charge")


async def test_it_looks_into_a_noise_searches_for_a_lost_target_and_goes_back_to_its_post(stage):
    yard = Yard(stage, "planet")
    yard.wall(0, 0, 4, 1)
    npc = yard.open().fighter(3, 6)
    npc.perception.memory, states = 14, heard(npc.behavior.state_changed)
    await stage.frames(3)
    yard.map.make_noise(yard.at(12, 10), 20)
    assert await play(stage, 5, lambda: npc.global_position.distance_to(yard.at(12, 10)) < 2.5)
    assert await play(stage, 8, lambda: npc.global_position.distance_to(yard.at(3, 6)) < 0.2)
    await stage.frames(60)
    player = yard.dummy(0, -10)
    assert await play(stage, 8, lambda: states[-1] == "hiding")
    player.global_position = yard.at(0, -10, 200)
    assert await play(stage, 14, lambda: npc.global_position.distance_to(yard.at(0, -10)) < 1)
    assert await play(stage, 16, lambda: npc.global_position.distance_to(yard.at(3, 6)) < 0.2)
    assert states[:2] == ["investigating", "idle"] and states[-2:] == ["searching", "idle"]


async def test_an_unarmed_npc_only_hides_and_prefers_a_hint(stage):
    yard = Yard(stage, "level")
    yard.wall(3, 3, 3, 1), yard.wall(-8, 6, 3, 1)
    stage.add(CoverHint(), position=yard.at(-8, 7.2), weight=3)
    npc, player = yard.open().fighter(3, 6, magazine_size=0), yard.dummy(0, -14)
    states, shots = heard(npc.behavior.state_changed), heard(npc.behavior.fired)
    await play(stage, 8)
    assert states == ["moving", "hiding"] and not shots and is_hidden(yard, npc, player)
    assert npc.behavior.get_cover()["hinted"]


async def test_stances_reach_an_animation_tree_that_has_only_some_of_them(stage):
    machine, library = AnimationNodeStateMachine(), AnimationLibrary()
    for name in ("stand", "walk", "crouch"):
        library.add_animation(name, Animation())
        machine.add_node(name, made(AnimationNodeAnimation, animation=name))
    tree = made(AnimationTree, tree_root=machine)
    tree.add_animation_library("", library)
    stage.add(tree)
    yard = Yard(stage, "level")
    yard.wall(0, 0, 4, 1)
    npc, _ = yard.open().fighter(3, 10, animation_tree=tree), yard.dummy(0, -14)
    shown = {}
    for _ in range(140):
        stance = npc.behavior.get_stance()
        await play(stage, 0.05)
        if stance == npc.behavior.get_stance():
            shown[stance] = str(tree.get("parameters/playback").get_current_node())
    assert shown == {
        "stand": "stand",
        "run": "walk",
        "crouch": "crouch",
        "aim": "stand",
        "crouch_reload": "crouch",
    }


async def test_a_pause_keeps_its_plan_and_being_disabled_frees_its_cover(stage):
    yard, npc, _, _ = await in_cover(stage, "planet", (0, 0, 4, 1))
    point, shots = npc.behavior.get_cover()["id"], heard(npc.behavior.fired)
    stage.get_tree().paused = True
    await stage.frames(200)
    stage.get_tree().paused = False
    assert not shots and npc.behavior.get_cover()["id"] == point
    assert await play(stage, 3, lambda: shots)
    npc.process_mode, count = Node.PROCESS_MODE_DISABLED, len(shots)
    await stage.frames(60)
    assert len(shots) == count and not len(yard.map.store.claims.reserved_places())
    npc.process_mode = Node.PROCESS_MODE_INHERIT
    assert await play(stage, 5, lambda: len(shots) > count)


@for_each("npc", "player", "navigator", "perception", "map")
async def test_anything_may_be_freed_by_a_shot(stage, victim):
    yard, npc, player, _ = await in_cover(stage, "level", (0, 0, 4, 1))
    nodes = {
        "npc": npc,
        "player": player,
        "navigator": npc.navigator,
        "perception": npc.perception,
        "map": yard.map,
    }
    if victim in ("navigator", "perception"):
        stage.expect_error("does nothing. It needs an Npc")
    shots = heard(npc.behavior.fired)
    npc.behavior.fired.connect(lambda *_: nodes[victim].queue_free())
    await stage.frames(240)
    assert len(shots) == 1 and (victim == "npc" or npc.behavior.get_state() == "idle")


async def test_alone_on_a_body_it_says_what_is_missing(stage):
    yard = Yard(stage, "level").open()
    stage.expect_error("does nothing. It needs an NpcNavigator")
    behavior = stage.add(NpcCoverBehavior(), stage.add(Node3D(), position=yard.at(0, 0)))
    ended = heard(behavior.step_finished)
    behavior.take_cover()
    await stage.frames(5)
    assert ended == [("take_cover", False)]
    assert len(behavior._get_configuration_warnings()) == 2


async def test_the_guide_s_state_machine(stage):
    yard = Yard(stage, "planet")
    yard.wall(0, 0, 4, 1)
    npc, player = yard.open().fighter(3, 6), yard.dummy(0, -14)
    npc.behavior.name, npc.perception.name = "NpcCoverBehavior", "NpcPerception"
    ended, shots = heard(npc.behavior.step_finished), heard(npc.behavior.fired)
    stage.add(stage.gdscript(recipe("npcs")).new(), npc)
    assert await play(stage, 15, lambda: len(ended) == 7)
    assert ended == [(it, True) for it in ("take_cover", *("peek", "fire", "reload") * 2)]
    assert len(shots) == 16 and is_hidden(yard, npc, player)
    player.free()
    await play(stage, 3)
    assert not npc.behavior.is_busy()


@for_each("behavior", "gun")
async def test_it_closes_in_to_the_range_of_its_weapon(stage, limited):
    yard = Yard(stage, "level")
    yard.wall(0, 10, 4, 1)
    npc, player = yard.open().fighter(3, 14), yard.dummy(0, -14)
    gun, shots = stage.add(NpcGun(), npc), heard(npc.behavior.fired)
    (gun if limited == "gun" else npc.behavior).max_range = 10
    npc.behavior.fired.connect(lambda *_: len(shots) == 4 and stage.remove_child(npc))
    assert await play(stage, 12, lambda: len(shots) == 4)
    assert all(6 < muzzle.distance_to(player.global_position) < 10.2 for muzzle, _, _ in shots)
    npc.free()


async def test_it_leaves_cover_from_which_it_sees_its_target_but_never_has_a_shot(stage):
    yard = Yard(stage, "planet")
    yard.wall(0, 0, 4, 1)
    npc, _ = yard.open().fighter(0, 4, max_range=30), yard.dummy(0, -14)
    assert await play(stage, 8, lambda: npc.behavior.get_state() == "hiding")
    npc.behavior.max_range = 8
    reasons, shots = heard(npc.behavior.cover_left), heard(npc.behavior.fired)
    assert await play(stage, 20, lambda: shots) and reasons == ["no_shot"]


async def test_it_aims_at_a_part_that_its_muzzle_can_reach(stage):
    """Its eyes see the chest over a wall that is too high for its gun."""
    yard = Yard(stage, "level")
    yard.wall(0, -4, 8, 1.46, 0.2)
    npc, _ = yard.open().fighter(0, 0, uses_cover=False), yard.dummy(0, -14)
    shots = heard(npc.behavior.fired)
    assert await play(stage, 3, lambda: shots)
    assert yard.local(npc.global_position).length() < 0.1 and yard.is_clear(*shots[0][:2])
