"""What hints, spawn points and structures look like in the editor.

A `Figure` is plain values, so that comparing two says whether a gizmo must be drawn again.
"""

from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from addons.blocky_planet.editor.gizmos.mesh import GizmoMesh, circle
from addons.blocky_planet.nodes.block_structure import BlockStructure
from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.nodes.cover_hint import CoverHint, verdict_on
from addons.blocky_planet.nodes.spawn_point import SpawnPoint, ground_problem, landing_of
from addons.blocky_planet.runtime.common.warnings import NO_MAP
from addons.blocky_planet.runtime.cover.marks import Mark
from blocky_planet import BlockAddress, BlockyPlanetError, Structure
from blocky_planet.grid import Grid
from blocky_planet.structures.extent import edges_of
from blocky_planet.tactics import body, palette
from blocky_planet.tactics.points import Fire
from godot import Basis, Color, Transform3D, Vector3

Placeable = CoverHint | SpawnPoint | BlockStructure

PLACED, _BAD = Color(*palette.PLACED), Color(*palette.EXPOSED)
_CROUCHED = 1.0
_LABEL_GAP, _HIGHEST_LABEL = 0.45, 3.0
_DASH_STEPS = 12
_ROD_ENDS = slice(None, -1), slice(1, None)
_WAYS_TO_FIRE = {Fire.LEFT: "left", Fire.RIGHT: "right", Fire.OVER: "over the top"}


class Figure(NamedTuple):
    """Describes one gizmo: where it is, how to draw it, and its label."""

    place: Transform3D
    """The global transform. The figure stands on its origin, and faces its -Z."""
    draw: Callable[..., float]
    """Takes a GizmoMesh and the details, and returns the figure's height."""
    details: tuple[Any, ...]
    label: str = ""
    problem: str = ""
    remark: str = ""
    """What else to say of it while it is selected."""
    marks: tuple[tuple[Transform3D, Mark], ...] = ()
    """The cover points that it gives, in global space."""

    @property
    def plan(self) -> tuple[Transform3D, Mark] | None:
        """The one point whose facing its card shows. A hint in the open has one too."""
        if self.draw is draw_pawn:
            return self.place, Mark(False, verdict=palette.EXPOSED)
        return self.marks[0] if len(self.marks) == 1 else None

    def build(self) -> tuple[GizmoMesh, Vector3]:
        """Returns the figure's geometry and the position of its label."""
        builder = GizmoMesh()
        return builder, Vector3.UP * (self.draw(builder, *self.details) + _LABEL_GAP)


def figure_of(node: Placeable) -> Figure:
    place = Transform3D(node.global_basis.orthonormalized(), node.global_position)
    if isinstance(node, CoverHint):
        return _of_hint(node, place)
    if isinstance(node, SpawnPoint):
        problem, landing = ground_problem(node), landing_of(node, node.target).upright(place.basis)
        marker = landing.affine_inverse() * place.origin
        return Figure(landing, draw_spawn, (_BAD if problem else PLACED, marker), "Spawn", problem)
    with suppress(BlockyPlanetError):
        # First, since asking for the core has the preview build its structures.
        planet, _ = node.runtime.planet(), node.runtime.planet().core
        address, problem = node.runtime.built_at or node.runtime.address(), node.runtime.problem()
        found = of_structure(planet, node.runtime.structure(), address, node.turns, is_bad=bool(problem))
        return found._replace(problem=problem)
    return Figure(place, _draw_cross, (), "Not built", node.runtime.problem())


def of_structure(
    planet: BlockyPlanet, structure: Structure, address: BlockAddress, turns: int, *, is_bad: bool = False
) -> Figure:
    center = Vector3(planet.core.grid.center(address))
    place = planet.global_transform * Transform3D(Basis(), center)
    return Figure(place, _draw_extent, (planet.core.grid, structure, address, turns, is_bad))


