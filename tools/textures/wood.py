"""Trunks, planks and cactus."""

import numpy as np

from .canvas import SIZE, Pixels, filled, mirrored, paint, sketch, stamp

BARK = "48311f 593d26 6a4a2d 7a5835 8b683f"
PINE_BARK = "33221d 432b22 533528 63412e 754f36"
CACTUS = "2f6639 3d7c3f 4c9046 63a650 e6e0ab"


def log() -> Pixels:
    shades = sketch(
        """
        1332043212430232
        1432043202330332
        0432133203321342
        0332133103320342
        0322232013220332
        1321432022211332
        2320432123102322
        3310332134303221
        4310332143313210
        4320321141213320
        3321320241214320
        3221220332114321
        2212321133104321
        2113432012203321
        1203432102313222
        1312343112420232
        """
    )
    return paint(shades, BARK)


def pine_log() -> Pixels:
    shades = filled(1)
    stamp(shades, ".43. 4320 3320 3220 3220 2210 .00.", [(0, 0), (4, 4), (8, 15), (12, 3)])
    stamp(shades, "332. 4320 3220 3320 3210 2220 2210 .10.", [(0, 7), (4, 11), (8, 6), (12, 10)])
    return paint(shades, PINE_BARK)


def _cut_trunk(bark: Pixels, palette: str) -> Pixels:
    across, down = np.abs(np.indices((SIZE, SIZE)) * 2 - (SIZE - 1))
    # Rings are squares with cut corners, to fill the block.
    ring = np.maximum(np.maximum(across, down) // 2, (across + down) // 3 - 1)
    shades = np.array([0, 2, 3, 1, 3, 2, 1, 0, 0, 0])[ring]
    stamp(shades, "0.. .00", [(9, 10)])
    pixels = paint(shades, palette)
    pixels[ring >= 7] = bark[ring >= 7]
    return pixels


def log_top() -> Pixels:
    return _cut_trunk(log(), "96703f ab834c bf985b cba769")


def pine_log_top() -> Pixels:
    return _cut_trunk(pine_log(), "82552f 98683b ad7d48 ba8c54")


def planks() -> Pixels:
    shades = sketch(
        """
        4444344444404443
        3322233333313333
        2333333222312332
        0000011000000000
        3440444443344444
        2331333332222333
        3221232333333322
        0000000001100000
        4443444444344404
        3333322123333313
        2223333222332212
        0110000000000000
        4444443044444344
        3222333133333222
        3333322123223333
        0000000000001100
        """
    )
    return paint(shades, "7a5632 946d3d a98049 b68e53 c39d60")


def cactus() -> Pixels:
    shades = np.tile(sketch("1320"), (SIZE, 4))
    stamp(shades, "4 1", [(1, 1), (9, 2), (5, 5), (13, 6), (1, 9), (9, 10), (5, 13), (13, 14)])
    return paint(shades, CACTUS)


def cactus_top() -> Pixels:
    ribs = "00110112 02221223 12421223 12232123 01123212 11212323 12221233 23332334"
    return paint(mirrored(sketch(ribs)), CACTUS)
