"""Draws what a cover query made of the points round an NPC."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from addons.blocky_planet.runtime.common.building import configured, unlit_material
from addons.blocky_planet.runtime.cover.marks import Batches, Marks, batches_of, beam_mesh
from blocky_planet.tactics import palette
from blocky_planet.tactics.generation.space import any_level, compass
from blocky_planet.tactics.palette import Rgb
from blocky_planet.tactics.points import POINT
from blocky_planet.tactics.query import Choice, CoverSearch, Verdict
from blocky_planet.tactics.query.review import outcomes
from blocky_planet.util.arrays import Floats, Floats32
from godot import MultiMesh, MultiMeshInstance3D, Node3D, PackedFloat32Array, RemoteTransform3D

_Beam = tuple[Floats, Floats, float, Rgb]
"""Start, end, thickness and colour."""

PLACES = 3
"""The chosen point and the runners-up, whose paths and lines of fire are drawn."""
_BOLD, _FINE, _RING = 0.14, 0.05, 0.1
_PATH_LIFT = 0.15
_RING_STEPS, _RING_GAP = 12, 0.35


def new_view() -> MultiMeshInstance3D:
    """Makes an empty view. It draws boxes as beams, since lines are only one pixel wide."""
    beams = configured(
        MultiMesh(), transform_format=MultiMesh.TRANSFORM_3D, use_colors=True, mesh=beam_mesh()
    )
    view = configured(
        MultiMeshInstance3D(), multimesh=beams, material_override=unlit_material(), top_level=True
    )
    view.cast_shadow = MultiMeshInstance3D.SHADOW_CASTING_SETTING_OFF
    return view


def tie(view: MultiMeshInstance3D, source: Node3D) -> RemoteTransform3D:
    """The view moves with the source for as long as the returned node lives."""
    carrier = RemoteTransform3D()
    carrier.remote_path = view.get_path()
    carrier.transform = source.global_transform.affine_inverse() * view.global_transform
    source.add_child(carrier, False, Node3D.INTERNAL_MODE_BACK)
    return carrier


def erase(view: MultiMeshInstance3D) -> None:
    view.multimesh.instance_count = 0
    for marks in view.get_children():
        marks.free()


def draw(view: MultiMeshInstance3D, search: CoverSearch) -> None:
    """Draws a search's points, lines of fire and paths, in the source's space."""
    points: dict[Rgb, list[np.void]] = {}
    beams: list[_Beam] = []
    routes_left = PLACES
    for index, verdict, point, is_hidden in _judged(search):
        is_good = verdict == Verdict.CHOSEN or (is_hidden and verdict == Verdict.OUTSCORED)
        if is_good and routes_left:
            routes_left -= 1
            choice = search.choice if verdict == Verdict.CHOSEN and search.choice else search.choice_at(index)
            if search.is_complete or choice is search.choice or choice.is_improvised:
                point = choice.point
            beams += _route(search, choice, point["standing"])
        elif not (point["height"] or point["hinted"]):
            # The places that a search makes lie too close together to draw them all.
            continue
        color = palette.of_cover(point["standing"]) if is_good else palette.RULED_OUT
        color = palette.CHOSEN if verdict == Verdict.CHOSEN else color if is_hidden else palette.EXPOSED
        points.setdefault(color, []).append(point)
    batches: Batches = {}
    for color, rows in points.items():
        batches |= batches_of(np.frombuffer(b"".join(row.tobytes() for row in rows), POINT), color)
    erase(view)
    Marks(view).show(batches)
    if beams:
        view.multimesh.instance_count = len(beams)
        view.multimesh.buffer = PackedFloat32Array(_instances(beams))


def _judged(search: CoverSearch) -> Iterator[tuple[int, Verdict, np.void, bool]]:
    """Each candidate, and whether it is hidden. A search does not test that once a point cannot win."""
    shown = list(outcomes(search))
    feet = np.array([outcome.point["position"] for _, outcome in shown]).reshape(-1, 3)
    seen = search.sight.sees(feet, search.asker.body.crouch_height).tolist()
    for (index, outcome), is_seen in zip(shown, seen, strict=True):
        has_passed = search.is_complete and search.query.hidden and outcome.verdict == Verdict.OUTSCORED
        yield (
            index,
            outcome.verdict,
            outcome.point,
            has_passed or not (is_seen or outcome.verdict == Verdict.EXPOSED),
        )


def _route(search: CoverSearch, choice: Choice, is_high: bool) -> Iterator[_Beam]:
    ground, body, feet = search.sight.ground, search.asker.body, choice.point["position"]
    is_chosen = choice is search.choice
    thickness, color = (_BOLD, palette.CHOSEN) if is_chosen else (_FINE, palette.of_cover(is_high))
    if shot := choice.shot:
        yield np.array(shot.muzzle), np.array(shot.target), thickness / 2 + _FINE / 2, palette.FIRE
    path = ground.path(search.asker.position, tuple(feet.tolist()), body)
    if path is not None:
        for start, end in pairwise(path + ground.up_at(path) * _PATH_LIFT):
            yield start, end, thickness, color
    if is_chosen:
        ups = choice.point["up"][None]
        ring = (
            compass(any_level(ups), ups, _RING_STEPS)[0] * (body.radius + _RING_GAP) + feet + ups * _PATH_LIFT
        )
        for start, end in pairwise([*ring, ring[0]]):
            yield start, end, _RING, color


def _instances(beams: list[_Beam]) -> Floats32:
    starts, ends, thicknesses, colors = map(np.array, zip(*beams, strict=True))
    spans = ends - starts
    across = np.cross(spans, np.eye(3)[np.abs(spans).argmin(axis=1)])
    sides = np.stack([across, np.cross(spans, across)])
    sides *= thicknesses[:, None] / np.maximum(np.linalg.norm(sides, axis=2, keepdims=True), 1e-12)
    transforms = np.stack([*sides, spans, (starts + ends) / 2], axis=2).reshape(-1, 12)
    return np.column_stack([transforms, colors, np.ones(len(beams))]).astype(np.float32).ravel()
