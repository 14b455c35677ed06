"""Routes through doors, and diggers among shapes."""

import numpy as np
import pytest

from blocky_planet import BlockType
from blocky_planet.tactics.body import HUMAN, Body
from blocky_planet.tactics.routing import Abilities, Move
from blocky_planet.tactics.walking import PlanetGround
from blocky_planet.tactics.walking.doors import doors_in_way
from core.routing.routing_reference import dig, digger, holds, length_of, names_at, plan
from core.tactics.shapes_reference import corridor, shaped_site

SHY = Abilities(can_open_doors=False)
BLAST_DOOR = BlockType(
    "blast_door", side="metal", states={"open": None}, when={"open=true": {"solid": False}}
)
CUPBOARD = BlockType("cupboard", side="planks", states={"open": None}, when={"open=true": {"side": "log"}})


def route_through(site, abilities):
    ground = PlanetGround(site.planet)
    return ground, plan(ground, site.feet(0, 0, 0), site.feet(0, 0, -9), abilities)


def open_on_the_way(planet, route):
    opened = []
    for leg in np.flatnonzero(route.moves[1:] == Move.OPEN):
        for cell in doors_in_way(planet, HUMAN, *map(tuple, route.points[leg : leg + 2].tolist())):
            address = planet.grid.address_of(cell)
            opened.append(planet.get_block(address))
            planet.set_block_state(address, {"open": True})
    return opened


@pytest.mark.parametrize("name", ["door", "door[facing=south,hinge=right]", "gate", "blast_door"])
def test_a_route_leads_through_a_shut_door_that_it_then_finds(name):
    site = corridor((0, 4, name), (2, 4, "stone"), types=[BLAST_DOOR])
    assert not route_through(site, SHY)[1].reaches_goal
    ground, route = route_through(site, Abilities())
    assert route.reaches_goal and holds(ground, route) and 0 < length_of(route, Move.OPEN) < 2.5
    assert set(open_on_the_way(site.planet, route)) == {name.partition("[")[0]}
    assert holds(ground, route) and not open_on_the_way(site.planet, route)
    route = route_through(site, Abilities())[1]
    assert route.reaches_goal and (route.moves == Move.WALK).all()
    site.planet.set_block_state(site.address(0, 0, -4), {"open": False})
    assert not holds(ground, route)


def test_what_stays_in_the_way_when_open_is_no_door():
    site = corridor((0, 4, "cupboard"), (1, 4, "cupboard"), types=[CUPBOARD])
    assert not route_through(site, Abilities())[1].reaches_goal


def test_a_trapdoor_is_walked_over_and_not_opened():
    site = corridor((-1, 4, "trapdoor[half=top]"), *((up, 4, "air") for up in range(-8, -1)))
    route = route_through(site, Abilities())[1]
    assert route.reaches_goal and (route.moves == Move.WALK).all()


@pytest.mark.parametrize(("gap", "opens"), [(1, False), (6, True)])
def test_a_door_is_worth_only_a_short_detour(gap, opens):
    site = shaped_site()
    site.fill((-9, 0, -4), (9, 2, -4))
    site.fill((0, 0, -4), (0, 1, -4), "air")
    site.fill((gap + 1, 0, -4), (gap + 1, 1, -4), "air")
    site.planet.set_block(site.address(0, 0, -4), "door")
    assert (Move.OPEN in route_through(site, Abilities())[1].moves) == opens


def test_it_crouches_under_a_top_slab_and_onto_a_bottom_one():
    route = route_through(
        corridor((1, 3, "slab[half=top]"), (0, 6, "slab"), (2, 3, "stone"), (2, 6, "stone")), Abilities()
    )[1]
    assert route.reaches_goal and 4 < length_of(route, Move.CROUCH) < 6


def test_a_digger_opens_doors_removes_fences_and_keeps_the_slab_that_it_stands_on():
    slabs = [(0, ahead, "slab") for ahead in (5, 6)]
    site = corridor(
        (0, 1, "door"), (0, 3, "fence"), *slabs, *((up, 7, "dirt") for up in range(6)), (-1, 6, "air")
    )
    ground, route = route_through(site, digger(3, Body(crouch_height=1.8)))
    assert route.reaches_goal and Move.OPEN in route.moves
    assert set(names_at(site.planet, route.digs)) == {"fence", "dirt"}
    open_on_the_way(site.planet, route)
    for leg in np.unique(route.dig_legs):
        dig(site.planet, route, leg)
    assert ground.path(route.points[0], route.points[-1]) is not None


@pytest.mark.parametrize(("rungs", "reaches"), [(8, True), (7, True), (6, False)])
def test_a_climber_takes_a_ladder_that_ends_within_a_block_of_the_top(rungs, reaches):
    site = corridor(
        *((up, ahead, "stone") for up in range(8) for ahead in range(5, 10)), height=11, level=140
    )
    site.fill((0, 0, -4), (0, rungs - 1, -4), "ladder[facing=south]")
    ground, ends, climber = (
        PlanetGround(site.planet),
        (site.feet(0, 0, 0), site.feet(0, 8, -9)),
        Abilities(can_climb=True),
    )
    assert not plan(ground, *ends).reaches_goal
    routes = [plan(ground, *ends[::way], climber) for way in (1, -1)]
    assert [route.reaches_goal for route in routes] == [reaches] * 2
    for route in routes if reaches else ():
        assert length_of(route, Move.CLIMB) == pytest.approx(8, abs=0.1) and holds(ground, route, climber)
    site.fill((0, 5, -4), (0, 5, -4), "trapdoor")
    assert not reaches or not any(holds(ground, route, climber) for route in routes)
