"""Things to knock down, and slow ways to count and follow blocks that share no code with the kernels."""

from collections import Counter

import numpy as np

from blocky_planet import Direction, Planet, PlanetSettings
from blocky_planet.collapse import Collapse
from blocky_planet.collapse.codes import NONE
from blocky_planet.collapse.landing import plan_landing
from blocky_planet.collapse.occupancy import NOBODY
from blocky_planet.grid.steps import walk_from
from core.support.reference import unit

MIDDLE, EDGE, CORNER = unit((0.1, 1, 0.05)), unit((1, 1, 0.1)), unit((1, 1, 1))
PLACES = {"middle": MIDDLE, "edge": EDGE, "corner": CORNER, "turned edge": unit((1, 0.1, -1))}


class Site:
    """Stone up to `ground`. Places are steps (right, up, back) from the first cell of air in a direction."""

    def __init__(self, direction=MIDDLE, ground=40, radius=40, sea=False):
        def terrain(at):
            stone = at.height < ground - radius
            return {"stone": stone, "water": ~stone & (at.height < 0) & sea}

        self.terrain, self.ground = terrain, ground
        self.planet = Planet(PlanetSettings(radius=radius), terrain=terrain)
        self.grid, self.collapse = self.planet.grid, Collapse(self.planet, is_on=False)
        self.origin = self.grid.cell_of(self.grid.address_at(direction * (ground + 0.5)))

    def at(self, x, y, z):
        return self.grid.address_of(walk_from(self.grid.layout, self.origin, 0, (x, y, z)).cell)

    def fill(self, name, low, high=None):
        """Both corners are included. A block in a finer shell fills all of its cells there."""
        cells, block = {}, self.planet.library.id_of(name)
        for offset in np.ndindex(*(np.subtract(high or low, low) + 1)):
            landing = walk_from(self.grid.layout, self.origin, 0, tuple(np.add(low, offset).tolist()))
            sector, shell, x, layer, z = landing.cell
            for i, j in np.ndindex(landing.span, landing.span):
                cells[sector, shell, x + i, layer, z + j] = block
        self.planet.set_parts(cells)

    def start(self):
        """What was built so far is how the planet has always been."""
        self.planet.editor.history.clear()
        self.collapse.is_on = True
        return self

    def name(self, *place):
        return self.planet.library.names[self.planet.id_at(self.grid.cell_of(self.at(*place)))]

    def detach(self):
        """Lets all that is cut off come away, and gives the pieces that are falling."""
        collapse = self.collapse
        collapse.resting.clear()
        while collapse.catch_up() and len(collapse.due_keys()):
            survey = collapse.surveyor()()
            assert all(map(collapse.detach, survey.cuts))
            collapse.conclude(survey)
        return [*collapse.pieces.values()]

    def land(self, piece, turn=None, at=None, occupied=NOBODY, **options):
        """`turn` has, as rows, where the piece's axes point along those that it had. Gives what broke."""
        if turn is not None:
            piece.motion = piece.motion._replace(axes=np.array(turn) @ piece.start.axes)
        if at is not None:
            piece.motion = piece.motion._replace(center=self.grid.center(self.at(*at)))
        landing = plan_landing(self.planet, piece, occupied, **options)
        assert self.collapse.land(landing, occupied)
        return Counter(map(self.planet.library.plain_name, piece.ids[landing.codes == NONE].tolist()))

    def blocks(self):
        return built_blocks(self.planet)

    def counts(self):
        return counts_of(self.planet)


def built_blocks(planet):
    """By address, the full names of all that is not as the terrain has it."""
    keys, found = planet.store.edited_keys(), {}
    blocks = planet.store.read(keys)
    for row, index in np.argwhere(blocks != planet.terrain.generate(keys)).tolist():
        key = int(keys[row])
        chunk = key >> 32 & 0xFFFF, key & 0xFFFF, key >> 16 & 0xFFFF
        address = key >> 56, key >> 48 & 0xFF, chunk, (index >> 8, index & 15, index >> 4 & 15)
        floor, side = planet.grid.shell_radii(address[1])
        x, y, z = np.multiply(chunk, 16) + address[3]
        if max(x, y + floor, z) < side:
            found[planet.grid.address_of(planet.grid.cell_of(address))] = planet.library.names[
                blocks[row, index]
            ]
    return found


def counts_of(planet):
    return Counter(name.partition("[")[0] for name in built_blocks(planet).values() if name != "air")


def touching(grid, address):
    return [other for way in Direction for other in grid.neighbors(address, way)]


def lumps_of(grid, addresses):
    """The groups of blocks that share faces."""
    left, lumps = set(addresses), []
    while left:
        lump = [left.pop()]
        for address in lump:
            found = left.intersection(touching(grid, address))
            left -= found
            lump += found
        lumps.append(frozenset(lump))
    return lumps


def loose_lumps(site, addresses):
    """Those with no block on the ground."""
    return {
        lump
        for lump in lumps_of(site.grid, addresses)
        if min(site.grid.cell_of(address)[3] for address in lump) > site.ground
    }


def addresses_of(site, piece):
    return frozenset(site.grid.address_of(tuple(cell)) for cell in piece.cells.tolist())


def tower(direction=MIDDLE, **options):
    """Of 3 x 6 x 3 bricks, on one plank. Digging (0, 0, 0) fells it."""
    site = Site(direction, **options)
    site.fill("planks", (0, 0, 0))
    site.fill("bricks", (-1, 1, -1), (1, 6, 1))
    return site
