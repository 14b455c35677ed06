"""The parts that sounds are built from, and the last step that levels them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float64]
Random = np.random.Generator

RATE = 22050
_LOUDNESS = 0.075
_CEILING = 0.85
_LOUDNESS_SECONDS = 0.1
_FADE_IN_SECONDS, _FADE_OUT_SHARE = 0.001, 0.2


def times(seconds: float) -> Samples:
    return np.arange(round(seconds * RATE)) / RATE


def band(samples: Samples, low: float, high: float) -> Samples:
    """Falls 12 dB an octave outside the band. It wraps round, so a loop stays seamless."""
    hertz = np.fft.rfftfreq(len(samples), 1 / RATE)
    gain = (hertz / low) ** 2 / np.sqrt((1 + (hertz / low) ** 4) * (1 + (hertz / high) ** 4))
    return np.fft.irfft(np.fft.rfft(samples) * gain, len(samples))


def noise(random: Random, seconds: float, low: float, high: float) -> Samples:
    samples = band(random.normal(size=len(times(seconds))), low, high)
    return samples / float(samples.std())


def grains(random: Random, seconds: float, per_second: float, low: float, high: float) -> Samples:
    """A crunch: many tiny impacts."""
    count = len(times(seconds))
    samples = band(random.normal(size=count) * (random.random(count) < per_second / RATE), low, high)
    return samples / float(samples.std())


def envelope(seconds: float, attack: float, decay: float) -> Samples:
    time = times(seconds)
    return -np.expm1(-time / attack) * np.exp(-time / decay)


def ring(seconds: float, partials: Sequence[float], decay: float) -> Samples:
    """A struck body. Its higher partials are weaker and die sooner."""
    time = times(seconds)
    waves = [
        np.sin(2 * np.pi * hertz * time) * np.exp(-time * (1 + order / 2) / decay) / (1 + order / 2)
        for order, hertz in enumerate(partials)
    ]
    return np.asarray(np.sum(waves, axis=0))


def glide(seconds: float, start: float, end: float, decay: float) -> Samples:
    """A dying tone whose pitch slides: down for a thump, up for a bubble."""
    hertz = end + (start - end) * np.exp(-times(seconds) / decay)
    return np.sin(2 * np.pi * np.cumsum(hertz) / RATE) * envelope(seconds, 0.001, decay)


def delayed(samples: Samples, seconds: float) -> Samples:
    return np.concatenate([np.zeros(round(seconds * RATE)), samples])[: len(samples)]


def finished(samples: Samples) -> Samples:
    """Starts and ends at silence, and is as loud as every other sound."""
    time = np.arange(len(samples)) / RATE
    fade = np.minimum(time / _FADE_IN_SECONDS, (time[-1] - time) / (time[-1] * _FADE_OUT_SHARE)).clip(0, 1)
    window: Samples = np.sin(fade * np.pi / 2) ** 2
    samples = _levelled(samples * window)
    return samples - window * float(samples.sum() / window.sum())


def looped(samples: Samples) -> Samples:
    """Godot plays a loop's last sample in place of its first, so the two must be the same."""
    samples = _levelled(samples)
    return np.append(samples, samples[0])


def _levelled(samples: Samples) -> Samples:
    """Peaks are rounded off, which takes some loudness away again: hence the rounds."""
    gain = _LOUDNESS / _loudness(samples)
    for _ in range(6):
        limited = _CEILING * np.tanh(samples * gain / _CEILING)
        gain *= _LOUDNESS / _loudness(limited)
    return np.asarray(limited)


def _loudness(samples: Samples) -> float:
    """Of the loudest moment. Deep bass counts for little, as it does to the ear."""
    width = round(_LOUDNESS_SECONDS * RATE)
    energy = np.cumsum(band(np.pad(samples, width), 150, RATE) ** 2)
    return float(np.sqrt((energy[width:] - energy[:-width]).max() / width))
