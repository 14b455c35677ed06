"""The soldier's bones and boxes. It faces -Z, and at rest no bone is turned and its limbs hang down."""

from typing import NamedTuple

Triple = tuple[float, float, float]
SIDES = {"Left": -1, "Right": 1}
THIGH = SHIN = 0.37
ANKLE = 0.1
UPPER_ARM, FOREARM = 0.27, 0.31
"""The forearm ends in the middle of the hand."""
HIPS = ANKLE + SHIN + THIGH
GRIP, HANDGUARD, MAGAZINE, MUZZLE = (0, -0.11, -0.2), (0, -0.07, -0.42), (0, -0.08, -0.33), (0, 0, -0.76)
"""From the rifle's bone, which is at the butt, in line with the barrel."""


class Bone(NamedTuple):
    parent: str
    offset: Triple


class Box(NamedTuple):
    bone: str
    paint: str
    middle: Triple
    """From its bone."""
    size: Triple


PAINTS = {
    "uniform": "ffffff",
    "trousers": "c8c8d0",
    "helmet": "e6e6ea",
    "skin": "e9b48c",
    "dark": "3c404f",
    "vest": "666d84",
    "webbing": "e6dcc0",
    "visor": "ffd84a",
    "steel": "8b93a3",
    "wood": "a97040",
}
TINTED = ("uniform", "trousers", "helmet")
"""These are multiplied by the team's colour."""

BONES = {
    "Hips": Bone("", (0, HIPS, 0)),
    "Chest": Bone("Hips", (0, 0.1, 0)),
    "Head": Bone("Chest", (0, 0.47, 0)),
    "Rifle": Bone("Chest", (0.1, 0.3, -0.1)),
    "Magazine": Bone("Rifle", MAGAZINE),
}
BOXES = [
    Box("Hips", "trousers", (0, 0, 0), (0.35, 0.17, 0.22)),
    Box("Hips", "dark", (0, 0.09, 0), (0.37, 0.06, 0.245)),
    Box("Hips", "webbing", (0, 0.09, -0.12), (0.08, 0.07, 0.02)),
    Box("Chest", "uniform", (0, 0.23, 0), (0.345, 0.46, 0.225)),
    Box("Chest", "vest", (0, 0.22, 0), (0.29, 0.32, 0.275)),
    Box("Chest", "uniform", (0, 0.23, 0.18), (0.26, 0.27, 0.1)),
    Box("Chest", "webbing", (0, 0.39, 0.18), (0.31, 0.08, 0.085)),
    Box("Head", "skin", (0, 0.14, 0), (0.29, 0.28, 0.28)),
    Box("Head", "dark", (0, 0.035, 0), (0.3, 0.09, 0.29)),
    Box("Head", "dark", (0, 0.175, -0.01), (0.31, 0.095, 0.29)),
    Box("Head", "visor", (0, 0.172, -0.15), (0.25, 0.06, 0.03)),
    Box("Head", "helmet", (0, 0.28, 0), (0.37, 0.12, 0.36)),
    Box("Head", "helmet", (0, 0.355, 0), (0.29, 0.03, 0.28)),
    Box("Head", "helmet", (0, 0.235, -0.2), (0.33, 0.03, 0.05)),
    Box("Head", "helmet", (0, 0.16, 0.075), (0.37, 0.12, 0.21)),
    Box("Head", "webbing", (0, 0.3, 0), (0.07, 0.15, 0.37)),
    Box("Rifle", "wood", (0, -0.03, -0.08), (0.05, 0.11, 0.16)),
    Box("Rifle", "dark", (0, -0.015, -0.28), (0.065, 0.1, 0.24)),
    Box("Rifle", "dark", GRIP, (0.045, 0.11, 0.05)),
    Box("Rifle", "wood", (0, -0.015, -0.49), (0.06, 0.075, 0.18)),
    Box("Rifle", "steel", (0, 0, -0.65), (0.03, 0.03, 0.14)),
    Box("Rifle", "dark", (0, 0, -0.735), (0.05, 0.05, 0.05)),
    Box("Rifle", "steel", (0, 0.05, -0.3), (0.035, 0.035, 0.13)),
    Box("Magazine", "steel", (0, -0.05, 0), (0.04, 0.15, 0.07)),
]
for name, side in SIDES.items():
    BONES |= {
        f"{name}UpperArm": Bone("Chest", (side * 0.225, 0.385, 0)),
        f"{name}LowerArm": Bone(f"{name}UpperArm", (0, -UPPER_ARM, 0)),
        f"{name}UpperLeg": Bone("Hips", (side * 0.095, 0, 0)),
        f"{name}LowerLeg": Bone(f"{name}UpperLeg", (0, -THIGH, 0)),
        f"{name}Foot": Bone(f"{name}LowerLeg", (0, -SHIN, 0)),
    }
    BOXES += [
        Box("Chest", "webbing", (side * 0.07, 0.14, -0.15), (0.1, 0.11, 0.04)),
        Box("Chest", "vest", (side * 0.105, 0.42, 0), (0.06, 0.1, 0.25)),
        Box(f"{name}UpperArm", "uniform", (0, -0.13, 0), (0.115, 0.34, 0.125)),
        Box(f"{name}UpperArm", "helmet", (0, 0, 0), (0.14, 0.14, 0.16)),
        Box(f"{name}LowerArm", "uniform", (0, -0.11, 0), (0.105, 0.26, 0.115)),
        Box(f"{name}LowerArm", "webbing", (0, -0.235, 0), (0.115, 0.04, 0.125)),
        Box(f"{name}LowerArm", "dark", (0, -FOREARM, 0), (0.1, 0.11, 0.1)),
        Box(f"{name}UpperLeg", "trousers", (0, -0.2, 0), (0.17, 0.4, 0.185)),
        Box(f"{name}LowerLeg", "trousers", (0, -0.12, 0), (0.155, 0.26, 0.165)),
        Box(f"{name}LowerLeg", "vest", (0, -0.01, -0.065), (0.13, 0.14, 0.07)),
        Box(f"{name}LowerLeg", "dark", (0, -0.31, 0), (0.165, 0.14, 0.175)),
        Box(f"{name}Foot", "dark", (0, -0.045, -0.04), (0.17, 0.11, 0.26)),
    ]
