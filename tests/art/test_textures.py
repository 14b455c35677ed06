"""The textures that the addon ships are the ones the script paints, and keep to the alpha rules."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.typing import NDArray
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
SHIPPED = ROOT / "addons" / "blocky_planet" / "textures"
NAMES = sorted(path.stem for path in SHIPPED.glob("*.png"))
BLENDED = {"water": 0.7, "ice": 0.85, "stained_edge": 0.88}
PLANTS = ["tall_grass", "red_flower", "yellow_flower", "dead_bush"]
CUT_OUT = ["glass", "leaves", "pine_leaves", "door", "torch", "ladder", "bars", *PLANTS]
OPAQUE = [name for name in NAMES if name not in (*BLENDED, *CUT_OUT, "stained_glass")]


def read(name: str, folder: Path = SHIPPED) -> NDArray[np.uint8]:
    with Image.open(folder / f"{name}.png") as image:
        assert (image.mode, image.size) == ("RGBA", (16, 16))
        return np.array(image)


@pytest.fixture(scope="module")
def painted(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("textures")
    subprocess.run([sys.executable, "-m", "tools.textures", folder], cwd=ROOT, check=True)
    return folder


def test_the_script_paints_exactly_the_shipped_files(painted: Path) -> None:
    assert sorted(path.stem for path in painted.iterdir()) == NAMES


@pytest.mark.parametrize("name", NAMES)
def test_shipped_pixels_are_up_to_date(name: str, painted: Path) -> None:
    assert np.array_equal(read(name), read(name, painted)), "run: python -m tools.textures"


@pytest.mark.parametrize("name", OPAQUE)
def test_solid_blocks_are_opaque(name: str) -> None:
    assert (read(name)[..., 3] == 255).all()


@pytest.mark.parametrize(("name", "alpha"), BLENDED.items())
def test_blended_blocks_are_evenly_translucent(name: str, alpha: float) -> None:
    assert np.allclose(read(name)[..., 3] / 255, alpha, atol=0.02)


@pytest.mark.parametrize("name", CUT_OUT)
def test_cut_outs_are_either_clear_or_opaque(name: str) -> None:
    assert set(read(name)[..., 3].flat) == {0, 255}


@pytest.mark.parametrize("name", CUT_OUT)
def test_cut_outs_keep_their_colour_in_mipmaps(name: str) -> None:
    pixels = read(name)
    colours, visible = pixels[..., :3], pixels[..., 3] > 0
    assert np.allclose(colours.mean(axis=(0, 1)), colours[visible].mean(axis=0), atol=8)


@pytest.mark.parametrize("name", ["paint", "wool", "carpet", "stained_glass", "stained_edge", "colored_lamp"])
def test_textures_that_take_a_colour_are_light_grey(name: str) -> None:
    colours = read(name)[..., :3]
    assert not np.ptp(colours, axis=2).any()
    assert colours.mean() > (250 if name == "paint" else 180)


@pytest.mark.parametrize("name", PLANTS)
def test_plants_stand_on_the_ground(name: str) -> None:
    alpha = read(name)[..., 3]
    assert alpha[-1].any()
    assert not alpha[0].any()
