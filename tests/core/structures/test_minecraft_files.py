"""Where the blocks of .litematic, .schematic and .nbt files go."""

import gzip

import numpy as np
import pytest

from blocky_planet import Planet, Structure
from core.structures.loaded import blocks_of
from core.structures.structure_files import (
    litematic,
    mcedit,
    palette_entry,
    region,
    schem,
    short,
    structure_nbt,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*Stand-ins")

EAST_DOOR = "door[facing=east,hinge=right,open=true]"
EAST_DOOR_TOP = "door[facing=east,hinge=right,open=true,part=upper]"


def random_box(kinds, size=(13, 11, 17)):
    """Returns a palette, numbers by [x, y, z], and the names that those should become."""
    names = np.array(["air", *(f"kind_{n}" for n in range(1, kinds))], object)
    numbers = np.random.default_rng(kinds).integers(0, kinds, size)
    numbers[-1, -1, -1] = kinds - 1
    return ["air", *(f"blocky_planet:{name}" for name in names[1:])], numbers, names[numbers]


def names_of(data, name):
    return Structure.from_bytes(data, name).to_array(states=True)


@pytest.mark.parametrize("padded", [False, True])
@pytest.mark.parametrize(("kinds", "bits"), [(2, 1), (2, 2), (4, 2), (5, 3), (32, 5), (33, 6), (1500, 11)])
def test_a_litematics_numbers_are_unpacked(kinds, bits, padded):
    states, numbers, expected = random_box(kinds)
    packed = region((0, 0, 0), numbers.shape, states, numbers.transpose(1, 2, 0).ravel(), bits, padded)
    assert np.array_equal(names_of(gzip.compress(litematic(packed)), "a.litematic"), expected)


def test_regions_reach_back_by_negative_sizes_and_overlap():
    data = litematic(
        region((10, 5, -3), (-2, -1, -2), ["air", "stone", "sand"], [1, 0, 0, 2]),
        region((10, 5, -3), (2, 2, 1), ["air", "glass"], [0, 1, 1, 0]),
        region((9, 5, -4), (1, 1, 1), ["air", "dirt", "stone"], [1]),
        region((0, 0, 0), (0, 4, 4), ["air"], [0]),
    )
    expected = {(0, 0, 0): "dirt", (1, 0, 1): "sand", (2, 0, 1): "glass", (1, 1, 1): "glass"}
    assert blocks_of(data, "a.litematic") == expected
    assert Structure.from_bytes(data, "a.litematic").origin == (1, 0, 1)


def test_a_structure_block_lists_its_blocks_in_any_order():
    states, numbers, expected = random_box(40, (40, 30, 31))
    places = np.random.default_rng(1).permutation(np.argwhere(numbers)).tolist()
    data = structure_nbt(numbers.shape, states, {tuple(at): int(numbers[*at]) for at in places})
    assert np.array_equal(Structure.from_bytes(data, "a.nbt").to_array(), expected)


def test_the_first_of_several_palettes_is_taken_and_voids_are_air():
    palettes = [[palette_entry(name), palette_entry("structure_void")] for name in ("sand", "stone")]
    data = structure_nbt((3, 1, 1), [], {(0, 0, 0): 1, (2, 0, 0): 0}, palettes=palettes)
    assert blocks_of(data, "a.nbt") == {(2, 0, 0): "sand"}


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.nbt", structure_nbt((1, 3, 1), ["air", "sand"], {(0, 0, 0): 0, (0, 2, 0): 1})),
        ("a.schem", schem(2, (1, 3, 1), {"air": 0, "structure_void": 1, "sand": 2}, range(3))),
        ("a.litematic", litematic(*(region((0, 2 * n, 0), (1, 1, 1), ["air", "sand"], [n]) for n in (0, 1)))),
    ],
)
def test_a_void_leaves_the_ground_that_air_clears(name, data, tmp_path):
    Structure.from_bytes(data, name).save(tmp_path / "a.schem")
    structure, planet = (
        Structure.load(tmp_path / "a.schem"),
        Planet(terrain=lambda at: {"stone": at.height < 0}),
    )
    column = [planet.grid.address_at((0.5, 150.5 + y, 0.5)) for y in range(3)]
    planet.place(structure, column[0], air=True)
    assert list(map(planet.get_block, column)) == ["air", "stone", "sand"] and structure.block_count == 1


def test_the_content_says_which_of_minecrafts_formats_it_is():
    assert blocks_of(schem(1, (1, 1, 1), {"minecraft:sand": 0}, [0]), "a.schematic") == {(0, 0, 0): "sand"}
    assert blocks_of(mcedit((1, 1, 1), [(12, 0)]), "a.schem") == {(0, 0, 0): "sand"}


NUMBERED = {
    (1, 0): "stone",
    (2, 0): "grass",
    (17, 5): "pine_log[axis=x]",
    (17, 8): "log[axis=z]",
    (18, 9): "pine_leaves",
    (35, 14): "red_wool",
    (35, 9): "wool[color=158a91]",
    (43, 4): "bricks",
    (44, 12): "brick_slab[half=top]",
    (50, 1): "torch[facing=east,wall=true]",
    (50, 5): "torch",
    (53, 6): "stairs[facing=south,half=top]",
    (54, 4): "chest[facing=west]",
    (65, 3): "ladder[facing=south]",
    (67, 1): "cobblestone_stairs[facing=west]",
    (78, 0): "carpet[color=eaeced]",
    (80, 0): "snow",
    (96, 15): "trapdoor[facing=east,half=top,open=true]",
    (107, 5): "gate[facing=west,open=true]",
    (171, 14): "carpet[color=a12723]",
    (219, 0): "paint[color=eaeced]",
    (251, 5): "paint[color=5ea919]",
    (252, 15): "paint[color=191b20]",
}


