"""A flat level of turned boxes and pillars, with slow rays and fits of its own to judge queries by."""

import numpy as np

from blocky_planet.tactics.body import HUMAN
from blocky_planet.tactics.colliders import Prop, PropSet, shapes
from blocky_planet.tactics.navmesh import LevelGround
from blocky_planet.tactics.query import CoverSearch, Querier, Query, Sight
from blocky_planet.tactics.stops import STOPS_ALL
from blocky_planet.tactics.store import CoverStore
from core.tactics.baking import generate

UP = np.array([0.0, 1.0, 0.0])
HALF = 25


def turned(angle):
    return np.array([(np.cos(angle), 0, -np.sin(angle)), (0, 1, 0), (np.sin(angle), 0, np.cos(angle))])


class Yard:
    def __init__(self):
        self.boxes, self.props = [], []
        self.box((0, -0.5, 0), (2 * HALF, 1, 2 * HALF))

    def box(self, center, size, angle=0.0, stops=STOPS_ALL):
        self.boxes.append((np.array(center, float), np.array(size, float) / 2, turned(angle)))
        self.props.append(Prop(shapes.box(size) @ turned(angle) + center, convex=True, stops=stops))
        return self

    def finish(self, stored=True):
        corners = np.array([(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1)], float) * HALF
        self.ground, self.store = (
            LevelGround(corners, [range(4)], (0, 1, 0), PropSet(self.props)),
            CoverStore(),
        )
        if stored:
            bake = generate(self.ground, (0, 0, 0), 2 * HALF)
            self.store.materials = bake.materials
            self.store.add(bake.points)
        return self

    def search(self, start, threats, body=HUMAN, **query):
        asker = Querier(start, 1, body)
        return CoverSearch(
            self.store.nearby(start, 99), Sight(self.ground, threats), Query(**query), asker
        ).run()

    def choice(self, start, threat, body=HUMAN, **query):
        return self.search(start, [threat], body, **query).choice

    def blocked(self, start, ends):
        ends, hit = np.reshape(ends, (-1, 3)), False
        for center, half, axes in self.boxes:
            origin, steps = (start - center) @ axes.T, (ends - start) @ axes.T
            crossings = (np.array([-half, half]) - origin)[:, None] / np.where(steps == 0, 1e-30, steps)
            enter, leave = crossings.min(axis=0).max(axis=1), crossings.max(axis=0).min(axis=1)
            hit = hit | (enter >= 0) & (enter <= leave) & (enter <= 1)
        return hit

    def seen(self, feet, eye, half_width=0.22, height=0.85):
        """The share of a fine grid over a body's outline that an eye sees."""
        side = np.cross(np.subtract(eye, feet), UP)
        across, upwards = np.meshgrid(np.linspace(-1, 1, 41), np.linspace(0.06, 1, 23))
        parts = (
            feet + np.outer(upwards, UP) * height + np.outer(across, side / np.linalg.norm(side)) * half_width
        )
        return 1 - self.blocked(np.array(eye, float), parts).mean()

    def room_at(self, feet):
        """The level distance to the nearest box, other than the floor."""
        gaps = (
            np.maximum(np.abs((feet - center) @ axes.T) - half, 0) for center, half, axes in self.boxes[1:]
        )
        return min(np.hypot(x, z) for x, _, z in gaps)
