"""The sounds that do not depend on a block."""

import numpy as np

from .synth import Random, Samples, delayed, envelope, glide, grains, noise, ring, times


def jump(random: Random) -> Samples:
    rustle = noise(random, 0.22, 450, 1700) * envelope(0.22, 0.03, 0.045)
    return rustle + glide(0.22, 140, 330, 0.05) * 0.5


def land(random: Random) -> Samples:
    rattle = grains(random, 0.3, 900, 700, 2500) * envelope(0.3, 0.01, 0.04)
    body = noise(random, 0.3, 90, 520) * envelope(0.3, 0.002, 0.045)
    return glide(0.3, 150, 60, 0.055) * 1.6 + body + delayed(rattle, 0.02) * 0.25


def splash(random: Random) -> Samples:
    slap = noise(random, 0.9, 250, 2500) * envelope(0.9, 0.004, 0.06)
    spray = noise(random, 0.9, 1300, 5500) * envelope(0.9, 0.05, 0.18)
    return slap + spray * 0.7 + glide(0.9, 110, 260, 0.07) + _bubbles(random, 0.9, 30)


def swim(random: Random) -> Samples:
    return noise(random, 0.6, 350, 1700) * envelope(0.6, 0.2, 0.13) + _bubbles(random, 0.6, 12) * 0.4


def blast(random: Random) -> Samples:
    crack = noise(random, 1.8, 400, 4000) * envelope(1.8, 0.001, 0.05)
    roar = noise(random, 1.8, 90, 650) * envelope(1.8, 0.005, 0.22)
    rumble = noise(random, 1.8, 35, 140) * envelope(1.8, 0.03, 0.5)
    debris = grains(random, 1.8, 130, 600, 3000) * envelope(1.8, 0.3, 0.35)
    return crack * 0.7 + roar + rumble * 0.9 + glide(1.8, 120, 40, 0.18) * 1.5 + debris * 0.16


def shot(random: Random) -> Samples:
    crack = noise(random, 0.3, 800, 5000) * envelope(0.3, 0.0003, 0.012)
    echo = noise(random, 0.3, 200, 1300) * envelope(0.3, 0.003, 0.06)
    return crack + echo * 0.45 + glide(0.3, random.uniform(900, 1100), 120, 0.03)


def throw(random: Random) -> Samples:
    low = noise(random, 0.4, 250, 700) * envelope(0.4, 0.05, 0.05)
    return low + delayed(noise(random, 0.4, 800, 2200) * envelope(0.4, 0.04, 0.05), 0.05) * 0.6


def alarm(random: Random) -> Samples:
    """Two falling notes."""
    high, low = (ring(0.6, (hertz, 2 * hertz, 3 * hertz), 0.07) for hertz in (740, 555))
    return high + delayed(low, 0.17)


def impact(random: Random) -> Samples:
    crack = noise(random, 4, 250, 2500) * envelope(4, 0.002, 0.12)
    roar = noise(random, 4, 70, 480) * envelope(4, 0.03, 0.6)
    rumble = noise(random, 4, 28, 110) * envelope(4, 0.1, 1.0)
    debris = grains(random, 4, 90, 400, 2200) * envelope(4, 0.9, 0.7)
    return crack * 0.6 + roar + rumble + glide(4, 90, 30, 0.45) * 1.5 + debris * 0.2


def click(random: Random) -> Samples:
    tick = noise(random, 0.07, 1500, 5000) * envelope(0.07, 0.0003, 0.002)
    return ring(0.07, (880, 1760), 0.015) + tick * 0.2


def jetpack(random: Random) -> Samples:
    flutter = 1 + 0.1 * noise(random, 2, 12, 30)
    return (
        noise(random, 2, 60, 420) * flutter
        + noise(random, 2, 700, 3200) * 0.35
        + grains(random, 2, 250, 300, 1500) * 0.2
    )


def wind(random: Random) -> Samples:
    """Narrow bands swell in turn, each a whole number of times in the loop."""
    samples = noise(random, 4, 70, 480)
    for swells, hertz in ((1, 380), (2, 610), (3, 950)):
        swell = 1 + 0.7 * np.sin(2 * np.pi * (times(4) * swells / 4 + random.random()))
        samples += noise(random, 4, hertz, hertz) * swell * 140 / hertz
    return samples


def _bubbles(random: Random, seconds: float, count: int) -> Samples:
    samples = times(seconds) * 0
    for share in random.uniform(0.08, 0.75, count):
        hertz = random.uniform(350, 1300)
        bubble = glide(seconds, hertz, hertz * 1.7, random.uniform(0.008, 0.025))
        samples += delayed(bubble, share * seconds) * (1 - share) * 0.6
    return samples
