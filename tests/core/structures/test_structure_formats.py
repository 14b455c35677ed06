"""Reading and writing structures. Set BLOCKY_PLANET_SAMPLES to a folder to check other people's files too."""

import gzip
import itertools
import os
import warnings
from pathlib import Path

import nbtlib
import numpy as np
import pytest
from PIL import Image

from blocky_planet import BlockyPlanetError, Structure
from blocky_planet.blocks.standard import STANDARD_BLOCKS
from blocky_planet.structures.formats import minecraft
from blocky_planet.structures.formats.colors import PLAIN_COLORS
from core.structures.structure_files import (
    chunk,
    colors,
    group,
    int_array,
    ints,
    layer,
    model,
    schem,
    schem_nbt,
    shape,
    transform,
    vox,
)

RED, GREEN, BLUE, WHITE = "red_wool", "green_wool", "blue_wool", "snow"
PALETTE = colors(0xFF0000, 0x00FF00, 0x0000FF, 0xFFFFFF)
# White at the corner, and red, green and blue along the file's x, y and z.
AXES = model((2, 2, 2), [(0, 0, 0, 4), (1, 0, 0, 1), (0, 1, 0, 2), (0, 0, 1, 3)])
DOT = model((1, 1, 1), [(0, 0, 0, 4)])


def blocks_of(data, name="a.vox"):
    names = Structure.from_bytes(data, name).to_array()
    return {index: names[index] for index in np.ndindex(names.shape) if names[index] != "air"}


def test_a_vox_model_is_stood_up_without_being_mirrored():
    assert blocks_of(vox(AXES, PALETTE)) == {
        (0, 0, 1): WHITE,
        (1, 0, 1): RED,
        (0, 0, 0): GREEN,
        (0, 1, 1): BLUE,
    }
    structure = Structure.from_bytes(vox(model((3, 4, 5), [(0, 0, 0, 1)])), "a.vox")
    assert (structure.size, structure.origin, structure.block_count) == ((3, 5, 4), (1, 0, 2), 1)


def test_a_vox_file_with_no_palette_has_the_default_one():
    expected = {1: WHITE, 6: "yellow_wool", 217: RED, 229: GREEN, 239: BLUE, 250: "stone", 254: "black_wool"}
    row = model((len(expected), 1, 1), [(x, 0, 0, color) for x, color in enumerate(expected)])
    assert list(blocks_of(vox(row)).values()) == list(expected.values())


def test_each_blocks_own_colour_is_its_textures_and_gives_that_block():
    row = model((len(PLAIN_COLORS), 1, 1), [(x, 0, 0, x + 1) for x in range(len(PLAIN_COLORS))])
    assert list(blocks_of(vox(row, colors(*PLAIN_COLORS.values()))).values()) == list(PLAIN_COLORS)
    for name, color in PLAIN_COLORS.items():
        with Image.open(Path(__file__).parents[3] / f"addons/blocky_planet/textures/{name}.png") as image:
            assert np.allclose(np.array(image)[..., :3].mean(axis=(0, 1)), list(color.to_bytes(3)), atol=8)


@pytest.mark.parametrize("columns", list(itertools.permutations(range(3))))
@pytest.mark.parametrize("signs", range(8))
def test_nested_transforms_turn_and_move_models(columns, signs):
    inner = np.array([np.eye(3)[column] * (-1) ** (signs >> row & 1) for row, column in enumerate(columns)])
    outer = np.array([[0, 1, 0], [0, 0, -1], [-1, 0, 0]])  # The format's own example, number 105.
    scene = [
        *(transform(0, 1), group(1, 2, 4), transform(2, 3), shape(3, 0)),
        *(transform(4, 5, _t="10 -20 7", _r=105), group(5, 6)),
        *(transform(6, 7, _t="3 0 -5", _r=columns[0] | columns[1] << 2 | signs << 4), shape(7, 1)),
    ]
    voxels = [(0, 0, 0, 1), (2, 0, 1, 2), (1, 3, 4, 3)]
    found = {name: at for at, name in blocks_of(vox(DOT, model((3, 4, 5), voxels), *scene, PALETTE)).items()}
    for voxel, name in zip(voxels, (RED, GREEN, BLUE), strict=True):
        center = np.add(voxel[:3], 0.5) - (1, 2, 2)
        x, y, z = np.floor(outer @ (inner @ center + (3, 0, -5)) + (10, -20, 7))
        assert np.subtract(found[name], found[WHITE]).tolist() == [x, z, -y]


