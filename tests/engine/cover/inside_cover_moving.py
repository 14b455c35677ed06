"""Cover, hints, structures, spawn points and a fight, on planets that move, and across a shift."""

import tempfile

import numpy as np

from addons.blocky_planet.nodes.block_structure import BlockStructure
from addons.blocky_planet.nodes.cover_evaluator import CoverEvaluator
from addons.blocky_planet.nodes.cover_hint import CoverHint
from addons.blocky_planet.nodes.cover_map import CoverMap
from addons.blocky_planet.nodes.planet_system import PlanetSystem
from addons.blocky_planet.nodes.spawn_point import SpawnPoint
from blocky_planet import Structure
from godot import Node3D, RigidBody3D, Vector3, seed
from scenes.skirmish import ruins
from scenes.skirmish.planet_skirmish import Demolition
from scenes.skirmish.skirmish import Skirmish, Team

from ..system.props import LEANING, add_body
from .levels import add_box, at

FLOOR = 56.0


def ruined_moon(stage, distance=3000):
    """It passes at 100 m/s or so, and spins. Gives a function for points on its ruins, in its own space."""
    system = stage.add(PlanetSystem(), debris_count=3)
    home = add_body(stage, system, "Home", 32, 10, spin_period=200)
    orbit = {"around": home, "distance": distance, "period": 100}
    moon = add_body(stage, system, "Moon", 48, 10, orbit, spin_period=30, basis=LEANING)
    site = ruins.site_at(moon.core, np.array([0.0, FLOOR, 0.0]))
    ruins.build(moon.core, site)
    return system, home, moon, lambda right, back: Vector3(*site.place(right, back))


def add_npc(stage, planet, place, **properties):
    return stage.add(CoverEvaluator(), stage.add(Node3D(), planet, position=place), **properties)


async def settled(stage, cover_map):
    await stage.frames(5)
    await stage.until(lambda: not cover_map.is_busy(), pause_ms=2)
    await stage.frames(2)


async def test_cover_moves_with_its_planet_and_is_never_made_again(stage):
    system, home, moon, place = ruined_moon(stage)
    home_map, moon_map = stage.add(CoverMap(), home), stage.add(CoverMap(), moon)
    add_box(home, (2, 2, 2), at(0, 45, 0))
    stage.add(CoverHint(), home, position=Vector3(0, 46, 0), mode=CoverHint.Mode.PREFER)
    add_box(moon, (2, 2, 1), at(*place(8, 10) + Vector3.UP))
    crate = add_box(moon, (1.5, 1.5, 1.5), at(*place(-1, 3) + Vector3.UP), kind=RigidBody3D)
    hint = stage.add(CoverHint(), stage.add(Node3D(), moon), position=place(-2, 11), tags=["mine"])
    npc = add_npc(stage, moon, place(0, 12), debug_draw=True)
    await stage.until(lambda: crate.sleeping)
    point = npc.find_cover(moon.to_global(place(0, -12)))
    spot, facing = moon.to_local(point["position"]), point["facing"] * moon.global_basis
    await stage.frames(3)
    assert npc.reserve(point) and point["id"] == moon_map.store.claims.held_by(npc.get_instance_id()).id
    await stage.frames(130)  # Until it has asked for the cover round it.
    await settled(stage, moon_map)
    assert (
        len(moon_map.runtime.source.colliders.props.props) == 2
        and len(home_map.runtime.source.colliders.props.props) == 1
    )
    versions, hints = (moon_map.store.version, moon_map.runtime.level_version), moon_map.runtime.hints.cached

    for center in (None, moon, home):
        system.focus = center
        await stage.frames(40)
        held = npc.get_reserved()
        assert held["position"].distance_to(moon.to_global(spot)) < 0.01
        assert held["facing"].distance_to(moon.global_basis * facing) < 1e-4
        assert npc.is_safe_from(moon.to_global(place(0, -12)))
        assert npc._view.global_transform.is_equal_approx(moon.global_transform)
        assert (moon_map.store.version, moon_map.runtime.level_version) == versions
        assert moon_map.runtime.hints.cached is hints and len(hints) == 1

    def hinted():
        return [moon.to_local(it["position"]) for it in moon_map.get_points() if "mine" in it["tags"]]

    hint.position = place(2, 11)
    assert hinted()[0].distance_to(place(2, 11)) < 0.5
    hint.get_parent().position = place(-2, 11) - place(2, 11)
    await stage.until(lambda: hinted()[0].distance_to(place(-2, 11)) < 0.5, frames=40)

    lost = []
    npc.cover_lost.connect(lost.append)
    npc.get_parent().reparent(stage)
    npc.get_parent().add_to_group("planet_riders")
    assert npc.reserve(npc.find_cover(moon.to_global(place(0, -12))))
    npc.get_parent().global_position = home.surface_point(Vector3.UP)
    await stage.until(lambda: lost, frames=130)
    assert npc.runtime.map is home_map


