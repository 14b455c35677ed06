"""What each overlay draws. All of it is in the source's space, and is made on a worker thread."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from addons.blocky_planet.runtime.cover.marks import Batches, batches_of
from blocky_planet.checks import Triple
from blocky_planet.grid import outlines
from blocky_planet.tactics import palette, sketches
from blocky_planet.tactics.navmesh import LevelGround
from blocky_planet.tactics.points import Points
from blocky_planet.tactics.walking import PlanetGround
from blocky_planet.util.arrays import Floats
from blocky_planet.world import World

Rgba = tuple[float, float, float, float]

_REACH, _CHUNK_REACH, _CHUNK_DEPTH = 32.0, 20.0, 4
_MOST_POINTS = 5000
_SOLID, _FAINT, _BORDER = (*palette.GROUND, 1.0), (*palette.GROUND, 0.35), (*palette.OUTLINE, 1.0)


class Sketch(NamedTuple):
    """What one overlay shows."""

    shapes: list[tuple[Floats, Rgba]]
    """Triangles (n, 3, 3) or lines (n, 2, 3), each batch with its colour."""
    marks: Batches | None = None


class Subject(NamedTuple):
    """What an overlay is drawn from: the ground, the spot in view, the camera and the cover points."""

    ground: PlanetGround | LevelGround
    focus: Triple
    eye: Triple
    points: Points

    @property
    def reach(self) -> float:
        return _REACH if isinstance(self.ground, PlanetGround) else np.inf

    @property
    def planet(self) -> World:
        assert isinstance(self.ground, PlanetGround)
        return self.ground.planet


class OverlayLayer(NamedTuple):
    """One overlay's name, help and drawing function. `is_of_grid` limits it to planets."""

    name: str
    help_text: str
    sketch: Callable[[Subject], Sketch]
    is_of_grid: bool = False


def _surface(subject: Subject) -> Sketch:
    return Sketch([(sketches.walkable_surface(subject.ground, subject.focus, subject.reach), _FAINT)])


def _edges(subject: Subject) -> Sketch:
    strips, borders = sketches.surface_edges(subject.ground, subject.focus, subject.reach)
    return Sketch([(strips, _SOLID), (borders, _BORDER)])


def _cover(subject: Subject) -> Sketch:
    points = subject.points
    if isinstance(subject.ground, PlanetGround) and len(points) > _MOST_POINTS:
        points = points[np.linalg.norm(points["position"] - subject.focus, axis=1).argsort()[:_MOST_POINTS]]
    return Sketch([], batches_of(points))


def _sectors(subject: Subject) -> Sketch:
    walls = outlines.sector_walls(0, subject.planet.terrain_top)
    return Sketch([(sketches.halves(walls), _FAINT), (walls[:, :2], _SOLID)])


def _shells(subject: Subject) -> Sketch:
    grid, eye = subject.planet.grid, np.array(subject.eye)
    if np.linalg.norm(eye - subject.focus) > subject.planet.settings.radius / 2:
        return Sketch([(outlines.shell_rings(grid.layout, eye), _SOLID)])
    return Sketch([(outlines.shell_caps(grid.layout, np.array(subject.focus)), _SOLID)])


def _chunks(subject: Subject) -> Sketch:
    grid, height = subject.planet.grid, int(np.linalg.norm(subject.focus))
    keys = grid.chunks_near(subject.focus, _CHUNK_REACH, (height - _CHUNK_DEPTH, height + _CHUNK_DEPTH))
    return Sketch([(outlines.chunk_edges(grid.layout, keys), _SOLID)])


COVER = OverlayLayer(
    "Cover",
    "The baked points, and any that a test has had made. It is off during a test.\n"
    "A shield points to its obstacle, and arrows show where an NPC can fire.",
    _cover,
)
LAYERS = (
    COVER,
    OverlayLayer("Walkable surface", "Where an NPC can stand.", _surface),
    OverlayLayer("Edges", "Where the walkable surface ends. Cover is looked for there.", _edges),
    OverlayLayer("Sectors", "The walls between the six faces of the planet's grid.", _sectors, True),
    OverlayLayer(
        "Shells",
        "Where blocks split in four: rings from afar, or nets under and over the spot in view.",
        _shells,
        True,
    ),
    OverlayLayer("Chunks", "The boxes of 16 blocks a side round the spot in view.", _chunks, True),
)
