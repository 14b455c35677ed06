"""The planet node."""

import math
from functools import cached_property, partial
from typing import Any

from addons.blocky_planet.resources.block_type import BlockType
from addons.blocky_planet.resources.brush_edits import BrushEdits
from addons.blocky_planet.resources.planet_biome import PlanetBiome
from addons.blocky_planet.resources.planet_edit import PlanetEdit
from addons.blocky_planet.resources.planet_ore import PlanetOre
from addons.blocky_planet.resources.planet_structure_rule import PlanetStructureRule
from addons.blocky_planet.runtime.common.export_options import bounded
from addons.blocky_planet.runtime.common.main_thread import main_thread_only
from addons.blocky_planet.runtime.common.warnings import IN_EDITOR, watched
from addons.blocky_planet.runtime.planet import warnings
from addons.blocky_planet.runtime.planet.block import PlanetBlock, local_state, placing_state
from addons.blocky_planet.runtime.planet.block_types import info_of
from addons.blocky_planet.runtime.planet.collision.tracked import MAX_GROUND_RADIUS
from addons.blocky_planet.runtime.planet.lifecycle import PlanetRuntime
from addons.blocky_planet.runtime.planet.many_rays import cast_in_scene
from addons.blocky_planet.runtime.planet.ray_query import intersect_ray
from addons.blocky_planet.runtime.saves.saved_node import SavedNode
from blocky_planet import BlockAddress, BlockyPlanetError, Planet, PlanetSettings, checks
from blocky_planet.blocks import FULL_WATER, MAX_LIGHT
from blocky_planet.checks import Triple
from blocky_planet.lighting import light_at, light_color_at
from blocky_planet.settings import MAX_RADIUS, MIN_RADIUS, PRESETS
from blocky_planet.streaming.streamer import MAX_VIEW_DISTANCE, MIN_VIEW_DISTANCE
from blocky_planet.util.arrays import Floats
from blocky_planet.util.vec3 import scaled
from blocky_planet.world.editing.shapes import DEFAULT_POWER
from blocky_planet.world.world import DEFAULT_MEMORY_MB, MAX_MEMORY_MB, MIN_MEMORY_MB
from godot import (
    PROPERTY_HINT_LAYERS_3D_PHYSICS,
    Basis,
    Color,
    Dictionary,
    Node3D,
    PackedFloat32Array,
    PackedStringArray,
    PackedVector3Array,
    PhysicsMaterial,
    PhysicsRayQueryParameters3D,
    RigidBody3D,
    Script,
    Texture2D,
    Transform3D,
    Vector2i,
    Vector3,
    export,
    exposed,
    signal,
)

_ALL_LAYERS = 0xFFFF_FFFF
_MOST_PIECES = 128
_MIN_BUDGET_MS, _MAX_BUDGET_MS = 0.1, 1000.0
_SHORTEST_SPIN, _LONGEST_SPIN = 1.0, 1e12


def _check_spin(period: float) -> None:
    if period and not _SHORTEST_SPIN <= abs(period) <= _LONGEST_SPIN:
        raise BlockyPlanetError(f"spin_period must be 0, or from 1 s to 1e12 s either way, not {period}")


def _layers(name: str, doc: str, default: int = 1) -> Any:
    hint, check = PROPERTY_HINT_LAYERS_3D_PHYSICS, partial(checks.whole_number, name, low=0, high=_ALL_LAYERS)
    return export(
        int, default, hint=hint, group="Collision", doc=doc, check=check, changed="_surface_changed"
    )


