"""Runs a planet node: makes its data and its view when they are needed, and drives them in each frame."""

import weakref
from typing import Any

from addons.blocky_planet.resources.planet_edit import PlanetEdit
from addons.blocky_planet.runtime.common import kernel_compiler
from addons.blocky_planet.runtime.common.conversion import checked_point, triple
from addons.blocky_planet.runtime.common.groups import PLANET_GROUP
from addons.blocky_planet.runtime.common.lookup import leave_tree, system_above
from addons.blocky_planet.runtime.common.warnings import IN_EDITOR
from addons.blocky_planet.runtime.placement.spawning import starters_in
from addons.blocky_planet.runtime.planet.collision.step_hooks import StepHooks
from addons.blocky_planet.runtime.planet.data import PlanetData
from addons.blocky_planet.runtime.planet.data_source import PlanetDataSource
from addons.blocky_planet.runtime.planet.preview import Preview
from addons.blocky_planet.runtime.planet.view import PlanetView
from addons.blocky_planet.runtime.saves.saver import Saver
from blocky_planet import BlockyPlanetError, checks
from blocky_planet.checks import Triple
from godot import Node3D, Vector3, push_error, push_warning

_SETTINGS = ("seed", "radius", "preset")
# Handlers that set each other off for ever then cost a part of each frame, rather than hang the game.
_MOST_EDITS_AT_ONCE = 1024


