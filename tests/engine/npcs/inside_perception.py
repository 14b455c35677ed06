"""What an NpcPerception sees, hears and remembers."""

import pytest

from addons.blocky_planet.nodes.npc_perception import NpcPerception
from addons.blocky_planet.nodes.npc_squad import NpcSquad
from blocky_planet import BlockyPlanetError
from godot import Node, Node3D, PackedStringArray, Vector3

from ..cover.levels import add_box, at
from .yards import SOURCES, Yard, for_each, heard


@for_each(*SOURCES)
async def test_it_sees_only_enemies_that_are_in_view_in_range_and_not_behind_a_wall(stage, source):
    yard = Yard(stage, source)
    yard.wall(-8, -8, 8, 3)
    eyes = yard.open().watcher(0, 0, sight_range=20)
    seen = heard(eyes.target_seen)
    (
        yard.dummy(0, 8),
        yard.dummy(0, -24),
        yard.dummy(-12, -12),
        yard.dummy(12, -2),
        yard.dummy(2, -5, "friends"),
    )
    await stage.frames(90)
    assert not seen and eyes.get_target() is None and eyes.get_last_known_position() == Vector3.INF
    plain = yard.dummy(6, -12)
    await stage.frames(60)
    assert seen == [plain] and eyes.get_target() == plain and eyes.can_see(plain)
    assert eyes.get_last_known_position().distance_to(plain.global_position) < 0.01


@for_each(*SOURCES)
async def test_the_last_known_position_stays_behind_and_fades(stage, source):
    yard = Yard(stage, source)
    yard.wall(-8, -8, 12, 3)
    eyes, player = yard.open().watcher(0, 0, memory=2), yard.dummy(3, -10)
    lost, forgotten, targets = map(heard, (eyes.target_lost, eyes.target_forgotten, eyes.target_changed))
    await stage.until(eyes.can_see, 60)
    assert eyes.get_certainty() == 1
    player.global_position = yard.at(-12, -12)
    await stage.frames(60)
    assert lost == [player] and not forgotten and 0.35 < eyes.get_certainty(player) < 0.55
    assert eyes.get_last_known_position(player).distance_to(yard.at(3, -10)) < 0.01
    await stage.frames(70)
    assert forgotten == [player] and targets == [player, None] and eyes.get_certainty(player) == 0


async def test_a_glimpse_is_too_short_to_be_noticed_and_a_crouch_hides(stage):
    yard = Yard(stage, "planet")
    yard.wall(0, -20, 6, 1)
    eyes, player = yard.open().watcher(0, 10, notice_time=2), yard.dummy(0, -21.5)
    await stage.frames(30)
    shape = player.get_child(0)
    shape.shape.height, shape.position = 0.8, Vector3.UP * 0.4
    await stage.frames(150)
    assert eyes.get_target() is None
    shape.shape.height, shape.position = 1.8, Vector3.UP * 0.9
    await stage.until(eyes.can_see, 150)


async def test_it_sees_through_glass_but_not_through_leaves(stage):
    yard = Yard(stage, "planet")
    yard.wall(5, -5, 6, 3, block="glass"), yard.wall(-5, -5, 6, 3, block="leaves")
    eyes, behind_glass, _ = yard.open().watcher(0, 0), yard.dummy(10, -10), yard.dummy(-10, -10)
    await stage.frames(60)
    assert eyes.get_known_enemies() == [behind_glass]


async def test_any_node_in_an_enemy_group_counts_until_it_leaves_or_is_freed(stage):
    yard = Yard(stage, "level")
    crate = add_box(yard.region, (1, 1, 1), at(4, 0.5, -6, turn=0.3))
    eyes, ghost = yard.open().watcher(0, 0), stage.add(Node3D(), position=yard.at(-3, -9))
    forgotten = heard(eyes.target_forgotten)
    for node in (crate, ghost, stage.add(Node())):
        node.add_to_group("player")
    await stage.frames(60)
    assert set(eyes.get_known_enemies()) == {crate, ghost} and eyes.get_target() == crate
    crate.remove_from_group("player")
    await stage.frames(3)
    assert forgotten == [crate] and eyes.get_target() == ghost
    ghost.free()
    yard.dummy(0, 20)  # It gets the row that has been freed.
    assert eyes.get_target() is None
    await stage.frames(30)
    assert forgotten == [crate, None] and eyes.get_known_enemies() == []