@exposed(global_name=True, icon="../icons/blocky_planet.svg", tool=True)
@main_thread_only
class BlockyPlanet(SavedNode):
    """A round, fully destructible world of blocks.

    It draws the ground round every current camera, and has colliders there and round every body, cast
    and area. Positions and directions are global. Move and turn it freely; in play it ignores any scale.
    """

    preview = export(
        bool,
        True,
        group="Editor",
        doc="Draws the planet in the editor. It has no effect on the game.",
        changed="_preview_changed",
    )
    seed = export(
        int,
        default=PlanetSettings.seed,
        range=(-(2**31), 2**31 - 1),
        or_greater=True,
        group="Terrain",
        doc="The same seed and radius always give the same terrain. Another gives another world.",
        check=lambda seed: PlanetSettings(seed=seed),
        changed="runtime.note_settings_change",
    )
    radius = bounded(
        PlanetSettings.radius,
        "Terrain",
        (MIN_RADIUS, MAX_RADIUS),
        "m",
        "From the centre to sea level.",
        hard=True,
        changed="runtime.note_settings_change",
    )
    preset = export(
        str,
        choices=list(PRESETS),
        group="Terrain",
        doc="The kind of world.",
        check=lambda preset: PlanetSettings(preset=preset),
        changed="runtime.note_settings_change",
    )
    brush_edits = export(
        BrushEdits,
        group="Terrain",
        doc="What the editor's block brush has built and dug. The first stroke makes it.",
        changed="runtime.note_brush_change",
    )
    custom_blocks = export(
        list[BlockType], group="Your own", doc="More kinds of block.", changed="runtime.note_content_change"
    )
    biomes = export(
        list[PlanetBiome],
        group="Your own",
        doc="New biomes, and changes to built-in ones. Where several new ones fit, the first wins.",
        changed="runtime.note_content_change",
    )
    ores = export(
        list[PlanetOre],
        group="Your own",
        doc="More veins in the ground.",
        changed="runtime.note_content_change",
    )
    structure_rules = export(
        list[PlanetStructureRule],
        group="Your own",
        doc="Structures that the terrain has all over the planet.",
        changed="runtime.note_content_change",
    )
    terrain_script = export(
        Script,
        group="Your own",
        doc="A .py file whose function `terrain` makes the ground, or changes the preset's.",
        changed="runtime.note_content_change",
    )
    save_path = export(
        str,
        group="Saving",
        doc="A file such as user://home.planet. If it exists, its settings and blocks are used.",
        changed="runtime.note_save_path_change",
    )
    autosave_seconds = bounded(30.0, "Saving", (0, 600), "s", "0 turns autosaves off.")
    save_on_exit = export(
        bool, True, group="Saving", doc="Saves on quitting, on leaving the tree, and when save_path changes."
    )
    water_flows = export(bool, True, group="Simulation", doc="Whether water runs into what is dug beside it.")
    collapse = export(
        bool,
        False,
        group="Simulation",
        doc="Whether blocks that an edit cuts off fall, and sand that it disturbs slides.",
        changed="runtime.note_collapse_change",
    )
    collapse_damage = bounded(
        1.0, "Simulation", (0, 4), "", "Scales the blows that break falling blocks. With 0, no blow does."
    )
    max_falling_pieces = bounded(
        16,
        "Simulation",
        (0, _MOST_PIECES),
        "",
        "How many pieces may be rigid bodies at once. Any others come straight down.",
        hard=True,
    )
    blast_push = bounded(
        1.0, "Simulation", (0, 4), "", "Scales the push of blast() on rigid bodies. 0 turns it off."
    )
    buoyancy = bounded(
        1.0, "Simulation", (0, 4), "", "Scales water's lift on rigid bodies. 0 turns lift and drag off."
    )
    spin_period = export(
        float,
        0.0,
        range=(-3600, 3600),
        or_greater=True,
        unit="s",
        group="Simulation",
        doc="In a PlanetSystem, one turn about its Y axis. 0 is no spin, and below 0 it spins backwards.",
        check=_check_spin,
        changed="runtime.refresh_system",
    )
    viewer = export(
        Node3D, group="Streaming", doc="Ground is drawn round this node, or else the current camera."
    )
    view_distance = bounded(
        192.0,
        "Streaming",
        (MIN_VIEW_DISTANCE, MAX_VIEW_DISTANCE, 1),
        "m",
        "How far blocks are drawn from the point under the viewer. Twice the radius reaches all round.",
        hard=True,
        changed="_view_distance_changed",
    )
    hide_unseen = export(
        bool,
        True,
        group="Streaming",
        doc="Leaves out blocks that are below the horizon or sealed in, for the camera and all viewers.",
    )
    far_terrain = export(
        bool,
        True,
        group="Streaming",
        doc="Draws the rest of the planet, beyond view_distance, in less detail.",
    )
    frame_budget_ms = bounded(
        2.0,
        "Streaming",
        (_MIN_BUDGET_MS, 16.0, 0.1),
        "ms",
        "The most time for new meshes in a frame, and for colliders ahead of bodies in a physics step.",
        limits=(_MIN_BUDGET_MS, _MAX_BUDGET_MS),
    )
    memory_mb = bounded(
        float(DEFAULT_MEMORY_MB),
        "Streaming",
        (MIN_MEMORY_MB, MAX_MEMORY_MB, 1),
        "MiB",
        "The cap on blocks and undo history in memory. Edits that do not fit wait on the disk.",
        hard=True,
        changed="_memory_changed",
    )
    collision_layer = _layers(
        "collision_layer",
        "The physics layers that the ground is on. What should meet it needs one in its mask.",
    )
    collision_mask = _layers(
        "collision_mask", "The physics layers that the ground scans, as a StaticBody3D does."
    )
    smooth_collision_layer = _layers(
        "smooth_collision_layer",
        "The physics layers of a second ground, for vehicles, in which steps of one block are slopes.",
        0,
    )
    physics_material = export(
        PhysicsMaterial,
        group="Collision",
        doc="The ground's friction and bounce.",
        changed="_surface_changed",
    )
    blocks_changed = signal(
        doc="Emitted after each edit that changed a block; within a frame for water and `core`."
    )
    blocks_edited = signal(
        edit=PlanetEdit, doc="Emitted for each edit, with its blocks, just before blocks_changed."
    )
    loaded = signal(
        doc="Emitted at the end of a frame in which it got its first world, or another seed's or save's."
    )
    blasted = signal(center=Vector3, radius=float, doc="Emitted by blast(), even if no block gave way.")
    piece_detached = signal(piece=RigidBody3D, doc="Emitted when cut-off blocks have become a rigid body.")
    piece_landed = signal(
        position=Vector3, count=int, doc="Emitted when a piece is blocks again, with their middle and number."
    )
    blocks_broken = signal(
        positions=PackedVector3Array,
        names=PackedStringArray,
        doc="Emitted for the blocks of a piece that its fall has broken, just before piece_landed.",
    )

    runtime: cached_property[PlanetRuntime] = cached_property(PlanetRuntime)

    @property
    def core(self) -> Planet:
        """The world of blocks inside the node, for Python scripts."""
        data = self.runtime.data()
        self.runtime.check_listeners()
        return data.planet

    @property
    def saved_state(self) -> Dictionary:
        """Whatever the game keeps with the planet, such as an inventory."""
        return self.runtime.data().state

    @saved_state.setter
    def saved_state(self, value: Dictionary) -> None:
        self.runtime.data().state = Dictionary(value)

    def is_far_terrain_ready(self) -> bool:
        """Whether far terrain has all the detail that the camera needs, or is switched off."""
        far = self.runtime.made_view and self.runtime.made_view.far
        return not self.far_terrain or bool(far and far.is_settled())

    def is_from_save(self) -> bool:
        """Whether its blocks were loaded from save_path, rather than newly generated."""
        return self.runtime.data().is_from_save

    def has_terrain_changed(self) -> bool:
        """Whether its save was made with other terrain than it has now."""
        return self.runtime.data().terrain_changed

    def get_save_error(self) -> str:
        """Why it is not saved to save_path, and where it is saved instead; or ""."""
        self.runtime.data()
        return "" if IN_EDITOR else self.runtime.saver.error

    def to_core(self, position: Vector3) -> Triple:
        """A global point as `core` takes it."""
        return self.runtime.local_point("position", position)

    def get_block(self, position: Vector3) -> str:
        """The name of the block round a point. Above the ceiling that is "air"."""
        point = self.runtime.local_point("position", position)
        return self.runtime.data().block_cache.block_at(point)

    def biome_at(self, position: Vector3) -> str:
        """The name of the biome under or over a point, such as "forest". Edits do not change it."""
        return self.core.biome_at(self.to_core(position))

    def get_light(self, position: Vector3) -> Vector2i:
        """The sky light and the block light at a point, each from 0 to 15."""
        if not self._has_blocks_at(position):
            return Vector2i(MAX_LIGHT, 0)
        return Vector2i(*light_at(self.core, self._address(position)))

    def get_light_color(self, position: Vector3) -> Color:
        """The colour of the block light at a point, at full brightness. It is black where there is none."""
        if not self._has_blocks_at(position):
            return Color(0, 0, 0)
        return Color(*light_color_at(self.core, self._address(position))).linear_to_srgb()

    def is_in_water(self, position: Vector3) -> bool:
        """Whether a point is under the surface of still or flowing water, which may lie round a shape."""
        point, blocks = self.runtime.local_point("position", position), self.runtime.data().block_cache
        level, radius = blocks.water_at(point), math.hypot(*point)
        if not level or radius % 1 < level / FULL_WATER:
            return level > 0
        return blocks.water_at(scaled(point, 1 + 1 / radius)) > 0

    def set_block(self, position: Vector3, name: str, state: dict[str, Any] | None = None) -> bool:
        """Sets the block round a point, and returns whether that changed it.

        States that are not given have their defaults. It puts nothing solid where a PlanetCharacter is, and
        no door where its other half has no room.
        """
        block = PlanetBlock(self, position)
        ids = block.parts_for(name, state)
        if has_changed := not block.would_trap(ids) and bool(self._edit(False, "set_parts", ids)):
            self._sound_digging(name, position, 0.0)
        return has_changed

    def get_block_state(self, position: Vector3) -> dict[str, Any]:
        """Every state of the block round a point. `facing` and `axis` are global directions."""
        return PlanetBlock(self, position).state() if self._has_blocks_at(position) else {}

    def set_block_state(self, position: Vector3, state: dict[str, Any]) -> bool:
        """Changes some of a block's states, and returns whether that changed it. It keeps the rest."""
        return self.set_block(position, PlanetBlock(self, position).full_name, state)

    def get_block_data(self, position: Vector3) -> Dictionary:
        """A copy of what the block round a point holds."""
        return PlanetBlock(self, position).data() if self._has_blocks_at(position) else Dictionary()

    def set_block_data(self, position: Vector3, data: Dictionary) -> None:
        """Keeps a copy of the data with a block, and in the save, until the block becomes another type."""
        PlanetBlock(self, position).set_data(data)

    def get_block_scene(self, position: Vector3) -> Node3D | None:
        """The instance of the scene of the block round a point, or null if it has none or is not loaded."""
        scenes = self.runtime.view().scenes if self._has_blocks_at(position) else None
        return scenes.scene_at(self.core.lowest_part(PlanetBlock(self, position).cell)) if scenes else None

    def get_placing_state(self, name: str, hit: dict[str, Any], direction: Vector3) -> dict[str, Any]:
        """The states for a block that a player puts on a hit of raycast, while looking in a direction."""
        return placing_state(self, name, hit, direction)

    def get_block_key(self, position: Vector3) -> int:
        """A number for the cell round a point. It holds in every run, wherever the planet moves."""
        return self.core.grid.key_of(self._address(position))

    def get_block_position(self, key: int) -> Vector3:
        """The centre of the cell that has a key from get_block_key."""
        self.runtime.placed_holder()
        return self._global(self.core.grid.center(self.core.grid.address_of_key(key)))

    def get_block_transform(self, position: Vector3) -> Transform3D:
        """At the centre of the block round a point, unscaled. Y is up, and -Z is the way that it faces."""
        local = PlanetBlock(self, position).local_transform()
        return self.global_transform * local

    def get_block_neighbors(self, position: Vector3) -> PackedVector3Array:
        """The centres of the blocks that share a face with this one: six, or nine at the top of a shell."""
        return PackedVector3Array([*map(self._global, PlanetBlock(self, position).neighbors())])

    def get_block_neighbor(self, position: Vector3, direction: Vector3) -> Vector3:
        """The centre of the neighbour that lies most nearly in a direction from the block round a point."""
        return self._global(PlanetBlock(self, position).neighbor_towards(direction))

    def is_occupied(self, position: Vector3) -> bool:
        """Whether the cell round a point has room, and a PlanetCharacter reaches into it."""
        return self._has_blocks_at(position) and PlanetBlock(self, position).is_occupied()

    def fill_sphere(
        self,
        center: Vector3,
        radius: float,
        name: str,
        background: bool = False,
        state: dict[str, Any] | None = None,
    ) -> int:
        """Sets every block whose centre is in a sphere. Returns how many changed, or 0 in the background."""
        local_center = self.runtime.local_point("center", center)
        changed = self._edit(background, "fill_sphere", local_center, radius, name, local_state(self, state))
        if changed or background:
            self._sound_digging(name, center, radius)
        return changed

    def fill_box(
        self,
        center: Vector3,
        size: Vector3,
        name: str,
        axes: Basis | None = None,
        background: bool = False,
        state: dict[str, Any] | None = None,
    ) -> int:
        """Like fill_sphere, for a straight box. With no axes it stands upright."""
        local = None if axes is None else self.global_basis.inverse() * axes
        rows = None if local is None else [tuple(local.x), tuple(local.y), tuple(local.z)]
        local_center = self.runtime.local_point("center", center)
        changed = self._edit(
            background, "fill_box", local_center, tuple(size), name, rows, local_state(self, state)
        )
        if changed or background:
            self._sound_digging(name, center, max(size) / 2)
        return changed

    def blast(
        self, center: Vector3, radius: float, power: float = DEFAULT_POWER, background: bool = False
    ) -> int:
        """Like fill_sphere with air, but tough blocks stand up to it. It pushes rigid bodies away."""
        local_center = self.runtime.local_point("center", center)
        changed = self._edit(background, "blast", local_center, radius, power)
        if self.blast_push and self.is_inside_tree() and not IN_EDITOR:
            self.runtime.view().physics.push_bodies(local_center, radius, power * self.blast_push)
        self._sound_digging("air", center, radius, is_blast=True)
        self.blasted.emit(Vector3(*center), float(radius))
        return changed

    def undo(self) -> bool:
        """Takes back the last edit, and returns whether there was one."""
        self.finish_edits()
        return bool(self._edit(False, "undo"))

    def redo(self) -> bool:
        """Makes the last undone edit again, and returns whether there was one."""
        self.finish_edits()
        return bool(self._edit(False, "redo"))

    def is_editing(self) -> bool:
        """Whether edits are still under way in the background."""
        return self.runtime.data().is_editing

    def finish_edits(self) -> None:
        """Waits for the edits in the background."""
        self.runtime.data().collect_edits(wait=True)
        self.runtime.announce_changes()

    def is_collapsing(self) -> bool:
        """Whether pieces are falling, sand is sliding, or an edit has yet to be checked for either."""
        collapse = self.runtime.data().collapse
        return bool(collapse and (collapse.catch_up() or (self.collapse and self.is_editing())))

    def finish_collapse(self) -> None:
        """Brings all that is falling straight down at once, with no signal but blocks_edited."""
        self.finish_edits()
        if self.is_collapsing():
            self.runtime.view().physics.finish()
            self.runtime.announce_changes()

    def surface_point(self, direction: Vector3) -> Vector3:
        """The top of the highest solid block in a direction from the planet's centre."""
        return self._global(self.core.surface_point(self.runtime.local_direction(direction)))

    def spawn_point(self, direction: Vector3) -> Vector3:
        """The middle of the top of a dry block, near a direction from the planet's centre."""
        return self._global(self.core.spawn_point(self.runtime.local_direction(direction)))

    def raycast(
        self, origin: Vector3, direction: Vector3, max_distance: float, plants: bool = False
    ) -> dict[str, Any]:
        """The first solid block along a ray, or an empty Dictionary. It needs no collider, and passes water.

        The keys are position, normal, distance, block (its name), center (of that block) and adjacent (the
        centre of the block in front of the face that was hit).
        """
        planet = self.core
        hit, before = planet.trace(
            self.runtime.local_point("origin", origin),
            self.runtime.local_direction(direction),
            max_distance,
            plants=plants,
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

    def raycast_many(
        self, origins: PackedVector3Array, directions: PackedVector3Array, max_distances: PackedFloat32Array
    ) -> dict[str, Any]:
        """Casts many rays at once, far faster than one by one. An array of one item serves every ray.

        The keys are positions, normals and distances: packed arrays with an item for each ray. A ray that
        missed has an infinite distance, and zero vectors.
        """
        self.runtime.placed_holder()
        return cast_in_scene(self.core, self.global_transform, (origins, directions, max_distances))

    def intersect_ray(self, parameters: PhysicsRayQueryParameters3D) -> dict[str, Any]:
        """Like the method of PhysicsDirectSpaceState3D, but it meets any planet's blocks at any distance.

        For a block, `collider` is its planet.
        """
        self.runtime.placed_holder()
        return intersect_ray(self, parameters)

    def block_corners(self, position: Vector3) -> PackedVector3Array:
        """The four lower corners of the block round a point, in ring order, then those above them."""
        return PackedVector3Array(list(map(self._global, self.core.grid.corners(self._address(position)))))

    def block_names(self) -> PackedStringArray:
        """Every block that can be placed: all but "air"."""
        return PackedStringArray(list(self.core.library.listed_names))

    def block_info(self, name: str) -> dict[str, Any]:
        """A block's properties, such as solid, light, material, toughness, density and its states' values."""
        return info_of(self.core.library, name)

    def block_texture(self, name: str, face: str = "side") -> Texture2D:
        """The texture of a block's "side", "top", "bottom" or "front"."""
        return self.runtime.data().textures.by_name[self.core.library.texture_name(name, face)]

    def add_viewer(self, node: Node3D) -> None:
        """Draws the ground round one more node, while that is in the tree. Current cameras need no call."""
        if not (isinstance(node, Node3D) and node):
            raise BlockyPlanetError(f"a viewer must be a Node3D, not {node!r}")
        self.remove_viewer(node)
        self.runtime.added_viewers.append(node)

    def remove_viewer(self, node: Node3D) -> None:
        """Undoes add_viewer. Freeing the node does so too."""
        self.runtime.added_viewers[:] = [it for it in self.runtime.added_viewers if it and it != node]

    def is_ready_at(self, position: Vector3) -> bool:
        """Whether the ground within 8 m of a point is drawn; with no viewer, whether it has colliders."""
        point, view = self.runtime.local_point("position", position), self.runtime.view()
        if view.watch_from(self.viewer):
            return view.meshes.streamer.is_ready_at(point)
        return view.colliders.exists_at(point)

    def load_progress(self) -> float:
        """How much of the ground in view is drawn, from 0 to 1."""
        self.runtime.view().watch_from(self.viewer)
        return self.runtime.view().progress()

    def prepare_ground(self, position: Vector3, radius: float) -> None:
        """Makes the colliders within a radius exist now, and for the next 300 physics steps at least."""
        point = self.runtime.local_point("position", position)
        self.runtime.view().collider_sets.prepare(
            point, checks.number("radius", radius, 0, MAX_GROUND_RADIUS)
        )

    def get_ceiling(self) -> float:
        """The distance from the centre at which blocks end."""
        return float(self.core.grid.ceiling)

    def get_terrain_top(self) -> float:
        """The distance from the centre that untouched terrain never rises above."""
        return float(self.core.terrain_top)

    def set_shader_parameters(self, parameters: dict[str, Any]) -> None:
        """Sets uniforms of the block shaders, by name."""
        self.runtime.shader_parameters.update(parameters)
        if self.runtime.made_view:
            self.runtime.made_view.meshes.materials.set_parameters(parameters)

    @watched
    def _get_configuration_warnings(self) -> list[str]:
        return warnings.gather(self)

    def _preview_changed(self) -> None:
        if IN_EDITOR:
            self.runtime.start_over()

    def _view_distance_changed(self) -> None:
        if view := self.runtime.made_view:
            view.meshes.streamer.view_distance = self.view_distance

    def _memory_changed(self) -> None:
        if data := self.runtime.made_data:
            data.planet.memory_mb = self.memory_mb

    def _surface_changed(self) -> None:
        if (view := self.runtime.made_view) and not IN_EDITOR:
            view.collider_sets.read_settings()

    def _sound_digging(self, name: str, center: Vector3, radius: float, *, is_blast: bool = False) -> None:
        for listener in self.runtime.dig_listeners if name == "air" else ():
            listener(Vector3(*center), float(radius), is_blast)

    def _edit(self, background: bool, method: str, *arguments: Any) -> int:
        if not isinstance(background, bool | int):
            raise BlockyPlanetError(
                f"background must be true or false, not {background!r}; a state comes last"
            )
        if background:
            self.runtime.edit_in_background(method, *arguments)
            return 0
        changed: int = getattr(self.core, method)(*arguments)
        self.runtime.announce_changes()
        return changed

    def _has_blocks_at(self, position: Vector3) -> bool:
        return math.hypot(*self.to_core(position)) < self.runtime.data().planet.grid.ceiling

    def _global(self, point: Floats) -> Vector3:
        return self.to_global(Vector3(*point.tolist()))

    def _address(self, position: Vector3) -> BlockAddress:
        return self.core.grid.address_at(self.runtime.local_point("position", position))
