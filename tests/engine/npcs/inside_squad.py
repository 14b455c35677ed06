"""What an NpcSquad has its members do."""

from itertools import combinations

from addons.blocky_planet.nodes.cover_hint import CoverHint
from addons.blocky_planet.nodes.npc_squad import NpcSquad
from godot import Node, PackedStringArray

from .yards import SOURCES, Yard, for_each, heard, play

Order = NpcSquad.Order


def rows_of_walls(stage, source):
    yard = Yard(stage, source)
    for row, z in enumerate(range(-20, 25, 7)):
        for x in range(-18 + row % 2 * 4, 19, 8):
            yard.wall(x, z, 4, 1)
    return yard


async def engaged(yard, order, z=20, **settings):
    squad = yard.stage.add(NpcSquad(), order=order, **settings)
    members, player = [yard.fighter(x, z + 4, squad) for x in (-1.5, -0.5, 0.5, 1.5)], yard.dummy(0, -9)
    squad.notice(player)
    return squad, members, player


def all_in_cover(members):
    return lambda: all(it.behavior.get_state() in ("hiding", "peeking", "reloading") for it in members)


def depth_of(yard, members):
    return sum(yard.local(it.global_position).z for it in members) / len(members)


@for_each(*SOURCES)
async def test_it_spreads_out_holds_and_then_advances_by_bounds_under_covering_fire(stage, source):
    yard = rows_of_walls(stage, source).open()
    squad, members, _ = await engaged(yard, Order.HOLD, spacing=4)
    assert await play(stage, 8, all_in_cover(members))
    places = [it.behavior.get_cover()["position"] for it in members]
    assert min(one.distance_to(other) for one, other in combinations(places, 2)) > 4
    await play(stage, 5)
    assert [it.behavior.get_cover()["position"] for it in members] == places
    squad.order, calls, start, most_moving, covering_shots = (
        Order.ADVANCE,
        heard(squad.member_called),
        depth_of(yard, members),
        0,
        [],
    )

    def moving():
        return sum(it.behavior.get_state() == "moving" for it in members)

    for member in members:
        member.behavior.fired.connect(lambda *_: covering_shots.append(moving() > 0))
    for _ in range(150):
        await play(stage, 0.1)
        most_moving = max(most_moving, moving())
    assert most_moving == 2 and depth_of(yard, members) < start - 8 and sum(covering_shots) >= 10
    assert [call for _, call in calls][:4] == ["covering", "advancing"] * 2


async def test_it_flanks_while_the_others_stay(stage):
    yard = rows_of_walls(stage, "planet").open()
    squad, members, player = await engaged(yard, Order.HOLD, z=4)
    assert await play(stage, 8, all_in_cover(members))
    squad.order = Order.FLANK
    before = [it.global_position - player.global_position for it in members]
    reached = [heard(it.behavior.cover_reached) for it in members]
    assert await play(stage, 10, lambda: any(reached))
    angles = sorted(
        way.angle_to(it.global_position - player.global_position)
        for way, it in zip(before, members, strict=True)
    )
    assert angles[-1] > 0.5 and angles[-2] < 0.1


async def test_it_searches_in_different_places_and_gives_up(stage):
    yard = rows_of_walls(stage, "planet").open()
    squad, members, player = await engaged(yard, Order.AUTOMATIC, z=4)
    await play(stage, 2)
    player.global_position = yard.at(0, -9, 200)
    assert await play(stage, 12, lambda: squad.get_action() == Order.SEARCH)
    nearest = [99.0] * 4
    for _ in range(32):
        await play(stage, 0.25)
        nearest = [
            min(far, it.global_position.distance_to(yard.at(0, -9)))
            for far, it in zip(nearest, members, strict=True)
        ]
    assert min(nearest) < 1 and max(nearest) < 8
    assert (
        max(one.global_position.distance_to(other.global_position) for one, other in combinations(members, 2))
        > 6
    )
    assert await play(stage, 8, lambda: all(it.behavior.get_state() == "idle" for it in members))


@for_each(False, True)
async def test_it_retreats_after_losses(stage, has_area):
    yard = rows_of_walls(stage, "planet").open()
    area = yard.area(-14, 20, 14, 12) if has_area else None
    squad, members, _ = await engaged(yard, Order.AUTOMATIC, z=-1, retreat_losses=0.5, retreat_area=area)
    assert await play(stage, 3, all_in_cover(members))
    members.pop().queue_free()
    members.pop().process_mode = Node.PROCESS_MODE_DISABLED
    start, actions = depth_of(yard, members), heard(squad.action_changed)
    await play(stage, 9)
    assert Order.RETREAT in actions and depth_of(yard, members) > start + 6
    assert not has_area or all(yard.local(it.global_position).x < -6 for it in members)


@for_each(*SOURCES)
async def test_a_designer_directs_it_with_an_area_and_tagged_hints(stage, source):
    yard = rows_of_walls(stage, source)
    tags = PackedStringArray(["nest"])
    stage.add(CoverHint(), position=yard.at(14, 9.5), mode=CoverHint.Mode.PREFER, radius=3, tags=tags)
    squad = stage.add(NpcSquad(), area=yard.open().area(10, 8, 18, 18), cover_tags=tags)
    members = [yard.fighter(x, 25, squad) for x in (-12, -11, -10)]

    def are_inside():
        return all(
            abs((at := yard.local(it.global_position)).x - 10) < 9.5 and abs(at.z - 8) < 9.5 for it in members
        )

    assert await play(stage, 12, are_inside)
    home = squad.area.global_position
    squad.area.global_position = yard.at(-16, 8, 1)
    assert await play(stage, 12, lambda: all(yard.local(it.global_position).x < -7 for it in members))
    squad.area.global_position = home
    assert await play(stage, 12, are_inside)
    squad.notice(yard.dummy(0, -16))
    assert await play(stage, 8, all_in_cover(members))
    assert any("nest" in it.behavior.get_cover()["tags"] for it in members)
    assert not await play(stage, 10, lambda: not are_inside())


async def test_members_that_name_a_squad_fight_on_when_it_is_freed(stage):
    yard, squad = rows_of_walls(stage, "level").open(), stage.add(NpcSquad(), order=Order.ADVANCE)
    members = [yard.fighter(x, 20, squad=squad) for x in (-1, 1)]
    yard.dummy(0, -9)
    calls, shots = heard(squad.member_called), heard(members[0].behavior.fired)
    assert await play(stage, 8, lambda: calls) and squad.get_members() == members
    squad.free()
    shots.clear()
    assert await play(stage, 8, lambda: shots)
