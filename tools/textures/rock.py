"""Natural rock, and the ores in it."""

from .canvas import CLEAR, Pixels, Point, filled, overlay, paint, sketch, stamp
from .patterns import blotches, cells, stones

COBBLE = "54535b 6a696f 7b7a7d 8b8988 9b9894 aeaaa2"
SANDSTONE = "b6935f c5a56f d2b57e dbc18a e5cf9b"


def stone() -> Pixels:
    shades = sketch(
        """
        2221344322213332
        2210433222134322
        1123322222132222
        3312222211022221
        4321122103321112
        3222210234433213
        2222134233222203
        2221043222222212
        1102332222322101
        2334212222221343
        2433221112210432
        1322223320123322
        1222234432212222
        0122132222221221
        3211032222211011
        3322121122102343
        """
    )
    return paint(shades, "6f6f75 7a797c 858485 8f8c8a 9a9691")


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
    stamp(moss, "...232... .233221.. 232211221 .1101.10. ..0...0..", [(1, 3)])
    stamp(moss, "..23... .23221. 2211232 10.0111 0....0.", [(9, 9)])
    stamp(moss, "232. .110", [(2, 14), (12, 15)])
    return overlay(cobblestone(), paint(moss, "4a663e 587a42 698c47 7f9f52"))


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


def _ore(palette: str, lump: str, corners: list[Point], chips: list[Point]) -> Pixels:
    """Each ore has its own shape of lump, so that colour is not the only way to tell them apart."""
    deposit = filled(CLEAR)
    stamp(deposit, lump, corners)
    stamp(deposit, "32 10", chips)
    return overlay(stone(), paint(deposit, palette), shadow=0.8)


def coal_ore() -> Pixels:
    return _ore(
        "1b1b23 282830 36363e 55565f", ".3321. 221110 .100..", [(1, 2), (9, 6), (3, 11)], [(11, 1), (12, 12)]
    )


def iron_ore() -> Pixels:
    return _ore(
        "8b543e b97c57 d8a17a f0ceab", ".32. 3221 2110 .00.", [(2, 2), (10, 4), (6, 10)], [(1, 9), (13, 12)]
    )


def gold_ore() -> Pixels:
    return _ore(
        "a66a20 dba02c f5cb45 fff2a4", "...32 .3221 3210. 10...", [(2, 2), (8, 9)], [(11, 3), (3, 11)]
    )


def crystal() -> Pixels:
    shades = blotches(9, (1, 1))
    shard = "..5.. .543. 55432 54432 44332 44332 43321 .321. ..1.."
    stamp(shades, ".4. 432 432 321 .1.", [(6, 13), (13, 4), (0, 11), (10, 14), (5, 4)])
    stamp(shades, shard, [(0, 1), (8, 3), (3, 8), (12, 10)])
    return paint(shades, "3a4796 425cb0 4683cc 56b0e2 8cdcf0 dcfafc")
