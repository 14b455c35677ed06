"""The addon's ready soldier, dropped into levels with no script."""

import pytest

from addons.blocky_planet.nodes.cover_hint import CoverHint
from addons.blocky_planet.nodes.cover_map import CoverMap
from addons.blocky_planet.nodes.npc_gun import NpcGun
from addons.blocky_planet.nodes.planet_character import PlanetCharacter
from blocky_planet import BlockyPlanetError
from godot import (
    MOUSE_BUTTON_LEFT,
    Camera3D,
    Color,
    Marker3D,
    Node3D,
    PackedStringArray,
    Transform3D,
    Vector3,
    load,
)

from ..cover.levels import add_box, add_region, at, bake_navigation
from ..demo.controls import mouse_button, tap
from ..inside_recipes import recipe


def flat_level(stage):
    """Low walls at z = -4, and a high one that hides the corner beyond (12, 12)."""
    region = add_region(stage, 40, Transform3D())
    for x in -5, 5:
        add_box(region, (3, 1.1, 0.6), at(x, 0.55, -4))
    add_box(region, (8, 3, 0.6), at(16, 1.5, 12))
    bake_navigation(region)
    stage.add(CoverMap(), region)
    return region


def add_soldier(stage, x, z, **properties):
    soldier = load("res://addons/blocky_planet/npcs/soldier.tscn").instantiate()
    return stage.add(soldier, position=Vector3(x, 0, z), **properties)


def animation_of(soldier):
    return soldier.get_node("Figure/AnimationTree").get("parameters/playback").get_current_node()


async def check_that_it_patrols_and_then_fights(stage, soldier, player, hint, in_the_open):
    behavior, gun, hits, animations = (
        soldier.get_node("NpcCoverBehavior"),
        soldier.get_node("NpcGun"),
        [],
        set(),
    )
    gun.hit.connect(lambda body, position: hits.append(body))

    def is_at(node):
        animations.add(animation_of(soldier))
        return soldier.global_position.distance_to(node.global_position) < 1

    for stop in soldier.patrol_route.get_children():
        await stage.until(lambda stop=stop: is_at(stop), frames=1200, pause_ms=1)
    assert "walk" in animations and behavior.get_state() == "idle" and not hits

    player.teleport(in_the_open)
    await stage.until(lambda: is_at(hint) and animation_of(soldier) == "crouch", frames=1800, pause_ms=1)
    hits.clear()
    await stage.until(lambda: is_at(hint) and hits, frames=1200, pause_ms=1)
    assert hits[0] == player and animations & {"aim", "blind_fire"}
    assert (
        0.6 < soldier.to_local(gun.global_position).y < 1.6 and soldier.to_local(gun.global_position).z < -0.3
    )


async def test_the_example_s_soldier_patrols_notices_the_player_takes_the_hint_and_shoots(stage):
    level = load("res://scenes/examples/enemy.tscn").instantiate()
    level.get_node("Planet").view_distance, level.get_node("Planet").far_terrain = 32, False
    nodes = map(stage.add(level).get_node, ("Soldier", "Player", "CoverHint"))
    await check_that_it_patrols_and_then_fights(stage, *nodes, Vector3(2.5, 0, 3.5))


async def test_it_does_the_same_on_a_flat_level(stage):
    flat_level(stage)
    hint, route = stage.add(CoverHint(), position=Vector3(-5, 0, -4.8), weight=3.0), stage.add(Node3D())
    for x, z in (2, -14), (2, -8):
        stage.add(Marker3D(), route, position=Vector3(x, 0, z))
    player = stage.add(PlanetCharacter(), position=Vector3(18, 0, 14), collision_layer=2)
    player.add_to_group("player")
    soldier = add_soldier(stage, 0, -10, patrol_route=route)
    await check_that_it_patrols_and_then_fights(stage, soldier, player, hint, Vector3(0, 0, 10))