def test_hidden_layers_and_nodes_are_left_out():
    scene = [
        *(transform(0, 1), group(1, 2, 3, 4, 5), shape(6, 0), layer(0, 0), layer(1, 1)),
        *(transform(2, 6, layer=0), transform(3, 6, layer=0, _t="2 0 0")),
        *(transform(4, 6, layer=1, _t="0 9 0"), transform(5, 6, layer=0, hidden=1, _t="0 0 9")),
    ]
    assert blocks_of(vox(DOT, *scene, PALETTE, version=200)) == {(0, 0, 0): WHITE, (2, 0, 0): WHITE}


def test_models_with_no_scene_are_merged_unless_they_are_frames():
    other = model((2, 1, 1), [(1, 0, 0, 1)])
    assert blocks_of(vox(DOT, other, PALETTE)) == {(0, 0, 0): WHITE, (1, 0, 0): RED}
    assert blocks_of(vox(chunk(b"PACK", ints(2)), DOT, other, PALETTE)) == {(0, 0, 0): WHITE}


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("build", [schem, schem_nbt])
def test_schematics_with_long_numbers_and_entities(version, build):
    palette = {"minecraft:air": 5, "oak_log[axis=y]": 127, "minecraft:glass": 128, "minecraft:poppy": 20_000}
    numbers = [5] * 24
    numbers[1], numbers[2], numbers[8] = 127, 128, 20_000
    entities = [{"Id": "minecraft:pig", "Pos": [[1, 2], []], "Data": {"Name": "Ünal"}}]
    data = build(version, (2, 3, 4), palette | {"minecraft:unused": 0}, numbers, Entities=entities)
    with warnings.catch_warnings(action="error"):
        assert blocks_of(data, "a.schem") == {(1, 0, 0): "log", (0, 0, 1): "glass", (0, 1, 0): "red_flower"}


@pytest.mark.parametrize(
    ("version", "more", "origin"),
    [
        (3, {"Offset": int_array(-2, -1, 0)}, (2, 1, 0)),
        (3, {"Offset": int_array(4, 0, -9)}, (1, 0, 1)),
        (2, {"Offset": int_array(0, 0, 0)}, (1, 0, 1)),
        (2, {"Metadata": {"WEOffsetX": 0, "WEOffsetY": -2, "WEOffsetZ": -1}}, (0, 2, 1)),
    ],
)
def test_a_schematics_origin_is_kept_if_it_lies_inside(version, more, origin):
    data = schem(version, (3, 3, 3), {"stone": 0}, [0] * 27, **more)
    assert Structure.from_bytes(data, "a.schem").origin == origin


def test_unknown_blocks_get_stand_ins_and_one_warning():
    expected = {
        "minecraft:stone_brick_stairs[facing=east]": "stone_bricks",
        "minecraft:stripped_birch_wood": "log",
        "minecraft:red_stained_glass_pane": "glass",
        "minecraft:dark_oak_slab": "planks",
        "minecraft:lime_concrete": "green_wool",
        "minecraft:wall_torch": "lamp",
        "somemod:gizmo": "stone",
    }
    data = schem(2, (7, 1, 1), dict(zip(expected, itertools.count())), range(7))
    with pytest.warns(UserWarning, match="stone for somemod:gizmo") as caught:
        structure = Structure.from_bytes(data, "a.schem")
    assert len(caught) == 1 and caught[0].filename == __file__
    assert structure.to_array().ravel().tolist() == list(expected.values())
    assert structure.stand_ins["wall_torch"] == "lamp"
    assert {*minecraft._STAND_INS, *minecraft._STATES} <= set(STANDARD_BLOCKS.names)


