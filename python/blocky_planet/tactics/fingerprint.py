"""A digest of all that a bake depends on, to tell when it is out of date."""

from collections.abc import Iterable, Sequence
from operator import attrgetter

import numpy as np

from blocky_planet.blocks import Variant
from blocky_planet.blocks.standard import STANDARD_BLOCKS
from blocky_planet.tactics.colliders import Prop, PropSet
from blocky_planet.tactics.digests import digest, of_places
from blocky_planet.tactics.generation import CoverSettings, Hint
from blocky_planet.tactics.generation.space import REGION_DIAGONAL, Sphere
from blocky_planet.tactics.navmesh import LevelGround
from blocky_planet.tactics.stops import STOPS_ALL
from blocky_planet.tactics.walking import PlanetGround
from blocky_planet.world import World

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
    parts = [repr(settings), terrain_code, *(hint.summary for hint in hints)]
    parts += [of_places([*center, min(radius, 1e9)]) for center, radius in spheres]
    if isinstance(ground.props, PropSet):
        parts += [_of_prop(prop, ground.props.materials) for prop in ground.props.props]
    if isinstance(ground, PlanetGround):
        parts.append(_of_planet(ground.planet, spheres))
    else:
        parts.append(of_places(ground.navigation_triangles))
    return digest("\n".join(sorted(parts)).encode())


def of_hints(hints: Iterable[Hint]) -> str:
    """A sum, since their order does not count and sorting thousands would show in a frame."""
    return f"{sum(map(attrgetter('checksum'), hints)):x}"


def _of_prop(prop: Prop, materials: Sequence[str]) -> str:
    described = of_places(prop.triangles), materials[prop.material_index], prop.health, prop.two_sided
    return repr(described if prop.stops == STOPS_ALL else (*described, prop.stops))


def _of_planet(planet: World, spheres: Sequence[Sphere]) -> str:
    keys = np.sort(planet.store.edited_keys())
    near = np.zeros(len(keys), np.bool_)
    for center, radius in spheres:
        near |= planet.grid.chunk_distances(keys, center) <= radius + REGION_DIAGONAL + _CHUNK_MARGIN
    keys, edits, library = keys[near], b"", planet.library
    if len(keys):
        # A chunk stays edited after its edits are undone.
        blocks = planet.store.read(keys)
        differs = (blocks != planet.terrain.generate(keys)).reshape(len(keys), -1).any(axis=1)
        # By name, since ids move when a type is added.
        used, numbers = np.unique(blocks[differs], return_inverse=True)
        names = np.array([library.names[block] for block in used.tolist()], str)
        ranks = np.argsort(np.argsort(names))[numbers]
        edits = keys[differs].tobytes() + ranks.astype("<u2").tobytes() + " ".join(sorted(names)).encode()
    own = [it for name, it in sorted(library.types.items()) if it != STANDARD_BLOCKS.types.get(name)]
    variants = [_of_variant(it) for block in own for it in block.variants]
    return repr((planet.settings, variants, digest(edits))) + planet.terrain.rules.digest


def _of_variant(variant: Variant) -> tuple[object, ...]:
    block, boxes = variant.block, variant.model and variant.model.boxes
    stops = block.solid, block.blocks_sight, block.stops_bullets
    return variant.name, stops, block.material, block.toughness, boxes
