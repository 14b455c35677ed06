"""How much of a body a threat sees. The body's outline is a rectangle that faces the threat."""

from typing import cast

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner
from blocky_planet.tactics.query.threats import heading
from blocky_planet.tactics.scene import Scene, is_blocked, up_at
from blocky_planet.util.arrays import Floats
from blocky_planet.util.vec3 import cross, plus

MARGIN, THIN_MARGIN = 0.06, 0.005
"""Metres to spare round a body or a line of fire. The thin one is for when nothing else is to be had."""
SIDE_STEP = 1.0
HIDDEN, BARELY_HIDDEN, PARTLY_HIDDEN, SEEN = range(4)

Outline = tuple[Triple, float, float]
"""A body's feet, half its width, and its height."""

_SOLE = 0.06


def _fibonacci(count: int, stride: int) -> Floats:
    """An even spread in which no two samples share a row or a column, so that thin gaps are found."""
    across, upwards = np.arange(count) * stride % count, np.arange(count)[::-1]
    return np.column_stack([(2 * across + 1) / count - 1, _SOLE + (1 - _SOLE) * (upwards + 0.5) / count])


# Samples run from -1 to 1 across and from 0 to 1 upwards. Those most often seen come first.
_GROUPS = (
    np.array([(0, 1), (-1, 0.8), (1, 0.8), (-1, 0.588), (1, 0.588), (0, 0.588)]),
    np.array([(-1, 1), (1, 1), (0, 1), (-1, _SOLE), (1, _SOLE), (-1, 0.5), (1, 0.5)]),
    _fibonacci(21, 13),
    _fibonacci(55, 34),
    # A step to one side can show only the head and that side.
    np.array([(-1, 0.8), (0, 1), (-1, 0.588)]),
    np.array([(1, 0.8), (0, 1), (1, 0.588)]),
)
_SAMPLES = np.concatenate(_GROUPS)
_STARTS = np.cumsum([0, *map(len, _GROUPS)])
_VITALS, _RIM, _COARSE, _FINE, _LEFT, _RIGHT = cast(list[int], list(np.arange(len(_GROUPS))))
_FINE_COUNT = len(_GROUPS[_FINE])


@inner
def _count_seen(scene: Scene, kind: int, eye: Triple, outline: Outline, group: int, margin: float) -> int:
    """Only the fine samples are all counted. In the other groups, the first that is seen decides."""
    feet, half_width, height = outline
    up, seen = up_at(scene, feet), 0
    side = cross(heading(feet, eye, up), up)
    for sample in range(_STARTS[group], _STARTS[group + 1]):
        across, upwards = _SAMPLES[sample, 0] * (half_width + margin), _SAMPLES[sample, 1] * (height + margin)
        if not is_blocked(scene, kind, eye, plus(plus(feet, up, upwards), side, across)):
            seen += 1
            if group != _FINE:
                break
    return seen


@inline
def _share_seen(scene: Scene, kind: int, eye: Triple, outline: Outline) -> float:
    """For a body of which something is seen, so it is never 0."""
    return max(_count_seen(scene, kind, eye, outline, _FINE, 0.0), 0.5) / _FINE_COUNT


@inner
def grade(scene: Scene, kind: int, eye: Triple, outline: Outline, most_seen: float) -> tuple[int, float]:
    """How well a body is hidden, and its exposure unless it is SEEN. Its head and chest must never show."""
    if _count_seen(scene, kind, eye, outline, _VITALS, THIN_MARGIN):
        return SEEN, 1.0
    if not _count_seen(scene, kind, eye, outline, _COARSE, 0.0):
        if not _count_seen(scene, kind, eye, outline, _RIM, MARGIN):
            return HIDDEN, 0.0
        if not _count_seen(scene, kind, eye, outline, _RIM, THIN_MARGIN):
            return BARELY_HIDDEN, 0.0
    share = _share_seen(scene, kind, eye, outline)
    return PARTLY_HIDDEN if share <= most_seen else SEEN, share


@inner
def exposure(scene: Scene, kind: int, eye: Triple, outline: Outline) -> float:
    """The share of a body that is seen. It is 0 only if no sample at all is."""
    seen = _count_seen(scene, kind, eye, outline, _FINE, 0.0)
    if not seen and not (
        _count_seen(scene, kind, eye, outline, _RIM, THIN_MARGIN)
        or _count_seen(scene, kind, eye, outline, _VITALS, THIN_MARGIN)
    ):
        return 0.0
    return max(seen, 0.5) / _FINE_COUNT


@inner
def holds_aside(scene: Scene, kind: int, eye: Triple, outline: Outline) -> bool:
    """Whether the head and chest stay hidden when the threat takes a step to either side."""
    up = up_at(scene, eye)
    side = cross(heading(outline[0], eye, up), up)
    return not (
        _count_seen(scene, kind, plus(eye, side, -SIDE_STEP), outline, _LEFT, THIN_MARGIN)
        or _count_seen(scene, kind, plus(eye, side, SIDE_STEP), outline, _RIGHT, THIN_MARGIN)
    )
