"""Finds where structures stand near some boxes.

A plot's luck proposes a site, the ground there accepts it or not, and it then gives way to any accepted site
of a higher rank that it would overlap. None of that depends on what is asked for, or in which order.
"""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from blocky_planet.grid.cells import column_direction, corner_direction
from blocky_planet.grid.layout import Layout, index_at_slope, shell_side
from blocky_planet.grid.sectors import into_sector
from blocky_planet.grid.steps import walk_from
from blocky_planet.jit.decorators import inner, kernel
from blocky_planet.terrain.additions import boxes as box_items
from blocky_planet.terrain.additions.plans import Lattice, Plan
from blocky_planet.terrain.noise import chance, mix
from blocky_planet.terrain.protocol import Ground
from blocky_planet.terrain.version1 import NO_CLEARINGS
from blocky_planet.terrain.version1.mouths import over_mouths
from blocky_planet.terrain.version1.species import TREE_HEIGHT, TREE_REACH
from blocky_planet.util.arrays import Flags, Floats, Ints, collect
from blocky_planet.util.vec3 import distance_between, load_row, store_row

# The items of a site. Until its ground is known, LAYER holds its depth.
SECTOR, SHELL, X, LAYER, Z, TURNS, _LUCK, PLAN, _SITE_LENGTH = range(9)
# A cone is a row, as a clearing is: a unit vector, a radius at that length, and the layers that it spans.
_SPREAD, _LOW, _HIGH, _CONE_LENGTH = range(3, 7)
# In columns: the room that trees leave round a structure, and how far that can be from a chunk with the tree.
_CLEARANCE = TREE_REACH + 1
_TREE_MARGIN = 2 * _CLEARANCE + 2 * TREE_REACH + 1


class Sites(NamedTuple):
    """`rows` are in an order that no query changes, with a cone round each.

    Each of `pairs` is the index of a site, and that of a box or cone that it may reach. They are sorted.
    """

    rows: Ints
    cones: Floats
    pairs: Ints

    def only(self, kept: Flags) -> "Sites":
        pairs = self.pairs[kept[self.pairs[:, 0]]]
        pairs[:, 0] = (np.cumsum(kept) - 1)[pairs[:, 0]]
        return Sites(self.rows[kept], self.cones[kept], pairs)


_NONE = Sites(np.empty((0, _SITE_LENGTH), np.int64), NO_CLEARINGS, np.empty((0, 2), np.int64))


def _joined(parts: Iterable[Sites]) -> Sites:
    whole = _NONE
    for rows, cones, pairs in parts:
        pairs = np.vstack([whole.pairs, pairs + np.array([len(whole.rows), 0])])
        whole = Sites(
            np.vstack([whole.rows, rows]), np.ascontiguousarray(np.vstack([whole.cones, cones])), pairs
        )
    return whole