def test_ids_and_data_values():
    data = mcedit((1, len(NUMBERED), 1), list(NUMBERED))
    assert names_of(data, "a.schematic").ravel().tolist() == list(NUMBERED.values())


def test_an_old_schematics_axes_and_origin():
    blocks = [(0, 0)] * 24
    blocks[1], blocks[2], blocks[8] = (1, 0), (12, 0), (20, 0)
    data = mcedit((2, 3, 4), blocks, WEOffsetX=0, WEOffsetY=-2, WEOffsetZ=-3)
    assert blocks_of(data, "a.schematic") == {(1, 0, 0): "stone", (0, 0, 1): "sand", (0, 1, 0): "glass"}
    assert Structure.from_bytes(data, "a.schematic").origin == (0, 2, 3)


@pytest.mark.parametrize(
    "more",
    [
        {"AddBlocks": b"\x01\x02", "WEOriginX": 0},
        {"AddBlocks": b"\x10\x20"},
        {"Add": b"\1\0\2"},
    ],
)
def test_ids_over_255_are_not_taken_for_minecrafts_own(more):
    mapping = {"mod:marble_stairs": short(256 + 20), "minecraft:glass": short(20)}
    data = mcedit((3, 1, 1), [(20, 0)] * 3, SchematicaMapping=mapping, **more)
    structure = Structure.from_bytes(data, "a.schematic")
    assert structure.to_array().ravel().tolist() == ["stone_stairs", "glass", "stone"]
    assert structure.stand_ins == {"mod:marble_stairs": "stone_stairs", "block_532": "stone"}


def test_an_old_doors_halves_tell_each_other_their_state():
    data = mcedit((2, 2, 1), [(64, 4), (71, 1), (64, 9), (0, 0)])
    expected = {(0, 0, 0): EAST_DOOR, (0, 1, 0): EAST_DOOR_TOP, (1, 0, 0): "door[facing=south]"}
    assert blocks_of(data, "a.schematic") == expected


def test_old_stairs_turn_their_corners():
    east, west, south, north = ((53, data) for data in range(4))
    roof = [south, south, south, east, (0, 0), west, north, north, north]
    pit = [north, north, north, west, (0, 0), east, south, south, south]
    found = names_of(mcedit((3, 2, 3), roof + pit), "a.schematic")
    corners = {at: name.split("corner=")[1][:7] for at, name in np.ndenumerate(found) if "corner" in name}
    assert corners == {
        **{(0, 0, 0): "outer_l", (2, 0, 0): "outer_r", (0, 0, 2): "outer_r", (2, 0, 2): "outer_l"},
        **{(0, 1, 0): "inner_l", (2, 1, 0): "inner_r", (0, 1, 2): "inner_r", (2, 1, 2): "inner_l"},
    }


def test_old_fences_and_panes_join_their_neighbours():
    row = [(85, 0), (85, 0), (102, 0), (101, 0), (1, 0), (139, 0), (107, 0), (85, 0)]
    assert names_of(mcedit((1, 1, 8), row), "a.schematic").ravel().tolist() == [
        *("fence[south=true]", "fence[north=true]", "pane[south=true]", "bars[north=true,south=true]"),
        *("stone", "wall[north=true,south=true]", "gate[facing=south]", "fence[north=true]"),
    ]


def test_names_from_before_minecraft_renamed_its_blocks():
    expected = {
        "wooden_door[facing=east,half=lower,hinge=left,open=true]": EAST_DOOR,
        "wooden_door[facing=north,half=upper,hinge=right,open=false]": EAST_DOOR_TOP,
        "grass": "grass",
        "snow": "snow",
        "snow_layer[layers=1]": "carpet[color=eaeced]",
        "wool[color=silver]": "wool[color=8e8e87]",
        "log[axis=x,variant=spruce]": "pine_log[axis=x]",
        "stone_slab[half=top,variant=brick]": "brick_slab[half=top]",
        "double_wooden_slab[variant=oak]": "planks",
        "stone_stairs[facing=east]": "cobblestone_stairs[facing=east]",
        "torch[facing=west]": "torch[facing=west,wall=true]",
    }
    column = region((0, 0, 0), (1, len(expected), 1), list(expected), range(len(expected)))
    assert names_of(litematic(column, Version=4), "a.litematic").ravel().tolist() == list(expected.values())


@pytest.mark.parametrize(
    ("version", "other", "grass"),
    [(1343, "stone", "grass"), (3465, "stone", "tall_grass"), (1343, "oak_planks", "tall_grass")],
)
def test_an_old_version_is_believed_unless_the_names_are_new(version, other, grass):
    data = structure_nbt((1, 1, 1), ["grass", other], {(0, 0, 0): 0}, DataVersion=version)
    assert names_of(data, "a.nbt").item() == grass
