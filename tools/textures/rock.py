"""Natural rock, and the ores in it."""

from .canvas import CLEAR, Pixels, filled, overlay, paint, sketch, stamp
from .patterns import blotches, cells, stones

COBBLE = "54535b 6a696f 7b7a7d 8b8988 9b9894 aeaaa2"
SANDSTONE = "b6935f c5a56f d2b57e dbc18a e5cf9b"


def stone() -> Pixels:
    shades = blotches(2, (1, 5, 2)) + 1
    stamp(shades, ".4443.. 433322. 2222210 .11000.", [(0, 0), (7, 8)])
    stamp(shades, ".443. 33221 .1001", [(9, 2), (1, 11)])
    stamp(shades, "443. .101", [(3, 6), (14, 7), (10, 14)])
    return paint(shades, "727277 7c7b7e 858485 8c8a89 979490")


def cobblestone() -> Pixels:
    shades = sketch(
        """
        0455401344430110
        4544320433321045
        4433320333221054
        3333210122110143
        0222100000000022
        1000034401455400
        0344033204544330
        4433021104433320
        3332100003333210
        2221045540222101
        0000454433000000
        5540443332034404
        4432033322043304
        3321012210032103
        2210000000121002
        0000134430000010
        """
    )
    return paint(shades, COBBLE)


def mossy_cobblestone() -> Pixels:
    moss = filled(CLEAR)
    stamp(moss, "..332. 332221 .2110. ..1.0.", [(3, 2), (9, 9)])
    stamp(moss, ".32. 2211 .10.", [(13, 4), (1, 9), (5, 13)])
    stamp(moss, "21 0.", [(12, 15), (0, 14)])
    return overlay(cobblestone(), paint(moss, "44663a 547c3d 689244 82a850"))


def sandstone() -> Pixels:
    shades = sketch(
        """
        4444344444434444
        3333333333333333
        3332233333332333
        2211122222211122
        1144411001144411
        4433344444433344
        3333333323333333
        2333222222233322
        2222222112222222
        1001111441110011
        4444444334444444
        3333333333332233
        3322333333333333
        2222222333222222
        1122211222112221
        1111001111111001
        """
    )
    return paint(shades, SANDSTONE)


def sandstone_top() -> Pixels:
    shades = blotches(6, (1, 4)) + 2
    stamp(shades, ".444. 43332 .2212", [(1, 1), (9, 6), (3, 11)])
    stamp(shades, "44. .21", [(11, 1), (3, 7), (12, 12)])
    return paint(shades, SANDSTONE)


def basalt() -> Pixels:
    columns = cells([(2, 1), (9, 2), (14, 4), (4, 7), (12, 9), (6, 12), (0, 12), (10, 14)], widen=3)
    return paint(stones(columns, (2, 3, 2)).T, "32323b 3a3a43 43434b 4b4b52 57565b")


def obsidian() -> Pixels:
    shades = stones(cells([(2, 3), (9, 1), (12, 8), (5, 10), (14, 14)]), (2, 1, 2))
    stamp(shades, "..4 .5. 4..", [(1, 1), (10, 6)])
    stamp(shades, ".4 3.", [(4, 9), (8, 0), (13, 13)])
    return paint(shades, "151122 1c162e 261c3d 342651 4d3874 8168b0")


def _ore(palette: str) -> Pixels:
    nuggets = filled(CLEAR)
    stamp(nuggets, ".32. 3221 2110 .00.", [(2, 2), (9, 9)])
    stamp(nuggets, "321 .10", [(10, 3), (2, 11)])
    stamp(nuggets, "2 ", [(7, 1), (14, 7), (7, 14), (1, 8)])
    stamp(nuggets, "21", [(6, 7), (13, 14)])
    return overlay(stone(), paint(nuggets, palette), shadow=0.8)


def coal_ore() -> Pixels:
    return _ore("1b1b23 282830 36363e 55565f")


def iron_ore() -> Pixels:
    return _ore("8b543e b97c57 d8a17a f0ceab")


def gold_ore() -> Pixels:
    return _ore("a66a20 dba02c f5cb45 fff2a4")


def crystal() -> Pixels:
    shades = blotches(9, (1, 1))
    shard = "..5.. .543. 55432 54432 44332 44332 43321 .321. ..1.."
    stamp(shades, ".4. 432 432 321 .1.", [(6, 13), (13, 4), (0, 11), (10, 14), (5, 4)])
    stamp(shades, shard, [(0, 1), (8, 3), (3, 8), (12, 10)])
    return paint(shades, "3a4796 425cb0 4683cc 56b0e2 8cdcf0 dcfafc")
