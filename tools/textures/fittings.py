"""Doors, chests and the other shaped blocks, and the neutral textures that take a block's own colour."""

import numpy as np

from .canvas import CLEAR, SIZE, Pixels, Shades, filled, mirrored, paint, sketch, stamp
from .patterns import blotches

# Six shades of wood from dark to light, three of iron, and two of brass.
JOINERY = "4a3019 63421f 7d562c 976c38 ab8046 c09858 33343d 5b5e6b 8d919c b8862b f0cd66"
FIRE = "e2601f f7a52e ffdc5e fff7c9"


def _door_leaf() -> Shades:
    """Both halves, with the hinges on the left."""
    stile = "43" + "3" * 12 + "31"
    leaf = np.vstack([sketch(stile)] * 2 * SIZE)
    leaf[0], leaf[-1] = 5, 1
    leaf[[3, 9, 19, 26], 1], leaf[[6, 13, 23], 14], leaf[15, 4:9], leaf[17, 7:11] = 4, 2, 4, 2
    for top, height in ((3, 11), (19, 10)):
        for left in (3, 9):
            panel = leaf[top : top + height, left : left + 4]
            panel[:] = 2
            panel[2:-2, 2], panel[-1], panel[:, -1], panel[0], panel[:, 0] = 3, 5, 4, 0, 1
    for top in (4, 26):
        leaf[top : top + 2, :3] = sketch("887 766")
    leaf[14:18, 13:15] = sketch("a9 a9 99 10")
    return leaf


def door_upper() -> Pixels:
    return paint(_door_leaf()[:SIZE], JOINERY)


def door_lower() -> Pixels:
    return paint(_door_leaf()[SIZE:], JOINERY)


def door() -> Pixels:
    """The whole door at half the size, as a picture for menus."""
    shades = filled(CLEAR)
    panels = "43003001 " + "43213211 " * 3 + "43553551"
    stamp(shades, f"55555555 43333331 {panels} 433333a1 43333391 {panels} 43333331 11111111", [(4, 0)])
    stamp(shades, "8", [(4, 2), (4, 13)])
    return paint(shades, JOINERY)


def door_edge() -> Pixels:
    return paint(2 + blotches(41, (3, 1)), JOINERY)


def trapdoor() -> Pixels:
    shades = np.tile(sketch("1332"), (SIZE, 4))
    stamp(shades, "4 4", [(5, 3), (10, 5), (6, 10), (13, 8), (9, 11)])
    shades[[0, 14]] = shades[:, [0, 14]] = 5
    shades[[1, 15]] = 3
    shades[1:, [1, 15]] = 3
    shades[2, 2:14], shades[15], shades[1:, 15] = 0, 2, 2
    stamp(shades, "87 76", [(0, 0), (14, 0), (0, 14), (14, 14)])
    stamp(shades, ".88. 7..7 7..7 .66.", [(6, 4)])
    return paint(shades, JOINERY)


def _chest_side() -> Shades:
    shades = 3 + blotches(17, (3, 1))
    shades[[3, 8]], shades[[5, 11, 14]], shades[[2, 6, 15]] = 5, 2, 0
    shades[7] = shades[:2] = 1
    shades[:, [0, 1, 14, 15]] = 0
    stamp(shades, "87 7.", [(1, 2)])
    stamp(shades, "87 .7", [(13, 2)])
    stamp(shades, "8. 77", [(1, 14)])
    stamp(shades, ".8 77", [(13, 14)])
    return shades


def chest() -> Pixels:
    return paint(_chest_side(), JOINERY)


def chest_front() -> Pixels:
    shades = _chest_side()
    stamp(shades, ".aa. aaa9 a669 a969 .99.", [(6, 5)])
    return paint(shades, JOINERY)


def chest_top() -> Pixels:
    shades = 3 + blotches(23, (3, 1))
    shades[2], shades[[5, 9, 13]] = 5, 2
    rim = mirrored(sketch("00000000 08700000 07...... " + "00...... " * 5))
    return paint(np.where(rim == CLEAR, shades, rim), JOINERY)


def torch() -> Pixels:
    shades = filled(CLEAR)
    stamp(shades, "..c. .cd. cddc dedc deed cddc 7887" + " .42. .32." * 3 + " .31. .21.", [(6, 1)])
    return paint(shades, f"{JOINERY} {FIRE}")


def torch_top() -> Pixels:
    return paint(mirrored(sketch("11111111 " * 6 + "11111112 11111123")), FIRE)


def ladder() -> Pixels:
    shades = filled(CLEAR)
    stamp(shades, "55545554555455 22232222322222", [(1, y) for y in (1, 5, 9, 13)])
    stamp(shades, "42 41 32 42", [(x, y) for x in (2, 12) for y in (0, 4, 8, 12)])
    stamp(shades, "7", [(x, y) for x in (3, 13) for y in (1, 5, 9, 13)])
    return paint(shades, JOINERY)


def bars() -> Pixels:
    shades = filled(CLEAR)
    stamp(shades, "31 " * SIZE, [(x, 0) for x in (2, 7, 12)])
    stamp(shades, "3333333333333333 1111111111111111", [(0, 2), (0, 12)])
    stamp(shades, "42 20", [(x, y) for x in (2, 7, 12) for y in (2, 12)])
    return paint(shades, "33343d 4d505b 666a76 7f8490 a9adb6")


def bars_top() -> Pixels:
    return paint(blotches(5, (1, 2)), "5b5e6b 6c707c")


def pane_edge() -> Pixels:
    return paint(blotches(9, (1, 2)), "b4d5e2 c4e2ea")


def stained_glass() -> Pixels:
    shades = filled(0)
    shades[:-1, :-1] = 1
    shades[1:-1, 1:-1] = 2
    stamp(shades, "...3. ..3.. .3..3 3..3. ..3..", [(3, 3)])
    pixels = paint(shades, "dcdcdc f4f4f4 ffffff ffffff")
    pixels[..., 3] = np.array([225, 225, 140, 180])[shades]
    return pixels


def stained_edge() -> Pixels:
    return paint(blotches(9, (1, 2)), "dcdcdc ececec", 0.88)


def colored_lamp() -> Pixels:
    quarter = sketch("10000000 01022222 00233333 02333444 02334455 02344555 02345555 02345555")
    return paint(mirrored(quarter), "5a5a5a 808080 bcbcbc d8d8d8 eeeeee ffffff")


def paint_coat() -> Pixels:
    return paint(blotches(31, (1, 3, 2)), "f8f8f8 fcfcfc ffffff")


def carpet() -> Pixels:
    quarter = sketch("22222222 23232323 22111111 23133333 22133232 23132331 22133312 23132123")
    return paint(mirrored(quarter), "c4c4c4 d2d2d2 ebebeb fbfbfb")
