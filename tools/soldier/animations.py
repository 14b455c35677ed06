"""An animation for each of NpcCoverBehavior's stances, and a death."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .figure import ANKLE, HANDGUARD, HIPS, MAGAZINE, Triple
from .posing import Pose, between

WALK_SPEED, RUN_SPEED = 4.5, 8.0
"""Those of a PlanetCharacter, at which a planted foot stays where it is."""


class Animation(NamedTuple):
    seconds: float
    keys: int
    pose_at: Callable[[float], Pose]
    """Takes a share of its length."""
    loops: bool = True


def _moved(point: Triple, x: float = 0, y: float = 0, z: float = 0) -> Triple:
    return point[0] + x, point[1] + y, point[2] + z


_STAND = Pose(chest_turn=(0, -12, 0))
_AIM = Pose(
    hips=(0, HIPS - 0.04, 0.04),
    hips_turn=(0, -25, 0),
    chest_turn=(-6, -38, 0),
    head_turn=(-3, 0, -5),
    left_foot=(-0.13, ANKLE, -0.16),
    right_foot=(0.15, ANKLE, 0.2),
    right_foot_turn=(0, -35, 0),
    rifle=(0.17, 1.43, 0.0),
    rifle_turn=(0, 0, 0),
)
_CROUCH = Pose(
    hips=(0, 0.188, 0.12),
    hips_turn=(-10, 0, 0),
    chest_turn=(-32, 0, 0),
    head_turn=(-2, 0, 0),
    hunch=1.0,
    left_foot=(-0.12, ANKLE, -0.1),
    right_foot=(0.1, 0.08, 0.11),
    left_foot_turn=(0, 0, 0),
    right_foot_turn=(-170, 0, 0),
    knees=(0.06, 0, -1),
    elbows=(-0.25, -1, 0.6),
    rifle=(0.19, 0.1, -0.24),
    rifle_turn=(61, 90, 0),
    left_hand=(0, -0.04, -0.46),
)
_CROUCH_AIM = _CROUCH._replace(
    head_turn=(0, 0, 0),
    elbows=(-0.25, -1, 0.2),
    rifle=(0.16, 0.66, -0.06),
    rifle_turn=(0, 0, 0),
    left_hand=HANDGUARD,
)
_BLIND_FIRE = _CROUCH._replace(
    hips=(0, 0.25, 0.12),
    chest_turn=(-10, 0, 0),
    head_turn=(-12, 20, 0),
    elbows=(1, 0, -0.3),
    rifle=(0.06, 1.2, 0.22),
    rifle_turn=(-3, 0, 35),
    left_hand=(0, -0.12, -0.34),
)


def _leaning(pose: Pose, side: int, degrees: float, reach: float) -> Pose:
    """The hips stay towards the cover, and the head and the rifle come out."""
    roll, (pitch, yaw, _) = -side * degrees, pose.chest_turn
    return pose._replace(
        hips=_moved(pose.hips, x=-side * reach),
        chest_turn=(pitch, yaw * (side > 0), roll),
        head_turn=(0, 0, roll * 0.5),
        left_foot=_moved(pose.left_foot, x=-side * reach / 2),
        right_foot=_moved(pose.right_foot, x=-side * reach / 2),
        rifle=(side * pose.rifle[0], pose.rifle[1] - 0.03, pose.rifle[2] - 0.06 * (side < 0)),
        rifle_turn=(0, 0, roll),
    )


def _through(*stops: tuple[float, Pose]) -> Callable[[float], Pose]:
    """Eases from each pose to the next. Each comes with its share of the time."""

    def pose_at(share: float) -> Pose:
        (start, first), (end, second) = next(pair for pair in pairwise(stops) if share <= pair[1][0])
        return between(first, second, (1 - math.cos(math.pi * (share - start) / (end - start))) / 2)

    return pose_at


def _breathing(pose: Pose) -> Animation:
    out = pose._replace(hips=_moved(pose.hips, y=-0.012), rifle=_moved(pose.rifle, y=-0.008))
    return Animation(2.4, 3, _through((0, pose), (0.5, out), (1, pose)))


def _gait(speed: float, seconds: float, planted: float, lift: float, lean: float) -> Animation:
    """Each foot is on the ground for the share `planted` of the cycle."""
    stride = speed * seconds * planted

    def foot(side: int, phase: float) -> tuple[Triple, Triple]:
        if phase <= planted:
            return (side * 0.1, ANKLE, stride * (phase / planted - 0.45)), (0, 0, 0)
        swing = (phase - planted) / (1 - planted)
        back = stride * (0.05 + math.cos(math.pi * swing) / 2 + 0.22 * math.sin(2 * math.pi * swing))
        rise = math.sin(math.pi * swing**0.7)
        return (side * 0.1, ANKLE + lift * rise, back), (-75 * rise * (1 - swing), 0, 0)

    def pose_at(share: float) -> Pose:
        bob = -0.03 * math.cos(4 * math.pi * (share - planted / 2))
        twist = math.cos(2 * math.pi * share)
        (left, left_turn), (right, right_turn) = foot(-1, share % 1), foot(1, (share + 0.5) % 1)
        drop, ahead = bob - 0.15, 0.45 * math.sin(math.radians(lean))
        return Pose(
            hips=(0, HIPS + drop, 0.03),
            hips_turn=(-lean / 2, -9 * twist, 0),
            chest_turn=(-lean, -10 + 7 * twist, 0),
            left_foot=left,
            right_foot=right,
            left_foot_turn=left_turn,
            right_foot_turn=right_turn,
            knees=(0, 0, -1),
            rifle=(0.19 - 0.03 * twist, 1.14 + drop - ahead / 4, -0.1 - ahead),
            rifle_turn=(16, 58 + 7 * twist, 0),
        )

    return Animation(seconds, 25, pose_at)


def _reloading(held: Pose, pouch: Triple) -> Animation:
    """The left hand takes the magazine to a pouch, which is in the rifle's space, and slaps in another."""

    def with_magazine_at(point: Triple) -> Pose:
        return held._replace(magazine=point, left_hand=_moved(point, y=-0.06))

    home, out, away = map(with_magazine_at, (MAGAZINE, _moved(MAGAZINE, y=-0.08), pouch))
    slapped = home._replace(rifle=_moved(held.rifle, y=0.02))
    stops = held, home, out, away, away, out, slapped, held
    shares = np.array([0, 2, 4, 7, 9, 12, 13, 16]) / 16
    return Animation(1.6, 17, _through(*zip(shares, stops, strict=True)))


