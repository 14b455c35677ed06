"""Walking on a planet, slowly, through nothing but its public addresses. Also flat worlds to build on."""

import heapq
import math
from functools import cache

import numpy as np

from blocky_planet import Direction, Planet, PlanetSettings
from blocky_planet.tactics.body import HUMAN
from blocky_planet.terrain import terrain_heights

SIDES = (Direction.RIGHT, Direction.BACK, Direction.LEFT, Direction.FORWARD)


def unit(vector):
    return np.asarray(vector, float) / np.linalg.norm(vector, axis=-1, keepdims=True)


def flat_planet(level, radius=160, projection="equiangular", **options):
    settings = PlanetSettings(radius=radius, projection=projection)
    heights = terrain_heights(level - radius - 1, level - radius + 1)
    return Planet(settings, terrain=heights(lambda at: {"stone": at.height < level - radius}), **options)


class Site:
    """Blocks by their offset from the +Y pole of flat ground. y = 0 is on the floor."""

    def __init__(self, level=150):
        self.planet, self.level = flat_planet(level), level

    def address(self, x, y, z):
        return self.planet.grid.address_of((2, 5, 112 + x, self.level + y, 112 + z))

    def feet(self, x, y, z):
        return unit(self.planet.grid.center(self.address(x, y, z))) * (self.level + y)

    def fill(self, low, high, name="stone"):
        for offset in np.ndindex(*np.subtract(high, low) + 1):
            self.planet.set_block(self.address(*np.add(low, offset).tolist()), name)


class Walker:
    """For a planet that no longer changes."""

    def __init__(self, planet, body=HUMAN):
        self.grid, self.body, self.headroom = planet.grid, body, math.ceil(body.height)
        self.name = cache(planet.get_block)
        self.neighbors = cache(self.grid.neighbors)
        self.outline = cache(self._outline)
        self.types = planet.library.types
        self.feet, self.is_floor, self.moves = cache(self._feet), cache(self._is_floor), cache(self._moves)

    def solid(self, *blocks):
        return any(self.name(block) != "air" and self.types[self.name(block)].solid for block in blocks)

    def above(self, *blocks):
        return [higher for block in blocks for higher in self.neighbors(block, Direction.UP)]

    def stack(self, block, count):
        """The blocks in each of so many layers, from this one up."""
        layers = [[block]]
        while len(layers) < count:
            layers.append(self.above(*layers[-1]))
        return layers

    def is_open(self, block, rise=0):
        """Whether the column has room for the body, as it rises by so much."""
        return not any(self.solid(*layer) for layer in self.stack(block, self.headroom + rise))

    def below(self, block):
        return self.neighbors(block, Direction.DOWN)[0]

    def beside(self, block):
        return [self.neighbors(block, side)[0] for side in SIDES]

    def layer(self, block):
        return round(np.linalg.norm(self.feet(block)))

    def _feet(self, block):
        center = self.grid.center(block)
        return center - unit(center) / 2

    def _is_floor(self, block):
        head = self.stack(block, self.headroom)[-1]
        drowned = any("water" in self.name(part) for part in head)
        return self.solid(self.below(block)) and self.is_open(block) and not drowned

    def is_pinched(self, block):
        """Between two walls that are nearer to each other than a body is wide."""
        walls = [not self.is_open(other) for other in self.beside(block)]
        corners = self.grid.corners(block)[:4]
        for axis, (first, second) in enumerate([(corners[1], corners[2]), (corners[2], corners[3])]):
            width = 2 * abs(unit(np.cross(first, second)) @ self.feet(block))
            if walls[axis] and walls[axis + 2] and width < 2 * self.body.radius:
                return True
        return False

    def landings(self, block, other):
        if not self.is_open(other):
            found = []
            for rise in range(1, int(self.body.step_height) + 1):
                touching = {near for own in self.stack(block, rise + 1)[-1] for near in self.beside(own)}
                tops = self.stack(other, rise + 1)[-1]
                if self.is_open(block, rise):
                    found += [
                        top for top in tops if self.is_floor(top) and (len(tops) == 1 or top in touching)
                    ]
            return found
        own = block
        for _ in range(int(self.body.max_drop) + 1):
            if self.solid(self.below(other)):
                shaft = [other]
                while self.layer(shaft[-1]) < self.layer(block) + self.headroom - 1:
                    shaft += self.above(
                        *(part for part in shaft if self.layer(part) == self.layer(shaft[-1]))
                    )
                return [other] if self.is_floor(other) and other != own and not self.solid(*shaft) else []
            other, own = self.below(other), self.below(own)
        return []

    def _moves(self, block):
        sides = self.beside(block)
        found = [self.landings(block, other) for other in sides]
        moves = [target for targets in found for target in targets]
        for first, second in zip(range(4), (1, 2, 3, 0), strict=True):
            for corner in set(self.beside(sides[first])) & set(self.beside(sides[second])) - {block}:
                for target in self.landings(block, corner):
                    layers = {self.layer(block), self.layer(target)}
                    brushed = [*found[first][:1], *found[second][:1]]
                    rise = max(layers) - self.layer(block)
                    if (
                        len(brushed) == 2
                        and target.shell == block.shell
                        and max(layers) - min(layers) <= 1
                        and all(self.layer(floor) in layers for floor in brushed)
                        and all(
                            self.is_open(self.stack(sides[side], rise + 1)[-1][0]) for side in (first, second)
                        )
                    ):
                        moves.append(target)
        return [target for target in moves if not self.is_pinched(target)]

    def distances(self, start, limit):
        walked, queue = {}, [(0.0, start)]
        while queue:
            distance, block = heapq.heappop(queue)
            if block not in walked and distance <= limit:
                walked[block] = distance
                for target in self.moves(block):
                    heapq.heappush(queue, (distance + math.dist(self.feet(block), self.feet(target)), target))
        return walked

    def floors_near(self, center, radius):
        seen, queue = set(), [self.grid.address_at(center)]
        while queue:
            block = queue.pop()
            if block not in seen and math.dist(self.feet(block), center) <= radius + 1:
                seen.add(block)
                queue += [*self.beside(block), *self.above(block), self.below(block)]
        near = sorted(block for block in seen if math.dist(self.feet(block), center) <= radius)
        return [block for block in near if self.is_floor(block) and not self.is_pinched(block)]

    def floor_at(self, feet):
        return self.grid.address_at(feet + unit(feet) / 2)

    def _outline(self, block):
        corners = self.grid.corners(block)[:4]
        return unit(np.linspace(corners, np.roll(corners, 1, axis=0), 30).reshape(-1, 3))

    def fits(self, feet, radius):
        """Whether an upright cylinder is clear of blocks, by points all round each block that is near."""
        up, level = unit(feet), round(np.linalg.norm(feet))
        for layer in range(level, level + self.headroom):
            own, middle = self.grid.address_at(up * (layer + 0.5)), tuple(up * layer)
            seen, queue = set(), [own]
            while queue:
                block = queue.pop()
                if block not in seen and math.dist(self.feet(block), middle) < radius + 1.4:
                    seen.add(block)
                    queue += self.beside(block)
            outlines = [self.outline(block) for block in seen if self.solid(block)]
            if self.solid(own) or (outlines and np.linalg.norm(outlines - up, axis=2).min() * level < radius):
                return False
        return True
