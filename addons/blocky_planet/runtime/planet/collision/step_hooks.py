"""Gives a planet's collider streamer its turns in each physics step, and tells it which nodes come and go."""

from typing import Any

from addons.blocky_planet.runtime.planet.warnings import SCALE_TOLERANCE
from godot import Callable, Engine, Node, Vector3, push_warning

_STEPS_BETWEEN_SCALE_CHECKS = 8


class StepHooks:
    """Listens to the scene tree for a planet, while that is in a running game's tree."""

    def __init__(self, planet: Any) -> None:
        self._planet = planet
        self._is_scaled = False

    def connect(self) -> None:
        # A block is a metre high to gravity, characters, cover and all else.
        self._planet.set_disable_scale(True)
        self._report_scale()
        for signal, method in self._connections():
            signal.connect(method)

    def disconnect(self) -> None:
        for signal, method in self._connections():
            signal.disconnect(method)

    def _connections(self) -> list[tuple[Any, Any]]:
        tree = self._planet.get_tree()
        return [
            (tree.physics_frame, self._begin_step),
            (tree.node_added, self._notice_node),
            (tree.node_removed, self._forget_node),
        ]

    def _report_scale(self) -> None:
        planet = self._planet
        parent = planet.get_parent_node_3d()
        scale = (parent.global_basis * planet.basis if parent else planet.basis).get_scale().abs()
        was_scaled, self._is_scaled = self._is_scaled, scale.distance_to(Vector3.ONE) > SCALE_TOLERANCE
        if self._is_scaled and not was_scaled:
            # Godot may have worked out its global transform before it was told to ignore scale.
            planet.transform = planet.transform
            push_warning(
                f"{planet.name} ignores the scale {scale} that it or a parent has. "
                "A planet cannot be scaled: change its radius instead."
            )

    def _begin_step(self) -> None:
        planet = self._planet
        if not (planet and planet.is_inside_tree()) or (runtime := planet.runtime).failure:
            return
        if Engine.get_physics_frames() % _STEPS_BETWEEN_SCALE_CHECKS == 0:
            self._report_scale()
        colliders = runtime.view().collider_sets
        if runtime.data().is_editing:
            colliders.expect_background_edits()
        if colliders.before_scripts():
            Callable(self._end_step).call_deferred()

    def _view(self) -> Any:
        view = self._planet and self._planet.runtime.made_view
        return view if view and view.can_collide() else None

    def _end_step(self) -> None:
        if view := self._view():
            view.collider_sets.before_step(self._planet.frame_budget_ms / 1000)

    def _notice_node(self, node: Node) -> None:
        if (view := self._view()) and view.collider_sets.notice(node) and Engine.is_in_physics_frame():
            Callable(self._secure_newcomers).call_deferred()

    def _forget_node(self, node: Node) -> None:
        if (view := self._view()) and view.made_colliders:
            view.collider_sets.forget(node)

    def _secure_newcomers(self) -> None:
        if view := self._view():
            view.collider_sets.secure_newcomers()
