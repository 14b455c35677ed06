"""Draws what a cover query made of the points round an NPC."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from addons.blocky_planet.runtime.common.building import configured, unlit_material
from blocky_planet.tactics.query import Choice, CoverSearch, Verdict
from blocky_planet.util.arrays import Floats, Floats32
from godot import BoxMesh, MultiMesh, MultiMeshInstance3D, Node3D, PackedFloat32Array, RemoteTransform3D

_Color = tuple[float, float, float]
_Beam = tuple[Floats, Floats, float, _Color]
"""Start, end, thickness and colour."""

GREEN, WHITE, RED, GREY = (0.1, 1.0, 0.2), (1.0, 1.0, 1.0), (1.0, 0.1, 0.1), (0.3, 0.3, 0.3)
YELLOW, BLUE = (1.0, 0.9, 0.0), (0.1, 0.35, 1.0)
_RUNNERS_UP = 4
_BOLD, _FINE = 0.14, 0.06
_PATH_LIFT = 0.15


def new_view() -> MultiMeshInstance3D:
    """Makes an empty view. It draws boxes as beams, since lines are only one pixel wide."""
    beams = configured(MultiMesh(), transform_format=MultiMesh.TRANSFORM_3D, use_colors=True, mesh=BoxMesh())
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


def draw(view: MultiMeshInstance3D, search: CoverSearch) -> None:
    """Draws a search's points, lines of fire and paths, in the source's space."""
    beams = list(_beams(search))
    view.multimesh.instance_count = len(beams)
    if beams:
        view.multimesh.buffer = PackedFloat32Array(_instances(beams))


def _beams(search: CoverSearch) -> Iterator[_Beam]:
    """If the search stopped at the winner, this tests whether the other points are hidden."""
    shown = list(search.indexed_outcomes())
    hidden = np.array([outcome.verdict != Verdict.EXPOSED for _, outcome in shown], np.bool_)
    if shown and not search.is_complete:
        feet = np.array([outcome.point["position"] for _, outcome in shown])
        hidden &= ~search.sight.sees(feet, search.asker.body.crouch_height)
    routes_left = 1 + _RUNNERS_UP
    for (index, (_, verdict, _, _, point)), is_hidden in zip(shown, hidden.tolist(), strict=True):
        chosen = verdict == Verdict.CHOSEN
        good = chosen or (is_hidden and verdict == Verdict.OUTSCORED)
        color = GREEN if chosen else WHITE if good else GREY if is_hidden else RED
        top = point["position"] + point["up"] * (1.6 if point["standing"] else 0.8)
        yield point["position"], top, 2 * _BOLD if chosen else _BOLD, color
        yield top, top + point["facing"] * 0.35, _FINE, color
        if good and routes_left:
            routes_left -= 1
            choice = search.choice if chosen and search.choice else search.choice_at(index)
            yield from _route(search, choice, _BOLD if chosen else _FINE)


def _route(search: CoverSearch, choice: Choice, thickness: float) -> Iterator[_Beam]:
    sight = search.sight
    if shot := choice.shot:
        yield np.array(shot.muzzle), np.array(shot.target), thickness, YELLOW
    path = sight.ground.path(
        search.asker.position, tuple(choice.point["position"].tolist()), search.asker.body
    )
    if path is not None:
        for start, end in pairwise(path + sight.ground.up_at(path) * _PATH_LIFT):
            yield start, end, thickness, BLUE


def _instances(beams: list[_Beam]) -> Floats32:
    starts, ends, thicknesses, colors = map(np.array, zip(*beams, strict=True))
    spans = ends - starts
    across = np.cross(spans, np.eye(3)[np.abs(spans).argmin(axis=1)])
    sides = np.stack([across, np.cross(spans, across)])
    sides *= thicknesses[:, None] / np.maximum(np.linalg.norm(sides, axis=2, keepdims=True), 1e-12)
    transforms = np.stack([*sides, spans, (starts + ends) / 2], axis=2).reshape(-1, 12)
    return np.column_stack([transforms, colors, np.ones(len(beams))]).astype(np.float32).ravel()
