"""Cover points as scripts see them: Dictionaries, in global space."""

from typing import Any

import numpy as np

from blocky_planet.tactics.body import HUMAN, MUZZLE_STANDING
from blocky_planet.tactics.points import Fire, Place
from blocky_planet.tactics.query import CoverSearch
from blocky_planet.tactics.store import CoverStore
from godot import PackedFloat32Array, PackedStringArray, Transform3D, Vector3

_FIRE_KEYS = {f"fire_{name.lower()}": int(flag) for name, flag in Fire.__members__.items()}
_PLACES = [place.name.lower() for place in Place]
_POSITIONS = ("position", "peek_left", "peek_right", "peek", "muzzle", "target", "eye")
_DIRECTIONS = ("facing", "up")


def describe(point: np.void, store: CoverStore, global_from_source: Transform3D) -> dict[str, Any]:
    field: dict[str, Any] = dict(zip(point.dtype.names or (), point.item(), strict=True))
    basis, fire, tags, material = global_from_source.basis, field["fire"], field["tags"], field["material"]
    position = global_from_source * Vector3(*field["position"].tolist())
    described = {key: field[key] for key in ("id", "height", "standing", "protection", "health", "hinted")}
    described |= {key: bool(fire & flag) for key, flag in _FIRE_KEYS.items()}
    for side in ("left", "right"):
        key, possible = f"peek_{side}", described[f"fire_{side}"]
        described[key] = global_from_source * Vector3(*field[key].tolist()) if possible else position
    return described | {
        "position": position,
        "global_from_source": global_from_source,
        "facing": (basis * Vector3(*field["facing"].tolist())).normalized(),
        "up": (basis * Vector3(*field["up"].tolist())).normalized(),
        "openness_crouched": PackedFloat32Array(field["openness"][0]),
        "openness_standing": PackedFloat32Array(field["openness"][1]),
        "place": _PLACES[field["place"]],
        "material": store.materials[material] if 0 <= material < len(store.materials) else "",
        "weight": field["weight"],
        "tags": PackedStringArray([tag for bit, tag in enumerate(store.tags) if tags >> bit & 1]),
    }


def describe_choice(
    search: CoverSearch, store: CoverStore, global_from_source: Transform3D
) -> dict[str, Any]:
    """With no line of fire, `peek` is the point itself and `muzzle` a standing NPC's there."""
    choice = search.choice
    assert choice
    found, shot = describe(choice.point, store, global_from_source), choice.shot
    eye = global_from_source * Vector3(*search.sight.eyes[0].tolist())
    muzzle_height = MUZZLE_STANDING * search.asker.body.height / HUMAN.height
    peek, muzzle, target = found["position"], found["position"] + found["up"] * muzzle_height, eye
    if shot:
        peek, muzzle, target = (global_from_source * Vector3(*place) for place in shot[1:])
    return found | {
        "crouch": choice.crouch,
        "exposure": choice.exposure,
        "improvised": choice.is_improvised,
        "peek": peek,
        "peek_side": shot.side if shot else "",
        "muzzle": muzzle,
        "target": target,
        "eye": eye,
        "shield": int(search.query.shield),
        "score": choice.score,
    }


def carried(point: dict[str, Any], global_from_source: Transform3D) -> dict[str, Any]:
    """A copy of a point, moved along with its source since it was described."""
    then = point.get("global_from_source", global_from_source)
    point = {**point, "global_from_source": global_from_source}
    if then != global_from_source:
        motion = global_from_source * then.affine_inverse()
        point |= {key: motion * point[key] for key in _POSITIONS if key in point}
        point |= {key: (motion.basis * point[key]).normalized() for key in _DIRECTIONS if key in point}
    return point
