"""The size and the origin, as both Sponge's and MCEdit's schematics give them."""

from collections.abc import Sequence

from blocky_planet.structures.formats.contents import Index, check_size
from blocky_planet.structures.formats.nbt import Compound

SIDES = ("Width", "Height", "Length")


def box_size(root: Compound) -> list[int]:
    size = [root.need(side, int) & 0xFFFF for side in SIDES]
    check_size(size)
    return size


def worldedit_offset(tags: Compound | None) -> list[int | None]:
    """From where the author stood to the box's lowest corner."""
    return [tags.get(f"WEOffset{axis}", int) for axis in "XYZ"] if tags else []


def origin_inside(offset: Sequence[int | None], size: list[int]) -> Index | None:
    """Returns where the author stood, if that is inside the box."""
    pairs = zip(offset, size, strict=False)
    inside = [-step for step, side in pairs if step is not None and -side < step <= 0]
    return (inside[0], inside[1], inside[2]) if len(inside) == 3 else None