async def test_a_hit_gives_the_attacker_away_and_the_dead_are_left_alone_until_revived(stage):
    flat_level(stage)
    victim = add_soldier(stage, 0, -10, team="blue", enemy_groups=PackedStringArray(["red"]), max_health=50.0)
    rival = add_soldier(stage, 0, 8, team="red", enemy_groups=PackedStringArray(["blue"]))
    victim.get_node("NpcGun").damage, deaths, shots = 0.0, [], []
    victim.get_node("NpcCoverBehavior").uses_cover = False
    victim.died.connect(deaths.append)
    victim.get_node("NpcGun").fired.connect(shots.append)
    await stage.frames(2)
    assert not victim.get_node("NpcPerception").get_target()
    victim.take_damage(20.0, rival)
    await stage.frames(2)
    assert victim.get_health() == 30 and victim.get_node("NpcPerception").get_target() == rival
    with pytest.raises(BlockyPlanetError, match="amount"):
        victim.take_damage(-1.0)

    await stage.until(lambda: deaths, frames=3000, pause_ms=1)
    victim.take_damage(5.0)
    await stage.frames(30)
    shots.clear()
    place = victim.global_position
    await stage.frames(90)
    assert deaths == [rival] and not (shots or victim.is_in_group("blue") or victim.collision_layer)
    assert animation_of(victim) == "death" and victim.global_position.distance_to(place) < 0.01
    assert not rival.get_node("NpcPerception").get_target()

    victim.revive()
    await stage.frames(2)
    assert victim.get_health() == 50 and victim.is_in_group("blue") and victim.collision_layer == 2
    assert animation_of(victim) != "death"
    victim.take_damage(1.0, rival)
    await stage.until(lambda: shots, frames=900, pause_ms=1)


async def test_shots_pass_through_friends_and_the_fallen(stage):
    flat_level(stage)
    shooter, friend, fallen, enemy = (add_soldier(stage, 0, z, team="red") for z in (0, 2, 4, 6))
    fallen.team = enemy.team = "player"
    for soldier in shooter, friend, fallen, enemy:
        soldier.get_node("NpcCoverBehavior").automatic = False
    await stage.frames(2)
    gun, ray = shooter.get_node("NpcGun"), (Vector3(0, 1, 0), Vector3(0, 1, 1))
    fallen.take_damage(100.0)
    assert gun.intersect_shot(*ray)["body"] == enemy
    gun.friendly_fire = True
    assert gun.intersect_shot(*ray)["body"] == friend
    friend.take_damage(100.0)
    await stage.frames(2)
    assert gun.intersect_shot(*ray)["body"] == enemy


async def test_each_has_its_own_colour_and_its_model_takes_steps_smoothly(stage):
    region = add_region(stage, 20, Transform3D())
    add_box(region, (20, 0.25, 6), at(0, 0.125, -5))
    add_box(region, (1, 2, 1), at(8, 1, 8))
    bake_navigation(region)
    stage.add(CoverMap(), region)
    red, blue = add_soldier(stage, 0, 0), add_soldier(stage, 4, 0, color=Color.BLUE)
    paints = [it.get_node("Figure/Model/Skeleton3D/Mesh").get_active_material(1) for it in (red, blue)]
    assert [it.albedo_color for it in paints] == [red.color, Color.BLUE]
    red.get_node("NpcNavigator").target_position, offsets = Vector3(0, 0.25, -6), []

    def is_up():
        offsets.append(red.get_node("Figure").position.y)
        return red.global_position.z < -5

    await stage.until(is_up, pause_ms=1)
    await stage.frames(60)
    assert min(offsets) < -0.05 and red.get_node("Figure").position == Vector3.ZERO


async def test_the_guide_s_gun_for_a_player_fells_it(stage):
    flat_level(stage)
    soldier, player = add_soldier(stage, 0, -10, max_health=10.0), stage.add(PlanetCharacter())
    stage.add(NpcGun(), player, name="NpcGun", position=Vector3(0.3, 1.5, 0), spread=0.0)
    stage.add(stage.gdscript(recipe("enemy")).new(), player)
    stage.add(Camera3D(), position=Vector3(0, 1.5, 3), current=True)
    await stage.frames(2)
    await tap(stage, mouse_button, MOUSE_BUTTON_LEFT)
    await stage.until(lambda: not soldier.is_alive(), frames=5)


async def test_a_death_is_heard_close_by_and_a_copy_of_the_dead_is_alive(stage):
    flat_level(stage)
    victim, near, far = (add_soldier(stage, x, -12) for x in (0, 3, 12))
    await stage.frames(5)
    layer = victim.collision_layer
    victim.take_damage(1000.0)
    await stage.frames(6)
    assert [it.get_node("NpcCoverBehavior").get_state() for it in (near, far)] == ["investigating", "idle"]
    twin = stage.add(victim.duplicate(), position=Vector3(-4, 0, -12))
    assert twin.is_alive() and twin.collision_layer == layer and twin.get_node("NpcPerception").can_process()
