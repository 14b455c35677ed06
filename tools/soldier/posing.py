"""Turns where the hips, the feet and the rifle are into the place of every bone."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import figure
from .figure import ANKLE, BONES, GRIP, HANDGUARD, HIPS, MAGAZINE, SIDES, Triple

Matrix = NDArray[np.float64]


class Pose(NamedTuple):
    """All is in the figure's own space. A turn is pitch, yaw and roll in degrees, as in Godot."""

    hips: Triple = (0, HIPS - 0.02, 0)
    hips_turn: Triple = (0, 0, 0)
    chest_turn: Triple = (0, 0, 0)
    head_turn: Triple = (0, 0, 0)
    hunch: float = 0.0
    """From 0 to 1, how far the chest and the head sink, and the shoulders draw in."""
    left_foot: Triple = (-0.12, ANKLE, -0.05)
    right_foot: Triple = (0.12, ANKLE, 0.05)
    left_foot_turn: Triple = (0, 6, 0)
    right_foot_turn: Triple = (0, -10, 0)
    knees: Triple = (0.1, 0, -1)
    """Which way the right knee points. The left one mirrors it, and so do the elbows."""
    elbows: Triple = (0.5, -1, 0.3)
    rifle: Triple = (0.17, 1.27, -0.13)
    rifle_turn: Triple = (-27, 48, 0)
    left_hand: Triple = HANDGUARD
    right_hand: Triple = GRIP
    magazine: Triple = MAGAZINE
    """These three are in the rifle's space."""


def between(first: Pose, second: Pose, share: float) -> Pose:
    mixed = (np.array(a) * (1 - share) + np.array(b) * share for a, b in zip(first, second, strict=True))
    return Pose(*(value.tolist() for value in mixed))


def placed(position: ArrayLike, turn: ArrayLike = (0, 0, 0)) -> Matrix:
    (cx, cy, cz), (sx, sy, sz) = np.cos(np.radians(turn)), np.sin(np.radians(turn))
    place = np.eye(4)
    place[:3, :3] = (
        np.array([(cy, 0, sy), (0, 1, 0), (-sy, 0, cy)])
        @ np.array([(1, 0, 0), (0, cx, -sx), (0, sx, cx)])
        @ np.array([(cz, -sz, 0), (sz, cz, 0), (0, 0, 1)])
    )
    place[:3, 3] = position
    return place


def rest_places() -> dict[str, Matrix]:
    places = {"": np.eye(4)}
    for name, bone in BONES.items():
        places[name] = places[bone.parent] @ placed(bone.offset)
    return places


def places_in(pose: Pose) -> dict[str, Matrix]:
    """The transform of each bone in the figure's space, which is under the name ""."""
    places = {"": np.eye(4), "Hips": placed(pose.hips, pose.hips_turn)}

    def joint(bone: str, shift: ArrayLike = 0) -> Matrix:
        return _point(places[BONES[bone].parent], BONES[bone].offset + np.multiply(shift, pose.hunch))

    places["Chest"] = placed(joint("Chest", (0, -0.13, 0)), pose.chest_turn)
    places["Head"] = placed(joint("Head", (0, -0.1, -0.02)), pose.head_turn)
    places["Rifle"] = rifle = placed(pose.rifle, pose.rifle_turn)
    places["Magazine"] = rifle @ placed(pose.magazine)
    ends = (
        (pose.left_hand, pose.left_foot, pose.left_foot_turn),
        (pose.right_hand, pose.right_foot, pose.right_foot_turn),
    )
    for (name, side), (hand, foot, foot_turn) in zip(SIDES.items(), ends, strict=True):
        elbow, knee = np.multiply((pose.elbows, pose.knees), (side, 1, 1))
        shoulder = joint(f"{name}UpperArm", (side * -0.09, -0.02, 0))
        places[f"{name}UpperArm"], places[f"{name}LowerArm"] = _limb(
            shoulder, _point(rifle, hand), (figure.UPPER_ARM, figure.FOREARM), elbow, 1
        )
        places[f"{name}UpperLeg"], places[f"{name}LowerLeg"] = _limb(
            joint(f"{name}UpperLeg"), np.array(foot), (figure.THIGH, figure.SHIN), knee, -1
        )
        places[f"{name}Foot"] = placed(joint(f"{name}Foot"), foot_turn)
    return places


def _point(place: Matrix, point: ArrayLike) -> Matrix:
    moved: Matrix = place[:3, :3] @ np.asarray(point) + place[:3, 3]
    return moved


def _unit(vector: Matrix) -> Matrix:
    return vector / float(np.linalg.norm(vector))


def _limb(
    root: Matrix, goal: Matrix, lengths: tuple[float, float], pole: Matrix, bend: int
) -> tuple[Matrix, Matrix]:
    """Two-bone inverse kinematics. At rest the joint bends along Z times `bend`, and here to the pole."""
    upper, lower = lengths
    way, span = _unit(goal - root), min(float(np.linalg.norm(goal - root)), upper + lower - 1e-3)
    outward = _unit(pole - way * (pole @ way))
    along = (span**2 + upper**2 - lower**2) / (2 * span)
    middle = root + way * along + outward * np.sqrt(max(upper**2 - along**2, 0))
    hinge = np.cross(outward, way) * bend

    def bone(start: Matrix, end: Matrix) -> Matrix:
        place, up = placed(start), _unit(start - end)
        place[:3, :3] = np.column_stack([hinge, up, np.cross(hinge, up)])
        return place

    return bone(root, middle), bone(middle, root + way * span)
