"""A planet's terrain_script: rolling hills, with islands in the air above them."""

from typing import Any

from blocky_planet.terrain import TerrainPoints


def terrain(points: TerrainPoints) -> dict[str, Any]:
    hills = 2 + 7 * points.surface_noise(40)
    island = points.surface_noise(24, octaves=2, channel=1) - 0.3
    is_island = (island > 0) & (points.height > 25 - 26 * island) & (points.height < 26)
    # Where several are true, the first one wins.
    return {
        "stone": (points.height < hills - 4) | (is_island & (points.height < 22)),
        "dirt": (points.height < hills - 1) | (is_island & (points.height < 25)),
        "grass": (points.height < hills) | is_island,
        "water": points.height < 0,
    }
