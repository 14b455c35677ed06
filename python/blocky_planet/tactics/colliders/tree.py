"""A bounding volume hierarchy over boxes, laid out depth first so that walking it needs no stack."""

from functools import partial
from typing import NamedTuple

import numpy as np

from blocky_planet.jit.decorators import inline, kernel
from blocky_planet.util.arrays import Floats, Ints, collect

SKIP, FIRST, COUNT = range(3)
"""A node's links: where to go on if it is missed, and its run of items. A leaf skips to the next node."""

_PADDING = 1e-6


class Tree(NamedTuple):
    """The nodes of a bounding volume hierarchy."""

    boxes: Floats
    """The lowest and highest corner of each node, (nodes, 2, 3)."""
    links: Ints
    order: Ints
    """The items, as the leaves list them."""


def bounds_of(corners: Floats, margin: float = 0.0) -> Floats:
    """Boxes round shapes given as (shapes, corners, 3)."""
    return np.stack([corners.min(axis=1) - margin, corners.max(axis=1) + margin], axis=1)


def build_tree(bounds: Floats, leaf_size: int = 1) -> Tree:
    count = len(bounds)
    boxes, links = np.empty((2 * count, 2, 3)), np.empty((2 * count, 3), np.int64)
    order = np.arange(count, dtype=np.int64)
    nodes = _build(bounds, leaf_size, boxes, links, order, np.empty((count, 2), np.int64)) if count else 0
    return Tree(boxes[:nodes], links[:nodes], order)


def overlapping(tree: Tree, boxes: Floats) -> tuple[Ints, Ints]:
    """Pairs of a box and an item whose leaf it touches, in the order of the boxes."""
    pairs = collect(partial(_overlapping, *tree, boxes), 8 * len(boxes), 2)
    return pairs[:, 0].copy(), pairs[:, 1].copy()


@inline
def is_near(boxes: Floats, node: int, point: tuple[float, float, float], reach: float) -> bool:
    for axis in range(3):
        if not boxes[node, 0, axis] - reach <= point[axis] <= boxes[node, 1, axis] + reach:
            return False
    return True


@inline
def _partition(bounds: Floats, order: Ints, first: int, end: int) -> int:
    """Splits a run of items at the middle of the axis along which their centres spread most."""
    widest, split_axis, split_at = 0.0, 0, 0.0
    for axis in range(3):
        low, high = np.inf, -np.inf
        for index in range(first, end):
            center = bounds[order[index], 0, axis] + bounds[order[index], 1, axis]
            low, high = min(low, center), max(high, center)
        if high - low > widest:
            widest, split_axis, split_at = high - low, axis, (low + high) / 2
    middle = first
    for index in range(first, end):
        item = order[index]
        if bounds[item, 0, split_axis] + bounds[item, 1, split_axis] < split_at:
            order[index] = order[middle]
            order[middle] = item
            middle += 1
    return middle if first < middle < end else (first + end) // 2


@kernel
def _build(bounds: Floats, leaf_size: int, boxes: Floats, links: Ints, order: Ints, runs: Ints) -> int:
    runs[0, 0], runs[0, 1] = 0, len(order)
    waiting, nodes = 1, 0
    while waiting:
        waiting -= 1
        first, end = runs[waiting, 0], runs[waiting, 1]
        links[nodes, FIRST], links[nodes, COUNT] = first, end - first
        for axis in range(3):
            low, high = np.inf, -np.inf
            for index in range(first, end):
                low, high = min(low, bounds[order[index], 0, axis]), max(high, bounds[order[index], 1, axis])
            boxes[nodes, 0, axis], boxes[nodes, 1, axis] = low - _PADDING, high + _PADDING
        nodes += 1
        if end - first > leaf_size:
            middle = _partition(bounds, order, first, end)
            runs[waiting, 0], runs[waiting, 1] = middle, end
            runs[waiting + 1, 0], runs[waiting + 1, 1] = first, middle
            waiting += 2
    for node in range(nodes - 1, -1, -1):
        if links[node, COUNT] <= leaf_size:
            links[node, SKIP] = node + 1
        else:
            links[node, SKIP], links[node, COUNT] = links[links[node + 1, SKIP], SKIP], 0
    return nodes


@kernel
def _overlapping(boxes: Floats, links: Ints, order: Ints, queries: Floats, pairs: Ints) -> int:
    """Counts every pair, and writes those that fit."""
    count = 0
    for query in range(len(queries)):
        node = 0
        while node < len(links):
            touches = True
            for axis in range(3):
                touches &= boxes[node, 0, axis] <= queries[query, 1, axis]
                touches &= boxes[node, 1, axis] >= queries[query, 0, axis]
            if not touches:
                node = links[node, SKIP]
                continue
            for index in range(links[node, FIRST], links[node, FIRST] + links[node, COUNT]):
                if count < len(pairs):
                    pairs[count, 0], pairs[count, 1] = query, order[index]
                count += 1
            node += 1
    return count
