"""A `Ground` of boxes on a plain, worked out exactly, in any orientation."""

import numpy as np

from blocky_planet.tactics.colliders import Prop, PropSet, shapes
from blocky_planet.tactics.ground import Edges
from blocky_planet.tactics.hits import Hits
from blocky_planet.tactics.scene import flat_scene

CLEARANCE = 0.4
PLAIN = ((-300, -1, -300), (300, 0, 300))


class BoxGround:
    """Boxes are (low, high) with Y up, before `turn` and `shift`. Floors are stone, and boxes wood."""

    materials = ("stone", "wood")
    _made_from = None

    def __init__(self, boxes, floors=(PLAIN,), turn=None, shift=(0, 0, 0), overshoot=CLEARANCE):
        self.boxes, self.floors, self.overshoot = list(boxes), list(floors), overshoot
        self.turn, self.shift = np.eye(3) if turn is None else turn, np.array(shift, float)

    def placed(self, points):
        return np.asarray(points, float) @ self.turn.T + self.shift

    def local(self, points):
        return (np.asarray(points, float) - self.shift) @ self.turn

    def up_at(self, points):
        return np.tile(self.turn[:, 1], (len(points), 1))

    def cast(self, origins, directions, lengths):
        solids = np.array(self.floors + self.boxes, float)
        starts, headings = self.local(origins), directions @ self.turn
        headings = np.where(np.abs(headings) < 1e-12, 1e-12, headings)
        crossings = (solids[None] - starts[:, None, None]) / headings[:, None, None]
        entries, exits = crossings.min(axis=2), crossings.max(axis=2).min(axis=2)
        first = np.maximum(entries.max(axis=2), 0)
        first[(first > exits) | (first > lengths[:, None])] = np.inf
        rows, nearest = np.arange(len(starts)), first.argmin(axis=1)
        normals = -np.eye(3)[entries[rows, nearest].argmax(axis=1)] * np.sign(headings)
        is_box = nearest >= len(self.floors)
        return Hits(first[rows, nearest], normals @ self.turn.T, is_box * 1, np.where(is_box, 40.0, np.inf))

    def run(self, kernel, *arguments):
        solids = np.array(self.floors + self.boxes, float)
        if self._made_from != solids.tobytes():
            kinds = [("stone", np.inf)] * len(self.floors) + [("wood", 40.0)] * len(self.boxes)
            boxes = (self.placed(shapes.box(high - low) + (low + high) / 2) for low, high in solids)
            props = PropSet(Prop(box, *kind, convex=True) for box, kind in zip(boxes, kinds, strict=True))
            scene = flat_scene(props.arrays, 0, tuple(self.turn[:, 1].tolist()))
            indices = np.array([name == "wood" for name in props.materials], np.int64)
            self._made_from, self._scene = (
                solids.tobytes(),
                scene._replace(materials=(*scene.materials[:2], indices)),
            )
        return kernel(self._scene, *arguments)

    def edges(self, center, radius, box=None):
        """In pieces of a metre at most, and only those within the radius and the box."""
        lines = []
        for low, high in self.boxes:
            lines += _ring(low, high, low[1], CLEARANCE, self.overshoot)
        for low, high in self.floors:
            lines += [line[::-1] for line in _ring(low, high, high[1], -CLEARANCE, -CLEARANCE)]
        marks = [np.linspace(a, b, int(np.ceil(np.linalg.norm(b - a))) + 1) for a, b in lines]
        starts = np.concatenate([line[:-1] for line in marks])
        ends = np.concatenate([line[1:] for line in marks])
        middles = (starts + ends) / 2
        kept = self._are_free(middles) & (
            np.linalg.norm(self.placed(middles) - center, axis=1) <= radius + 0.5
        )
        if box is not None:
            kept &= ((self.placed(middles) > box[0] - 0.5) & (self.placed(middles) < box[1] + 0.5)).all(
                axis=1
            )
        return Edges(self.placed(starts[kept]), self.placed(ends[kept]))

    def standing_places(self, center, radius, spacing):
        marks = np.arange(-20, 20, spacing) + 0.11
        places = np.stack(np.meshgrid(marks, [0.0], marks), axis=-1).reshape(-1, 3)
        places = self.placed(places[self._are_free(places)])
        return places[np.linalg.norm(places - center, axis=1) <= radius]

    def _are_free(self, feet):
        free = np.ones(len(feet), bool)
        for low, high in self.boxes:
            free &= ~((feet > np.subtract(low, 0.3)) & (feet < np.add(high, (0.3, -0.01, 0.3)))).all(axis=1)
        return free


def _ring(low, high, y, out, past):
    """The four sides of a box, with the box on their right."""
    (x0, _, z0), (x1, _, z1) = low, high
    sides = [
        ((x0 - past, z0 - out), (x1 + past, z0 - out)),
        ((x1 + out, z0 - past), (x1 + out, z1 + past)),
        ((x1 + past, z1 + out), (x0 - past, z1 + out)),
        ((x0 - out, z1 + past), (x0 - out, z0 - past)),
    ]
    return [tuple(np.array([x, y, z], float) for x, z in side) for side in sides]


def wall(x0, x1, height, z=0.0, thickness=0.3, floor=0.0):
    return (x0, floor, z), (x1, floor + height, z + thickness)
