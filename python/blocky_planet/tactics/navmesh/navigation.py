"""A navigation map as plain data, in the source's space and in metres. The defaults are Godot's."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.util.arrays import Floats, Ints

Polygons = Iterable[Sequence[int]] | Ints


class Agent(NamedTuple):
    """What a mesh was baked for."""

    radius: float = 0.5
    height: float = 1.5
    climb: float = 0.25
    stretch: float = 1.0
    """The mesh keeps up to this many radii from walls, if its region is scaled more one way than another."""


class Region:
    """One navigation mesh. It never changes, so a mesh that is baked again or moved is a new region.

    Polygons are convex, and list indices of vertices, either way round. Its edges join those of another
    region that lie within `margin`. Edges with the same ends always join.
    """

    def __init__(
        self,
        vertices: Floats,
        polygons: Polygons,
        layers: int = 1,
        agent: Agent = Agent(),  # noqa: B008
        margin: float = 0.25,
    ) -> None:
        vertices = np.asarray(vertices, np.float64).reshape(-1, 3)
        if not np.isfinite(vertices).all():
            raise BlockyPlanetError("the navigation mesh has a vertex that is not finite: bake it again")
        corners = _fans(polygons)
        if len(missing := corners[(corners < 0) | (corners >= len(vertices))]):
            raise BlockyPlanetError(f"the navigation mesh has no vertex {missing[0]}: bake it again")
        self.triangles: Floats = vertices[corners]
        self.bounds: Floats = np.array([vertices.min(0, initial=np.inf), vertices.max(0, initial=-np.inf)])
        self.layers, self.agent, self.margin = layers, agent, margin


class Link(NamedTuple):
    """A way between two places that needs no floor, such as a jump or a ladder."""

    start: Triple
    end: Triple
    is_two_way: bool = True
    layers: int = 1


class Navigation(NamedTuple):
    """A link joins the mesh at the nearest place within `link_reach` of each of its ends."""

    regions: tuple[Region, ...] = ()
    links: tuple[Link, ...] = ()
    link_reach: float = 1.0


def _fans(polygons: Polygons) -> Ints:
    if isinstance(polygons, np.ndarray) and polygons.shape[1:] == (3,):
        return polygons
    corners = [(each[0], each[at - 1], each[at]) for each in polygons for at in range(2, len(each))]
    return np.array(corners, np.int64).reshape(-1, 3)
