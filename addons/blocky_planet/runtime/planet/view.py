"""Everything that a planet has in the scene tree while it is in there."""

import time
from functools import cached_property
from typing import Any

from addons.blocky_planet.runtime.collapse.planet_physics import PlanetPhysics
from addons.blocky_planet.runtime.common.viewports import other_cameras
from addons.blocky_planet.runtime.planet.block_scenes import BlockScenes
from addons.blocky_planet.runtime.planet.collision.collider_sets import ColliderSets
from addons.blocky_planet.runtime.planet.collision.streamer import ColliderStreamer
from addons.blocky_planet.runtime.planet.data import PlanetData
from addons.blocky_planet.runtime.planet.rendering.chunk_meshes import ChunkMeshes
from addons.blocky_planet.runtime.planet.rendering.far_terrain import FarTerrain
from blocky_planet.checks import Triple
from godot import Camera3D, Engine, Node, Node3D, RenderingServer, SubViewport, Vector3

_EDITOR_VIEWS = 4
# After blocks have taken this much of the budget, far terrain waits for the next frame.
_SHARE_OF_A_SLOW_FRAME = 0.45
_SHARE_FOR_SCENES = 0.25
_FRAMES_OF_REST = 60
# While frames are skipped, a viewer may move by this share of its height above the terrain.
_MOST_UNSEEN_SHARE = 0.1
_HEIGHT_TO_KEEP_BLOCKS = 1.25


def editor_views() -> list[SubViewport]:
    """Returns the editor's visible 3D views."""
    # By name, since an exported game has no such class.
    editor: Any = Engine.get_singleton("EditorInterface")
    views = [editor.get_editor_viewport_3d(index) for index in range(_EDITOR_VIEWS)]
    return [view for view in views if view.get_parent().is_visible_in_tree()]


def editor_cameras() -> list[Camera3D]:
    return [view.get_camera_3d() for view in editor_views()]