class SiteFinder:
    """Finds the sites of all of a planet's plans."""

    def __init__(self, ground: Ground, plans: list[Plan], sea_level: int) -> None:
        self._ground, self._plans, self._grid = ground, plans, ground.grid
        self._is_tree = np.array([plan.is_tree for plan in plans], np.bool_)
        shells = range(self._grid.shell_count)
        self._shells = [self._grid.shell_radii(shell) for shell in shells]
        self._widths = [_widest_column(self._grid.layout, shell) for shell in shells]
        self._sea_shell = next(shell for shell in shells if sea_level < self._shells[shell][1])

    def near(self, boxes: Ints, *, has_trees: bool = False, narrowest: int = 0) -> Sites:
        """With `has_trees`, it also gives those whose clearings may hold a tree that reaches a box."""
        if not self._plans:
            return _NONE
        cones = np.empty((len(boxes), _CONE_LENGTH))
        _cones_round(self._grid.layout, boxes, cones)
        if has_trees:
            cones[:, _SPREAD:] += (
                2 * _TREE_MARGIN / self._shells[self._sea_shell][1],
                -TREE_HEIGHT,
                TREE_HEIGHT,
            )
        sites = self._accepted(cones, [plan.width >= narrowest for plan in self._plans])
        return sites.only(~self._outranked(sites)) if len(sites.rows) else sites

    def clearings(self, sites: Sites) -> Floats:
        if not len(sites.rows):
            return NO_CLEARINGS
        clearings = sites.cones.copy()
        clearings[:, _SPREAD] += _CLEARANCE * self._widths[self._sea_shell]
        return clearings

    def _outranked(self, sites: Sites) -> Flags:
        """Trees give way to structures, and not to each other."""
        last = sites.rows[:, PLAN].max()
        rivals = self._accepted(sites.cones, (np.arange(len(self._plans)) <= last) & ~self._is_tree)
        theirs, ours = rivals.pairs.T
        rival, own = rivals.rows[theirs], sites.rows[ours]
        is_higher = np.where(
            rival[:, PLAN] == own[:, PLAN], rival[:, _LUCK] > own[:, _LUCK], rival[:, PLAN] < own[:, PLAN]
        )
        first, second = rivals.cones[theirs], sites.cones[ours]
        x, y, z = (first[:, :_SPREAD] - second[:, :_SPREAD]).T
        overlaps = np.sqrt(x * x + y * y + z * z) < first[:, _SPREAD] + second[:, _SPREAD]
        overlaps &= (first[:, _LOW] < second[:, _HIGH]) & (second[:, _LOW] < first[:, _HIGH])
        outranked = np.zeros(len(sites.rows), np.bool_)
        outranked[ours[is_higher & overlaps]] = True
        return outranked

    def _accepted(self, cones: Floats, wanted: Iterable[bool]) -> Sites:
        found = (
            self._in_shell(number, shell, cones)
            for number, is_wanted in enumerate(wanted)
            for shell in (range(len(self._shells)) if is_wanted else ())
        )
        return _joined(sites for sites in found if len(sites.rows))

    def _in_shell(self, number: int, shell: int, cones: Floats) -> Sites:
        plan, (floor, side), layout = self._plans[number], self._shells[shell], self._grid.layout
        roots = range(max(floor, plan.roots.start), min(side, plan.roots.stop))
        if not roots or side < plan.width:
            return _NONE
        layers = roots.start - plan.below, roots.stop + plan.above
        listed = collect(
            partial(_list_sites, layout, plan.lattice, shell, layers, cones), 2 * len(cones), _SITE_LENGTH
        )
        if not len(listed):
            return _NONE
        places = listed[:, SECTOR] << 48 | listed[:, X] << 24 | listed[:, Z]
        _, firsts, site_of = np.unique(places, return_index=True, return_inverse=True)
        rows, pairs = listed[firsts], np.stack([site_of, listed[:, PLAN]], axis=1)
        probes = np.empty((1 if plan.lattice.half == (0, 0) else 9, len(rows), 3))
        _find_probes(layout, plan.lattice, rows, probes)
        fits, rows[:, LAYER] = self._judge(plan, probes, rows[:, LAYER])
        lows, highs = rows[:, LAYER] - plan.below, rows[:, LAYER] + plan.above
        fits &= (
            (rows[:, LAYER] >= floor) & (rows[:, LAYER] < side) & (lows >= 0) & (highs < self._grid.ceiling)
        )
        rows[:, PLAN] = number
        own = np.column_stack([probes[0], np.full(len(rows), plan.radius * self._widths[shell]), lows, highs])
        return Sites(rows, own, pairs[np.argsort(site_of, kind="stable")]).only(fits)

    def _judge(self, plan: Plan, probes: Floats, depths: Ints) -> tuple[Flags, Ints]:
        """Whether the ground takes each site, and its layer: that of the lowest ground, less its depth."""
        survey, shape = self._ground.survey(probes.reshape(-1, 3)), probes.shape[:2]
        ground, is_wet = survey.ground.reshape(shape), survey.is_wet.reshape(shape)
        lowest = ground.min(axis=0)
        may_be_wet = is_wet[0] & bool(plan.rule.biomes) & (not plan.is_tree)
        stands = (ground.max(axis=0) - lowest <= plan.rule.max_rise) & (may_be_wet | ~is_wet.any(axis=0))
        is_buried = depths > plan.above
        fits = plan.biomes[survey.biome[: len(depths)]] & (stands | is_buried)
        if (preset := self._ground.preset) and (in_view := fits & ~is_buried).any():
            fits[in_view] = ~over_mouths(preset, probes.swapaxes(0, 1)[in_view], ground.T[in_view])
        return fits, lowest - depths


