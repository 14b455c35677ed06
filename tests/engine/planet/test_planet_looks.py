"""The shaders, in a real window."""

import numpy as np
import pytest
from PIL import Image

from engine.harness import run_godot


def middle(folder, name, share):
    """The central square of a picture, as a share of its height, with colours from 0 to 1."""
    pixels = np.asarray(Image.open(folder / f"{name}.png").convert("RGB")) / 255
    height, width, _ = pixels.shape
    reach = int(share * height / 2)
    return pixels[height // 2 - reach : height // 2 + reach, width // 2 - reach : width // 2 + reach]


def background_share(pixels):
    return (np.abs(pixels - (1, 0, 1)).max(axis=2) < 0.1).mean()


@pytest.mark.parametrize("renderer", ["forward_plus", "mobile", "gl_compatibility"])
@pytest.mark.slow
def test_every_kind_of_block_is_drawn(project_for, display, tmp_path, renderer):
    options = "--rendering-method", renderer, "--resolution", "640x480"
    arguments = "tests/engine/stage.tscn", *options, "--", "planet_looks", "small_planet"
    run_godot(
        *arguments, project=project_for(renderer), display=display, variables={"PICTURES": str(tmp_path)}
    )

    day = middle(tmp_path, "day", 0.42)
    red, green, blue = day.transpose(2, 0, 1)
    assert background_share(day) == 0
    assert ((green > red + 0.1) & (green > blue + 0.1)).mean() > 0.05, "grass"
    assert ((blue > red + 0.2) & (green > red)).mean() > 0.05, "sea"
    assert middle(tmp_path, "night", 0.42).max() < 0.05

    grass = middle(tmp_path, "grass", 0.8)
    rows_greenness = (grass[..., 1] - grass[..., 0]).mean(axis=1)
    assert rows_greenness[:30].mean() > 0.05 > 0 > rows_greenness[-200:].mean(), "turf above dirt"
    assert 0.6 < background_share(middle(tmp_path, "glass", 1)) < 0.98
    for name in ("ice", "water", "under_water"):
        assert background_share(middle(tmp_path, name, 0.5)) == 0, name

    upper, lower = np.array_split(middle(tmp_path, "slab", 0.6), 2)
    assert background_share(upper[:-10]) == 1 and background_share(lower[10:]) == 0
    bark = middle(tmp_path, "log", 0.8)[..., 0]
    assert bark.mean(axis=1).std() > 2 * bark.mean(axis=0).std(), "the grain of a lying log is level"
    paint = middle(tmp_path, "paint", 0.5).mean(axis=(0, 1))
    assert np.allclose(paint / paint[1], np.array([0x20, 0xC0, 0xA0]) / 0xC0, atol=0.06)
    red, green, blue = middle(tmp_path, "blue_light", 0.5).mean(axis=(0, 1))
    assert blue > 0.7 and red < green < 0.4
