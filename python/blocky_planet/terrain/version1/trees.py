"""Finds the trees that reach a stack of chunks, and builds their share of each chunk."""

from blocky_planet.checks import Triple
from blocky_planet.grid.cells import column_direction
from blocky_planet.grid.chunks import CHUNK, chunk_size, first_cell
from blocky_planet.grid.layout import Layout, shell_of_layer, shell_side
from blocky_planet.grid.sectors import NO_SECTOR, wrap
from blocky_planet.grid.steps import walk_from
from blocky_planet.jit.decorators import inline, inner
from blocky_planet.terrain.noise import mix
from blocky_planet.terrain.version1.biomes import survey
from blocky_planet.terrain.version1.carving import is_near_cave
from blocky_planet.terrain.version1.presets import NO_TREE, TerrainParameters
from blocky_planet.terrain.version1.species import SIZES, TREE_HEIGHT, TREE_REACH, Species
from blocky_planet.util.arrays import Blocks, Floats, Ints
from blocky_planet.util.vec3 import distance_between, load_row, scaled

# Each square plot of columns has one site for a tree, never on its last row or column.
_PLOT = 5
# Round a corner of the cube, the way to a root is longer than the way from it.
WIDEST_SEARCH = 2 * TREE_REACH + 1
MOST_TREES = 256
# A tree is a row: its root's sector, x, layer and z, its shape, and its quarter turns.
TREE_LENGTH = 6


@inline
def _is_in_clearing(clearings: Floats, up: Triple, ground: int) -> bool:
    """A clearing is a row: its unit vector, its radius at that length, and the layers that it spans."""
    for index in range(len(clearings)):
        is_level = clearings[index, 4] - TREE_HEIGHT < ground < clearings[index, 5]
        if is_level and distance_between(up, load_row(clearings, index)) < clearings[index, 3]:
            return True
    return False


@inner
def find_trees(
    layout: Layout,
    world: TerrainParameters,
    biomes: Floats,
    key: int,
    entrances: Floats,
    clearings: Floats,
    trees: Ints,
) -> int:
    """Lists the trees whose roots are near a chunk's columns, and returns how many there are."""
    sector, shell, first_x, _, first_z = first_cell(layout, key)
    size_x, _, size_z = chunk_size(layout, key)
    root_shell = shell_of_layer(layout, world.sea_level)
    side, finer = shell_side(layout, root_shell), shell - root_shell
    if finer < 0:
        return 0
    low_x, high_x = first_x >> finer, (first_x + size_x - 1) >> finer
    low_z, high_z = first_z >> finer, (first_z + size_z - 1) >> finer
    at_corner = max(min(low_x, side - 1 - high_x), min(low_z, side - 1 - high_z)) <= TREE_REACH
    margin = WIDEST_SEARCH if at_corner else TREE_REACH
    count = 0
    for near_x in range(low_x - margin, high_x + margin + 1):
        for near_z in range(low_z - margin, high_z + margin + 1):
            other, x, z = wrap(sector, side, near_x, near_z)
            luck = mix(mix(mix(world.noise.seed, 4), other), x // _PLOT << 20 | z // _PLOT)
            if other == NO_SECTOR or x % _PLOT != luck & 3 or z % _PLOT != luck >> 2 & 3:
                continue
            column = survey(layout, world, biomes, (other, root_shell, x, z))
            if column.tree == NO_TREE or column.ground > world.sea_level + world.tree_line:
                continue
            up = column_direction(layout, other, root_shell, x, z)
            is_loose = is_near_cave(entrances, scaled(up, column.ground - 0.5))
            if not (is_loose or _is_in_clearing(clearings, up, column.ground)):
                tree = trees[count]
                tree[0], tree[1], tree[2], tree[3] = other, x, column.ground, z
                tree[4], tree[5] = column.tree * SIZES + (luck >> 4) % SIZES, luck >> 8 & 3
                count += 1
    return count


@inner
def build_trees(
    layout: Layout, world: TerrainParameters, species: Species, key: int, trees: Ints, blocks: Blocks
) -> None:
    """Trunks go first and nothing solid is replaced, so no tree cuts into a trunk or the ground."""
    sector, shell, first_x, floor, first_z = first_cell(layout, key)
    root_shell = shell_of_layer(layout, world.sea_level)
    for foliage in range(2):
        for index in range(len(trees)):
            tree = trees[index]
            if not floor - TREE_HEIGHT < tree[2] < floor + CHUNK:
                continue
            root = tree[0], root_shell, tree[1], tree[2], tree[3]
            for row in range(species.starts[tree[4]], species.starts[tree[4] + 1]):
                part = species.parts[row]
                if part[4] != foliage or not 0 <= tree[2] + part[1] - floor < CHUNK:
                    continue
                landing = walk_from(layout, root, tree[5], (part[0], part[1], part[2]))
                other, other_shell, x, layer, z = landing.cell
                if other != sector or other_shell != shell:
                    continue
                for cell_x in range(max(x - first_x, 0), min(x + landing.span - first_x, CHUNK)):
                    for cell_z in range(max(z - first_z, 0), min(z + landing.span - first_z, CHUNK)):
                        place = cell_x << 8 | cell_z << 4 | layer - floor
                        if species.gives_way[blocks[place]]:
                            blocks[place] = part[3]
