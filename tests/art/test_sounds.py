"""The demo's sounds are the ones the script makes, and are clean and equally loud."""

import subprocess
import sys
import wave
from pathlib import Path

import numpy as np
import pytest
from numpy.typing import NDArray

from blocky_planet.blocks.standard import STANDARD_BLOCKS

ROOT = Path(__file__).resolve().parents[2]
SHIPPED = ROOT / "scenes" / "demo" / "sounds"
RATE = 22050
LOOPS = ("jetpack", "wind")


def read_all(folder: Path) -> dict[str, NDArray[np.float64]]:
    sounds = {}
    for path in folder.glob("*.wav"):
        with wave.open(str(path)) as file:
            assert (file.getnchannels(), file.getsampwidth(), file.getframerate()) == (1, 2, RATE)
            sounds[path.stem] = np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32767
    return sounds


SOUNDS = read_all(SHIPPED)


def test_the_shipped_files_are_what_the_script_makes(tmp_path: Path) -> None:
    subprocess.run([sys.executable, "-m", "tools.sounds", tmp_path], cwd=ROOT, check=True)
    made = read_all(tmp_path)
    assert sorted(made) == sorted(SOUNDS)
    for name, samples in made.items():
        # Another CPU may round a sample the other way.
        np.testing.assert_allclose(SOUNDS[name], samples, atol=1.5 / 32767, err_msg=name)


def test_every_material_has_its_sounds_and_takes_differ() -> None:
    for material in {block.material for block in STANDARD_BLOCKS.types.values()} - {"water"}:
        assert f"place_{material}_1" in SOUNDS
        for action in ("step", "dig"):
            assert np.corrcoef(*(SOUNDS[f"{action}_{material}_{take}"] for take in (1, 2)))[0, 1] < 0.9


def test_nothing_clips_or_is_off_centre() -> None:
    for name, samples in SOUNDS.items():
        assert np.abs(samples).max() < 0.9 and abs(samples.mean()) < 0.001, name


def test_single_sounds_start_and_end_at_silence() -> None:
    for name in SOUNDS.keys() - LOOPS:
        samples = np.abs(SOUNDS[name])
        assert samples[0] == 0 and samples[1] < 0.005 and samples[-RATE // 1000 :].max() < 0.001, name


def test_loops_have_no_click_and_no_dip_where_they_join() -> None:
    for name in LOOPS:
        assert SOUNDS[name][0] == SOUNDS[name][-1]
        samples = SOUNDS[name][:-1]
        seam = np.concatenate([samples[-1000:], samples[:1000]])
        bends = np.abs(np.diff(seam, 2))
        assert bends[997:1001].max() < 3 * np.diff(samples, 2).std()
        assert 0.7 < seam.std() / samples.std() < 1.4


def test_all_are_equally_loud() -> None:
    """By the loudest tenth of a second above 150 Hz."""
    decibels = []
    for samples in SOUNDS.values():
        padded = np.pad(samples, RATE // 10)
        audible = np.fft.rfft(padded) * (np.fft.rfftfreq(len(padded), 1 / RATE) > 150)
        energy = np.cumsum(np.fft.irfft(audible) ** 2)
        decibels.append(10 * np.log10((energy[RATE // 10 :] - energy[: -RATE // 10]).max() / (RATE // 10)))
    assert decibels == pytest.approx([-22.5] * len(SOUNDS), abs=2)
