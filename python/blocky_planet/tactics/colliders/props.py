"""Colliders as triangles, and rays against them. Each has its own tree, so a move rebuilds no other."""

import math
import threading
from collections.abc import Iterable, Sequence

import numpy as np

from blocky_planet.jit.decorators import kernel
from blocky_planet.tactics.body import HUMAN, Body
from blocky_planet.tactics.colliders.geometry import area_vectors
from blocky_planet.tactics.colliders.probes import (
    COLUMNS,
    MATERIAL,
    NODE,
    NODES,
    TRIANGLE,
    PropArrays,
    props_obstruct,
    trace_props,
)
from blocky_planet.tactics.colliders.tree import bounds_of, build_tree
from blocky_planet.tactics.hits import Hits
from blocky_planet.tactics.stops import SOLID, STOPS_ALL
from blocky_planet.util.arrays import Flags, Floats, plain_floats
from blocky_planet.util.vec3 import load_row, store_row

DEFAULT_MATERIAL = "prop"

# One list serves every set, so that an index stays valid when a set is replaced.
_materials: list[str] = [DEFAULT_MATERIAL]
_materials_lock = threading.Lock()


class Prop:
    """One collision shape, as triangles that are anticlockwise from outside.

    A closed one is filled. Rays pass through an open one from behind, as in Godot, unless it is two-sided.
    `stops` is from `stops_of`.
    """

    def __init__(
        self,
        triangles: Floats,
        material: str = DEFAULT_MATERIAL,
        health: float = math.inf,
        *,
        convex: bool = False,
        two_sided: bool = False,
        stops: int = STOPS_ALL,
    ) -> None:
        triangles = np.asarray(triangles, np.float64).reshape(-1, 3, 3)
        triangles = triangles[np.isfinite(triangles).all(axis=(1, 2))]
        areas = area_vectors(triangles)
        triangles = triangles[(areas * areas).sum(axis=1) > 1e-20]
        self.tree = build_tree(bounds_of(triangles), leaf_size=4)
        self.triangles: Floats = triangles[self.tree.order]
        self.health, self.convex, self.two_sided = health, convex, two_sided
        self.stops, self.solid = stops, bool(stops >> SOLID & 1)
        self.closed = convex or _is_closed(triangles)
        with _materials_lock:
            if material not in _materials:
                _materials.append(material)
            self.material_index = _materials.index(material)


def _is_closed(triangles: Floats) -> bool:
    """Whether the areas cancel out, round a volume that is on their inner side."""
    areas = area_vectors(triangles)
    total = np.linalg.norm(areas, axis=1).sum()
    volume = ((triangles[:, 0] - triangles[:1, 0]) * areas).sum()
    return bool(np.linalg.norm(areas.sum(axis=0)) < 1e-6 * total and volume > 1e-6 * total)


class PropSet:
    """A level's colliders. It never changes, so any thread may use it. Its methods see the solid ones."""

    def __init__(self, props: Iterable[Prop] = ()) -> None:
        self.props = tuple(prop for prop in props if len(prop.triangles))
        boxes = np.concatenate([np.empty((0, 2, 3)), *(prop.tree.boxes for prop in self.props)])
        links = np.concatenate([np.empty((0, 3), np.int64), *(prop.tree.links for prop in self.props)])
        triangles = np.concatenate([np.empty((0, 3, 3)), *(prop.triangles for prop in self.props)])
        rows = [
            (0, len(p.tree.links), len(p.triangles), p.closed, p.two_sided, p.material_index, p.stops)
            for p in self.props
        ]
        table = np.array(rows, np.int64).reshape(-1, len(COLUMNS))
        table[:, NODE] = table[:, NODES].cumsum() - table[:, NODES]
        table[:, TRIANGLE] = table[:, TRIANGLE].cumsum() - table[:, TRIANGLE]
        self._bounds = boxes[table[:, NODE]]
        top = build_tree(self._bounds)
        health = np.array([prop.health for prop in self.props], np.float64)[top.order]
        self.arrays = PropArrays(top.boxes, top.links, table[top.order], health, (boxes, links, triangles))

    def __len__(self) -> int:
        return len(self.props)

    @property
    def materials(self) -> Sequence[str]:
        return _materials

    def bounds(self) -> Floats:
        """The lowest and highest corner of each prop, solid or not, (props, 2, 3)."""
        return self._bounds.copy()

    def cast(self, origins: Floats, directions: Floats, lengths: Floats) -> Hits:
        count = len(origins)
        if not len(directions) == len(lengths) == count:
            raise ValueError("each ray needs an origin, a direction and a length")
        hits = Hits(np.empty(count), np.zeros((count, 3)), np.zeros(count, np.int64), np.zeros(count))
        origins, directions, lengths = map(plain_floats, (origins, directions, lengths))
        _cast(self.arrays, origins, directions, lengths, hits)
        return hits

    def obstruct(self, feet: Floats, ups: Floats, body: Body = HUMAN) -> Flags:
        """Whether a body that stands at each place would overlap a prop."""
        blocked = np.zeros(len(feet), np.bool_)
        _obstruct(
            self.arrays, body, plain_floats(feet), plain_floats(np.broadcast_to(ups, feet.shape)), blocked
        )
        return blocked


@kernel
def _cast(props: PropArrays, origins: Floats, directions: Floats, lengths: Floats, hits: Hits) -> None:
    for ray in range(len(origins)):
        origin, direction = load_row(origins, ray), load_row(directions, ray)
        distance, normal, prop = trace_props(props, SOLID, origin, direction, lengths[ray])
        hits.distances[ray] = distance if prop >= 0 else np.inf
        if prop >= 0:
            store_row(hits.normals, ray, normal)
            hits.materials[ray], hits.health[ray] = props.table[prop, MATERIAL], props.health[prop]


@kernel
def _obstruct(props: PropArrays, body: Body, feet: Floats, ups: Floats, blocked: Flags) -> None:
    for place in range(len(feet)):
        blocked[place] = props_obstruct(props, body, load_row(feet, place), load_row(ups, place))
