"""The node with which a designer guides cover."""

from enum import IntEnum
from typing import Any

from addons.blocky_planet.runtime.common.export_options import bounded
from addons.blocky_planet.runtime.common.groups import COVER_HINT_GROUP, COVER_MAP_GROUP
from addons.blocky_planet.runtime.common.lookup import members_of
from addons.blocky_planet.runtime.common.places import are_on_different_planets, place_on_planet
from addons.blocky_planet.runtime.common.warnings import IN_EDITOR, NO_MAP
from blocky_planet import checks
from godot import PROPERTY_USAGE_EDITOR, Marker3D, PackedStringArray, Vector3, export, exposed

_OF_POINTS = {
    "POINT": {"faces_nearest"},
    "LINE": {"length", "spacing", "faces_nearest"},
    "BOX": {"size", "spacing"},
}
_OF_AREAS = {"POINT": {"radius"}, "LINE": {"length", "width"}, "BOX": {"size"}}
_OF_MODES = {
    "ADD": {"weight", "tags", "overrides"},
    "PREFER": {"weight", "tags"},
    "AVOID": {"weight", "tags"},
}
_OPTIONAL = set().union(*_OF_POINTS.values(), *_OF_AREAS.values(), *_OF_MODES.values())
_NOTIFICATION_PAUSE = 0.5


def _metres(default: float, slider: tuple[float, float], doc: str, *, hard: bool = False) -> float:
    return bounded(default, "Extent", slider, "m", doc, hard=hard, changed="_notify_maps")


def _check_size(size: Vector3) -> None:
    for side in size:
        checks.number("each side of size", side, 0, 1e6)


@exposed(tool=True, global_name=True, icon="../icons/cover_hint.svg")
class CoverHint(Marker3D):
    """Adds cover points here, or makes the cover round it preferred, avoided or forbidden.

    Under a CoverMap it belongs to that one. Anywhere else, it counts for every map but another planet's.
    """

    class Mode(IntEnum):
        ADD = 0
        PREFER = 1
        AVOID = 2
        FORBID = 3

    class Shape(IntEnum):
        POINT = 0
        BALL = 0
        LINE = 1
        BOX = 2

    mode = export(Mode, doc="Add points here, or prefer, avoid or forbid an area.", changed="_kind_changed")
    shape = export(
        Shape,
        doc="A point, which as an area is a ball; a line, to lay along a wall; or a box, round some walls.",
        changed="_kind_changed",
    )
    weight = bounded(
        1.0,
        "",
        (0, 4),
        "",
        "An added point's worth, or how strongly to prefer or avoid.",
        changed="_notify_maps",
    )
    tags = export(PackedStringArray, doc="Words that queries can ask for.", changed="_notify_maps")
    radius = _metres(4.0, (0, 32), "Of the ball to prefer, avoid or forbid.")
    length = _metres(4.0, (0, 32), "Of the line, which runs along X with the node in its middle.")
    width = _metres(2.0, (0, 16), "Of the area round the line.")
    size = export(
        Vector3,
        Vector3(6, 4, 6),
        group="Extent",
        unit="m",
        doc="Of the box, which has the node in its middle. A point is in it if its feet are.",
        check=_check_size,
        changed="_notify_maps",
    )
    spacing = _metres(2.0, (1, 16), "Between the points that a line or a box adds.", hard=True)
    faces_nearest = export(
        bool,
        True,
        group="Added points",
        doc="Each faces its nearest obstacle. Turn this off to face along the node's -Z.",
        changed="_notify_maps",
    )
    overrides = export(
        dict,
        group="Added points",
        doc='Properties that replace the scanned ones, such as {"fire_over": false}.',
        changed="_notify_maps",
    )

    _place: object = None

    def _enter_tree(self) -> None:
        self.add_to_group(COVER_HINT_GROUP)
        self.set_notify_transform(True)
        self.set_notify_local_transform(True)
        self._place = place_on_planet(self)
        self._notify_maps()

    def _exit_tree(self) -> None:
        self._notify_maps()

    def _notification(self, what: int) -> None:
        if what == self.NOTIFICATION_LOCAL_TRANSFORM_CHANGED and self.is_inside_tree():
            self._note_place()
        elif what == self.NOTIFICATION_TRANSFORM_CHANGED and not (self._note_place() or IN_EDITOR):
            # A planet may move in every step, so its hints take a break from these notifications.
            self.set_notify_transform(False)
            self.get_tree().create_timer(_NOTIFICATION_PAUSE).timeout.connect(self._resume_notifications)

    def _resume_notifications(self) -> None:
        if self and self.is_inside_tree():
            self.set_notify_transform(True)
            self._note_place()

    def _note_place(self) -> bool:
        """Tells the maps if the hint has moved. Returns False if it has only gone along with its planet."""
        place, last = place_on_planet(self), self._place
        self._place = place
        if place != last:
            self._notify_maps()
        return place != last or not place[0]

    def _validate_property(self, info: dict[str, Any]) -> None:
        adds = self.mode == self.Mode.ADD
        if info["name"] == "shape":
            info["hint_string"] = f"{'Point' if adds else 'Ball'},Line,Box"
        elif info["name"] in _OPTIONAL:
            used = (_OF_POINTS if adds else _OF_AREAS)[self.shape.name].union(
                _OF_MODES.get(self.mode.name, ())
            )
            if info["name"] not in used:
                info["usage"] &= ~PROPERTY_USAGE_EDITOR

    def _get_configuration_warnings(self) -> list[str]:
        problem = verdict_on(self)[1] if self.is_inside_tree() else ""
        return [problem] if problem else []

    def _kind_changed(self) -> None:
        self.notify_property_list_changed()
        self._notify_maps()

    def _notify_maps(self) -> None:
        if self.is_inside_tree():
            for cover_map in self.get_tree().get_nodes_in_group(COVER_MAP_GROUP):
                cover_map.runtime.hints.note_change(self)
            if IN_EDITOR:
                self.update_gizmos()


def verdict_on(hint: CoverHint) -> tuple[list[dict[str, Any]], str]:
    """The points that a hint adds, and its problem. Of several maps, one that finds no problem wins."""
    maps = members_of(COVER_MAP_GROUP, hint)
    maps = [it for it in maps if not are_on_different_planets(hint, it.runtime.source_node())]
    holders = [cover_map for cover_map in maps if cover_map.is_ancestor_of(hint)]
    answers = [cover_map.check_hint(hint) for cover_map in holders[-1:] or maps]
    if not answers:
        return [], NO_MAP
    best = min(answers, key=lambda answer: bool(answer["problem"]))
    return list(best["points"]), best["problem"]
