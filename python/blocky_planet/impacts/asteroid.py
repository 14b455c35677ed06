"""The terrain of a lumpy rock."""

from typing import Any

import numpy as np

from blocky_planet.terrain import TerrainPoints, terrain_heights

MAX_RADIUS = 128
_HIGHEST = 5


@terrain_heights(-MAX_RADIUS // 2, _HIGHEST)
def terrain(at: TerrainPoints) -> dict[str, Any]:
    """Saves hold a fingerprint of it, so it must never change."""
    size = at.radius
    lumps = 0.2 * at.surface_noise(1.1 * size, 1) + 0.13 * at.surface_noise(0.5 * size, 1, channel=1)
    # Longer than it is thick, and askew, so that it is seen to tumble.
    lumps += 0.36 * ((0.8 * at.up[0] + 0.6 * at.up[1]) ** 2 - 1 / 3)
    pits = np.maximum(at.surface_noise(0.35 * size, 1, channel=2) - 0.45, 0)
    is_rock = at.height < np.minimum(size * np.maximum(lumps - 0.25 * pits - 0.09, -0.45), _HIGHEST)
    veins, patches = at.surface_noise(3.5, 1, channel=3), at.surface_noise(0.6 * size, 2, channel=4)
    return {
        "iron_ore": is_rock & (veins > 0.62),
        "gold_ore": is_rock & (veins < -0.85),
        "basalt": is_rock & ((pits > 0) | (patches > 0.4)),
        "gravel": is_rock & (patches < -0.25),
        "stone": is_rock,
    }
