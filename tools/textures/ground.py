"""Soil and what covers it. These fill whole landscapes, so their contrast is low."""

from .canvas import CLEAR, Pixels, filled, overlay, paint, sketch, stamp
from .patterns import blotches, cells, stones

GRASS = "54873f 619543 6c9f47 76a74b 87b355"
SNOW = "c6d5e8 dfe8f3 eaf0f7 f1f5f9 fcfdfd"


def dirt() -> Pixels:
    shades = blotches(3, (1, 3, 1)) + 1
    stamp(shades, ".44. 4331 .00.", [(1, 2), (9, 9)])
    stamp(shades, "43 10", [(11, 1), (5, 7), (14, 12), (7, 14)])
    stamp(shades, "55 .0", [(13, 6), (2, 11)])
    return paint(shades, "6a4832 79543a 835c3e 8d6644 9d7650 98805f")


def grass_top() -> Pixels:
    shades = blotches(11, (2, 5, 3)) + 1
    stamp(shades, "4.. 3.4 131", [(1, 1), (10, 6), (5, 11)])
    stamp(shades, ".4 43 1.", [(7, 2), (14, 10), (2, 7)])
    stamp(shades, "4 1", [(13, 2), (10, 13), (6, 7), (1, 13)])
    return paint(shades, GRASS)


def grass() -> Pixels:
    fringe = filled(CLEAR)
    stamp(
        fringe,
        """
        3243323342332433
        2232242232223222
        2122122121221221
        11.1011.10110.10
        0...0.0..0.0...0
        ......0....0....
        """,
    )
    return overlay(dirt(), paint(fringe, GRASS), shadow=0.78)


def snow() -> Pixels:
    shades = blotches(5, (2, 3)) + 2
    stamp(shades, ".44. 2112", [(1, 2), (10, 7), (4, 12)])
    stamp(shades, "4", [(9, 1), (14, 3), (5, 7), (12, 13), (0, 9)])
    return paint(shades, SNOW)


def snowy_grass() -> Pixels:
    fringe = filled(CLEAR)
    stamp(
        fringe,
        """
        3443334433344333
        3333233333333323
        2332122332233212
        1221001221122101
        0110..0110010..0
        .00....00..0....
        """,
    )
    return overlay(dirt(), paint(fringe, SNOW), shadow=0.78)


def sand() -> Pixels:
    shades = blotches(8, (1, 4, 2)) + 1
    stamp(shades, ".443. 31.11", [(0, 1), (9, 5), (3, 9), (11, 13)])
    stamp(shades, "4 0", [(11, 0), (5, 5), (14, 9), (6, 13)])
    return paint(shades, "d0b782 d9c38c dfca94 e3d09b ead9a8")


def clay() -> Pixels:
    shades = blotches(21, (2, 1)) + 2
    stamp(shades, ".4443.. 31111.3 .....11", [(0, 1), (8, 6), (2, 11)])
    stamp(shades, "44. 101", [(10, 1), (3, 7), (12, 12)])
    return paint(shades, "8d91a0 969aa8 9ea3af a4a9b3 aeb2ba")


def gravel() -> Pixels:
    shades = blotches(4, (1, 2))
    stamp(shades, ".44. 4332 3322 .00.", [(0, 0), (9, 3), (4, 8), (11, 11)])
    stamp(shades, "776 665 .00", [(5, 2), (13, 6), (1, 12), (8, 15)])
    stamp(shades, "332 220", [(12, 0), (1, 5), (8, 8), (5, 13)])
    stamp(shades, "43 32", [(6, 5), (0, 9), (14, 3), (8, 11), (14, 14)])
    stamp(shades, "76", [(11, 9), (4, 0), (2, 7)])
    return paint(shades, "6b6665 787370 85817f 94908c a6a29b 857566 978674 a99984")


def water() -> Pixels:
    # A net of light has no direction, so it hides where the grid of blocks turns.
    shades = sketch(
        """
        1002100012210011
        1012211123322111
        2223322221112222
        1121112210001231
        0121001210001120
        0121000121011210
        1232101232122321
        2211222343221122
        2100111232110012
        2100001121000002
        2110001210000012
        3221112211001123
        2112223322112232
        1001221112222121
        0001210001321011
        0002100001210001
        """
    )
    return paint(shades, "357fbf 3984c3 428dc8 519bd0 6aafda", alpha=0.7)


def ice() -> Pixels:
    facets = stones(cells([(3, 2), (11, 5), (5, 10), (13, 13)]), (2, 2, 3))
    facets[facets == 0] = 4
    stamp(facets, "..5 .5. 4..", [(2, 1), (9, 4), (4, 9)])
    stamp(facets, ".4 4.", [(11, 5), (12, 12)])
    return paint(facets - 1, "98c5e8 a1cdec a9d4ef b9def3 dcf1fa", alpha=0.85)