async def test_an_npc_loses_the_cover_that_an_asteroid_destroys_and_takes_none_behind_debris(stage):
    seed(1)
    system, _, moon, place = ruined_moon(stage, distance=600)
    cover_map, npc, lost = stage.add(CoverMap(), moon), add_npc(stage, moon, place(0, 12)), []
    point = npc.find_cover(moon.to_global(place(0, -12)))
    spot = moon.to_local(point["position"])
    assert npc.reserve(point)
    npc.cover_lost.connect(lambda gone: lost.append(moon.to_local(gone["position"])))
    system.launch_asteroid(point["position"], seconds=0)
    await stage.until(lambda: lost, frames=300, pause_ms=1)
    assert lost[0].distance_to(spot) < 0.01 and not npc.get_reserved()
    pieces = stage.get_tree().get_nodes_in_group("impact_debris")
    for piece in pieces:
        piece.freeze = True
    await stage.frames(5)
    assert pieces and not cover_map.runtime.source.colliders.props.props


async def test_a_structure_and_a_spawn_point_land_as_on_a_still_planet(stage):
    system, home, moon, _ = ruined_moon(stage, distance=20_000)
    system.time = 7
    with tempfile.TemporaryDirectory() as folder:
        Structure(np.full((1, 1, 1), "glass", object)).save(f"{folder}/pane.schem")
        # On the walls between blocks, where any rounding would choose another.
        places = [Vector3(0, 60, 0), Vector3(0, 0, 60), Vector3(-60, 0, 0), Vector3(0, -60, 0)]
        for position in places:
            stage.add(BlockStructure(), moon, file=f"{folder}/pane.schem", position=position)
        await stage.frames(2)
    for position in places:
        assert moon.core.get_block(moon.core.grid.address_at(tuple(position * 1.001))) == "glass"

    moon.get_node("Orbit").distance = 300
    await stage.frames(2)
    under_home = moon.to_local(home.global_position).normalized()
    marker, traveller = stage.add(SpawnPoint(), moon, position=under_home * 75), stage.add(Node3D())
    marker.place(traveller)
    assert traveller.global_position.distance_to(moon.surface_point(moon.global_basis * under_home)) < 0.01


async def test_a_fight_goes_on_while_its_planet_passes_and_across_a_shift(stage):
    system, home, moon, place = ruined_moon(stage)
    await stage.frames(2)
    fight = stage.add(Skirmish(), cover_map=stage.add(CoverMap(), moon), respawn_seconds=2.0)
    demolition, marks, hidden = Demolition(moon, fight), [], set()
    fight.level_shot.connect(lambda position, direction: marks.append(moon.to_local(position)))
    fight.begin([Team([moon.to_global(place(right, back)) for right in (-6, 0, 6)]) for back in (12, -12)])
    hurts, floor = [], Vector3(0, FLOOR, 0)
    for soldier in fight.soldiers:
        soldier.hurt.connect(lambda amount, attacker: hurts.append(amount))

    def have_two_hidden_and_shot():
        for soldier in fight.soldiers:
            assert moon.to_local(soldier.global_position).distance_to(floor) < 40
            point = soldier.get_node("NpcCoverBehavior").get_cover()
            if point and soldier.global_position.distance_to(point["position"]) < 0.3:
                hidden.add(soldier)
        return len(hidden) >= 2 and len(marks) > 10 and hurts

    for system.focus in (home, moon, home):
        await stage.frames(3)
        for seen in hidden, marks, hurts:
            seen.clear()
        await stage.until(have_two_hidden_and_shot, frames=1800, pause_ms=1)
        assert system.get_center() is system.focus
        assert all(mark.distance_to(floor) < 100 for mark in marks)
    assert demolition
