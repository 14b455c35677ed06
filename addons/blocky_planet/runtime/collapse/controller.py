"""Runs a planet's collapse in play. A worker searches and plans, and each frame commits a little of that."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import cached_property, partial
from typing import Any

import numpy as np

from addons.blocky_planet.runtime.collapse.occupied import occupied_cells
from addons.blocky_planet.runtime.collapse.piece_body import EARTH_PULL, Figure, PieceBody, pull_at
from addons.blocky_planet.runtime.common.conversion import pose_of, triple
from addons.blocky_planet.runtime.gravity.blasts import Blast
from blocky_planet import Planet
from blocky_planet.collapse import Collapse
from blocky_planet.collapse.codes import NONE
from blocky_planet.collapse.hulls import hulls_of
from blocky_planet.collapse.landing import Landing, parts_of, plan_landing
from blocky_planet.collapse.occupancy import NOBODY
from blocky_planet.collapse.piece import Piece
from blocky_planet.collapse.search import Cut
from blocky_planet.collapse.simulation import Survey
from blocky_planet.collapse.toppling import toppling
from blocky_planet.meshing import Mesher
from blocky_planet.meshing.loose_blocks import meshes_alone
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.util.scheduler import Priority, TaskQueue
from blocky_planet.world.changes import without_urgency
from blocky_planet.world.raycast.many_rays import transformed
from godot import Node3D, PackedStringArray, PackedVector3Array, Vector3

_SAND_SECONDS = 0.08
_SECONDS_BETWEEN_NOTES = 0.25
_BLAST_SECONDS = 2.0
# A body that has landed is drawn until its blocks are, but no longer than this.
_LONGEST_LINGERING = 0.25
# The last quarter of the bodies are for pieces of so many blocks, so that crumbs do not crowd out a tower.
_LARGE_PIECE = 16
_MOST_LANDING_AT_ONCE = 8
# Blocks land within this many metres of a piece, and sand within this of its chunk's middle.
_SPILL, _SAND_REACH = 8.0, 24.0
# A piece with a larger radius waits for its ground's colliders, which would otherwise be built in one step.
_SMALL_RADIUS, _MOST_FRAMES_FOR_GROUND = 8.0, 15


class CollapseController:
    """`view` is the planet's PlanetView and `near` its body_list.gd. `parent` takes the pieces' bodies."""

    def __init__(
        self, node: Any, planet: Planet, collapse: Collapse, view: Any, near: Any, parent: Node3D
    ) -> None:
        self._node, self._planet, self._collapse = node, planet, collapse
        self._view, self._near, self._parent = view, near, parent
        self._tasks = TaskQueue("collapse", Priority.REMESHING)
        self._survey: Future[tuple[Survey, dict[str, Figure]]] | None = None
        self._bodies: dict[str, PieceBody] = {}
        self._figures: dict[str, Future[Figure]] = {}
        self._landings: dict[str, Future[Landing]] = {}
        self._lingering: list[tuple[float, PieceBody]] = []
        self._blasts: deque[tuple[float, Blast]] = deque(maxlen=8)
        self._lacking_ground: list[list[float]] | None = None
        self._frames_for_ground = 0
        self._seconds = self._sand_at = 0.0

    def update(self, seconds: float, budget_seconds: float) -> None:
        """It commits one change whatever the time, and more while the budget lasts."""
        collapse = self._collapse
        self._seconds += seconds
        if not (collapse.may_be_busy or self._bodies or self._survey):
            return
        deadline = time.perf_counter() + budget_seconds
        collapse.catch_up()
        self._match_pieces()
        self._follow_bodies(seconds)
        if self._seconds >= self._sand_at:
            collapse.resting.clear()
            self._sand_at = self._seconds + _SAND_SECONDS
        if not self._planet.editor.history.is_quiet:
            return
        while self._commit_one() and time.perf_counter() < deadline:
            pass
        if not self._survey and len(self._landings) < _MOST_LANDING_AT_ONCE and collapse.catch_up():
            self._ask_for_survey()

    def drop_landed(self) -> None:
        """Call it after the frame's meshes were updated."""
        while self._lingering and (
            self._seconds > self._lingering[0][0] or self._view.meshes.streamer.is_up_to_date()
        ):
            self._lingering.pop(0)[1].free()

    def note_blast(self, blast: Blast) -> None:
        """Pushes the pieces that are falling, and later those that the blast turns out to have cut off."""
        self._blasts.append((self._seconds, blast))
        for label, body in self._bodies.items():
            if body.node and body.node.is_inside_tree() and label not in self._landings:
                blast.push(self._node, body.node)
                body.read_motion()

    def finish(self) -> None:
        self._tasks.wait()
        self._survey, self._lacking_ground, self._figures, self._landings = None, None, {}, {}
        self._collapse.finish(self._occupied(np.array([[0.0, 1.0, 0.0]]), np.inf), self._node.buoyancy)
        self._match_pieces()

    def close(self) -> None:
        """The pieces stay in the planet's records, and the bodies go with their parent."""
        self._tasks.close(cancel=True)

    @cached_property
    def _mesher(self) -> Mesher:
        return Mesher(self._planet)

    def _figure_of(self, piece: Piece) -> Figure:
        meshes = meshes_alone(self._planet, self._mesher, piece.spots, piece.ids)
        return Figure([mesh for mesh in meshes if mesh.surfaces], hulls_of(piece))

    def _occupied(self, points: Floats, reach: float) -> Ints:
        return occupied_cells(self._node, self._planet.grid.layout, self._near, points, reach)

    def _occupied_by(self, piece: Piece) -> Ints:
        return self._occupied(piece.motion.center[None], piece.radius + _SPILL)

    def _spare_bodies(self) -> int:
        return int(self._node.max_falling_pieces) - len(self._bodies) - len(self._figures)

    def _match_pieces(self) -> None:
        """Pieces also come and go with loading, undo and redo."""
        pieces = self._collapse.pieces
        for label in [label for label, body in self._bodies.items() if pieces.get(label) is not body.piece]:
            self._bodies.pop(label).free()
            self._landings.pop(label, None)
        for tasks in (self._figures, self._landings):
            for label in tasks.keys() - pieces.keys():
                tasks.pop(label).cancel()
        for label in pieces.keys() - self._bodies.keys() - self._figures.keys() - self._landings.keys():
            if self._spare_bodies() > 0:
                self._figures[label] = self._tasks.submit(self._figure_of, pieces[label])
            elif len(self._landings) < _MOST_LANDING_AT_ONCE:
                self._ask_for_landing(pieces[label])

    def _follow_bodies(self, seconds: float) -> None:
        for label, body in self._bodies.items():
            if label in self._landings:
                continue
            if body.follow(seconds):
                body.hold_still()
                self._ask_for_landing(body.piece)
            if label in self._landings or body.seconds % _SECONDS_BETWEEN_NOTES < seconds:
                self._collapse.note_motion(body.piece)

    def _ask_for_landing(self, piece: Piece) -> None:
        options = {"buoyancy": self._node.buoyancy, "keeps_all": piece.label not in self._bodies}
        options["crushes"] = self._node.collapse_damage > 0
        plan = partial(plan_landing, self._planet, piece, self._occupied_by(piece), **options)
        self._landings[piece.label] = self._tasks.submit(plan)

    def _ask_for_survey(self) -> None:
        if not len(keys := self._collapse.due_keys()):
            return
        work = self._collapse.surveyor(self._occupied(self._planet.grid.chunk_boxes(keys)[0], _SAND_REACH))
        self._survey = self._tasks.submit(
            self._prepare, work, self._spare_bodies(), self._node.max_falling_pieces // 4
        )

    def _prepare(self, work: Callable[[], Survey], spare: int, kept: int) -> tuple[Survey, dict[str, Figure]]:
        survey = work()
        figures: dict[str, Figure] = {}
        survey.cuts.sort(key=lambda cut: -len(cut.piece.ids))
        for piece in (cut.piece for cut in survey.cuts):
            if spare - len(figures) > (0 if len(piece.ids) >= _LARGE_PIECE else kept):
                figures[piece.label] = self._figure_of(piece)
        return survey, figures

    def _commit_one(self) -> bool:
        """Returns whether there was anything to do."""
        pieces = self._collapse.pieces
        if label := _first_done(self._landings):
            self._land(self._landings.pop(label).result())
        elif label := _first_done(self._figures):
            self._add_body(pieces[label], self._figures.pop(label).result())
        elif (future := self._survey) and future.done():
            self._survey = None
            survey, figures = future.result()
            if survey.cuts:
                cut = survey.cuts[0]
                is_ready = cut.piece.label not in figures or self._has_ground(cut.piece)
                if is_ready:
                    self._detach(survey.cuts.pop(0), figures.get(cut.piece.label))
                self._survey = future if survey.cuts else None
                return is_ready
            self._conclude(survey)
        else:
            return False
        return True

    def _conclude(self, survey: Survey) -> None:
        occupied = NOBODY
        if survey.slide and survey.slide.moves:
            centers = self._planet.grid.chunk_boxes(np.array([*survey.marks], np.int64))[0]
            occupied = self._occupied(centers, _SAND_REACH)
        self._unhurried(partial(self._collapse.conclude, survey, occupied))

    def _unhurried(self, edit: Callable[[], bool]) -> bool:
        """With no body to take over, meshes and colliders may follow an edit within their budgets."""
        if is_done := without_urgency(edit):
            self._view.colliders.expect_background_edits()
        return is_done

    def _has_ground(self, piece: Piece) -> bool:
        if piece.radius <= _SMALL_RADIUS:
            return True
        colliders, grid = self._view.colliders, self._planet.grid
        if self._lacking_ground is None:
            x, y, z = piece.start.center.tolist()
            colliders.expect((x, y, z), piece.radius + 2)
            self._lacking_ground = grid.chunk_boxes(grid.chunks_near((x, y, z), piece.radius))[0].tolist()
            self._frames_for_ground = _MOST_FRAMES_FOR_GROUND
        while self._lacking_ground and colliders.exists_at(tuple(self._lacking_ground[-1])):
            self._lacking_ground.pop()
        self._frames_for_ground -= 1
        if not (self._lacking_ground and self._frames_for_ground):
            self._lacking_ground = None
        return self._lacking_ground is None

    def _detach(self, cut: Cut, figure: Figure | None) -> None:
        piece = cut.piece
        if figure is None or self._spare_bodies() <= 0:
            if self._unhurried(partial(self._collapse.detach, cut)):
                self._ask_for_landing(piece)
            return
        if not self._collapse.detach(cut):
            return
        center = piece.start.center
        pull = pull_at(self._node, self._node.to_global(Vector3(*center.tolist())))
        near = self._near.characters_by(PackedVector3Array(center[None]), 2 * piece.radius + _SPILL)
        people = [triple(self._node.to_local(character.global_position)) for character in near]
        piece.motion = toppling(
            self._planet, piece, EARTH_PULL if pull is None else pull, np.array(people).reshape(-1, 3)
        )
        body = self._add_body(piece, figure)
        for when, blast in self._blasts:
            if self._seconds - when < _BLAST_SECONDS:
                blast.push(self._node, body.node)
        body.read_motion()

    def _add_body(self, piece: Piece, figure: Figure) -> PieceBody:
        body = PieceBody(self._node, self._parent, piece, figure, self._view.meshes.upload)
        self._bodies[piece.label] = body
        self._node.call_deferred("emit_signal", "piece_detached", body.node)
        return body

    def _land(self, landing: Landing) -> None:
        node, piece, library = self._node, landing.piece, self._planet.library
        land = partial(self._collapse.land, landing, self._occupied_by(piece))
        if not (land() if piece.label in self._bodies else self._unhurried(land)):
            if piece.label in self._collapse.pieces:
                self._ask_for_landing(self._collapse.pieces[piece.label])
            return
        if body := self._bodies.pop(piece.label, None):
            body.leave_physics()
            self._lingering.append((self._seconds + _LONGEST_LINGERING, body))
        is_placed = landing.codes != NONE
        # A door counts once.
        is_broken = ~is_placed & (library.derived(parts_of)[piece.ids] != 2)
        if is_broken.any():
            points = transformed(
                piece.positions(landing.motion)[is_broken], pose_of(node.global_transform), True
            )
            names = PackedStringArray([*map(library.plain_name, piece.ids[is_broken].tolist())])
            node.call_deferred("emit_signal", "blocks_broken", PackedVector3Array(points), names)
        center = node.to_global(Vector3(*landing.center().tolist()))
        node.call_deferred("emit_signal", "piece_landed", center, int(is_placed.sum()))


def _first_done(tasks: dict[str, Future[Any]]) -> str | None:
    return next((label for label, task in tasks.items() if task.done()), None)
