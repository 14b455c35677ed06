"""Reading and writing structures. Set BLOCKY_PLANET_SAMPLES to a folder to check other people's files too."""

import gzip
import itertools
import json
import os
import warnings
from pathlib import Path

import nbtlib
import numpy as np
import pytest

from blocky_planet import BlockyPlanetError, Planet, Structure
from blocky_planet.blocks.standard import STANDARD_BLOCKS
from core.structures.loaded import blocks_of
from core.structures.structure_files import (
    animated_shape,
    animated_transform,
    chunk,
    colors,
    group,
    int_array,
    ints,
    layer,
    material,
    model,
    packed_model,
    schem,
    schem_nbt,
    shape,
    transform,
    vox,
)

RED, GREEN, BLUE, WHITE = (f"paint[color={color}]" for color in ("ff0000", "00ff00", "0000ff", "ffffff"))
PALETTE = colors(0xFF0000, 0x00FF00, 0x0000FF, 0xFFFFFF)
# White at the corner, and red, green and blue along the file's x, y and z.
AXES = model((2, 2, 2), [(0, 0, 0, 4), (1, 0, 0, 1), (0, 1, 0, 2), (0, 0, 1, 3)])
DOT = model((1, 1, 1), [(0, 0, 0, 4)])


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
    expected = {1: "ffffff", 6: "ffff00", 217: "dd0000", 229: "00aa00", 239: "0000aa", 250: "888888"}
    row = model((len(expected), 1, 1), [(x, 0, 0, color) for x, color in enumerate(expected)])
    assert list(blocks_of(vox(row)).values()) == [f"paint[color={it}]" for it in expected.values()]


@pytest.mark.parametrize(
    ("made_of", "block"),
    [
        (material(2, _type="_glass"), "glass"),
        (material(2, _type="_glass", _emit=0.5), "glass"),
        (material(2, _type="_emit"), "lamp"),
        (material(2, _type="_emit", _emit=0), "paint"),
        (material(2, _type="_metal", _alpha=0.5, _emit=1), "paint"),
        (material(2, _type="_blend", _trans=0.3), "glass"),
        (material(2, _type="_blend", _emit=0.3), "lamp"),
        (material(2, _type="_blend", _emit="much"), "paint"),
        (chunk(b"MATT", ints(2, 2, 0, 0)), "glass"),
        (chunk(b"MATT", ints(2, 3, 0, 0)), "lamp"),
    ],
)
def test_voxels_keep_their_colour_glass_and_glow(made_of, block):
    row = model((3, 1, 1), [(x, 0, 0, x + 1) for x in range(3)])
    found = blocks_of(vox(row, colors(0xFF0000, 0x52C1BB, 0xFFFFFF), made_of))
    assert list(found.values()) == [RED, f"{block}[color=52c1bb]", WHITE]


def test_a_model_of_teardown_is_read_like_any_other():
    dense = np.random.default_rng(1).integers(0, 5, (4, 3, 5), np.uint8)
    listed = model((5, 3, 4), [(x, y, z, dense[z, y, x]) for z, y, x in np.argwhere(dense)])
    assert blocks_of(vox(packed_model((5, 3, 4), dense), PALETTE)) == blocks_of(vox(listed, PALETTE))
    assert blocks_of(vox(packed_model((300, 1, 1), [0] * 299 + [1]), PALETTE)) == {(299, 0, 0): RED}


