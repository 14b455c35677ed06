"""The node that holds a level's cover."""

from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np

from addons.blocky_planet.nodes.cover_hint import CoverHint
from addons.blocky_planet.resources.baked_cover import BakedCover
from addons.blocky_planet.resources.npc_profile import NpcProfile, body_of
from addons.blocky_planet.runtime.common.conversion import checked_point, triple
from addons.blocky_planet.runtime.common.export_options import bounded
from addons.blocky_planet.runtime.common.groups import COVER_MAP_GROUP, NPC_PART_GROUP
from addons.blocky_planet.runtime.common.main_thread import main_thread_only
from addons.blocky_planet.runtime.common.warnings import IN_EDITOR, watch_warnings, watched
from addons.blocky_planet.runtime.cover.map_runtime import CoverMapRuntime
from addons.blocky_planet.runtime.cover.points import describe
from addons.blocky_planet.runtime.cover.source import check_source, is_planet
from addons.blocky_planet.runtime.cover.source_space import SourceSpace
from addons.blocky_planet.runtime.npc.senses.system import Senses
from blocky_planet import BlockyPlanetError, checks
from blocky_planet.checks import Triple
from blocky_planet.tactics.generation import CoverSettings
from blocky_planet.tactics.navmesh import LevelGround
from blocky_planet.tactics.store import CoverStore
from blocky_planet.tactics.walking import PlanetGround
from godot import (
    PROPERTY_HINT_LAYERS_3D_PHYSICS,
    Node3D,
    PackedVector3Array,
    Transform3D,
    Vector3,
    export,
    exposed,
    signal,
)


def _setting(default: float, slider: tuple[float, float], unit: str, doc: str) -> float:
    return bounded(default, "Generation", slider, unit, doc, hard=True, changed="runtime.drop_field")


def _layers(default: int, doc: str) -> Any:
    return export(int, default, hint=PROPERTY_HINT_LAYERS_3D_PHYSICS, doc=doc, changed="runtime.reset")


def _checked_node(name: str, node: Any) -> Node3D | None:
    if not (node is None or isinstance(node, Node3D)):
        raise BlockyPlanetError(f"{name} must be a Node3D or null, not {node!r}")
    return node


