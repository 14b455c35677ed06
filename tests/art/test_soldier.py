"""The soldier that the addon ships is the one the script builds, and its poses suit cover and its speeds."""

import itertools

import numpy as np
import pytest

from blocky_planet.tactics import body
from tools.soldier.__main__ import ADDON_NPCS
from tools.soldier.animations import RUN_SPEED, WALK_SPEED, all_animations
from tools.soldier.figure import ANKLE, BOXES, MUZZLE
from tools.soldier.gltf import packed
from tools.soldier.posing import places_in
from tools.soldier.states import state_machine

ANIMATIONS = all_animations()
CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))


def frames_of(name):
    animation = ANIMATIONS[name]
    return [places_in(animation.pose_at(share)) for share in np.linspace(0, 1, animation.keys)]


def corners_in(name, boxes=BOXES):
    return np.vstack(
        [
            (CORNERS * box.size + box.middle) @ places[box.bone][:3, :3].T + places[box.bone][:3, 3]
            for places in frames_of(name)
            for box in boxes
        ]
    )


def test_the_shipped_files_are_up_to_date():
    assert (ADDON_NPCS / "soldier_model.glb").read_bytes() == packed(ANIMATIONS), (
        "run: python -m tools.soldier"
    )
    assert (ADDON_NPCS / "soldier_states.tres").read_text() == state_machine(list(ANIMATIONS))


@pytest.mark.parametrize("name", ["crouch", "crouch_aim", "crouch_reload"])
def test_crouched_it_stays_behind_cover(name):
    corners = corners_in(name)
    assert corners[:, 1].max() < body.CROUCHED_HEAD and np.abs(corners[:, 0]).max() < 0.255


def test_firing_blind_it_shows_the_rifle_over_a_block_but_not_its_head():
    assert corners_in("blind_fire", [box for box in BOXES if box.bone == "Head"])[:, 1].max() < 1
    assert all((places["Rifle"] @ (*MUZZLE, 1))[1] > 1.1 for places in frames_of("blind_fire"))


@pytest.mark.parametrize(("name", "speed"), [("walk", WALK_SPEED), ("run", RUN_SPEED)])
def test_a_planted_foot_does_not_slide(name, speed):
    ankles = np.array([places["LeftFoot"][:3, 3] for places in frames_of(name)[:-1]])
    planted = ankles[ankles[:, 1] < ANKLE + 0.001]
    assert len(planted) > 4
    assert np.diff(planted[:, 2]) * len(ankles) / ANIMATIONS[name].seconds == pytest.approx(speed, rel=0.02)
