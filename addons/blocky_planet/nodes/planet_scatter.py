"""The node that spreads scenes or meshes over a planet."""

import math
from functools import cached_property
from typing import Any

from addons.blocky_planet.runtime.common.export_options import bounded
from addons.blocky_planet.runtime.common.main_thread import main_thread_only
from addons.blocky_planet.runtime.common.name_exports import BIOMES, BLOCKS, some_of
from addons.blocky_planet.runtime.common.warnings import watched
from addons.blocky_planet.runtime.scatter.instances import Tile
from addons.blocky_planet.runtime.scatter.lifecycle import ScatterRuntime
from blocky_planet import checks
from blocky_planet.scatter import Water
from blocky_planet.scatter.rule import MAX_DENSITY, MAX_SCALE, MIN_SCALE
from blocky_planet.scatter.streamer import MAX_DISTANCE, MIN_DISTANCE
from blocky_planet.terrain.rules import MAX_HEIGHT
from blocky_planet.util.arrays import Floats, Ints
from godot import (
    PROPERTY_USAGE_EDITOR,
    Material,
    Mesh,
    Node3D,
    PackedScene,
    Transform3D,
    Vector3,
    export,
    exposed,
    signal,
)

_CHANGED = "runtime.start_over"
_IGNORED = (
    "position",
    "rotation",
    "quaternion",
    "basis",
    "scale",
    "rotation_edit_mode",
    "rotation_order",
    "top_level",
)
_OF_MESHES = ("material_override", "casts_shadows")
_DEGREES, _HEIGHTS = (0, 90, 1), (-MAX_HEIGHT, MAX_HEIGHT, 1)


def _option(group: str, doc: str) -> dict[str, Any]:
    return {"group": group, "doc": doc, "changed": _CHANGED}


def _amount(default: float, group: str, slider: tuple[float, ...], unit: str, doc: str) -> float:
    return bounded(float(default), group, slider, unit, doc, hard=True, changed=_CHANGED)


def _scale(doc: str) -> float:
    return bounded(1.0, "Pose", (MIN_SCALE, 4), "", doc, limits=(MIN_SCALE, MAX_SCALE), changed=_CHANGED)


