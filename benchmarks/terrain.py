"""Generating chunks with a game's additions, beside the bare preset."""

from functools import partial

import numpy as np

from benchmarks.figures import Figure, best_seconds
from blocky_planet import Biome, Ore, Planet, Structure, StructureRule, TerrainRules
from blocky_planet.terrain import TerrainPoints, from_preset
from blocky_planet.util.arrays import Flags, Keys

# As many stacks as a worker takes at a time.
_STACKS_PER_CALL = 32
_ROUNDS = 9


@from_preset
def _buried_clay(at: TerrainPoints) -> dict[str, Flags]:
    return {"clay": (at.block == "stone") & (at.depth < 8) & (at.biome == "forest")}


_GROVE = Biome("grove", surface="clay", tree="oak", leaves="red_wool", moisture=(0.5, 1), coverage=0.5)
_CASES = {
    "ore": ("an ore 10 to 60 blocks deep", TerrainRules(ores=[Ore("obsidian", depth=(10, 60))])),
    "biome": ("a biome in patches", TerrainRules(biomes=[_GROVE])),
    "structure": (
        "a structure rule",
        TerrainRules(structures=[StructureRule(Structure(np.full((9, 7, 9), "bricks")))]),
    ),
    "from_preset": ("a function from the preset", TerrainRules(function=_buried_clay)),
}


def _generate(planet: Planet, batches: list[Keys]) -> None:
    for keys in batches:
        planet.terrain.generate(keys)


def measure() -> list[Figure]:
    planets = [Planet(), *(Planet(terrain=rules) for _, rules in _CASES.values())]
    keys = planets[0].grid.chunks_near((90.0, 90.0, 90.0), 110, (96, planets[0].terrain_top))
    batches = np.array_split(keys, len(np.unique(keys >> 16)) // _STACKS_PER_CALL)
    plain, *others = best_seconds([partial(_generate, planet, batches) for planet in planets], _ROUNDS)
    return [
        Figure(
            f"{key}_vs_preset",
            f"Generating with {what}, over without",
            ours / len(keys) * 1e6,
            plain / len(keys) * 1e6,
            "µs a chunk",
        )
        for (key, (what, _)), ours in zip(_CASES.items(), others, strict=True)
    ]
