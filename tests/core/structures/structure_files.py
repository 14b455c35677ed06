"""Builds structure files byte by byte, with no help from the code under test or its NBT library."""

import gzip
import struct
import zlib


def ints(*values):
    return struct.pack(f"<{len(values)}i", *values)


def chunk(kind, content=b"", children=b""):
    return kind + ints(len(content), len(children)) + content + children


def attributes(**pairs):
    texts = [str(text).encode() for pair in pairs.items() for text in pair]
    return ints(len(pairs)) + b"".join(ints(len(text)) + text for text in texts)


def vox(*chunks, version=150):
    return b"VOX " + ints(version) + chunk(b"MAIN", children=b"".join(chunks))


def model(size, voxels):
    packed = bytes(value for voxel in voxels for value in voxel)
    return chunk(b"SIZE", ints(*size)) + chunk(b"XYZI", ints(len(voxels)) + packed)


def colors(*rgb):
    return chunk(b"RGBA", b"".join(color.to_bytes(3) + b"\xff" for color in rgb).ljust(1024, b"\0"))


def transform(number, child, layer=-1, hidden=0, **frame):
    return chunk(
        b"nTRN", ints(number) + attributes(_hidden=hidden) + ints(child, -1, layer, 1) + attributes(**frame)
    )


def group(number, *children):
    return chunk(b"nGRP", ints(number) + attributes() + ints(len(children), *children))


def shape(number, model_number):
    return chunk(b"nSHP", ints(number) + attributes() + ints(1, model_number) + attributes())


def animated_shape(number, models_by_frame, loop=0):
    keyframes = b"".join(ints(model) + attributes(_f=frame) for frame, model in models_by_frame.items())
    return chunk(b"nSHP", ints(number) + attributes(_loop=loop) + ints(len(models_by_frame)) + keyframes)


def animated_transform(number, child, *frames):
    keyframes = b"".join(attributes(**frame) for frame in frames)
    return chunk(b"nTRN", ints(number) + attributes() + ints(child, -1, -1, len(frames)) + keyframes)


def material(color, **pairs):
    return chunk(b"MATL", ints(color) + attributes(**pairs))


def packed_model(size, dense):
    """Teardown's kind. `dense` runs along x, then y, then z."""
    return chunk(b"SIZE", ints(*size)) + chunk(b"TDCZ", ints(*size) + zlib.compress(bytes(dense)))


def layer(number, hidden):
    return chunk(b"LAYR", ints(number) + attributes(_hidden=hidden) + ints(-1))


class Raw(tuple):
    """A tag's type and its bytes."""


def short(value):
    return Raw((2, struct.pack(">H", value)))


def int_array(*values):
    return Raw((11, struct.pack(f">i{len(values)}i", len(values), *values)))


def tag(value):
    if isinstance(value, Raw):
        return value
    if isinstance(value, int):
        return 3, struct.pack(">i", value)
    if isinstance(value, bytes):
        return 7, struct.pack(">i", len(value)) + value
    if isinstance(value, str):
        return 8, struct.pack(">H", len(value.encode())) + value.encode()
    if isinstance(value, list):
        items = [tag(item) for item in value]
        return 9, struct.pack(">bi", items[0][0] if items else 0, len(items)) + b"".join(i[1] for i in items)
    members = [(name, *tag(member)) for name, member in value.items()]
    return 10, b"".join(bytes([kind]) + tag(name)[1] + data for name, kind, data in members) + b"\0"


def nbt(root, name=""):
    return b"\x0a" + tag(name)[1] + tag(root)[1]


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def sides(size):
    return dict(zip(("Width", "Height", "Length"), map(short, size), strict=True))


def schem_nbt(version, size, palette, numbers, **more):
    """`numbers` run along x, then z, then y."""
    root, data = {"Version": version, **sides(size)}, b"".join(map(varint, numbers))
    if version == 3:
        return nbt({"Schematic": root | {"Blocks": {"Palette": palette, "Data": data}} | more})
    return nbt(root | {"Palette": palette, "BlockData": data} | more, "Schematic")


def schem(*arguments, **more):
    return gzip.compress(schem_nbt(*arguments, **more))


def palette_entry(state):
    name, _, pairs = state.removesuffix("]").partition("[")
    properties = {"Properties": dict(pair.split("=") for pair in pairs.split(","))} if pairs else {}
    return {"Name": name if ":" in name else f"minecraft:{name}"} | properties


def long_array(numbers, bits, padded=False):
    """Packs them as one great number, lowest first."""
    to_a_long = 64 // bits
    starts = [n // to_a_long * 64 + n % to_a_long * bits if padded else n * bits for n in range(len(numbers))]
    whole = sum(int(number) << start for number, start in zip(numbers, starts, strict=True))
    longs = [whole >> start & 2**64 - 1 for start in range(0, starts[-1] + bits, 64)]
    return Raw((12, struct.pack(f">i{len(longs)}Q", len(longs), *longs)))


def region(position, size, states, numbers, bits=None, padded=False, **more):
    """`numbers` run along x, then z, then y."""
    return {
        "Position": dict(zip("xyz", position, strict=True)),
        "Size": dict(zip("xyz", size, strict=True)),
        "BlockStatePalette": [palette_entry(state) for state in states],
        "BlockStates": long_array(numbers, bits or max(2, (len(states) - 1).bit_length()), padded),
    } | more


def litematic(*regions, **more):
    return nbt({"Version": 6, "Regions": {f"r{n}": tags for n, tags in enumerate(regions)}} | more)


def mcedit(size, blocks, **more):
    """`blocks` are (id, data), along x, then z, then y."""
    ids, data = bytes(number & 255 for number, _ in blocks), bytes(data for _, data in blocks)
    return nbt(sides(size) | {"Materials": "Alpha", "Blocks": ids, "Data": data} | more, "Schematic")


def structure_nbt(size, states, numbers_by_position, **more):
    listed = [{"pos": list(position), "state": number} for position, number in numbers_by_position.items()]
    palette = {"palette": [palette_entry(state) for state in states]} if states else {}
    return nbt({"size": list(size), "blocks": listed} | palette | more)


def many(count, item):
    """A list of one compound, many times."""
    return Raw((9, struct.pack(">bi", 10, count) + tag(item)[1] * count))
