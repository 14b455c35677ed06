"""Things to knock down, for the engine's tests of collapse."""

from collections import Counter

import numpy as np

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.nodes.radial_gravity import RadialGravity
from blocky_planet.grid.steps import walk_from
from godot import Vector3, load

from ..planet.props import ASKEW

MIDDLE, EDGE, CORNER, SEA = (0.1, 1, 0.05), (1, 1, 0.1), (1, 1, 1), (0.1, -1, 0.05)
RADIUS = 60


def add_flat(stage, parent=None, gravity=10.0, **properties):
    properties = {
        "radius": RADIUS,
        "transform": ASKEW,
        "collapse": True,
        "view_distance": 32,
        "far_terrain": False,
        "terrain_script": load("res://tests/engine/collapse/flat.py"),
        **properties,
    }
    planet = stage.add(BlockyPlanet(), parent, **properties)
    if gravity:
        stage.add(RadialGravity(), planet, strength=gravity)
    return planet


class Yard:
    """Places are steps (right, up, back) from the first cell over sea level in a direction."""

    def __init__(self, planet, direction=MIDDLE):
        self.planet, self.grid = planet, planet.core.grid
        point = np.array(direction) / np.linalg.norm(direction) * (planet.radius + 0.5)
        self.origin = self.grid.cell_of(self.grid.address_at(point))
        self.pieces, self.landings, self.broken = [], [], Counter()
        planet.piece_detached.connect(self.pieces.append)
        planet.piece_landed.connect(lambda position, count: self.landings.append((position, count)))
        planet.blocks_broken.connect(lambda positions, names: self.broken.update(list(names)))

    def cell(self, x, y, z):
        return walk_from(self.grid.layout, self.origin, 0, (x, y, z)).cell

    def at(self, *place):
        return self.planet.to_global(Vector3(*self.grid.center(self.grid.address_of(self.cell(*place)))))

    def fill(self, name, low, high=None):
        steps = np.ndindex(*(np.subtract(high or low, low) + 1))
        cells = [self.cell(*np.add(low, step).tolist()) for step in steps]
        self.planet.core.set_parts(dict.fromkeys(cells, self.planet.core.library.id_of(name)))

    def tower(self, height=10, name="bricks"):
        """Of 3 x 3 blocks, on one plank at (0, 0, 0)."""
        self.fill("planks", (0, 0, 0))
        self.fill(name, (-1, 1, -1), (1, height, 1))
        return self

    def fell(self):
        self.planet.set_block(self.at(0, 0, 0), "air")

    def height_of(self, position):
        return position.distance_to(self.planet.global_position) - self.planet.radius


def counts_of(planet):
    """Of the blocks that the terrain has none of."""
    core = planet.core
    counts = np.bincount(core.store.read(core.store.edited_keys()).ravel())
    found = Counter()
    for block in np.flatnonzero(counts).tolist():
        found[core.library.plain_name(block)] += int(counts[block])
    return Counter(
        {name: n for name, n in found.items() if name not in ("air", "stone") and "water" not in name}
    )


def heights_of(planet, name):
    core = planet.core
    keys = core.store.edited_keys()
    rows, indices = np.nonzero(
        core.library.kinds[core.store.read(keys)] == core.library.kinds[core.library.id_of(name)]
    )
    return core.grid.chunk_floors(keys)[rows] + (indices & 15) - planet.radius


async def until_falling(stage, yard):
    await stage.until(lambda: yard.pieces, frames=2000, pause_ms=2)
    return yard.pieces[-1]


async def until_settled(stage, planet):
    await stage.until(lambda: not planet.is_collapsing(), frames=4000)
    await stage.frames(1)
