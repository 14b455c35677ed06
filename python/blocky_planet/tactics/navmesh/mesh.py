"""Walkable triangles, and the ways between them. Z is up here."""

from typing import NamedTuple

import numpy as np

from blocky_planet.jit.decorators import inline, kernel
from blocky_planet.tactics.colliders.tree import Tree
from blocky_planet.tactics.navmesh.joining import Joins
from blocky_planet.util.arrays import Flags, Floats, Ints

STOPS = 7
"""Points on each portal. Stop s of portal p is numbered p * STOPS + s."""


class Links(NamedTuple):
    """Each link's two ends on the mesh, their triangles, and whether it may be taken from each end."""

    ends: Floats
    triangles: Ints
    ways: Flags


class Graph(NamedTuple):
    """The portals, as the search reads them. Links come last, as portals from their start to their end."""

    portals: Floats
    portal_triangles: Ints
    first_link: int
    stops: Floats
    """Where each stop is. A link's first stop is at its end, and its second at its start."""
    exits: Ints
    """Each triangle's portals, from its `first_exits` to the next one's: twice the portal, plus the side."""
    first_exits: Ints
    islands: Ints
    """Triangles with different numbers have no way between them."""


class WalkMesh:
    """A navigation mesh for one kind of body. `ways` says whether each portal is open from each side."""

    def __init__(
        self, triangles: Floats, tree: Tree, traits: Floats, joins: Joins, ways: Flags, links: Links
    ) -> None:
        self.triangles, self.tree, self.traits, self.links = triangles, tree, traits, links
        portals = np.concatenate([joins.portals, links.ends])
        pairs, ways = np.concatenate([joins.triangles, links.triangles]), np.concatenate([ways, links.ways])
        stops = portals[:, :1] + np.diff(portals, axis=1) * np.linspace(0.005, 0.995, STOPS)[:, None]
        stops[len(joins.portals) :, :2] = links.ends[:, ::-1]
        exits = np.flatnonzero(ways)
        exits = exits[np.argsort(pairs.ravel()[exits], kind="stable")]
        first_exits = np.searchsorted(pairs.ravel()[exits], np.arange(len(triangles) + 1))
        islands = np.arange(len(triangles))
        _number_islands(pairs[ways.any(axis=1)], islands)
        self.graph = Graph(
            portals, pairs, len(joins.portals), stops.reshape(-1, 3), exits, first_exits, islands
        )


@inline
def _root(parents: Ints, item: int) -> int:
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = parents[item]
    return item


@kernel
def _number_islands(pairs: Ints, islands: Ints) -> None:
    """By union and find. Each triangle starts with its own number."""
    for pair in range(len(pairs)):
        first, second = _root(islands, pairs[pair, 0]), _root(islands, pairs[pair, 1])
        islands[max(first, second)] = min(first, second)
    for triangle in range(len(islands)):
        islands[triangle] = _root(islands, triangle)
