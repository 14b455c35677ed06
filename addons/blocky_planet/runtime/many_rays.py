"""Takes batches of rays from the scene's space into a planet's, and their hits back."""

from typing import Any

import numpy as np

from blocky_planet import Planet
from blocky_planet.world.many_rays import checked_rays
from godot import PackedFloat32Array, PackedVector3Array, Transform3D


def cast_in_scene(planet: Planet, placement: Transform3D, rays: tuple[Any, Any, Any]) -> dict[str, Any]:
    origins, directions, reaches = checked_rays(*rays)
    basis, center = placement.basis, np.array([*placement.origin])
    to_scene = np.array([[*basis.x], [*basis.y], [*basis.z]])
    to_planet = np.linalg.inv(to_scene)
    with np.errstate(all="ignore"):  # The planet names the ray that is not finite.
        hits = planet.raycast_many((origins - center) @ to_planet, directions @ to_planet, reaches)
    positions = hits.positions @ to_scene
    positions += np.outer(np.isfinite(hits.distances), center)
    return {
        "positions": PackedVector3Array(positions),
        "normals": PackedVector3Array(hits.normals @ to_scene),
        "distances": PackedFloat32Array(hits.distances),
    }
