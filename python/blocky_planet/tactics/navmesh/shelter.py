"""Quick tests, by a sample of rays, of what a level's props offer at all. Y is up here."""

import numpy as np

from blocky_planet.tactics.colliders.geometry import area_vectors
from blocky_planet.tactics.colliders.props import PropSet
from blocky_planet.tactics.navmesh.floors import UP, Floors, upright_axes
from blocky_planet.tactics.navmesh.patch import measure_gap
from blocky_planet.util.arrays import Floats

_AXES = upright_axes(np.array([0.0, 1.0, 0.0]))
_SAMPLES = 512
_HEIGHTS = (0.4, 0.7, 1.0)


def has_floor(triangles: Floats, props: PropSet) -> bool:
    """Whether props lie under most of a navigation mesh."""
    return (
        measure_gap(triangles[:: 1 + len(triangles) // _SAMPLES] @ _AXES.T, Floors(props, _AXES)) is not None
    )


def has_shelter(triangles: Floats, props: PropSet) -> bool:
    """Whether a solid prop stands between any two places on a navigation mesh."""
    triangles, floors, random = triangles @ _AXES.T, Floors(props, _AXES), np.random.default_rng(0)
    areas = np.abs(area_vectors(triangles)[:, 2])
    if not areas.sum():
        return False
    chosen = triangles[random.choice(len(areas), _SAMPLES, p=areas / areas.sum())]
    anywhere = np.einsum("ij,ijk->ik", random.dirichlet(np.ones(3), _SAMPLES), chosen)
    # A baked mesh has most of its corners round obstacles, and lists those of one obstacle near each other.
    corners = triangles.reshape(-1, 3)
    firsts = random.integers(len(corners), size=_SAMPLES)
    seconds = (firsts + random.integers(3, 24, _SAMPLES)) % len(corners)
    starts = floors.dropped(np.concatenate([anywhere, corners[firsts]]))[0]
    ends = floors.dropped(np.concatenate([np.roll(anywhere, 1, axis=0), corners[seconds]]))[0]
    lifts = np.resize(_HEIGHTS, len(starts))[:, None] * UP
    return not floors.are_open(starts + lifts, ends + lifts, 0.0).all()
