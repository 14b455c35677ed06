"""Everything that a planet has in the scene tree while it is in there."""

from functools import cache

from addons.blocky_planet.runtime.ground import Ground
from addons.blocky_planet.runtime.meshes import ChunkMeshes
from blocky_planet import Planet, PlanetSettings
from blocky_planet.warmup import compile_kernels
from godot import Node, Node3D

_load_kernels = cache(compile_kernels)


def make_planet(settings: PlanetSettings) -> Planet:
    """Loads all kernels first, or each would stall the frame in which it is first used."""
    _load_kernels()
    return Planet(settings)


class Presence:
    """Its nodes go under `holder`, an internal child of the planet, and so follow the planet about."""

    def __init__(self, planet: Planet, holder: Node3D, view_distance: float) -> None:
        self._holder = holder
        self._root = Node3D()
        holder.add_child(self._root)
        self.meshes = ChunkMeshes(planet, self._root, view_distance)
        self.ground = Ground(planet, self._root)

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
        self.meshes.materials.follow(planet_from_world)
        positions = [planet_from_world * viewer.global_position] if viewer else []
        self.meshes.streamer.set_viewers(position for position in positions if position.is_finite())
        return bool(positions)

    def close(self) -> None:
        self.meshes.streamer.close()
        self.ground.release_bodies()
        self._holder.remove_child(self._root)
        self._root.queue_free()
