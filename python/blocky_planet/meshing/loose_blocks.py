"""Meshes some blocks as if they were alone on their planet, but in the light that it has there."""

import numpy as np

from blocky_planet.blocks import AIR
from blocky_planet.grid.chunks import CHUNK_VOLUME
from blocky_planet.meshing.gather import GATHERED_LENGTH, gather_chunks
from blocky_planet.meshing.mesher import ChunkMesh, Mesher
from blocky_planet.util.arrays import Blocks, Ints, Keys
from blocky_planet.world import World
from blocky_planet.world.storage.table import COLUMNS, KEY, ROW, VACANT, rehash


def meshes_alone(planet: World, mesher: Mesher, spots: tuple[Keys, Ints], ids: Blocks) -> list[ChunkMesh]:
    keys, rows = np.unique(spots[0], return_inverse=True)
    pool = np.full((1 + len(keys), CHUNK_VOLUME), AIR, np.uint16)
    pool[1 + rows, spots[1]] = ids
    kept = np.zeros((len(keys), COLUMNS), np.int64)
    kept[:, KEY], kept[:, ROW] = keys, 1 + np.arange(len(keys))
    rehash(kept, entries := np.full((2 << len(keys).bit_length(), COLUMNS), VACANT, np.int64))
    # Every chunk with no entry is over this table's top, and so is air.
    table = planet.store.run(lambda own: own)._replace(entries=entries, pool=pool, top=0, core_block=AIR)
    gather_chunks(planet.grid.layout, table, keys, boxes := np.zeros((len(keys), GATHERED_LENGTH), np.uint16))
    batches = mesher.mesh_boxes(keys, boxes, lit=True)
    return [batch.mesh(chunk) for batch in batches for chunk in range(len(batch.keys))]
