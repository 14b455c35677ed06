"""The planet node."""

import math
from functools import partial
from typing import Any

from addons.blocky_planet.runtime.bodies import MAX_GROUND_RADIUS
from addons.blocky_planet.runtime.materials import load_texture
from addons.blocky_planet.runtime.presence import Presence, make_planet
from blocky_planet import BlockAddress, BlockyPlanetError, Planet, PlanetSettings, checks
from blocky_planet.arrays import Floats
from blocky_planet.checks import Triple
from blocky_planet.meshing.streamer import DEFAULT_VIEW_DISTANCE, MAX_VIEW_DISTANCE, MIN_VIEW_DISTANCE
from blocky_planet.settings import MAX_RADIUS, MIN_RADIUS
from godot import (
    Node,
    Node3D,
    PackedStringArray,
    PackedVector3Array,
    Texture2D,
    Vector3,
    export,
    exposed,
    signal,
)

_MIN_BUDGET_MS, _MAX_BUDGET_MS = 0.1, 1000.0


@exposed(global_name=True, icon="../icons/blocky_planet.svg")
class BlockyPlanet(Node3D):
    """A round, fully destructible world of blocks.

    It draws the ground round its viewer, and puts colliders round every RigidBody3D and CharacterBody3D.
    Positions and directions are global. Move and turn it freely, but do not scale it.
    """

    seed = export(
        int,
        default=PlanetSettings.seed,
        doc="The same seed and radius always give the same terrain. Changing it discards all edits.",
        check=lambda seed: PlanetSettings(seed=seed),
        changed="_settings_changed",
    )
    radius = export(
        int,
        default=PlanetSettings.radius,
        range=(MIN_RADIUS, MAX_RADIUS),
        unit="m",
        doc="From the centre to sea level. Changing it discards all edits.",
        check=lambda radius: PlanetSettings(radius=radius),
        changed="_settings_changed",
    )
    viewer = export(
        Node3D, group="Streaming", doc="Ground is drawn round this node, or else the current camera."
    )
    view_distance = export(
        float,
        default=DEFAULT_VIEW_DISTANCE,
        range=(MIN_VIEW_DISTANCE, MAX_VIEW_DISTANCE, 1),
        unit="m",
        group="Streaming",
        doc="How far ground is drawn from the point under the viewer. Twice the radius shows a whole planet.",
        check=partial(checks.number, "view_distance", low=MIN_VIEW_DISTANCE, high=MAX_VIEW_DISTANCE),
        changed="_view_distance_changed",
    )
    frame_budget_ms = export(
        float,
        default=2.0,
        range=(_MIN_BUDGET_MS, 16.0, 0.1),
        or_greater=True,
        unit="ms",
        group="Streaming",
        doc="Time for new meshes in each frame, and for colliders ahead of bodies in each physics step.",
        check=partial(checks.number, "frame_budget_ms", low=_MIN_BUDGET_MS, high=_MAX_BUDGET_MS),
    )
    blocks_changed = signal(doc="Emitted after each edit that changed a block.")

    _made_planet: Planet | None = None
    _made_presence: Presence | None = None
    _holder: Node3D | None = None

    @property
    def core(self) -> Planet:
        """The world of blocks inside the node, for Python scripts."""
        return self._planet()

    def to_core(self, position: Vector3) -> Triple:
        """A global point as `core` takes it."""
        return self._local("position", position)

    def is_from_save(self) -> bool:
        """Whether its blocks were loaded from save_path, rather than newly generated."""
        return False

    def get_block(self, position: Vector3) -> str:
        """The name of the block round a point. Above the ceiling that is "air"."""
        point, planet = self._local("position", position), self._planet()
        return (
            planet.get_block(planet.grid.address_at(point))
            if math.hypot(*point) < planet.grid.ceiling
            else "air"
        )

    def set_block(self, position: Vector3, name: str) -> bool:
        """Sets the block round a point, and returns whether that changed it."""
        changed = self._planet().set_block(self._address(position), name)
        if changed:
            self.blocks_changed.emit()
        return changed

    def fill_sphere(self, center: Vector3, radius: float, name: str) -> int:
        """Sets every block whose centre is in a sphere, and returns how many that changed."""
        changed = self._planet().fill_sphere(self._local("center", center), radius, name)
        if changed:
            self.blocks_changed.emit()
        return changed

    def surface_point(self, direction: Vector3) -> Vector3:
        """The top of the highest solid block in a direction from the planet's centre."""
        return self._global(self._planet().surface_point(self._local_direction(direction)))

    def spawn_point(self, direction: Vector3) -> Vector3:
        """The middle of the top of a dry block, near a direction from the planet's centre."""
        return self._global(self._planet().spawn_point(self._local_direction(direction)))

    def raycast(self, origin: Vector3, direction: Vector3, max_distance: float) -> dict[str, Any]:
        """The first solid block along a ray, or an empty Dictionary. It needs no collider, and passes water.

        The keys are position, normal, distance, block (its name), center (of that block) and adjacent (the
        centre of the block in front of the face that was hit).
        """
        planet = self._planet()
        hit, before = planet.trace(
            self._local("origin", origin), self._local_direction(direction), max_distance
        )
        if hit is None or before is None:
            return {}
        return {
            "position": self._global(hit.position),
            "normal": self.global_basis * Vector3(*hit.normal.tolist()),
            "distance": hit.distance,
            "block": planet.get_block(hit.address),
            "center": self._global(planet.grid.center(hit.address)),
            "adjacent": self._global(planet.grid.center(before)),
        }

    def block_corners(self, position: Vector3) -> PackedVector3Array:
        """The four lower corners of the block round a point, in ring order, then those above them."""
        return PackedVector3Array(
            list(map(self._global, self._planet().grid.corners(self._address(position))))
        )

    def block_names(self) -> PackedStringArray:
        """Every block that can be placed: all but "air"."""
        return PackedStringArray(list(self._planet().library.listed_names))

    def block_texture(self, name: str, face: str = "side") -> Texture2D:
        """The texture of a block's "side", "top" or "bottom"."""
        return load_texture(self._planet().library.texture_name(name, face))

    def is_ready_at(self, position: Vector3) -> bool:
        """Whether the ground within 8 m of a point is drawn; with no viewer, whether it has colliders."""
        point, presence = self._local("position", position), self._presence()
        if presence.watch_from(self.viewer):
            return presence.meshes.streamer.is_ready_at(point)
        return presence.ground.exists_at(point)

    def load_progress(self) -> float:
        """How much of the ground in view is drawn, from 0 to 1."""
        self._presence().watch_from(self.viewer)
        return self._presence().meshes.streamer.progress()

    def prepare_ground(self, position: Vector3, radius: float) -> None:
        """Makes the colliders within a radius exist now, and for the next 300 physics steps at least."""
        point = self._local("position", position)
        self._presence().ground.prepare(point, checks.number("radius", radius, 0, MAX_GROUND_RADIUS))

    def get_ceiling(self) -> float:
        """The distance from the centre at which blocks end."""
        return float(self._planet().grid.ceiling)

    def get_terrain_top(self) -> float:
        """The distance from the centre that untouched terrain never rises above."""
        return float(self._planet().terrain_top)

    # The tree's signals come before every _process and _physics_process, and go on during a pause.
    def _enter_tree(self) -> None:
        self.add_to_group("blocky_planets")
        self._holder = self._holder or Presence.add_holder(self)
        self.get_tree().process_frame.connect(self._draw_frame)
        self.get_tree().physics_frame.connect(self._begin_physics_frame)
        self.get_tree().node_added.connect(self._notice_node)

    def _exit_tree(self) -> None:
        self.get_tree().process_frame.disconnect(self._draw_frame)
        self.get_tree().physics_frame.disconnect(self._begin_physics_frame)
        self.get_tree().node_added.disconnect(self._notice_node)
        self._withdraw()

    def _draw_frame(self) -> None:
        self._presence().watch_from(self.viewer)
        self._presence().meshes.update(self.frame_budget_ms / 1000)

    def _begin_physics_frame(self) -> None:
        self._presence().ground.before_scripts()
        self.call_deferred("_end_physics_frame")

    def _end_physics_frame(self) -> None:
        if self.is_inside_tree():
            self._presence().ground.before_step(self.frame_budget_ms / 1000)

    def _notice_node(self, node: Node) -> None:
        if self._made_presence:
            self._made_presence.ground.notice(node)

    def _settings_changed(self) -> None:
        if self._made_planet and self._made_planet.settings != PlanetSettings(
            seed=self.seed, radius=self.radius
        ):
            self._withdraw()
            self._made_planet = None

    def _view_distance_changed(self) -> None:
        if self._made_presence:
            self._made_presence.meshes.streamer.view_distance = self.view_distance

    def _withdraw(self) -> None:
        if self._made_presence:
            self._made_presence.close()
            self._made_presence = None

    def _planet(self) -> Planet:
        if self._made_planet is None:
            self._made_planet = make_planet(PlanetSettings(seed=self.seed, radius=self.radius))
        return self._made_planet

    def _presence(self) -> Presence:
        if self._made_presence is None:
            self._made_presence = Presence(self._planet(), self._placed_holder(), self.view_distance)
        return self._made_presence

    def _placed_holder(self) -> Node3D:
        if not (self._holder and self.is_inside_tree()):
            raise BlockyPlanetError(
                "add the BlockyPlanet to the scene tree first: outside it, it has no position"
            )
        return self._holder

    def _local(self, name: str, position: Vector3) -> Triple:
        self._placed_holder()
        local = self.to_local(Vector3(*checks.point(name, position)))
        return local.x, local.y, local.z

    def _local_direction(self, direction: Vector3) -> Vector3:
        self._placed_holder()
        return self.global_basis.inverse() * Vector3(*checks.unit_vector("direction", direction))

    def _global(self, point: Floats) -> Vector3:
        return self.to_global(Vector3(*point.tolist()))

    def _address(self, position: Vector3) -> BlockAddress:
        return self._planet().grid.address_at(self._local("position", position))
