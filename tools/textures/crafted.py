"""Building materials."""

import numpy as np

from .canvas import CLEAR, SIZE, Pixels, filled, mirrored, paint, sketch, stamp

WOOL_PALETTES = {
    "red": "962d36 a9363a b9413f c85046",
    "orange": "c6642a d6742e e28435 ec9542",
    "yellow": "d3a432 e0b53a eac446 f2d259",
    "green": "3f7f3d 4a8f41 579d47 67ab50",
    "blue": "324f9a 395caa 426ab8 4f7ac4",
    "purple": "643b91 7345a1 8251ae 9260ba",
    "white": "cfd0d6 dddde0 e9e8e6 f4f2ed",
    "black": "1b1b23 23232b 2b2b33 35353d",
}


def bricks() -> Pixels:
    shades = filled(5)
    stamp(shades, "3333332 3222221 2112111", [(0, 0), (12, 4), (8, 8), (4, 12)])
    stamp(shades, "4443443 3333232 2222221", [(8, 0), (0, 8)])
    stamp(shades, "2322222 2111210 1110000", [(4, 4), (12, 12)])
    stamp(shades, "6 6 6", [(x + y % 8, y) for y in range(0, SIZE, 4) for x in (7, 15)])
    return paint(shades, "833c33 954637 a6523d b56146 c37252 c3b4a0 ad9d8d")


def stone_bricks() -> Pixels:
    shades = filled(0)
    smooth = """
        455554555555443
        543333334433332
        533443333333232
        433333333223332
        533332333333332
        432333333333221
        321122211222111
        """
    cracked = """
        455455555245553
        544333333143332
        533333331433332
        533223331333442
        433333333233332
        433334433333221
        221112222112211
        """
    stamp(shades, smooth)
    stamp(shades, cracked, [(8, 8)])
    return paint(shades, "55545c 6b6a70 7c7b7e 8a8888 969390 a5a19b")


def glass() -> Pixels:
    shades = filled(0)
    shades[:-1, :-1] = 1
    shades[1:-1, 1:-1] = CLEAR
    stamp(shades, "2222 2... 2... 2...")
    stamp(shades, "...2. ..2.. .2..1 2..1. ..1..", [(3, 3)])
    stamp(shades, ".1 1.", [(11, 11)])
    return paint(shades, "9cc3d4 c4e2ea f0fafb")


def lamp() -> Pixels:
    quarter = sketch("21111111 12033333 10344444 13444555 13445566 13455666 13456677 13456677")
    return paint(mirrored(quarter), "4e3626 6e4c2c 96703a e89c3c f6b94e fcd56e ffeaa0 fffadc")


def metal() -> Pixels:
    shades = filled(0)
    shades[:-1, :-1] = 4
    shades[1:-1, 1:-1] = 2
    shades[14, 1:-1] = shades[1:-1, 14] = 1
    stamp(shades, "......333 .....333. ....333.. ...333..3 ..333..3. .333..3.. 333..3... 33..3....", [(3, 4)])
    stamp(shades, "51 10", [(2, 2), (11, 2), (2, 11), (11, 11)])
    return paint(shades, "6c7585 939ca9 aab2bc b6bdc5 cbd1d5 e9edee")


def wool(palette: str) -> Pixels:
    stitch = sketch("31011013 23100132 12322321 01233210")
    return paint(np.tile(stitch, (4, 2)), palette)
