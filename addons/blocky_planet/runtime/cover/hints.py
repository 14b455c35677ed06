"""Finds the CoverHints that apply to a cover map, and converts them for the core."""

from collections.abc import Callable, Container
from typing import TYPE_CHECKING, Any

from addons.blocky_planet.runtime.common.conversion import triple
from addons.blocky_planet.runtime.common.groups import COVER_HINT_GROUP, COVER_MAP_GROUP
from addons.blocky_planet.runtime.common.lookup import nearest_in
from addons.blocky_planet.runtime.common.places import are_on_different_planets
from addons.blocky_planet.runtime.common.warnings import IN_EDITOR
from addons.blocky_planet.runtime.cover.source_space import SourceSpace
from blocky_planet import BlockyPlanetError
from blocky_planet.tactics.fingerprint import of_hints
from blocky_planet.tactics.generation import Hint
from blocky_planet.tactics.generation.added import Added, add_points
from blocky_planet.tactics.generation.hints import zones_of
from blocky_planet.tactics.generation.weighing import weigh
from blocky_planet.tactics.ground import Ground
from blocky_planet.tactics.points import new_points
from blocky_planet.tactics.store import CoverStore
from godot import Node3D, Vector3

if TYPE_CHECKING:
    from addons.blocky_planet.nodes.cover_hint import CoverHint


class MapHints:
    """The hints of one map. Only a node that has changed is read again, and the others keep their `Hint`."""

    def __init__(self, cover_map: Node3D, warn: Callable[[str], None]) -> None:
        self._map, self._warn = cover_map, warn
        self.cached: list[Hint] | None = None
        self.nodes: list[CoverHint] = []
        """The node of each cached hint."""
        self._last: list[Hint] = []
        self._hints: dict[int, Hint] = {}
        self._nodes: dict[int, CoverHint] = {}
        self._changed: dict[int, CoverHint] | None = None
        """While this is None, all must be read."""
        self._fingerprint = ""
        self._verdicts: dict[int, tuple[object, Added, CoverStore]] = {}

    def invalidate(self) -> None:
        self.cached = self._changed = None
        self._verdicts.clear()

    def note_change(self, node: "CoverHint") -> None:
        self.cached, key = None, node.get_instance_id()
        if self._changed is not None:
            self._changed[key] = node

    def collect(self, source: SourceSpace) -> list[Hint]:
        """The hints in the source's space. It returns the same list until one changes."""
        if self.cached is None:
            if self._changed is None:
                nodes: list[Any] = list(self._map.get_tree().get_nodes_in_group(COVER_HINT_GROUP))
                self._changed = self._nodes | {node.get_instance_id(): node for node in nodes}
            changed, self._changed = self._changed, {}
            if sum(self._read(key, node, source) for key, node in changed.items()):
                self._last, self.nodes = list(self._hints.values()), list(self._nodes.values())
                self._fingerprint = ""
            self.cached = self._last
        return self.cached

    def fingerprint(self, source: SourceSpace) -> str:
        hints = self.collect(source)
        self._fingerprint = self._fingerprint or of_hints(hints)
        return self._fingerprint

    def judge(
        self,
        node: "CoverHint",
        source: SourceSpace,
        ground: Ground,
        level_version: int,
        once_shielded: Container[Hint],
    ) -> tuple[Added, CoverStore]:
        """What the map makes of a hint, and the store that names its points' materials and tags."""
        hint, key = for_the_core(node, source), node.get_instance_id()
        if hint.mode != "add":
            return Added(new_points(0), "", False), CoverStore()
        areas = [other for other in self.collect(source) if other.mode != "add"]
        # The editor asks whenever it draws a gizmo or lists a node.
        question = hint, level_version, hint.is_lost_with_obstacle and hint in once_shielded
        if key not in self._verdicts or self._verdicts[key][0] != question:
            names = CoverStore()
            self._verdicts[key] = question, add_points(ground, [hint], names, once_shielded)[0], names
        _, verdict, names = self._verdicts[key]
        verdict = verdict._replace(points=verdict.points.copy())
        weigh(verdict.points, zones_of(areas, names))
        return verdict, names

    def _read(self, key: int, node: "CoverHint", source: SourceSpace) -> bool:
        """Returns whether the node's hint has come, changed or gone."""
        if self._counts(node, source):
            try:
                if (hint := for_the_core(node, source)) == self._hints.get(key):
                    return False
                self._hints[key], self._nodes[key] = hint, node
                return True
            except BlockyPlanetError as error:
                self._warn(f"The CoverHint '{node.name}' is ignored: {error}.")
        self._nodes.pop(key, None)
        self._verdicts.pop(key, None)
        return self._hints.pop(key, None) is not None

    def _counts(self, node: "CoverHint", source: SourceSpace) -> bool:
        if not (node and node.is_inside_tree() and node.get_world_3d() == self._map.get_world_3d()):
            return False
        owner = nearest_in(COVER_MAP_GROUP, node)
        return bool(owner == self._map or not (owner or are_on_different_planets(node, source.node)))


def for_the_core(hint: "CoverHint", source: SourceSpace) -> Hint:
    """A node's scale stretches a line or a box, but not a radius."""
    place, shape = source.place_of(hint), hint.shape.name.lower()
    extent: dict[str, Any] = {}
    if shape != "point":
        axes, size = place.basis.orthonormalized(), hint.size if shape == "box" else Vector3.ONE * hint.length
        extent = {
            "size": triple(size * place.basis.get_scale().abs()),
            "axes": (triple(axes.x), triple(axes.y), triple(axes.z)),
            "spacing": hint.spacing,
        }
    return Hint(
        hint.mode.name.lower(),
        triple(place.origin),
        None if hint.faces_nearest else triple(-place.basis.z),
        hint.width / 2 if shape == "line" else hint.radius,
        hint.weight,
        tuple(hint.tags),
        dict(hint.overrides),
        shape,
        # The editor shows what a game would start with, and no obstacle has been destroyed by then.
        is_lost_with_obstacle=not IN_EDITOR,
        **extent,
    )