@kernel
def _widest_column(layout: Layout, shell: int) -> float:
    """At length 1. It is in the middle of a sector."""
    return float(layout.walls[len(layout.walls) // 2 + 1]) * (1 << layout.shell_count - shell)


@kernel
def _cones_round(layout: Layout, boxes: Ints, cones: Floats) -> None:
    for index in range(len(boxes)):
        box = boxes[index]
        shell, size_x, size_z = box[box_items.SHELL], box[box_items.SIZE_X], box[box_items.SIZE_Z]
        x, z = 2 * box[box_items.X] + size_x, 2 * box[box_items.Z] + size_z
        store_row(cones, index, corner_direction(layout, box[box_items.SECTOR], shell + 1, x, z))
        # No column is wider than 2 / side radians.
        cones[index, _SPREAD] = (size_x + size_z) / shell_side(layout, shell)
        cones[index, _LOW] = box[box_items.LAYER]
        cones[index, _HIGH] = box[box_items.LAYER] + box[box_items.SIZE_Y]


@inner
def _plots_across(
    layout: Layout, shell: int, spacing: int, way: tuple[float, float], reach: float
) -> tuple[int, int]:
    """The plots along one axis of a sector that may be within reach of a unit vector, and a few more."""
    across, up = way
    if up + reach < 0.57:  # Even the sector's corners are higher.
        return 0, 0
    near, far = max(up - reach, 0.57), up + reach
    low = (across - reach) / (near if across < reach else far)
    high = (across + reach) / (near if across > -reach else far)
    if low > 1 or high < -1:
        return 0, 0
    return index_at_slope(layout, shell, low) // spacing, index_at_slope(layout, shell, high) // spacing + 1


@kernel
def _list_sites(
    layout: Layout, lattice: Lattice, shell: int, layers: tuple[int, int], cones: Floats, sites: Ints
) -> int:
    """Lists a site once for each cone that it may reach, with the index of that cone as its PLAN."""
    count, side, spacing = 0, shell_side(layout, shell), lattice.spacing
    width = _widest_column(layout, shell)
    for cone in range(len(cones)):
        axis, reach = load_row(cones, cone), cones[cone, _SPREAD] + lattice.reach * width
        for sector in range(6 if cones[cone, _LOW] < layers[1] and cones[cone, _HIGH] > layers[0] else 0):
            across_x, up, across_z = into_sector(sector, axis)
            first_x, end_x = _plots_across(layout, shell, spacing, (across_x, up), reach)
            first_z, end_z = _plots_across(layout, shell, spacing, (across_z, up), reach)
            for plot in range((end_x - first_x) * (end_z - first_z)):
                plot_x, plot_z = first_x + plot // (end_z - first_z), first_z + plot % (end_z - first_z)
                luck = mix(mix(lattice.luck, sector << 8 | shell), plot_x << 20 | plot_z)
                x = plot_x * spacing + int(chance(luck, 1) * spacing)
                z = plot_z * spacing + int(chance(luck, 2) * spacing)
                if chance(luck, 0) >= lattice.chance or max(x, z) >= side:
                    continue
                if distance_between(axis, column_direction(layout, sector, shell, x, z)) > reach:
                    continue
                if count < len(sites):
                    site, (least, most) = sites[count], lattice.depth
                    site[SECTOR], site[SHELL], site[X], site[Z] = sector, shell, x, z
                    site[LAYER] = least + int(chance(luck, 3) * (most - least + 1))
                    site[TURNS], site[_LUCK], site[PLAN] = luck >> 8 & lattice.turn_mask, luck, cone
                count += 1
    return count


@kernel
def _find_probes(layout: Layout, lattice: Lattice, sites: Ints, probes: Floats) -> None:
    """The directions of each site, then of the corners of its structure and the middles of its sides."""
    for index in range(len(sites)):
        site = sites[index]
        root = site[SECTOR], site[SHELL], site[X], site[LAYER], site[Z]
        # The site's layer is not known yet, and any in its shell will do.
        rise = shell_side(layout, site[SHELL]) - 1 - site[LAYER]
        for probe in range(len(probes)):
            right, back = (probe // 3 + 1) % 3 - 1, (probe + 1) % 3 - 1
            offset = right * lattice.half[0], rise, back * lattice.half[1]
            sector, shell, x, _, z = walk_from(layout, root, site[TURNS], offset).cell
            store_row(probes[probe], index, column_direction(layout, sector, shell, x, z))
