"""Stepping on, digging and placing each material."""

from typing import NamedTuple

from .synth import Random, Samples, delayed, envelope, glide, grains, noise, ring


class Material(NamedTuple):
    crunch_band: tuple[float, float]
    grains_per_second: float
    attack: float
    decay: float
    """Of the crunch, in seconds. Soft ground gives way slowly."""
    thud: float
    partials: tuple[float, ...] = (200,)
    ringing: float = 0.0
    ring_decay: float = 0.02


MATERIALS = {
    "stone": Material((700, 4200), 5000, 0.0005, 0.014, 0.8, (430, 790, 1370), 0.6, 0.012),
    "earth": Material((250, 1900), 1600, 0.004, 0.035, 1.0),
    "sand": Material((1100, 4500), 9000, 0.02, 0.04, 0.25),
    "snow": Material((600, 2400), 650, 0.025, 0.05, 0.25),
    "ice": Material((1800, 6000), 1200, 0.0005, 0.02, 0.6, (1250, 2130, 3400), 0.5, 0.02),
    "wood": Material((400, 2200), 3000, 0.0005, 0.012, 0.6, (205, 340, 590, 960), 1.6, 0.035),
    "plant": Material((1700, 6000), 1300, 0.015, 0.05, 0.1),
    "glass": Material((2500, 7000), 3000, 0.0005, 0.007, 0.5, (1870, 3110, 4730, 6240), 0.7, 0.04),
    "metal": Material((1200, 5000), 5000, 0.0005, 0.008, 0.7, (318, 742, 1263, 2071, 2950), 1.0, 0.07),
    "cloth": Material((140, 750), 12000, 0.012, 0.035, 0.6),
}


def step(random: Random, material: Material) -> Samples:
    """The heel, then the toe."""
    toe = delayed(_strike(random, material, 0.24, 1.1), random.uniform(0.04, 0.065))
    return _strike(random, material, 0.24, 1.0) + toe * 0.4


def dig(random: Random, material: Material) -> Samples:
    """A blow, and the pieces falling."""
    samples = _strike(random, material, 0.38, 0.85)
    for piece in range(1, 6):
        fall = _strike(random, material._replace(thud=0), 0.38, random.uniform(0.9, 1.45))
        samples += delayed(fall, piece * 0.036 + random.uniform(-0.012, 0.012)) * 0.8 * 0.72**piece
    return samples


def place(random: Random, material: Material) -> Samples:
    return _strike(random, material, 0.2, 0.75) + glide(0.2, 260, 130, 0.03) * 0.8


def _strike(random: Random, material: Material, seconds: float, pitch: float) -> Samples:
    pitch *= random.uniform(0.94, 1.06)
    low, high = (hertz * pitch for hertz in material.crunch_band)
    crunch = grains(random, seconds, material.grains_per_second, low, high)
    crunch += noise(random, seconds, low, high) * 0.3
    partials = [hertz * pitch * random.uniform(0.98, 1.02) for hertz in material.partials]
    return (
        crunch * envelope(seconds, material.attack, material.decay)
        + glide(seconds, 170 * pitch, 80 * pitch, 0.022) * material.thud
        + ring(seconds, partials, material.ring_decay) * material.ringing
    )
