"""Crouching, swimming and digging, slowly, on top of the reference for walking. For bodies of HUMAN size."""

import heapq
import math
from contextlib import closing
from itertools import pairwise

import numpy as np

from blocky_planet.tactics.body import HUMAN, Body
from blocky_planet.tactics.routing import Abilities, Move, RouteQueue
from blocky_planet.tactics.routing.router import Lane
from core.tactics.walking_reference import Walker, unit

SLOW = 2.5
UPRIGHT = Abilities(Body(crouch_height=HUMAN.height))
CRAWLER, SWIMMER = Abilities(), Abilities(can_swim=True)


def digger(dig_cost, body=HUMAN):
    return Abilities(body, False, dig_cost)


def finish(steps):
    try:
        while True:
            next(steps)
    except StopIteration as stop:
        return stop.value


def plan(ground, start, goal, abilities=CRAWLER, **more):
    with closing(RouteQueue(ground)) as queue:
        queue.request(1, start, goal, abilities, **more)
        queue.wait()
        ((_, route),) = queue.poll()
    return route


def plan_far(router, start, goal, abilities=CRAWLER):
    """With no first part, which depends on the worker's speed."""
    return finish(router.plan(tuple(map(float, start)), tuple(map(float, goal)), abilities, Lane.FAR))


def holds(ground, route, abilities=CRAWLER, next_point=1):
    with closing(RouteQueue(ground)) as queue:
        queue.check(1, route, next_point, abilities)
        queue.wait()
        queue.poll()
        return not queue.poll_broken()


def length_of(route, move=None):
    lengths = np.linalg.norm(np.diff(route.points, axis=0), axis=1)
    return lengths.sum() if move is None else lengths[route.moves[1:] == move].sum()


def names_at(planet, points):
    return [planet.get_block(planet.grid.address_at(point)) for point in points]


def dig(planet, route, leg):
    for middle in route.digs[route.dig_legs == leg]:
        planet.set_block(planet.grid.address_at(middle), "air")


class Swimmer(Walker):
    """It stands on water that has more water over it."""

    def is_deep(self, block):
        return "water" in self.name(block) and any("water" in self.name(it) for it in self.above(block))

    def solid(self, *blocks):
        return super().solid(*blocks) or any(map(self.is_deep, blocks))


class Traveller:
    """For a planet that no longer changes."""

    def __init__(self, planet, abilities):
        body, self.abilities = abilities.body, abilities
        self.upright = (Swimmer if abilities.can_swim else Walker)(planet, body)
        self.climbing_out = Swimmer(planet, body._replace(step_height=body.step_height + 1))
        self.low = Walker(planet, body._replace(height=body.crouch_height, step_height=0, max_drop=0))
        self.crouches = body.crouch_height < body.height
        self.feet, self.floor_at = self.upright.feet, self.upright.floor_at

    def stands(self, block):
        return self.upright.is_floor(block) and not self.upright.is_pinched(block)

    def crawls(self, block):
        return self.crouches and self.low.is_floor(block) and not self.low.is_pinched(block)

    def floats(self, block):
        return self.abilities.can_swim and self.upright.is_deep(self.upright.below(block))

    def rates(self, block):
        """What a metre costs of each move that digs nothing."""
        if not self.stands(block):
            return dict.fromkeys(self.low.moves(block) if self.crawls(block) else (), SLOW)
        if self.floats(block):
            return dict.fromkeys(self.climbing_out.moves(block), SLOW)
        sides = self.low.beside(block) if self.crawls(block) else ()
        low = {target: SLOW for target in sides if target in self.low.moves(block)}
        return low | dict.fromkeys(self.upright.moves(block), 1.0)

    def dug_moves(self, block, is_dug_out):
        """Within one shell, among blocks that are wider than the body."""
        walker = self.upright
        for other in walker.beside(block):
            column = [*walker.above(other), other]
            while len(column) < 5:
                column.append(walker.below(column[-1]))
            for rise, target in zip(range(1, -4, -1), column, strict=True):
                if not walker.solid(walker.below(target)) or (rise < -1 and walker.solid(target)):
                    continue
                own = walker.stack(block, 2 + max(rise, 0))[2 * is_dug_out :]
                blocks = [layer[0] for layer in own + walker.stack(target, 2 + max(-rise, 0))]
                if any("water" in walker.name(it) for it in blocks if it not in (block, target)):
                    continue
                hard = [walker.types[walker.name(it)].toughness for it in blocks if walker.solid(it)]
                if hard or is_dug_out:
                    yield target, sum(hard) * self.abilities.dig_cost + 0.01 * len(hard)

    def costs(self, start, limit):
        """Dijkstra's search. A digger may stand on what it has dug away, so its costs are lower bounds."""
        found, queue = {}, [(0.0, start, False)]
        while queue:
            cost, block, is_dug_out = heapq.heappop(queue)
            if block in found or cost > limit:
                continue
            found[block] = cost
            for target, rate in self.rates(block).items():
                heapq.heappush(
                    queue, (cost + rate * math.dist(self.feet(block), self.feet(target)), target, False)
                )
            for target, more in self.dug_moves(block, is_dug_out) if self.abilities.dig_cost else ():
                heapq.heappush(
                    queue, (cost + more + math.dist(self.feet(block), self.feet(target)), target, True)
                )
        return found

    def check_legs(self, route):
        for (start, end), move in zip(pairwise(route.points), route.moves[1:], strict=True):
            first, last = (unit(point) * round(np.linalg.norm(point)) for point in (start, end))
            ends = self.floor_at(first), self.floor_at(last)
            if ends[1] in self.rates(ends[0]):
                floors = ends
            else:
                assert abs(np.linalg.norm(first) - np.linalg.norm(last)) < 0.5
                floors = [self.floor_at(point) for point in np.linspace(first, last, 20)]
            for floor in floors:
                assert self.upright.is_floor(floor) or (move == Move.CROUCH and self.low.is_floor(floor))
                assert move == Move.SWIM or not self.floats(floor)