def test_a_frame_chooses_models_and_moves_them():
    data = vox(
        *(DOT, model((1, 1, 1), [(0, 0, 0, 1)]), model((1, 1, 1), [(0, 0, 0, 2)]), PALETTE),
        *(transform(0, 1), group(1, 2, 4), transform(2, 3), shape(3, 0)),
        animated_transform(4, 5, {"_f": 5, "_t": "10 0 0"}, {"_f": 1, "_t": "2 0 0"}),
        animated_shape(5, {0: 1, 2: 2}, loop=1),
    )
    expected = [(2, RED), (2, RED), (4, GREEN), (6, RED), (8, RED), (10, GREEN)]
    for frame, (x, color) in enumerate(expected):
        assert blocks_of(data, frame=frame) == {(0, 0, 0): WHITE, (x, 0, 0): color}
    assert Structure.from_bytes(data, "a.vox").frame_count == 6
    for file, name, frame, cause in [
        (data, "a.vox", 6, "no frame 6: its frames are 0 to 5"),
        (data, "a.vox", -1, "frame must be a whole number"),
        (data, "a.vox", "1", "frame must be a whole number"),
        (vox(DOT, DOT), "a.vox", 1, "not an animation"),
        (schem(2, (1, 1, 1), {"stone": 0}, [0]), "a.schem", 1, "not an animation"),
    ]:
        with pytest.raises(BlockyPlanetError, match=cause):
            Structure.from_bytes(file, name, frame=frame)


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
    assert blocks_of(vox(chunk(b"PACK", ints(2)), DOT, other, PALETTE), frame=1) == {(1, 0, 0): RED}


@pytest.mark.parametrize("version", [1, 2, 3])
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


@pytest.mark.parametrize("custom", [3, 300, 17_000])
def test_every_name_survives_a_round_trip(tmp_path, custom):
    kinds = [*STANDARD_BLOCKS.names, "oak_planks", "cave_air", "door[lock=2]", "mine[facing=east,size=3]"]
    kinds += [f"{name}[color=52c1bb]" for name in ("glass", "lamp", "wool", "carpet", "pane")]
    kinds += [f"mine_{n}" if n % 9 else f"paint[color={n * 977:06x}]" for n in range(custom)]
    names = np.random.default_rng(1).permutation(np.resize(kinds, 31 * 24 * 29)).reshape(31, 24, 29)
    path = tmp_path / "mein Häuschen 家.SCHEM"
    Structure(names, origin=(0, 7, 28)).save(path)
    with warnings.catch_warnings(action="error"):
        loaded = Structure.load(str(path))
    assert (loaded.to_array(states=True) == names).all() and loaded.origin == (0, 7, 28)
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


def test_exact_blocks_give_way_to_what_another_program_has_changed(tmp_path):
    path, teal = tmp_path / "a.schem", "paint[color=157789]"
    Structure([[["ramp", "stairs", teal]]]).save(path)
    file = nbtlib.load(path)
    blocks = file["Schematic"]["Blocks"]
    assert {state.partition("[")[0] for state in blocks["Palette"]} == {
        f"minecraft:{name}" for name in ("air", "oak_stairs", "cyan_concrete")
    }
    for order, expected in [
        ([0, 1, 2], ["ramp", "stairs", teal]),
        ([2, 1, 0], ["paint[color=157788]", "stairs", "stairs"]),
    ]:
        blocks["Data"] = nbtlib.ByteArray(np.asarray(blocks["Data"])[order])
        file.save()
        with warnings.catch_warnings(action="ignore"):
            assert Structure.load(path).to_array(states=True).ravel().tolist() == expected


def test_block_data_survives_a_round_trip(tmp_path):
    home, elsewhere = (Planet(terrain=lambda at: {"stone": at.height < 0}) for _ in range(2))
    first, second = (home.grid.address_at((x, 170.5, z)) for x, z in [(0.5, 0.5), (3.5, 6.5)])
    held = {first: {"items": ["Äxte 🪓", 3, None]}, second: {"note": "x" * 65_500}}
    for address, data in held.items():
        home.set_block(address, "chest")
        home.set_block_data(address, data)
    copied = home.copy(first, second)
    copied.save(tmp_path / "a.schem")
    loaded = Structure.load(tmp_path / "a.schem")
    assert loaded.contents.data == copied.contents.data
    elsewhere.place(loaded, first)
    placed = elsewhere.records.with_prefix("block:")
    assert sorted(map(json.loads, placed.values()), key=str) == list(held.values())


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