class PlanetRuntime:
    """What the addon's own code needs of a BlockyPlanet.

    Attributes:
        made_data: The planet's blocks, if they have been made. `data()` makes them.
        made_view: Its meshes and colliders, if they have been made. `view()` makes them.
        failure: Why the planet could not be made. It lasts until a property changes.
        system: The PlanetSystem that the planet is under, or was last under.
    """

    def __init__(self, node: Any) -> None:
        self.node = node
        self.made_data: PlanetData | None = None
        self.made_view: PlanetView | None = None
        self.failure: Exception | None = None
        self.system: Any = None
        self.dig_listeners: list[Any] = []
        """Each is called with the global centre and radius of a hole, and whether a blast made it."""
        self.scatters: list[Any] = []
        """The runtime of each PlanetScatter under it."""
        self.added_viewers: list[Node3D] = []
        self.shader_parameters: dict[str, Any] = {}
        self._own_saver, self._source, self._step_hooks = Saver(node), PlanetDataSource(node), StepHooks(node)
        self._holder: Node3D | None = None
        self._preview: Preview | None = None
        # Several properties may change in a row, so the data is renewed only when it is next used.
        self._is_due = self._is_brush_due = False
        self._is_announcing = False
        self._seconds_unseen = 0.0

    def data(self) -> PlanetData:
        if self.failure:
            raise BlockyPlanetError(f"this planet could not be made: {self.failure}")
        data = self._renew_data() if self._is_due or not self.made_data else self.made_data
        if self._preview:
            self._preview.catch_up(data)
        return data

    def view(self) -> PlanetView:
        if self._is_due:
            self.data()
        if self.made_view is None:
            self.made_view = PlanetView(self.data(), self.placed_holder(), self.node.view_distance)
            self.made_view.meshes.materials.set_parameters(self.shader_parameters)
            self.made_view.added_viewers = self.added_viewers
        return self.made_view

    def draw_scatters(self, data: PlanetData, view: PlanetView) -> None:
        """This runs the game's own code, which may remove a scatter or the planet."""
        for scatter in self.scatters[:]:
            if self.made_view is view and scatter in self.scatters:
                scatter.draw(data.planet, view.viewers)

    def close_view(self) -> None:
        for scatter in self.scatters[:]:
            scatter.close()
        if self.made_view:
            self.made_view.close()
            self.made_view = None

    def placed_holder(self) -> Node3D:
        """The internal child that holds the view. It raises if the planet has no position."""
        if not (self._holder and self.node.is_inside_tree()):
            raise BlockyPlanetError(
                "add the BlockyPlanet to the scene tree first: outside it, it has no position"
            )
        return self._holder

    def local_point(self, name: str, position: Vector3) -> Triple:
        self.placed_holder()
        return triple(self.node.to_local(checked_point(name, position)))

    def local_direction(self, direction: Vector3) -> Vector3:
        self.placed_holder()
        local: Vector3 = self.node.global_basis.inverse() * Vector3(
            *checks.unit_vector("direction", direction)
        )
        return local

    def edit_in_background(self, method: str, *arguments: Any) -> None:
        data = self.data()
        self.check_listeners()
        data.edit_in_background(method, *arguments)
        if not IN_EDITOR:
            self.view().colliders.expect_background_edits()

    def check_listeners(self) -> None:
        """Edits note their blocks only while blocks_edited has a connection. Godot does not tell of those."""
        if self.made_data:
            self.made_data.keep_edits(self.node.has_connections("blocks_edited"))

    def announce_changes(self) -> None:
        """Emits the signals for edits that have ended. Each frame does so, and so do direct edits."""
        if not (data := self.made_data):
            return
        if data.edits and not self._is_announcing:
            self._announce_edits(data)
        if data.changes and self.node:
            data.changes.take()
            self.node.blocks_changed.emit()

    def _announce_edits(self, data: PlanetData) -> None:
        """An edit that a handler makes waits its turn, so that all handlers hear of edits in their order."""
        node, self._is_announcing = self.node, True
        try:
            for _ in range(_MOST_EDITS_AT_ONCE):
                if not (data.edits and node):
                    break
                placement = node.global_transform if node.is_inside_tree() else node.transform
                node.blocks_edited.emit(PlanetEdit(data.edits.popleft(), data.planet.library, placement))
        finally:
            self._is_announcing = False

    def enter_tree(self) -> None:
        node = self.node
        node.add_to_group(PLANET_GROUP)
        if not IN_EDITOR:
            self._step_hooks.connect()
        self._holder = self._holder or PlanetView.add_holder(node)
        # The tree's signal comes before every _process, and goes on during a pause.
        node.get_tree().process_frame.connect(self._draw_frame)
        self.system = system_above(node)
        if IN_EDITOR:
            self._preview = self._preview or Preview(node)
            self.refresh_preview()
            return
        self._is_due = True  # It may have come under another save.
        if self.system:
            self.system.runtime.admit(node)

    def settle_in_tree(self) -> None:
        """Is called once the node's children have entered the tree too."""
        if not self._is_kept_by_system():
            self._own_saver.settle_in_tree()
        if self.system:
            self.system.runtime.note_settled(self.node)

    def exit_tree(self) -> None:
        self.node.get_tree().process_frame.disconnect(self._draw_frame)
        if not IN_EDITOR:
            self._step_hooks.disconnect()
            self.join_save()
            self._own_saver.exit_tree()
        if self.system:
            self.system.runtime.note_exit(self.node)
        self.close_view()
        if self.made_data:
            self.made_data.stop_workers()

    def free(self) -> None:
        if not IN_EDITOR:
            leave_tree(self.node)
            self.join_save()
            self._own_saver.free()
            self._end_lease()
        self.start_over()

    @property
    def saver(self) -> Saver:
        """A planet that has left a system stays in that one's save, unless it has its own."""
        if self._is_kept_by_system():
            return self.system.runtime.saver  # type: ignore[no-any-return]
        lease = self.made_data and self.made_data.lease
        return lease.saver if lease and not self.node.save_path else self._own_saver

    def saver_in_play(self) -> Saver:
        if IN_EDITOR:
            raise BlockyPlanetError("a planet is saved in a running game, not in the editor")
        if not (self.failure and self.made_data):
            self.data()
        return self.saver

    def join_save(self, *, makes_data: bool = False) -> None:
        """Before a save, puts data that was in none into the save that the planet has now."""
        data = self.made_data
        is_loose = data and self._is_due and not (data.lease or data.is_of_another_save)
        if (is_loose or makes_data) and not self.failure:
            # The game's terrain code can raise anything, and the other planets must still be saved.
            try:
                self.data()
            except Exception as error:
                push_error(f"{self.node.name}: {error}")

    def note_settings_change(self) -> None:
        made = self.made_data and self.made_data.planet.settings
        if not made or any(getattr(made, name) != getattr(self.node, name) for name in _SETTINGS):
            self.invalidate()
            self.refresh_system()

    def note_content_change(self) -> None:
        if self.made_data:
            self.made_data.is_outdated = True
        self.invalidate()

    def note_brush_change(self) -> None:
        """The preview notices this by itself, and redraws only what differs."""
        if self.made_data and not IN_EDITOR:
            self._is_due = self._is_brush_due = True

    def note_collapse_change(self) -> None:
        if self.made_data and not IN_EDITOR:
            self.made_data.set_collapse(self.node.collapse)

    def note_save_path_change(self) -> None:
        if not (IN_EDITOR or self._is_kept_by_system()):
            self._own_saver.change_path()

    def refresh_system(self) -> None:
        if self.system and self.node.is_inside_tree():
            self.system.runtime.refresh()

    def invalidate(self) -> None:
        """The next use checks whether the properties call for other data."""
        if IN_EDITOR:
            self.start_over()
        self._is_due, self.failure = True, None

    def start_over(self) -> None:
        """Drops the data. The next use makes it anew, from the properties as they are then."""
        self._replace_data(None)
        self.failure = None
        if self._preview:
            self._preview.start_over()

    def can_preview(self) -> bool:
        """Whether the editor's tools may use the planet's blocks unasked, with no wait and no error."""
        is_wanted = self.node.preview and self.node.is_part_of_edited_scene()
        return is_wanted and not self.failure and not kernel_compiler.is_compiling()

    def refresh_preview(self) -> None:
        """In the editor, a BlockStructure calls this when it changes, comes or goes."""
        if self._preview:
            self._preview.lay_again()

    def _draw_frame(self) -> None:
        node = self.node
        if not (node and node.is_inside_tree()):  # An earlier listener to the same signal has removed it.
            return
        self.check_listeners()
        if self._preview:
            self._preview.update()
        elif not self.failure:  # A failure is reported once, not in every frame.
            self._play_frame(self.data(), self.view())
        self.announce_changes()

    def _play_frame(self, data: PlanetData, view: PlanetView) -> None:
        node = self.node
        view.is_passing = bool(self.system) and self.system.runtime.is_passing(node)
        self._seconds_unseen += node.get_process_delta_time()
        view.physics.update()
        if view.skips_frame() and not data.is_editing:
            return
        seconds, self._seconds_unseen = self._seconds_unseen, 0.0
        view.watch_from(node.viewer)
        view.draw(node.frame_budget_ms / 1000, hides=node.hide_unseen)
        view.physics.end_frame()
        view.draw_far_terrain(node.far_terrain, node.frame_budget_ms / 1000)
        data.collect_edits()
        if node.water_flows and node.can_process():
            data.flow(seconds)
        view.update_scenes(node.frame_budget_ms / 1000)
        self.draw_scatters(data, view)

    def _is_kept_by_system(self) -> bool:
        return bool(self.system and self.system.save_path) and not IN_EDITOR

    def _end_lease(self) -> None:
        if lease := self.made_data and self.made_data.lease:
            lease.end()

    def _replace_data(self, new: PlanetData | None) -> None:
        self.close_view()
        old, self.made_data = self.made_data, new
        if old:
            old.stop_workers()
            if old.collapse:
                old.collapse.close()
            store = weakref.ref(old.planet.store)
            old = None
            # A script still holds `core`. If gc.freeze() caught that script in a cycle, it always will.
            if survivor := store():
                survivor.release()

    def _renew_data(self) -> PlanetData:
        if IN_EDITOR and kernel_compiler.is_compiling():
            raise BlockyPlanetError(kernel_compiler.MESSAGE)
        saver = self.saver if self.saver.node.save_path and not IN_EDITOR else None
        if saver:
            saver.open()  # Those who hear of a refusal may use the planet.
        self._is_due, was_leased = False, bool(self.made_data and self.made_data.lease)
        try:
            data, is_other = self._source.provide(self.made_data, saver)
            data.planet.memory_mb = self.node.memory_mb
        except Exception as error:
            self.failure = error
            raise
        if data is not self.made_data:
            self._replace_data(data)
        # A save's own settings win. They are written directly, since assigning them would invalidate it.
        vars(self.node).update({name: getattr(data.planet.settings, name) for name in _SETTINGS})
        if not IN_EDITOR:
            self._begin_play(data, is_other, is_other_game=is_other and not was_leased)
        return data

    def _begin_play(self, data: PlanetData, is_other: bool, *, is_other_game: bool) -> None:
        node, is_brush_due, self._is_brush_due = self.node, self._is_brush_due, False
        if is_brush_due or (node.brush_edits and data.is_fresh):
            self._lay_brush_edits(data, is_asked=is_brush_due and not is_other)
        data.set_collapse(node.collapse)
        data.is_fresh = data.is_of_another_save = False
        if is_other:
            data.changes.take()  # The brush's blocks are how the world starts, not a change to it.
            data.edits.clear()
            node.call_deferred("emit_signal", "loaded")
        if data.lease and node.is_inside_tree():
            is_other_game &= data.lease.saver.node is node  # A system's planets come and go within one game.
            for starter in starters_in(node.get_tree()):
                starter.note_world(data.lease.saver, is_other_game=is_other_game)

    def _lay_brush_edits(self, data: PlanetData, *, is_asked: bool) -> None:
        """A save keeps the strokes that it has, unless the node's can replace them."""
        loader = data.brush_loader
        layer = loader.read(self.node.brush_edits)
        is_update = loader.stored is not None and data.layers.is_drawn_for(loader.stored.settings)
        if data.is_from_save and not (is_update or is_asked or loader.is_unreadable):
            return
        if not loader.is_unreadable:
            data.layers.lay_brush_layer(layer)
        for problem in loader.problems:
            (push_error if loader.is_unreadable else push_warning)(f"{self.node.name}: {problem}")