def _of_hint(hint: CoverHint, place: Transform3D) -> Figure:
    points, problem = verdict_on(hint)
    size = extent_of(hint)
    if hint.mode != CoverHint.Mode.ADD:
        label = hint.mode.name.capitalize() + (" (ignored)" if problem else "")
        radius = {"POINT": hint.radius, "LINE": hint.width / 2}.get(hint.shape.name, 0)
        area = hint.mode.name, hint.shape.name, size, radius
        return Figure(place, _draw_area, area, label, problem, _effect_of(hint))
    failure = "No CoverMap" if problem == NO_MAP else "No cover"
    marks = () if problem else tuple(map(_mark_of, points))
    if hint.shape != CoverHint.Shape.POINT:
        label = failure if problem else f"{len(marks)} point{'s' * (len(marks) > 1)}"
        high = sum(mark.standing for _, mark in marks)
        remark = "" if problem else f"{high} of high cover and {len(marks) - high} of low cover."
        details = hint.shape.name, size, _BAD if problem else PLACED
        return Figure(place, _draw_stretch, details, label, problem, remark, marks)
    if not points:
        return Figure(place, _draw_cross, (), failure, problem)
    place, mark = _mark_of(points[0])
    if problem:
        return Figure(place, draw_pawn, (_CROUCHED, _BAD), failure, problem)
    ways = " and ".join(text for flags, text in _WAYS_TO_FIRE.items() if mark.fire & flags)
    remark = f"Fires {ways.replace(' and ', ', ', ways.count(' and ') - 1)}." if ways else "No line of fire."
    label = "High cover" if mark.standing else "Low cover"
    return Figure(place, _draw_occupant, (mark.standing,), label, "", remark, marks)


def extent_of(hint: CoverHint) -> Vector3:
    """The size of a hint's line or box in the scene, which the node's scale stretches."""
    sizes = {"LINE": Vector3(hint.length, 0, 0), "BOX": hint.size}
    return sizes.get(hint.shape.name, Vector3.ZERO) * hint.global_basis.get_scale().abs().snappedf(1e-4)


def _effect_of(hint: CoverHint) -> str:
    if hint.mode == CoverHint.Mode.FORBID:
        return "Only added points are kept in it."
    verb = "Multiplies" if hint.mode == CoverHint.Mode.PREFER else "Divides"
    return f"{verb} the weights in it by {1 + hint.weight:g}."


def _mark_of(point: dict[str, Any]) -> tuple[Transform3D, Mark]:
    facing, up = point["facing"], point["up"]
    fire = sum(int(way) for way in Fire if way != Fire.BLIND and point[f"fire_{(way.name or '').lower()}"])
    return Transform3D(Basis(facing.cross(up), up, -facing), point["position"]), Mark(point["standing"], fire)


def draw_pawn(builder: GizmoMesh, height: float, color: Color) -> float:
    """Draws a person on a ring, with an arrow for the facing direction."""
    builder.rods((0, 0.12, 0), (0, height - 0.36, 0), (0.09, 0.14, 0.19, 0.2, 0.1), color)
    builder.ball((0, height - 0.16, 0), 0.16, color)
    builder.line(circle(0.32, 0.04), 0.03, color)
    builder.arrow([(0, 0.08, 0.3), (0, 0.08, -0.6)], 0.05, color)
    return height


def _draw_occupant(builder: GizmoMesh, standing: bool) -> float:
    """A ring and a head tell a hint's mark from a generated one, and leave its shield in view."""
    builder.line(circle(0.42, 0.05), 0.05, PLACED)
    height = body.STANDING_HEAD if standing else body.CROUCHED_HEAD
    builder.line([(0, 0.1, 0.12), (0, height - 0.2, 0.12)], 0.05, PLACED)
    builder.ball((0, height - 0.15, 0.12), 0.17, PLACED)
    return body.STANDING_HEAD