@exposed(tool=True, global_name=True, icon="../icons/cover_map.svg")
@main_thread_only
class CoverMap(Node3D):
    """Finds the cover of a BlockyPlanet or a navigation map, and keeps it up to date.

    Bake it in the Cover dock, and its cover is there from the first frame. With no bake, a flat level's is
    made in the background when the game starts, and a planet's round the NPCs that ask for it.
    """

    class Method(IntEnum):
        EDGES = 0
        GRID = 1

    source = export(
        Node3D,
        doc="A BlockyPlanet or any NavigationRegion3D. If empty, its parent or its world's regions.",
        changed="runtime.reset",
    )
    collision_mask = _layers(1, "The layers whose colliders are solid, and give cover. Blocks always do.")
    see_through_layers = _layers(0, "Colliders on these stop bullets but not sight, as glass does.")
    shoot_through_layers = _layers(0, "Colliders on these block sight but not bullets, as leaves do.")
    baked = export(
        BakedCover,
        group="Baking",
        doc="The last bake. The editor saves it beside the scene, and it is there from the first frame.",
        changed="_on_baked_changed",
    )
    bake_radius = bounded(
        48.0, "Baking", (1, 256), "m", "On a planet, how far round this node and its hints.", hard=True
    )
    method = export(
        Method,
        group="Generation",
        doc="Grid is slower, and more thorough than Edges.",
        changed="runtime.drop_field",
    )
    spacing = _setting(CoverSettings.spacing, (1, 16), "m", "Between points along a wall.")
    min_edge_length = _setting(CoverSettings.min_edge_length, (0, 16), "m", "Shorter edges are skipped.")
    min_protection = _setting(
        CoverSettings.min_protection, (0, 0.99), "", "The share of a point's scan that must be blocked."
    )
    grid_spacing = _setting(CoverSettings.grid_spacing, (0.25, 2), "m", "For the grid method.")
    cover_changed = signal(doc="Points were added, changed or removed.")

    def __init__(self) -> None:
        self.store = CoverStore()

    runtime = cached_property(CoverMapRuntime)

    @property
    def global_from_source(self) -> Transform3D:
        """Of the space in which `ground` and the bake are. On a flat level it has no scale."""
        if source := self.runtime.source:
            return source.space.transform
        node = self.runtime.source_node()
        return SourceSpace(node).transform if node.is_inside_tree() else Transform3D()

    @property
    def ground(self) -> PlanetGround | LevelGround | None:
        """For batches of rays and for paths, in the source's space. None if the source is unusable."""
        runtime = self.runtime
        return runtime.source.ground if runtime.ensure_field() and runtime.source else None

    def bake(self) -> int:
        """Finds the cover now, puts it in `baked`, and returns how many points there are.

        On a planet it bakes round this node and its hints, or all of a small planet from its centre.
        """
        self.runtime.reset()
        field = self.runtime.ensure_field(is_baking=True)
        if not (field and (plan := self.runtime.bake_plan())):
            return 0
        if not plan.spheres:
            self.runtime.warn(
                f"The CoverMap '{self.name}' cannot bake so large a planet whole: "
                "move it to the spot to bake, or put a CoverHint there."
            )
            return 0
        field.bake_spheres(plan.spheres)
        count, self.baked = len(self.store), plan.pack(field)
        self.runtime.emit_changes()
        return count

    def check_hint(self, hint: CoverHint) -> dict[str, Any]:
        """What a hint gives where it is now. It needs no bake, and changes nothing.

        `points` are the cover points that it adds, with the id 0. `point` is the first of them, or empty.
        `problem` says what to change, or is "". The editor's warnings and figures show this same answer.
        """
        if not (isinstance(hint, CoverHint) and hint and hint.is_inside_tree()):
            raise BlockyPlanetError(f"check_hint takes a CoverHint that is in the scene, not {hint!r}")
        runtime, points = self.runtime, []
        # Looking for a missing source reads the whole scene. In the editor, the map's own warning does that.
        if source := None if IN_EDITOR and runtime.failure else runtime.ensure_source():
            history = runtime.field.once_shielded if runtime.field else ()
            try:
                added, names = runtime.hints.judge(
                    hint, source.space, source.ground, runtime.level_version, history
                )
                points, problem = (
                    [describe(it, names, self.global_from_source) for it in added.points],
                    added.problem,
                )
            except BlockyPlanetError as error:
                problem = f"This hint is ignored: {error}."
        else:
            problem = f"The CoverMap '{self.name}' has no ground. {runtime.failure}"
        return {"point": points[0] if points else {}, "points": points, "problem": problem}

    def get_points(self) -> list[dict[str, Any]]:
        """Every point that exists now. On a flat level, it waits for those that are being made."""
        self.runtime.complete_field()
        global_from_source = self.global_from_source
        return [describe(point, self.store, global_from_source) for point in self.store.all()]

    def get_stage_counts(self) -> dict[str, int]:
        """How many candidates each stage of generation has dropped."""
        field = self.runtime.complete_field()
        return field.dropped if field else {}

    def is_busy(self) -> bool:
        """Whether cover is being made or redone in the background."""
        field, source = self.runtime.ensure_field(), self.runtime.source
        return bool(field and source and (field.is_busy or source.colliders.has_news))

    def ensure(self, position: Vector3, radius: float) -> None:
        """Returns once the cover round a global point exists."""
        if field := self.runtime.complete_field(is_asked=True):
            field.ensure(self._local("position", position), radius)

    def want(self, position: Vector3, radius: float) -> None:
        """Has the cover round a global point made in the background, and kept for half a minute."""
        if field := self.runtime.ensure_field():
            field.want(self._local("position", position), radius)

    def find_path(
        self, start: Vector3, end: Vector3, profile: NpcProfile | None = None
    ) -> PackedVector3Array:
        """Global feet positions to walk straight between. It is empty if there is no way."""
        ground, ends = self.ground, (self._local("start", start), self._local("end", end))
        path = ground.path(*ends, body_of(profile)) if ground else None
        return PackedVector3Array() if path is None else self.global_from_source * PackedVector3Array(path)

    def is_path_clear(self, path: PackedVector3Array, profile: NpcProfile | None = None) -> bool:
        """Whether a path from find_path, or the rest of one, can still be walked."""
        ground, local = self.ground, self.global_from_source.affine_inverse() * PackedVector3Array(path)
        return bool(
            ground and len(local) and ground.is_clear(np.asarray(local, np.float64), body_of(profile))
        )

    def up_at(self, position: Vector3) -> Vector3:
        """The up direction at a global point."""
        ground, point = self.ground, np.array([self._local("position", position)])
        return self.global_from_source.basis * (Vector3(ground.up_at(point)[0]) if ground else Vector3.UP)

    def make_noise(self, position: Vector3, radius: float, source: Node3D | None = None) -> None:
        """NPCs within the radius hear it. A source that is their enemy, and is near it, is found out."""
        point, radius = self._local("position", position), checks.number("radius", radius, 0, 1e9)
        if crowd := self.runtime.crowd:
            crowd.system(Senses).make_noise(
                point, radius, crowd.bodies.row_of(_checked_node("source", source))
            )

    def report_shot(self, start: Vector3, end: Vector3, shooter: Node3D | None = None) -> None:
        """For your own weapons. NPCs hear it within 40 m, and a near miss suppresses them."""
        ends = self._local("start", start), self._local("end", end)
        if crowd := self.runtime.crowd:
            row = crowd.bodies.row_of(_checked_node("shooter", shooter))
            crowd.system(Senses).report_shot(*ends, row)

    def _enter_tree(self) -> None:
        self.add_to_group(COVER_MAP_GROUP)
        for part in self.get_tree().get_nodes_in_group(NPC_PART_GROUP):
            part.runtime.join_soon()

    def _exit_tree(self) -> None:
        if self.runtime.crowd:
            self.runtime.crowd.close()
        self.runtime.requests.abandon()
        self.runtime.reset()

    def _process(self, delta: float) -> None:
        self.runtime.update()
        if IN_EDITOR:
            watch_warnings(self)

    @watched
    def _get_configuration_warnings(self) -> list[str]:
        node = self.runtime.source_node()
        try:
            check_source(node)
        except BlockyPlanetError as error:
            return [str(error)]
        warnings = [self.runtime.failure] if self.runtime.failure and not self.runtime.ensure_source() else []
        if not (is_planet(node) or self.collision_mask):
            warnings.append("No collider can give cover. Tick the level's layers in Collision Mask.")
        if problem := self.runtime.problem_with_bake():
            warnings.append(f"The saved bake cannot be used: {problem}. Press Bake cover in the Cover dock.")
        elif self.runtime.source and self.runtime.is_bake_stale():
            warnings.append("The bake is out of date. Press Bake cover in the Cover dock.")
        return warnings

    def _on_baked_changed(self) -> None:
        if IN_EDITOR:
            self.runtime.drop_field()

    def _local(self, name: str, position: Vector3) -> Triple:
        return triple(self.global_from_source.affine_inverse() * checked_point(name, position))
