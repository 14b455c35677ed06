"""Everything that a planet has in the scene tree while it is in there."""

from addons.blocky_planet.runtime import preview
from addons.blocky_planet.runtime.ground import Ground
from addons.blocky_planet.runtime.meshes import ChunkMeshes
from addons.blocky_planet.runtime.world import World
from godot import Engine, Node, Node3D


class Presence:
    """Its nodes go under `holder`, an internal child of the planet, and so follow the planet about."""

    def __init__(self, world: World, holder: Node3D, view_distance: float) -> None:
        self._holder = holder
        self._root = Node3D()
        holder.add_child(self._root)
        self.meshes = ChunkMeshes(world.planet, self._root, view_distance)
        self.meshes.materials.set_parameters({"textures": world.textures.layers})
        self.ground = Ground(world.planet, self._root)

    @staticmethod
    def add_holder(planet_node: Node3D) -> Node3D:
        """Made early and once: a node cannot take new children while its own are getting ready."""
        holder = Node3D()
        holder.name = "Chunks"
        planet_node.add_child(holder, False, Node.INTERNAL_MODE_FRONT)
        return holder

    def watch_from(self, viewer: Node3D | None) -> bool:
        """Returns whether there is a viewer: this one, or else the current camera."""
        if not (viewer and viewer.is_inside_tree()):
            viewer = self._root.get_viewport().get_camera_3d()
        planet_from_world = self._root.global_transform.affine_inverse()
        self.meshes.materials.set_parameters({"planet_from_world": planet_from_world})
        viewers = preview.cameras() if Engine.is_editor_hint() else [viewer] if viewer else []
        positions = [planet_from_world * viewer.global_position for viewer in viewers]
        self.meshes.streamer.set_viewers(position for position in positions if position.is_finite())
        return bool(positions)

    def close(self) -> None:
        self.meshes.streamer.close()
        self.ground.release_bodies()
        self._holder.remove_child(self._root)
        self._root.queue_free()
