"""A digest of all that a bake depends on, to tell when it is out of date."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from blocky_planet.blocks import STANDARD_BLOCKS, Shelter
from blocky_planet.tactics.colliders import Prop, PropSet
from blocky_planet.tactics.generation import CoverSettings, Hint
from blocky_planet.tactics.generation.space import REGION_DIAGONAL, Sphere
from blocky_planet.tactics.navmesh import LevelGround
from blocky_planet.tactics.walking import PlanetGround
from blocky_planet.world import World

# Moving a whole level rounds the places within it differently. Levels are built on round numbers, so
# the steps lie elsewhere.
_STEP, _STEP_ORIGIN = 0.02, 0.0073
# A chunk's half diagonal, and the longest ray of a scan.
_CHUNK_MARGIN = 32.0


def fingerprint(
    ground: PlanetGround | LevelGround,
    settings: CoverSettings,
    hints: Iterable[Hint],
    spheres: Sequence[Sphere],
    terrain_code: str = "",
) -> str:
    """The order of hints and props does not count, nor do edits far from the spheres."""
    parts = [repr(settings), terrain_code, *map(_of_hint, hints)]
    parts += [_of_places([*center, min(radius, 1e9)]) for center, radius in spheres]
    if isinstance(ground.props, PropSet):
        parts += [_of_prop(prop, ground.props.materials) for prop in ground.props.props]
    if isinstance(ground, PlanetGround):
        parts.append(_of_planet(ground.planet, spheres))
    else:
        parts.append(_of_places(ground.navigation_triangles))
    return _digest("\n".join(sorted(parts)).encode())


def _digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=8).hexdigest()


def _of_places(places: ArrayLike) -> str:
    """Hashes positions regardless of their order, because a prop reorders its triangles."""
    steps = np.floor((np.asarray(places) - _STEP_ORIGIN) / _STEP).astype(np.int64)
    rows = steps.reshape(-1, steps.shape[-1])
    return _digest(rows[np.lexsort(rows.T)].tobytes())


def _of_hint(hint: Hint) -> str:
    place = _of_places([*hint.position, *(hint.facing or ()), hint.radius, hint.weight])
    return repr((hint.mode, place, hint.tags, sorted(hint.overrides.items())))


def _of_prop(prop: Prop, materials: Sequence[str]) -> str:
    return repr((_of_places(prop.triangles), materials[prop.material_index], prop.health, prop.two_sided))


def _of_planet(planet: World, spheres: Sequence[Sphere]) -> str:
    keys = np.sort(planet.store.edited_keys())
    near = np.zeros(len(keys), np.bool_)
    for center, radius in spheres:
        near |= planet.grid.chunk_distances(keys, center) <= radius + REGION_DIAGONAL + _CHUNK_MARGIN
    keys, edits = keys[near], b""
    if len(keys):
        # A chunk stays edited after its edits are undone.
        blocks = planet.store.read(keys)
        differs = (blocks != planet.terrain.generate(keys)).reshape(len(keys), -1).any(axis=1)
        edits = keys[differs].tobytes() + blocks[differs].tobytes()
    kinds = [(name, it.solid, it.material, it.toughness) for name, it in planet.library.types.items()]
    usual = {name: it.shelter for name, it in STANDARD_BLOCKS.types.items()}
    unusual = [
        (name, it.shelter.name)
        for name, it in planet.library.types.items()
        if it.shelter != usual.get(name, Shelter.AUTOMATIC)
    ]
    return repr((planet.settings, kinds, _digest(edits), *unusual))