def _dying() -> Animation:
    struck = _STAND._replace(
        hips=(0, 0.68, 0.06),
        chest_turn=(22, 10, 6),
        head_turn=(35, 0, 0),
        rifle=(0.3, 1.0, 0.1),
        rifle_turn=(25, 10, -20),
        left_hand=(-0.7, 0.1, -0.1),
    )
    down = Pose(
        hips=(0, 0.17, 0.22),
        hips_turn=(88, 0, 0),
        chest_turn=(80, 0, 0),
        head_turn=(95, 0, 0),
        left_foot=(-0.22, 0.1, -0.48),
        right_foot=(0.2, 0.1, -0.25),
        left_foot_turn=(70, 30, 0),
        right_foot_turn=(10, -15, 0),
        knees=(0.4, 1, -0.6),
        elbows=(1, -0.1, 0),
        rifle=(0.72, 0.04, 0.72),
        rifle_turn=(0, -25, -90),
        left_hand=(-0.03, -1.05, 0.85),
    )
    bounced = down._replace(hips=_moved(down.hips, y=0.05), chest_turn=(72, 0, 0), head_turn=(70, 0, 0))
    return Animation(
        0.9, 19, _through((0, _STAND), (0.22, struck), (0.66, down), (0.8, bounced), (1, down)), False
    )


def all_animations() -> dict[str, Animation]:
    jolted = _BLIND_FIRE._replace(rifle=_moved(_BLIND_FIRE.rifle, z=0.04), rifle_turn=(2, 4, 38))
    reload = _STAND._replace(head_turn=(-22, 10, 0), rifle=(0.17, 1.16, -0.08), rifle_turn=(28, 25, -25))
    crouch_reload = _CROUCH._replace(left_hand=HANDGUARD)
    return {
        "stand": _breathing(_STAND),
        "walk": _gait(WALK_SPEED, 0.6, 7 / 24, 0.24, 8),
        "run": _gait(RUN_SPEED, 0.5, 5 / 24, 0.4, 20),
        "crouch": _breathing(_CROUCH),
        "aim": _breathing(_AIM),
        "crouch_aim": _breathing(_CROUCH_AIM),
        "peek_left": _breathing(_leaning(_AIM, -1, 20, 0.16)),
        "peek_right": _breathing(_leaning(_AIM, 1, 20, 0.16)),
        "crouch_peek_left": _breathing(_leaning(_CROUCH_AIM, -1, 14, 0.05)),
        "crouch_peek_right": _breathing(_leaning(_CROUCH_AIM, 1, 14, 0.05)),
        "blind_fire": Animation(0.18, 3, _through((0, _BLIND_FIRE), (0.5, jolted), (1, _BLIND_FIRE))),
        "reload": _reloading(reload, (-0.12, -0.22, -0.05)),
        "crouch_reload": _reloading(crouch_reload, (0.08, 0.02, -0.15)),
        "death": _dying(),
    }
