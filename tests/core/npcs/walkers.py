"""A crowd of discs that accelerate and collide, on a floor with upright boxes. It needs no engine."""

import time
from itertools import pairwise

import numpy as np

from blocky_planet.npcs.roster import Roster
from blocky_planet.npcs.steering import Notice, Outcome, Steering
from blocky_planet.tactics.body import Body
from blocky_planet.tactics.colliders import Prop, PropSet, shapes
from blocky_planet.tactics.navmesh import LevelGround
from blocky_planet.tactics.routing import Abilities

SECONDS, RADIUS, ACCELERATION = 1 / 60, 0.28, 50.0


# A navigation mesh keeps this far from a floor's edges.
_RIM = np.array([-RADIUS, -RADIUS, RADIUS, RADIUS])


def ground_of(walls, floors):
    """Both are rectangles: the least x and z, and then the greatest."""
    props, corners = [], []
    for rectangles, height, middle in (walls, 3, 1.5), (floors + _RIM, 1, -0.5):
        for x, z, far_x, far_z in rectangles:
            box = shapes.box((far_x - x, height, far_z - z)) + np.array(
                [(x + far_x) / 2, middle, (z + far_z) / 2]
            )
            props.append(Prop(box, convex=True))
    xs, zs = (sorted({it[axis + end] for it in floors for end in (0, 2)}) for axis in (0, 1))
    for x, far_x in pairwise(xs):
        for z, far_z in pairwise(zs):
            if any(it[0] <= x < it[2] and it[1] <= z < it[3] for it in floors):
                corners += [(x, 0, z), (far_x, 0, z), (far_x, 0, far_z), (x, 0, far_z)]
    polygons = np.arange(len(corners)).reshape(-1, 4).tolist()
    return LevelGround(np.array(corners, float), polygons, (0, 1, 0), PropSet(props))


class Walkers:
    def __init__(self, walls=(), floors=((-30, -30, 30, 30),), collide=True):
        self.walls, self.floors = np.array(walls, float).reshape(-1, 4), np.array(floors, float)
        self.ground, self.roster, self.collide = ground_of(walls, floors), Roster(), collide
        self.steering = Steering(self.roster, lambda row: Abilities(Body(radius=RADIUS)))
        self.now, self.count, self.changes = 0.0, 0, []
        self.notices, self.deepest, self.has_fallen, self.cpu = [], 0.0, False, []
        self._speeds = np.zeros((0, 2))

    @property
    def places(self):
        return self.roster.bodies["feet"][: self.count, ::2]

    def add(self, start, goal=None, steered=True, **settings):
        row, self.count = self.roster.add(), self.count + 1
        body = self.roster.bodies[row]
        body["feet"], body["up"], body["forward"] = (start[0], 0, start[1]), (0, 1, 0), (0, 0, -1)
        body["is_here"], body["is_solid"], body["radius"] = True, True, RADIUS
        self._speeds = np.vstack([self._speeds, (0, 0)])
        if steered:
            self.steering.add(row)
            for name, value in settings.items():
                self.steering.agents[name][row] = value
        if goal is not None:
            self.send(row, goal)
        return row

    def send(self, row, goal):
        self.steering.go_to(row, (float(goal[0]), 0.0, float(goal[1])))

    def outcomes(self):
        return [order.outcome for order in self.steering.orders.values()]

    def heard(self, row, notice=Notice.FINISHED):
        return self.notices.count((row, notice))

    def run(self, seconds, until=None):
        """By default until every order has ended. Returns the seconds that it took."""
        start = self.now
        until = until or (lambda: Outcome.UNDER_WAY not in self.outcomes())
        while self.now < start + seconds and not until():
            self.step()
        return self.now - start

    def step(self):
        self.now += SECONDS
        changes, self.changes, began = self.changes, [], time.thread_time()
        self.notices += self.steering.step(self.ground, changes, self.now, SECONDS)
        self.cpu.append(time.thread_time() - began)
        self._wait_for_routes()
        wanted = self.steering.agents["velocity"][: self.count, ::2] - self._speeds
        size = np.linalg.norm(wanted, axis=1, keepdims=True)
        self._speeds += wanted * np.minimum(ACCELERATION * SECONDS / np.maximum(size, 1e-9), 1)
        before = self.places.copy()
        self.places[:] = self._slide(before, self._speeds * SECONDS)
        self._speeds = (self.places - before) / SECONDS
        self.roster.bodies["velocity"][: self.count, ::2] = self._speeds
        # A round foot stands on an edge while its middle is half a radius over.
        places, floors = self.places[:, None], self.floors + 1.5 * _RIM
        is_over = ((floors[:, :2] <= places) & (places <= floors[:, 2:])).all(axis=2)
        self.has_fallen |= not is_over.any(axis=1).all()

    def _slide(self, before, moves):
        """As with character bodies, nobody pushes another: each is only stopped."""
        after = before + moves
        apart = np.linalg.norm(before[:, None] - before, axis=2) + np.eye(self.count) * 9
        self.deepest = max(self.deepest, 2 * RADIUS - apart.min())
        first, second = np.nonzero(apart < 2 * RADIUS + 0.3)
        for _ in range(3):
            if self.collide and len(first):
                normals = (before[second] - before[first]) / np.maximum(apart[first, second, None], 1e-9)
                room = np.maximum(apart[first, second] - 2 * RADIUS, 0) / 2
                excess = np.maximum(((after - before)[first] * normals).sum(axis=1) - room, 0)
                np.subtract.at(after, first, normals * excess[:, None])
            if len(self.walls):
                out = after[:, None] - np.clip(after[:, None], self.walls[:, :2], self.walls[:, 2:])
                size = np.maximum(np.linalg.norm(out, axis=2, keepdims=True), 1e-9)
                after += (out / size * np.maximum(RADIUS - size, 0)).sum(axis=1)
        return after

    def _wait_for_routes(self):
        """Takes the workers' answers before time goes on, so that a run does not depend on their speed."""
        steering = self.steering
        while set(np.flatnonzero(steering.agents["is_searching"]).tolist()) - {
            row for row, route in steering._answers.items() if not (route and route.is_provisional)
        }:
            time.sleep(0.0005)
            steering._answers.update(steering._queue.poll())
