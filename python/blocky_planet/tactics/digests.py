"""Short hashes of the things that a bake depends on."""

import hashlib

import numpy as np
from numpy.typing import ArrayLike

# Moving a whole level rounds the places within it differently. Levels are built on round numbers, so
# the steps lie elsewhere.
_STEP, _STEP_ORIGIN = 0.02, 0.0073


def digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=8).hexdigest()


def of_places(places: ArrayLike) -> str:
    """Hashes positions regardless of their order, because a prop reorders its triangles."""
    steps = np.floor((np.asarray(places) - _STEP_ORIGIN) / _STEP).astype(np.int64)
    rows = steps.reshape(-1, steps.shape[-1])
    return digest(rows[np.lexsort(rows.T)].tobytes())
