"""Files that are damaged, mislabelled or past a limit."""

import gzip
import random
import struct
import tracemalloc
from collections import Counter

import pytest

from blocky_planet import BlockyPlanetError, Structure
from core.structures.structure_files import (
    Raw,
    animated_shape,
    animated_transform,
    chunk,
    colors,
    group,
    int_array,
    ints,
    layer,
    litematic,
    many,
    material,
    mcedit,
    model,
    nbt,
    packed_model,
    region,
    schem,
    schem_nbt,
    shape,
    structure_nbt,
    transform,
    vox,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*Stand-ins")

DOT = model((1, 1, 1), [(0, 0, 0, 1)])
SCENE = vox(
    *(DOT, model((3, 2, 2), [(0, 0, 0, 1), (2, 1, 1, 2)]), transform(0, 1), group(1, 2, 4), layer(0, 0)),
    *(transform(2, 3, layer=0, _t="4 -2 1", _r=105), shape(3, 1), transform(4, 5), shape(5, 0)),
)
EXTRAS = {"Offset": int_array(-1, 0, 0), "Metadata": {"WEOffsetX": 0}, "Entities": [{"Pos": [[1], [2]]}]}
PALETTE = {"minecraft:air": 0, "minecraft:oak_stairs[half=top]": 1, "blocky_planet:mine": 300}
STATES = ["air", "oak_door[half=upper]", "stone"]
REGION = region((0, 0, 0), (2, -2, 2), STATES, [0, 1, 2, 1, 2, 2, 1, 0], TileEntities=[{"id": "chest"}])


def own_entity(position=(0, 0, 0), text=b'{"a":[1]}'):
    return {"Id": "blocky_planet:block_data", "Pos": int_array(*position), "Data": {"Json": text}}


def with_entity(entity, **more):
    blocks = {"Palette": {"minecraft:oak_stairs": 0}, "Data": b"\0", "BlockEntities": [entity]}
    return schem_nbt(3, (1, 1, 1), {}, [], Blocks=blocks, **more)


EXACT = {"BlockyPlanet": {"Names": ["stairs", "ramp"], "States": ["minecraft:oak_stairs"] * 2, "Data": b"\1"}}
WHOLE = {
    "animated.vox": vox(
        *(DOT, packed_model((2, 1, 1), [0, 3]), material(3, _type="_blend", _alpha=0.5)),
        *(animated_transform(0, 1, {}, {"_f": 4, "_t": "1 2 3"}), animated_shape(1, {0: 1, 2: 0}, loop=1)),
    ),
    "1.schem": schem_nbt(1, (2, 1, 1), PALETTE, [1, 300]),
    "own.schem": with_entity(own_entity(), Metadata=EXACT),
    "a.litematic": litematic(REGION, region((3, 0, 1), (1, 1, 1), ["air", "log[variant=oak]"], [1])),
    "a.schematic": mcedit(
        (2, 2, 1), [(64, 1), (85, 0), (64, 9), (53, 2)], AddBlocks=b"\0\0", SchematicaMapping={"a:b": 300}
    ),
    "a.nbt": structure_nbt((2, 2, 2), STATES, {(0, 0, 0): 1, (1, 1, 1): 2}, DataVersion=3700),
    "scene.vox": SCENE,
    "plain.vox": vox(DOT, colors(0xFF0000)),
    "2.schem": schem_nbt(2, (2, 2, 2), PALETTE, [0, 1, 300, 0, 1, 1, 300, 0], **EXTRAS),
    "3.schem": schem_nbt(3, (2, 2, 2), PALETTE, [0, 1, 300, 0, 1, 1, 300, 0], **EXTRAS),
    "packed.schem": schem(3, (1, 1, 1), PALETTE, [1]),
}


def damage(data, generator):
    data = bytearray(data)
    for _ in range(generator.choice([1, 1, 2, 5])):
        at, length = generator.randrange(len(data)), generator.randint(1, 12)
        extreme = struct.pack(
            generator.choice("<>") + "i", generator.choice([-1, 0, 2**31 - 1, -(2**31), 999])
        )
        match generator.randrange(5):
            case 0:
                data[at] ^= 1 << generator.randrange(8)
            case 1:
                data[at] = generator.randrange(14)
            case 2:
                data[at : at + 4] = extreme
            case 3:
                del data[at : at + length]
            case 4:
                data[at:at] = generator.randbytes(length)
    return bytes(data)


@pytest.mark.parametrize("name", WHOLE)
def test_a_damaged_file_loads_or_raises_our_error(name):
    generator, outcomes = random.Random(name), Counter()
    assert Structure.from_bytes(WHOLE[name], name).block_count
    for _ in range(1500):
        try:
            structure = Structure.from_bytes(damage(WHOLE[name], generator), name)
        except BlockyPlanetError as error:
            assert name in str(error)
            outcomes["refused"] += 1
        else:
            assert all(0 <= at < side for at, side in zip(structure.origin, structure.size, strict=True))
            outcomes["loaded"] += 1
    assert outcomes["refused"] > 50 and outcomes["loaded"] > 5


@pytest.mark.parametrize("name", WHOLE)
def test_a_file_that_is_cut_anywhere_is_refused(name):
    for length in range(2, len(WHOLE[name])):
        with pytest.raises(BlockyPlanetError, match="cut off"):
            Structure.from_bytes(WHOLE[name][:length], name)


def one_block(**more):
    return schem(2, (1, 1, 1), {"stone": 0}, [0], **more)


def doubling_scene(levels):
    return vox(DOT, *(group(level, level + 1, level + 1) for level in range(levels)), shape(levels, 0))


REFUSED = [
    ("a.vox", b"", "empty"),
    ("a.obj", SCENE, r"\.obj files are not supported"),
    ("a", SCENE, "no extension"),
    ("a.schem", SCENE, "MagicaVoxel"),
    ("a.vox", one_block(), r"not a \.vox file, but gzip"),
    ("a.vox", b"version https://", "Git LFS"),
    ("a.schem", gzip.compress(b"hello"), "no NBT"),
    ("a.vox", vox(DOT, version=999), "version 999"),
    ("a.vox", vox(), "no visible voxels"),
    ("a.vox", vox(model((1, 1, 1), [(0, 1, 0, 1)])), "outside its model"),
    ("a.vox", vox(DOT, transform(0, 0)), "loops"),
    ("a.vox", vox(DOT, shape(0, 1)), "model 1"),
    ("a.vox", vox(DOT, transform(0, 1, _r=0), shape(1, 0)), "not a rotation"),
    ("a.vox", vox(model((2000, 2000, 2000), [(0, 0, 0, 1)])), "too large"),
    ("a.vox", vox(DOT, group(0, 1, 2), transform(1, 2, _t="2000000000 0 0"), shape(2, 0)), "too large"),
    ("a.vox", doubling_scene(40), "50,000 nodes"),
    ("a.vox", vox(DOT, chunk(b"nGRP", ints(0, 0, 2_000_000) + bytes(8_000_000))), "1,000,000 fields"),
    ("a.vox", vox(chunk(b"SIZE", ints(1, 1, 1)), chunk(b"ABCD"), shape(0, 0)), "ABCD chunks, a variant"),
    ("a.vox", ints(2, 1, 1) + bytes(2 + 768), "Slab6, a variant"),
    ("a.vox", vox(packed_model((2, 2, 2), [1])), "fewer voxels"),
    ("a.vox", vox(packed_model((999, 999, 999), [1])), "999 blocks is too large"),
    ("a.vox", vox(DOT, animated_shape(0, {"-1": 0})), "not a frame"),
    ("a.schem", schem(4, (1, 1, 1), {"stone": 0}, [0]), "version 4"),
    ("a.schem", nbt({"Version": 1, "Width": 1, "Height": 1, "Length": 1}), "no palette, a variant"),
    ("a.schem", with_entity(own_entity((0, 1, 0))), "data lies outside"),
    ("a.schem", with_entity(own_entity(text=b"[" * 9999)), "not a JSON object"),
    ("a.schem", with_entity(own_entity(text=b'{"a":NaN}')), "fit for JSON"),
    ("a.schem", with_entity(own_entity(text=b" " * 70_000 + b"{}")), "64 KiB"),
    ("a.nbt", gzip.compress(nbt({"Data": {"LevelName": "World"}})), "not a schematic or a structure"),
    ("a.nbt", b"\x0a\0\0\x03\x0e\0format_version\1\0\0\0\0", "Bedrock Edition, a variant"),
    ("a.nbt", structure_nbt((1, 1, 1), STATES, {(0, -1, 0): 1}), "block lies outside"),
    ("a.nbt", structure_nbt((1, 1, 1), STATES, {(0, 0, 0): -1}), "block -1 is not in its palette"),
    ("a.nbt", structure_nbt((1, 1, 1), STATES, {(0, 0): 1}), "pos tag is missing"),
    ("a.nbt", structure_nbt((1, 1, 1), STATES, {}, blocks=[1]), "blocks tag is of the wrong type"),
    ("a.nbt", structure_nbt((3000, 1, 1), STATES, {}), "3000 x 1 x 1 blocks is too large"),
    ("a.nbt", structure_nbt((1, 1, 1), [], {}, palette=many(70_000, {"Name": "a"})), "65,535 entries"),
    ("a.schematic", mcedit((1, 1, 1), [(1, 0)], Materials="Pocket"), "'Pocket' blocks, a variant"),
    ("a.schematic", mcedit((2, 1, 1), [(1, 0)]), "its Blocks tag has 1"),
    ("a.schematic", mcedit((999, 999, 999), [(1, 0)]), "999 blocks is too large for"),
    ("a.litematic", litematic(), "no regions"),
    ("a.litematic", litematic(REGION, Version=99), "Litematica version 99"),
    ("a.litematic", litematic(REGION, region((0, 9999, 0), (1, 1, 1), STATES, [1])), "2 blocks is too large"),
    ("a.litematic", litematic(*[region((0, 0, 0), (300, 300, 300), STATES, [1])] * 2), "33,554,432 blocks"),
    ("a.litematic", litematic(region((0, 0, 0), (9, 9, 9), STATES, [1])), "calls for 729 blocks"),
    ("a.litematic", litematic(region((0, 0, 0), (1, 1, 1), STATES, [3])), "block 3 is not in its palette"),
    ("a.litematic", litematic(*[{}] * 10_001), "10,000 regions"),
    ("a.schem", one_block(Metadata=Raw((10, b"\1\0\0\0" * 1_000_001 + b"\0"))), "1,000,000 tags"),
    ("a.schem", one_block(Width="wide"), "Width tag is of the wrong type"),
    ("a.schem", schem(2, (2, 1, 1), {"stone": 0}, [0]), "calls for 2 blocks, but it has 1"),
    ("a.schem", schem(2, (1, 1, 1), {"stone": 0}, [7]), "block 7 is not in its palette"),
    ("a.schem", schem(2, (1, 1, 1), {"stone": 0}, [2**30]), "too large for any palette"),
    ("a.schem", schem(3, (65535, 65535, 65535), {"stone": 0}, [0]), "too large"),
    ("a.schem", one_block(Big=Raw((12, struct.pack(">i", 2**31 - 1)))), "cut off"),
    ("a.schem", one_block(Big=Raw((9, struct.pack(">bi", 10, 2**31 - 1)))), "cut off"),
    ("a.schem", one_block(Deep=Raw((9, struct.pack(">bi", 9, 1) * 100_000))), "nested deeper"),
    ("a.schem", one_block(Deep=Raw((10, b"\x0a\0\0" * 100_000))), "nested deeper"),
    ("a.schem", gzip.compress(b"\x0a" + bytes(1 << 20)) * 2000, "unpacks to more than"),
]


@pytest.mark.parametrize(("name", "data", "cause"), REFUSED, ids=[case[2] for case in REFUSED])
def test_a_refusal_names_its_cause_and_takes_little_memory(name, data, cause):
    Structure.from_bytes(WHOLE["own.schem"], "own.schem")  # Loading the kernels takes memory too.
    tracemalloc.start()
    try:
        with pytest.raises(BlockyPlanetError, match=cause):
            Structure.from_bytes(data, name)
        assert tracemalloc.get_traced_memory()[1] < 12 << 20
    finally:
        tracemalloc.stop()


CHEST = {"Id": "minecraft:chest", "Pos": int_array(0, 0, 0), "Items": many(27, {"Slot": 0, "id": "stone"})}
SKIPPING = {
    "a.schem": lambda junk: one_block(BlockEntities=junk),
    "a.schematic": lambda junk: mcedit((1, 1, 1), [(1, 0)], TileEntities=junk),
    "a.litematic": lambda junk: litematic(region((0, 0, 0), (1, 1, 1), STATES, [2], Entities=junk)),
    "a.nbt": lambda junk: structure_nbt(
        (1, 1, 1), STATES, {}, blocks=[{"nbt": junk, "pos": [0] * 3, "state": 2}]
    ),
}


@pytest.mark.parametrize("name", SKIPPING)
def test_what_is_skipped_counts_against_no_limit_and_takes_no_memory(name):
    deep = {}
    for _ in range(100):
        deep = {"Items": [deep]}
    Structure.from_bytes(SKIPPING[name]([deep]), name)
    for junk in (many(42_000, CHEST), many(3_000_000, {})):
        data = SKIPPING[name](junk)
        tracemalloc.start()
        try:
            assert Structure.from_bytes(data, name).to_array().item() == "stone"
            assert tracemalloc.get_traced_memory()[1] < len(junk[1]) + (5 << 20)
        finally:
            tracemalloc.stop()


def test_paths_that_cannot_be_read(tmp_path):
    (tmp_path / "folder.vox").mkdir()
    with (tmp_path / "huge.vox").open("wb") as file:
        file.truncate(129 << 20)
    for name, cause in {"none.vox": "No such file", "folder.vox": "folder", "huge.vox": "128 MiB"}.items():
        with pytest.raises(BlockyPlanetError, match=f"{name}': .*{cause}"):
            Structure.load(tmp_path / name)
    for path in (None, 3, "a\0.vox"):
        with pytest.raises(BlockyPlanetError, match="path of a file"):
            Structure.load(path)
