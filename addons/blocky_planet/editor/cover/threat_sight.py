"""Marks the ground by how much of an NPC the test threat would see there."""

import math
from functools import lru_cache, partial

from addons.blocky_planet.editor.cover.layers import Sketch
from addons.blocky_planet.editor.cover.overlays import SketchView
from blocky_planet.checks import Triple
from blocky_planet.tactics import palette, sketches
from blocky_planet.tactics.body import Body
from blocky_planet.tactics.navmesh import LevelGround
from blocky_planet.tactics.query import Sight
from blocky_planet.tactics.walking import PlanetGround
from blocky_planet.util.arrays import Floats
from blocky_planet.util.scheduler import Priority, TaskQueue
from godot import Node3D

_REACH, _STRIDE = 30.0, 4.0
# A fainter tint would mix with the ground's colour, so seen ground gets solid dots, which leave it in view.
_COLORS = (*palette.EXPOSED, 1.0), (*palette.LOW, 0.75), (*palette.HIGH, 0.75)
_DOT_SIZE = 0.3


class ThreatSight:
    """Works on a thread, and keeps its tiles until the threat has moved some way."""

    def __init__(self, holder: Node3D) -> None:
        self._worker = TaskQueue("threat's sight", Priority.LOADING)
        self._view = SketchView(holder, "Sight", self._worker)
        self._center: Triple = (math.inf, 0.0, 0.0)
        self._tiles = lru_cache(maxsize=1)(_tiles)

    def follow(
        self, ground: PlanetGround | LevelGround, level_version: int, threat: Triple, body: Body
    ) -> None:
        self._view.collect()
        if self._view.wants(state := (level_version, threat, body)):
            if math.dist(threat, self._center) > _STRIDE:
                self._center = threat
            self._view.start(state, partial(self._sketch, ground, level_version, self._center, threat, body))

    def clear(self) -> None:
        self._view.clear()

    def close(self) -> None:
        self._worker.close(cancel=True, wait=False)
        self._view.clear()

    def _sketch(
        self,
        ground: PlanetGround | LevelGround,
        level_version: int,
        center: Triple,
        threat: Triple,
        body: Body,
    ) -> Sketch:
        (feet, tiles, dots), sight = self._tiles(ground, level_version, center, body), Sight(ground, [threat])
        crouched, standing = (sight.sees(feet, height) for height in (body.crouch_height, body.height))
        shapes = dots[crouched], tiles[standing & ~crouched], tiles[~standing & ~crouched]
        return Sketch([(it.reshape(-1, 3, 3), color) for it, color in zip(shapes, _COLORS, strict=True)])


def _tiles(
    ground: PlanetGround | LevelGround, level_version: int, center: Triple, body: Body
) -> tuple[Floats, ...]:
    """Each place, and the two triangles of its tile and of its dot. The version keys the cache."""
    feet, quads = sketches.floor_tiles(ground, center, _REACH, body)
    middles = quads.mean(axis=1, keepdims=True)
    dots = middles + (quads - middles) * _DOT_SIZE
    return feet, *(sketches.halves(it).reshape(-1, 2, 3, 3) for it in (quads, dots))