@pytest.mark.parametrize("custom", [3, 300, 17_000])
def test_every_name_survives_a_round_trip(tmp_path, custom):
    kinds = ["air", *STANDARD_BLOCKS.types, "oak_planks", "cave_air", *(f"mine_{n}" for n in range(custom))]
    names = np.random.default_rng(1).permutation(np.resize(kinds, 31 * 20 * 29)).reshape(31, 20, 29)
    path = tmp_path / "mein Häuschen 家.SCHEM"
    Structure(names, origin=(0, 7, 28)).save(path)
    with warnings.catch_warnings(action="error"):
        loaded = Structure.load(str(path))
    assert (loaded.to_array() == names).all() and loaded.origin == (0, 7, 28)
    assert loaded.block_count == np.count_nonzero(names != "air")
    assert list(tmp_path.iterdir()) == [path]


def test_what_is_saved_is_a_version_3_schematic_in_minecrafts_names(tmp_path):
    Structure([[["planks", "air"]], [["mine", "planks"]]]).save(tmp_path / "a.schem")
    assert gzip.decompress((tmp_path / "a.schem").read_bytes()).startswith(b"\x0a\0\0")
    root = nbtlib.load(tmp_path / "a.schem")["Schematic"].unpack(json=True)
    assert [root[name] for name in ("Version", "Width", "Height", "Length")] == [3, 2, 1, 2]
    states = {number: state for state, number in root["Blocks"]["Palette"].items()}
    saved = [states[number] for number in root["Blocks"]["Data"]]
    assert saved == ["minecraft:oak_planks", "blocky_planet:mine", "minecraft:air", "minecraft:oak_planks"]


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "a.schem"
    Structure([[["stone"]]]).save(path)

    def fill_the_disk(_descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_the_disk)
    for target, cause in [
        (path, "No space"),
        (tmp_path / "no" / "a.schem", "No such"),
        ("a.vox", r"\.schem"),
    ]:
        with pytest.raises(BlockyPlanetError, match=cause):
            Structure([[["glass"]]]).save(target)
    assert list(tmp_path.iterdir()) == [path] and Structure.load(path).to_array().item() == "stone"


@pytest.mark.parametrize(
    ("names", "origin", "cause"),
    [
        ("stone", None, "nested"),
        ([[["stone"], ["stone", "air"]]], None, "even rows"),
        ([[[1, 2]]], None, "block names"),
        ([[["stone", None]]], None, "block names"),
        ([[["Stone!"]]], None, "not a block's name"),
        ([[[]]], None, "at least 1"),
        (np.broadcast_to("air", (1000, 1000, 1000)), None, "too large"),
        ([[["stone"]]], (0, 1, 0), "origin's y"),
        ([[["stone"]]], 5, "origin"),
    ],
)
def test_bad_arrays_are_refused(names, origin, cause):
    with pytest.raises(BlockyPlanetError, match=cause):
        Structure(names, origin)


if samples := os.environ.get("BLOCKY_PLANET_SAMPLES"):

    @pytest.mark.filterwarnings("ignore:.*Stand-ins")
    @pytest.mark.parametrize(
        ("name", "size", "count"),
        [
            ("obj_tree1.vox", (8, 15, 8), 568),
            ("obj_fountain.vox", (20, 20, 21), 974),
            ("obj_house7.vox", (32, 32, 32), 16_026),
            ("placeholder.vox", (2, 2, 2), 4),
            # Worked out from its transforms: three copies of each letter, and one cube.
            ("axes.vox", (260, 199, 287), 3 * (920 + 1640 + 1480) + 332),
            ("smallhouse1.schem", (21, 28, 20), 3201),
        ],
    )
    def test_other_peoples_files(name, size, count):
        structure = Structure.load(Path(samples, name))
        assert (structure.size, structure.block_count) == (size, count)