def _draw_cross(builder: GizmoMesh, color: Color = _BAD) -> float:
    """Draws two crosses at right angles, so that one shows from every side."""
    starts = np.array([(-0.45, 0.1, 0), (0.45, 0.1, 0), (0, 0.1, -0.45), (0, 0.1, 0.45)])
    builder.rods(starts, starts * (-1, 10, -1), (0.06, 0.06), color)
    builder.line(circle(0.45, 0.04), 0.03, color)
    return 1.0


def _draw_stretch(builder: GizmoMesh, shape: str, size: Vector3, color: Color) -> float:
    """The line or box along which points are added."""
    if shape == "BOX":
        _draw_outline(builder, shape, size, 0, color)
    else:
        ends = np.array([(-size.x / 2, 0.06, 0.3), (size.x / 2, 0.06, 0.3)])
        builder.rods(ends[0], ends[1], (0.06, 0.06), color)
        builder.rods(ends, ends - (0, 0, 0.3), (0.06, 0.06), color)
    return body.STANDING_HEAD


def _draw_area(builder: GizmoMesh, mode: str, shape: str, size: Vector3, radius: float) -> float:
    """Prefer has an arrow up, Avoid an arrow down and dashes, and Forbid a cross and grey stripes."""
    _draw_outline(builder, shape, size, radius, PLACED, is_dashed=mode != "PREFER")
    if mode == "FORBID":
        _draw_outline(builder, shape, size, radius, Color(*palette.RULED_OUT), thinning=0.8)
        _draw_cross(builder, PLACED)
    else:
        builder.arrow([(0, 0.05, 0), (0, 1, 0)][:: 1 if mode == "PREFER" else -1], 0.08, PLACED)
    top = radius + size.y / 2
    return max(top, 1.0) if top < _HIGHEST_LABEL else 1.0


def _draw_outline(
    builder: GizmoMesh,
    shape: str,
    size: Vector3,
    radius: float,
    color: Color,
    *,
    is_dashed: bool = False,
    thinning: float = 1,
) -> None:
    half = np.array(tuple(size)) / 2
    if shape == "BOX":
        # The ring round its middle is where it usually meets the ground.
        ring = np.array([(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1), (-1, 0, -1)]) * half
        rise = half * (0, 1, 0)
        paths = [ring - rise, ring, ring + rise, *(np.array([it - rise, it + rise]) for it in ring[:4])]
        paths = [np.linspace(start, end, _DASH_STEPS) for path in paths for start, end in pairwise(path)]
    else:
        hoop = circle(max(radius, 0.01), steps=48)
        ends = np.sign(hoop[:, :1].round(9) + 1e-12) * half
        paths = [hoop + ends, hoop[:, (0, 2, 1)] + ends]
        paths += [hoop[:, (1, 0, 2)] + half * side for side in ((-1, 1) if size.x else (1,))]
    starts, stops = (np.concatenate([path[part][:: 1 + is_dashed] for path in paths]) for part in _ROD_ENDS)
    thickness = (0.03 + (radius + half.max()) / 400) * thinning
    builder.rods(starts, stops, (thickness, thickness), color)


def draw_spawn(builder: GizmoMesh, color: Color, marker: Vector3 = Vector3.ZERO) -> float:
    builder.line(circle(0.7, 0.04), 0.04, color)
    builder.arrow([(0, 0.1, -0.7), (0, 0.1, -1.6)], 0.07, color)
    if marker.length() > 0.1:
        builder.line([(0, 0, 0), tuple(marker)], 0.03, color)
        builder.ball(tuple(marker), 0.15, color)
    return draw_pawn(builder, body.HEIGHT, color)


def _draw_extent(
    builder: GizmoMesh, grid: Grid, structure: Structure, address: BlockAddress, turns: int, is_bad: bool
) -> float:
    edges = edges_of(grid, structure, address, turns) - grid.center(address)
    radius = 0.05 + max(structure.size) / 600
    builder.rods(edges[:, :-1], edges[:, 1:], (radius, radius), _BAD if is_bad else PLACED)
    return 0.0