async def test_it_hears_blasts_digging_and_shots_but_not_building(stage):
    yard = Yard(stage, "planet").open()
    ears, deaf, player = yard.watcher(0, 0), yard.watcher(1, 0, hearing=0), yard.dummy(0, 25)
    noises, none = heard(ears.noise_heard), heard(deaf.noise_heard)
    await stage.frames(3)
    planet = yard.planet
    for sound, place, is_heard in [
        (lambda place: planet.set_block(place, "air"), yard.at(0, 8, -0.5), True),
        (lambda place: planet.set_block(place, "air"), yard.at(0, 20, -0.5), False),
        (lambda place: planet.set_block(place, "stone"), yard.at(0, 5, 0.5), False),
        (lambda place: planet.blast(place, 1), yard.at(25, 20), True),
        (lambda place: yard.map.make_noise(place, 10), yard.at(9, 0), True),
        (lambda place: yard.map.make_noise(place, 10), yard.at(11, 0), False),
        (lambda place: yard.map.make_noise(place, 10, player), yard.at(3, 0), True),
    ]:
        noises.clear()
        sound(place)
        await stage.frames(3)
        assert [it.distance_to(place) < 0.01 for it in noises] == [True] * is_heard
    assert ears.get_target() is None
    yard.map.report_shot(yard.at(0, 25, 1.5), yard.at(20, 0, 1.5), player)
    await stage.frames(3)
    assert ears.get_target() == player and not ears.can_see() and ears.get_suppression() == 0
    assert not none and deaf.get_target() is None
    yard.map.report_shot(yard.at(0, 25, 1.5), yard.at(0.5, -9, 1.5), player)
    await stage.frames(3)
    assert ears.get_suppression() > 0.1


async def test_a_squad_shares_what_one_member_senses_and_nothing_else(stage):
    yard, squad = Yard(stage, "level"), stage.add(NpcSquad())
    yard.wall(0, 4, 40, 3)
    scout, child = yard.open().watcher(0, 0, squad), yard.watcher(0, 10, squad)
    named, stranger = yard.watcher(4, 10, squad=squad), yard.watcher(8, 10)
    unseen, seen = yard.dummy(0, 20), yard.dummy(0, -10)
    await stage.frames(60)
    assert set(squad.get_members()) == {it.get_parent() for it in (scout, child, named)}
    assert [it.get_known_enemies() for it in (scout, child, named, stranger)] == [[seen]] * 3 + [[]]
    assert scout.can_see() and not child.can_see()
    seen.global_position = unseen.global_position + Vector3.RIGHT
    await stage.frames(60)
    assert child.get_last_known_position().distance_to(yard.at(0, -10)) < 0.01
    named.squad = None
    assert len(squad.get_members()) == 2


async def test_gdscript_can_raise_an_alarm_before_the_first_frame(stage):
    yard = Yard(stage, "level").open()
    player = yard.dummy(0, 20)
    guard = stage.gdscript("""
        extends Node3D
        var eyes := NpcPerception.new()
        var told := []
        func begin(player):
            add_child(eyes)
            eyes.target_changed.connect(func(target: Node3D): told.append(target))
            eyes.notice(player)
    """).new()
    stage.add(guard, position=yard.at(0, 0)).begin(player)
    await stage.frames(3)
    assert list(guard.told) == [player]


async def test_bad_input_is_refused_by_name(stage):
    yard = Yard(stage, "level").open()
    eyes = yard.watcher(0, 0)
    for name, value in {"sight_range": -1, "field_of_view": 400, "memory": float("nan")}.items():
        with pytest.raises(BlockyPlanetError, match=name):
            setattr(eyes, name, value)
    with pytest.raises(BlockyPlanetError, match="notice takes"):
        eyes.notice(Vector3.ONE)
    with pytest.raises(BlockyPlanetError, match="radius"):
        yard.map.make_noise(Vector3.ZERO, -1)
    stage.expect_error("63 enemy_groups")
    eyes.enemy_groups = PackedStringArray([f"team {number}" for number in range(70)])
    stage.expect_error("Make it a child of the NPC's body")
    stage.add(NpcPerception(), stage.add(Node()))
    await stage.frames(3)


async def test_it_waits_for_a_map_and_outlives_one(stage):
    yard = Yard(stage, "level")
    stage.expect_error("does nothing. Add a CoverMap")
    eyes, player = yard.watcher(0, 0), yard.dummy(0, -5)
    await stage.frames(3)
    for _ in range(2):
        yard.open()
        await stage.until(lambda: eyes.get_target() == player, 60)
        yard.map.free()
        await stage.frames(3)
        assert eyes.get_target() is None
