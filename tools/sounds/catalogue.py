"""Every sound by its file's name. Takes of one sound are numbered from 1."""

import zlib
from collections.abc import Callable
from functools import partial

import numpy as np

from . import blocks, effects
from .synth import Random, Samples, finished, looped

_TAKES: dict[str, tuple[Callable[[Random], Samples], int]] = {
    **{
        f"{action.__name__}_{name}": (partial(action, material=material), takes)
        for action, takes in ((blocks.step, 3), (blocks.dig, 2), (blocks.place, 1))
        for name, material in blocks.MATERIALS.items()
    },
    "jump": (effects.jump, 1),
    "land": (effects.land, 1),
    "splash": (effects.splash, 1),
    "swim": (effects.swim, 2),
    "blast": (effects.blast, 1),
    "shot": (effects.shot, 2),
    "throw": (effects.throw, 1),
    "alarm": (effects.alarm, 1),
    "impact": (effects.impact, 1),
    "click": (effects.click, 1),
}
_LOOPS = {"jetpack": effects.jetpack, "wind": effects.wind}


def synthesise_all() -> dict[str, Samples]:
    sounds = {name: looped(make(_seeded(name))) for name, make in _LOOPS.items()}
    for name, (make, takes) in _TAKES.items():
        for take in range(1, takes + 1):
            sounds[f"{name}_{take}"] = finished(make(_seeded(f"{name}_{take}")))
    return sounds


def _seeded(name: str) -> Random:
    """By name, so that adding a sound changes no other."""
    return np.random.default_rng(zlib.crc32(name.encode()))
