"""A body among shaped blocks, slowly, by upright lines all over its foot. Also places to build with them."""

import itertools
import math

import numpy as np

from blocky_planet.blocks.models import CUBE
from core.support.shapes import block_id, shape_names
from core.tactics.walking_reference import Site, flat_planet, unit

BARRIERS = ("fence", "wall", "pane", "bars", "gate", "door")
# A shell of the default planet ends at 112, and a chunk at 144.
SEAMS = {
    "chunks": (143, (0.001, 1, 0.002)),
    "an edge": (150, (1, 0.03, -1)),
    "a corner": (150, (-1, -1, 1)),
    "the top of a shell": (111, (0.3, 0.2, 1)),
    "a shell's floor, on an edge": (112, (0.02, 1, 1)),
    "the top of a shell, at a corner": (111, (1, 1, 1)),
}
_TURNS = np.linspace(0, math.tau, 48, endpoint=False)
_RING = np.stack([np.cos(_TURNS), np.sin(_TURNS)], axis=1)
_DISC = np.concatenate([[(0, 0)], _RING, _RING[::2] * 0.75, _RING[1::3] * 0.5, _RING[::6] * 0.25])


def put(planet, address, name):
    """Sets one block, with nothing joined or dropped."""
    key, index = planet.spot_of(planet.grid.cell_of(address))
    keys = np.array([key])

    def paint(_, blocks):
        blocks[0, index] = planet.library.id_of(name)

    planet.apply_edit(keys, paint, planet.grid.cell_of(address)[3] + 1)


def furnish(planet, center, random, count, without=None):
    kinds = [
        *shape_names(),
        ["stone"],
        ["air"],
        *(it for it in shape_names() if "stairs" in it or "ramp" in it),
    ]
    kinds = [it for it in kinds if not (without and without in it[0])]
    for offset in random.uniform(-3.2, 3.2, (count, 3)):
        point = unit(center + offset) * (
            np.linalg.norm(center) + random.choice([0.5, 0.5, 0.5, -0.5, 1.5, 2.5])
        )
        put(planet, planet.grid.address_at(point), str(random.choice(kinds[random.integers(len(kinds))])))


def shaped_site(level=150, types=()):
    site = Site(level)
    if types:
        site.planet = flat_planet(level, blocks=types)
    return site


def corridor(*blocks, height=5, **options):
    """Leads along -z from (0, 0, 0) to (0, 0, -9) between walls. Each block is (up, ahead, name)."""
    site = shaped_site(**options)
    site.fill((-1, 0, -10), (1, height, 1))
    site.fill((0, 0, -9), (0, height, 0), "air")
    for up, ahead, name in blocks:
        site.planet.set_block(site.address(0, up, -ahead), name)
    return site


class Shapes:
    """The solid boxes round a point of a planet that no longer changes."""

    def __init__(self, planet, center, reach):
        self.grid, library, rows = planet.grid, planet.library, []
        up = unit(center)
        east = unit(np.cross(up, (0.3, 0.5, 0.81)))
        across, level = np.arange(-reach, reach, 0.45), round(np.linalg.norm(center))
        ways = unit(
            [center + east * x + np.cross(up, east) * z for x, z in itertools.product(across, across)]
        )
        self.addresses = {
            planet.grid.address_at(way * (layer + 0.5)) for way in ways for layer in (level - 2, level + 3)
        }
        for address in list(self.addresses):
            way, layer = unit(self.grid.center(address)), self.grid.cell_of(address)[3]
            self.addresses |= {self.grid.address_at(way * (other + 0.5)) for other in range(level - 2, layer)}
        for address in self.addresses:
            if library.solid[block := block_id(planet, address)]:
                variant, corners = library.variant_of(block), self.grid.corners(address)
                is_thin = variant.type.name in BARRIERS or variant.state.get("open") == "true"
                face = np.eye(3)[address.sector // 2] * (-1) ** address.sector
                start, right, _, back = (corner / (corner @ face) for corner in corners[4:])
                axes = [(it - start) / ((it - start) @ (it - start)) for it in (right, back)]
                frame = *face, *start, *axes[0], *axes[1], self.grid.cell_of(address)[3], is_thin
                for box in (variant.model or CUBE).boxes:
                    rows.append(
                        (*frame, *box.low, *box.high, *(box.cut or (0, 0, 0, 1)), *unit(corners.mean(axis=0)))
                    )
        self.rows = np.array(rows, float)

    def spans(self, place, radius):
        """The bottom, top and thinness of each box that a disc overlaps."""
        up = unit(place)
        rows = self.rows[
            np.linalg.norm(self.rows[:, -3:] - up, axis=1) * np.linalg.norm(place) < radius + 1.6
        ]
        east = unit(np.cross(up, (0.3, 0.5, 0.81)))
        lines = place + (_DISC if radius else _DISC[:1]) @ np.array([east, np.cross(up, east)]) * radius
        on_cube = lines[:, None] / (lines @ rows[:, :3].T)[..., None] - rows[:, 3:6]
        x, z = (on_cube * rows[:, 6:9]).sum(axis=2), (on_cube * rows[:, 9:12]).sum(axis=2)
        low, high, cut = rows[:, 14:17].T - 1e-6, rows[:, 17:20].T + 1e-6, rows[:, 20:24].T
        end = (cut[3] - cut[0] * x - cut[2] * z) / np.where(cut[1] == 0, 1, cut[1])
        bottoms = np.where(cut[1] < 0, np.maximum(end, low[1]), low[1])
        tops = np.where(cut[1] > 0, np.minimum(end, high[1]), high[1])
        inside = (low[0] <= x) & (x <= high[0]) & (low[2] <= z) & (z <= high[2]) & (bottoms < tops)
        bottoms, tops = np.where(inside, bottoms, 9).min(axis=0), np.where(inside, tops, -9).max(axis=0)
        met = inside.any(axis=0)
        return (bottoms + rows[:, 12])[met], (tops + rows[:, 12])[met], rows[met, 13] > 0

    def touches(self, feet, radius, low, high):
        bottoms, tops, _ = self.spans(feet, radius)
        height = np.linalg.norm(feet)
        return bool(((tops > height + low) & (bottoms < height + high)).any())

    def rest(self, place, height, radius, body_height):
        """Where a body at this height comes to rest, and whether it had to rise onto a barrier."""
        bottoms, tops, is_thin = self.spans(unit(place) * height, radius)
        is_on_barrier = False
        while (hit := (tops > height + 0.01) & (bottoms < height + body_height - 0.01)).any():
            height = tops[hit].max()
            is_on_barrier = is_thin[hit & (tops > height - 0.01)].all()
        return tops[tops < height + 0.01].max(initial=0), is_on_barrier

    def walk(self, points, height, radius, body_height, stride=0.06):
        """Gives the heights along a path, with infinity from where it is stopped by a barrier."""
        heights = [self.rest(points[0], height, radius, body_height)[0]]
        for start, end in itertools.pairwise(points):
            count = int(np.linalg.norm(unit(end) - unit(start)) * height / stride) + 2
            for last, place in itertools.pairwise(np.linspace(unit(start), unit(end), count)):
                rest, is_on_barrier = self.rest(place, heights[-1], radius, body_height)
                has_risen = rest > heights[-1] + 0.01
                if is_on_barrier or (
                    has_risen and self.touches(unit(last) * rest, radius, 0, body_height - 0.02)
                ):
                    return np.array([*heights, math.inf])
                heights.append(max(rest, 1))
        return np.array(heights)
