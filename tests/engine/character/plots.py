"""Level ground anywhere on a planet, whose blocks are named as a structure's are, and a player to steer."""

import itertools

import numpy as np

from addons.blocky_planet.nodes.planet_character import PlanetCharacter
from blocky_planet import Structure
from blocky_planet.grid.steps import walk_from
from godot import Vector2, Vector3

from .props import add_character, face, put, record

RADIUS, LAYER = 160, 162
# Along the edge, which -z crosses here, blocks are 0.8 m wide. At a shell's floor they are 0.6 m.
PLACES = {
    "middle": ((0.01, 1, 0.01), LAYER),
    "edge": ((0.01, 1, 0.965), LAYER),
    "narrow": ((0.965, 1, 0.01), 122),
}


class Plot:
    """The layer 0 lies on its floor. It is clear from -8 to 11 each way."""

    def __init__(self, planet, place):
        self.planet, self.core, (way, self.layer) = planet, planet.core, PLACES[place]
        self.origin = self.core.grid.address_at(np.array(way) / np.linalg.norm(way) * (self.layer + 0.5))
        blocks = np.full((22, 12, 22), "stone", object)
        blocks[1:-1, 1:, 1:-1] = "air"
        self.core.place(Structure(blocks, origin=(9, 1, 9)), self.origin, air=True)

    def center(self, x, y, z):
        grid = self.core.grid
        cell = walk_from(grid.layout, grid.cell_of(self.origin), 0, (x, y, z)).cell
        return self.planet.to_global(Vector3(*grid.center(grid.address_of(cell)).tolist()))

    def feet(self, x, y, z):
        return self.center(x, y, z).move_toward(self.planet.global_position, 0.5)

    def height(self, position):
        return position.distance_to(self.planet.global_position) - self.layer

    def fill(self, name, xs, ys, zs, **state):
        """`facing` is a step in x and z."""
        for x, y, z in itertools.product(xs, ys, zs):
            own = dict(state)
            if step := own.get("facing"):
                own["facing"] = self.center(x + step[0], y, z + step[1]) - self.center(x, y, z)
            self.planet.set_block(self.center(x, y, z), name, own)

    async def add_player(self, stage, x, y, z, **properties):
        player = add_character(stage, **{"batching": PlanetCharacter.Batching.NEVER} | properties)
        return await put(stage, player, self.feet(x, y, z))

    async def steer(self, stage, player, *places, steps=150):
        """Pushes towards each place in turn, until it is over that or out of steps. Returns the moments."""
        moments = []
        for place in places:
            for _ in range(steps):
                if self.miss(player, *place) < 0.1:
                    break
                face(player, self.feet(*place) - player.global_position)
                moments += await record(stage, player, 1, Vector2(0, 1))
        return moments

    def miss(self, body, x, y, z):
        """Seen from above."""
        return (self.feet(x, y, z) - body.global_position).slide(body.up_direction).length()

    def biggest_jolt(self, moments):
        return np.abs(np.diff([self.height(it.shown) for it in moments])).max()
