"""A planet's two sets of colliders: those of its blocks, and the smoothed ones that vehicles may ask for."""

from typing import Any

from addons.blocky_planet.runtime.planet.collision.static_bodies import CollisionSettings
from addons.blocky_planet.runtime.planet.collision.streamer import ColliderStreamer
from blocky_planet import Planet
from blocky_planet.checks import Triple
from godot import Node, Node3D


class ColliderSets:
    """Hands each call to the streamer of each set. The smoothed set exists only once it has had a layer."""

    def __init__(self, planet: Planet, node: Any, parent: Node3D) -> None:
        self._planet, self._node, self._parent = planet, node, parent
        self.blocks = ColliderStreamer(planet, node, parent, self._surfaces()[0])
        self._streamers = [self.blocks]
        if node.smooth_collision_layer:
            self.read_settings()

    def read_settings(self) -> None:
        surfaces = self._surfaces()
        if surfaces[1].layer and len(self._streamers) == 1:
            smooth = ColliderStreamer(self._planet, self._node, self._parent, surfaces[1], smooth=True)
            self._streamers.append(smooth)
        for streamer, surface in zip(self._streamers, surfaces, strict=False):
            streamer.set_surface(surface)

    def notice(self, node: Node) -> bool:
        """Tracks a node that has entered the tree. Returns whether `secure_newcomers` now has work."""
        return sum(streamer.notice(node) for streamer in self._streamers) > 0

    def take_on(self, character: Node) -> None:
        for streamer in self._streamers:
            streamer.take_on(character)

    def forget(self, node: Node) -> None:
        for streamer in self._streamers:
            streamer.forget(node)

    def prepare(self, center: Triple, radius: float) -> None:
        for streamer in self._streamers:
            if streamer is self.blocks or streamer.bodies.surface.layer:
                streamer.prepare(center, radius)

    def expect_background_edits(self) -> None:
        for streamer in self._streamers:
            streamer.expect_background_edits()

    def before_scripts(self) -> bool:
        """Builds the ground for nodes that scripts move. Returns whether `before_step` has any work."""
        return sum(map(ColliderStreamer.before_scripts, self._streamers)) > 0

    def secure_newcomers(self) -> None:
        for streamer in self._streamers:
            streamer.secure_newcomers()

    def before_step(self, budget_seconds: float) -> None:
        for streamer in self._streamers:
            streamer.before_step(budget_seconds / len(self._streamers))

    def close(self) -> None:
        for streamer in self._streamers:
            streamer.close()

    def _surfaces(self) -> tuple[CollisionSettings, CollisionSettings]:
        node = self._node
        return (
            CollisionSettings(node.collision_layer, node.collision_mask, node.physics_material),
            CollisionSettings(node.smooth_collision_layer, 0, node.physics_material),
        )