class PlanetView:
    """A planet's meshes, far terrain and colliders. They go under `holder`, so they move with the planet."""

    def __init__(self, world: PlanetData, holder: Node3D, view_distance: float) -> None:
        self._holder = holder
        self._root = Node3D()
        holder.add_child(self._root)
        self.meshes = ChunkMeshes(world.planet, self._root, view_distance)
        self.meshes.materials.set_parameters({"textures": world.textures.layers})
        self._planet = world.planet
        self.scenes: BlockScenes | None = None
        if world.scenes:
            self.scenes = BlockScenes(
                holder.get_parent(), world.planet, world.scenes, self.meshes.streamer, self._root
            )
        self.added_viewers: list[Node3D] = []
        self._eyes: list[Node3D] = []
        self._near: list[Triple] = []
        self._hides = self._far_waits = False
        # Cameras move after the planet's turn in a frame, and may jump.
        RenderingServer.frame_pre_draw.connect(self._hide_unseen)
        self._world = world
        self.far: FarTerrain | None = None
        self.is_passing = False
        """Whether it moves past in a system. Then it has blocks only for viewers that are close."""
        self._is_remote = False
        self._resting_eye: Vector3 | None = None
        self._frames_of_rest = 0

    @cached_property
    def collider_sets(self) -> ColliderSets:
        """They are made on first use. In the editor, only a tool script uses them."""
        return ColliderSets(self._planet, self._holder.get_parent(), self._root)

    @cached_property
    def physics(self) -> PlanetPhysics:
        """Its falling pieces, and what its blasts and water do to bodies. It is for a running game."""
        return PlanetPhysics(self._holder.get_parent(), self._world, self, self._root)

    @property
    def colliders(self) -> ColliderStreamer:
        return self.collider_sets.blocks

    @property
    def made_colliders(self) -> ColliderSets | None:
        made: ColliderSets | None = vars(self).get("collider_sets")
        return made

    def can_collide(self) -> bool:
        """Whether `colliders` may be used. They cannot be made once the planet is leaving the tree."""
        return bool(self.made_colliders or self._root.is_inside_tree())

    @staticmethod
    def add_holder(planet_node: Node3D) -> Node3D:
        """Adds the child that holds the view.

        It is added early, since a node cannot take new children while its own are getting ready.
        """
        holder = Node3D()
        holder.name = "Chunks"
        planet_node.add_child(holder, False, Node.INTERNAL_MODE_FRONT)
        return holder

    def watch_from(self, viewer: Node3D | None) -> bool:
        """Gathers this frame's viewers, and returns whether there is any.

        `viewer` replaces the camera of the planet's own viewport.
        """
        if not (viewer and viewer.is_inside_tree()):
            viewer = self._root.get_viewport().get_camera_3d()
        planet_from_world = self._root.global_transform.affine_inverse()
        drawn = self._root.get_global_transform_interpolated()
        self.meshes.materials.set_parameters({"planet_from_world": drawn.affine_inverse()})
        nodes = dict.fromkeys((viewer, *other_cameras(self._root), *self.added_viewers))
        viewers: list[Node3D] = [node for node in nodes if node and node.is_inside_tree()]
        self._eyes = viewers
        if Engine.is_editor_hint() and not (viewers := [*editor_cameras()]):
            return False  # The meshes stay for when the 3D view is back.
        positions = [planet_from_world * viewer.global_position for viewer in viewers]
        near = [position for position in positions if position.is_finite()]
        if self.is_passing:
            height = self.meshes.streamer.view_distance * (1.0 if self._is_remote else _HEIGHT_TO_KEEP_BLOCKS)
            near = [position for position in near if position.length() < self._planet.terrain_top + height]
        self._is_remote = self.is_passing and bool(positions) and not near
        self._resting_eye = positions[0] if self._is_remote and len(positions) == 1 else None
        self._near = [(it.x, it.y, it.z) for it in near]
        self.meshes.streamer.set_viewers(self._near)
        return bool(positions)

    @property
    def viewers(self) -> list[Triple]:
        """Where this frame's viewers are, in the planet's space."""
        return self._near

    def skips_frame(self) -> bool:
        """Whether this frame's update can be skipped, as most can for a planet that passes far away."""
        self._frames_of_rest -= 1
        eye, far = self._resting_eye, self.far
        is_done = (
            eye is not None and self.is_passing and self.meshes.is_empty() and (not far or far.is_settled())
        )
        if not (
            is_done and self._frames_of_rest > 0 and (viewer := self._eyes[0]) and viewer.is_inside_tree()
        ):
            self._frames_of_rest = _FRAMES_OF_REST
            return False
        planet_from_world = self._root.get_global_transform_interpolated().affine_inverse()
        self.meshes.materials.far.set_shader_parameter("planet_from_world", planet_from_world)
        assert eye is not None
        height = eye.length() - self._planet.terrain_top
        return (planet_from_world * viewer.global_position).distance_to(eye) < _MOST_UNSEEN_SHARE * height

    def progress(self) -> float:
        return 1.0 if self._is_remote else self.meshes.streamer.progress()

    def draw(self, budget_seconds: float, *, hides: bool) -> None:
        """Updates the chunk meshes for one frame. Call it after `watch_from`.

        The editor passes `hides=False`, since its cameras go through rock.
        """
        self._hides, start = hides, time.perf_counter()
        self.meshes.update(budget_seconds)
        self._hide_unseen()
        is_slow = time.perf_counter() - start > _SHARE_OF_A_SLOW_FRAME * budget_seconds
        self._far_waits = is_slow and not (self._far_waits or self.meshes.streamer.has_outgrown_coverage())
        if not Engine.is_editor_hint():
            self.colliders.fill_in(self._near, self.meshes, start, budget_seconds)

    def update_scenes(self, budget_seconds: float) -> None:
        """Call it last in a frame, since their scripts may do anything to the planet."""
        if self.scenes:
            self.scenes.update(budget_seconds * _SHARE_FOR_SCENES)

    def _hide_unseen(self) -> None:
        if self._is_remote and self.meshes.is_empty():
            return
        eyes = dict.fromkeys(
            (*self._eyes, self._root.get_viewport().get_camera_3d(), *other_cameras(self._root))
        )
        nodes = [node for node in eyes if node and node.is_inside_tree()]
        # The rays of an orthogonal camera do not start where it is.
        is_flat = any(isinstance(it, Camera3D) and it.projection == it.PROJECTION_ORTHOGONAL for it in nodes)
        points = [self._root.to_local(node.global_position) for node in nodes if self._hides and not is_flat]
        self.meshes.hide_from([(it.x, it.y, it.z) for it in points if it.is_finite()])

    def draw_far_terrain(self, is_wanted: bool, budget_seconds: float) -> None:
        """Updates the far terrain for the game's cameras or the editor's. Call it after `draw`."""
        if not is_wanted:
            self._drop_far_terrain()
            return
        if self._far_waits and self.far:
            return
        current = self._root.get_viewport().get_camera_3d()
        others = [it for it in self._eyes if isinstance(it, Camera3D) and it != current]
        cameras = editor_cameras() if Engine.is_editor_hint() else [current, *others] if current else others
        if cameras:
            self.far = self.far or FarTerrain(self._world, self._root, self.meshes.materials)
            self.far.update(cameras, self.meshes.streamer, budget_seconds)

    def _drop_far_terrain(self) -> None:
        if self.far:
            self.far.close()
            self.far = None

    def close(self) -> None:
        RenderingServer.frame_pre_draw.disconnect(self._hide_unseen)
        self._drop_far_terrain()
        if physics := vars(self).pop("physics", None):
            physics.close()
        self.meshes.streamer.close()
        if self.made_colliders:
            self.made_colliders.close()
        self._holder.remove_child(self._root)
        self._root.queue_free()
