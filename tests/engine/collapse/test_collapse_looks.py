"""A falling piece, in a real window."""

import numpy as np
import pytest
from PIL import Image

from engine.harness import run_godot


@pytest.mark.slow
def test_a_piece_looks_like_its_blocks_and_stays_lit_as_it_turns(project, display, tmp_path):
    options = "--rendering-method", "gl_compatibility", "--resolution", "480x360", "--fixed-fps", "20"
    arguments = "tests/engine/stage.tscn", *options, "--", "collapse_looks", "a_tower_as_blocks_and_as_a_body"
    log = run_godot(*arguments, display=display, variables={"PICTURES": str(tmp_path)})
    assert "PASSED" in log, log
    blocks, body, turned = (
        np.asarray(Image.open(tmp_path / f"{name}.png").convert("RGB"))[40:320, 160:320] / 255
        for name in ("blocks", "body", "upside_down")
    )
    assert (np.abs(blocks - body).max(axis=2) > 0.08).mean() < 0.01
    assert (np.abs(blocks - turned).max(axis=2) > 0.08).mean() > 0.1
    red, _, blue = turned.transpose(2, 0, 1)
    assert ((red > 0.6) & (red > 1.7 * blue)).sum() > 100, "the sun is on the slabs' undersides"