@exposed(tool=True, global_name=True, icon="../icons/planet_scatter.svg")
@main_thread_only
class PlanetScatter(Node3D):
    """Spreads a scene or a mesh over the ground of the BlockyPlanet above it, round every viewer.

    An instance goes when its ground is dug or built over, and comes back if that is undone. One that the game
    frees, moves to another parent or takes stays gone, also in the planet's save.
    """

    Water = Water

    scene = export(
        PackedScene, doc="What is scattered, if each needs a script or a collider.", changed="_source_changed"
    )
    mesh = export(
        Mesh, doc="What is scattered if there is no scene. Thousands cost little.", changed=_CHANGED
    )
    material_override = export(Material, doc="For the mesh, in place of its own.", changed=_CHANGED)
    casts_shadows = export(bool, True, doc="Whether the mesh casts shadows.", changed=_CHANGED)
    density = bounded(
        1.0,
        "Where",
        (0, 50, 0.001),
        "per 100 m²",
        "On ground that fits. Raising it adds instances, and moves none.",
        limits=(0, MAX_DENSITY),
        changed=_CHANGED,
    )
    biomes = export(
        list[str], **_option("Where", "Those that it grows in. With none, any."), **some_of(BIOMES)
    )
    ground_blocks = export(
        list[str], **_option("Where", "The blocks that it stands on. With none, any."), **some_of(BLOCKS)
    )
    water = export(Water, **_option("Where", "Whether it stands on dry ground, under water, or both."))
    min_slope = _amount(0, "Where", _DEGREES, "°", "Of the flattest ground that it takes, measured over 4 m.")
    max_slope = _amount(90, "Where", _DEGREES, "°", "Of the steepest ground that it takes.")
    min_height = _amount(-MAX_HEIGHT, "Where", _HEIGHTS, "m", "Of its lowest ground, from sea level.")
    max_height = _amount(MAX_HEIGHT, "Where", _HEIGHTS, "m", "Of its highest ground, from sea level.")
    seed = export(
        int,
        range=(0, 9999),
        or_greater=True,
        **_option("Where", "Another gives other places, of which none has been taken."),
    )
    key = export(
        str,
        **_option(
            "Where", "Its places and its part of a save go by this. If empty, its path from the planet does."
        ),
    )
    min_scale = _scale("Of the smallest instance.")
    max_scale = _scale("Of the largest instance.")
    random_turn = export(bool, True, **_option("Pose", "Turns each instance about its up."))
    max_tilt = _amount(
        0, "Pose", (0, 180, 1), "°", "The most that an instance leans. With 0, all are upright."
    )
    lift = _amount(0, "Pose", (-16, 16), "m", "From the ground up to an instance's origin, at a scale of 1.")
    distance = _amount(
        64,
        "Streaming",
        (MIN_DISTANCE, MAX_DISTANCE, 1),
        "m",
        "All within this distance of a viewer are shown.",
    )
    frame_budget_ms = bounded(
        1.0, "Streaming", (0.1, 16.0, 0.1), "ms", "The time for new instances in a frame.", limits=(0.1, 1000)
    )
    preview = export(bool, True, **_option("Editor", "Shows the instances in the editor."))

    instance_added = signal(node=Node3D, doc="An instance of the scene has come into the tree.")
    taken = signal(place=Transform3D, doc="The game has taken an instance, which stood at this global place.")
    uprooted = signal(place=Transform3D, doc="An instance that was shown has lost its ground, or is buried.")

    runtime = cached_property(ScatterRuntime)

    def find_nearest(self, position: Vector3, reach: float) -> dict[str, Any]:
        """The shown instance whose place is nearest to a point, or an empty Dictionary if none is in reach.

        The keys are transform (its global place), distance, and node, which is null for a mesh.
        """
        return self._nearest(position, reach, takes=False)

    def take(self, position: Vector3, reach: float) -> dict[str, Any]:
        """Like find_nearest, and removes that instance for good. Its node lasts until the frame ends."""
        return self._nearest(position, reach, takes=True)

    def take_all(self, center: Vector3, radius: float) -> int:
        """Removes the shown instances in a sphere for good, and returns how many they were."""
        count = 0
        for tile, indices, _ in self._within(center, radius):
            if (showing := self.runtime.showing) and len(indices := indices[tile.shown[indices]]):
                showing.take(tile, indices)
                count += len(indices)
        return count

    def restore_all(self) -> int:
        """Lets all that were taken grow again, all over the planet, and returns how many they were."""
        return self.runtime.restore_all()

    def get_transforms(self) -> list[Transform3D]:
        """The global places of the instances that are shown."""
        showing = self.runtime.showing
        found = showing.within((0.0, 0.0, 0.0), math.inf) if showing else ()
        return [
            showing.place_of(tile, index)
            for tile, indices, _ in found
            for index in indices.tolist()
            if showing
        ]

    def get_instance_count(self) -> int:
        """How many instances are shown."""
        return self.runtime.showing.count() if self.runtime.showing else 0

    def is_settled(self) -> bool:
        """Whether it shows all that it should for where the viewers were in this frame."""
        return self.runtime.is_settled()

    def _enter_tree(self) -> None:
        self.set_notify_local_transform(True)
        self.runtime.enter_tree()

    def _exit_tree(self) -> None:
        self.runtime.exit_tree()

    def _notification(self, what: int) -> None:
        if what == self.NOTIFICATION_LOCAL_TRANSFORM_CHANGED:
            self.runtime.keep_to_planet()
        elif what == self.NOTIFICATION_PATH_RENAMED and not self.key and self.is_part_of_edited_scene():
            self.runtime.start_over()

    def _validate_property(self, info: dict[str, Any]) -> None:
        if info["name"] in _IGNORED or (info["name"] in _OF_MESHES and self.scene):
            info["usage"] &= ~PROPERTY_USAGE_EDITOR

    @watched
    def _get_configuration_warnings(self) -> list[str]:
        return self.runtime.warnings()

    def _source_changed(self) -> None:
        self.notify_property_list_changed()
        self.runtime.start_over()

    def _within(self, center: Vector3, radius: float) -> list[tuple[Tile, Ints, Floats]]:
        point = self.runtime.planet().to_core(center)
        radius, showing = checks.number("the distance", radius, 0, math.inf), self.runtime.showing
        return list(showing.within(point, radius)) if showing else []

    def _nearest(self, position: Vector3, reach: float, *, takes: bool) -> dict[str, Any]:
        found, showing = self._within(position, reach), self.runtime.showing
        if not (found and showing):
            return {}
        tile, indices, distances = min(found, key=lambda it: it[2].min())
        index = int(indices[distances.argmin()])
        nearest = {
            "transform": showing.place_of(tile, index),
            "distance": float(distances.min()),
            "node": showing.node_of(tile, index),
        }
        if takes:
            showing.take(tile, indices[indices == index])
        return nearest
