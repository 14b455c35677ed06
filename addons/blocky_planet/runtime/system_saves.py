"""Keeps a system in one file: each planet's blocks, state and motion, and the game's own state."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np

from addons.blocky_planet.runtime import asteroids, state
from addons.blocky_planet.runtime.system_members import Member, Members
from addons.blocky_planet.runtime.world import Kept, file_of
from blocky_planet import BlockyPlanetError, PlanetSettings
from blocky_planet.orbits.records import Layout, parse_layout
from blocky_planet.saves import SystemFile
from godot import Dictionary, push_error


class SystemSaves:
    """The file is opened on first need, which may be a planet's before the system is ready."""

    def __init__(self, system: Any, members: Members) -> None:
        self._system, self._members = system, members
        self._reset()

    def _reset(self) -> None:
        self._file: SystemFile | None = None
        self._has_tried = False
        self._error, self._state = "", Dictionary()
        self._layout: Layout | None = None
        self._planet_states: dict[str, Any] = {}
        self._motions: dict[str, dict[str, Any]] = {}
        self._destroyed: set[str] = set()
        self._worlds: dict[str, Any] = {}
        self._autosave: Future[None] | None = None
        self._seconds_since_save = 0.0

    @property
    def state(self) -> Dictionary:
        self._open()
        return self._state

    @state.setter
    def state(self, value: Dictionary) -> None:
        self._open()
        self._state = value

    @property
    def error(self) -> str:
        self._open()
        return self._error

    @property
    def is_loaded(self) -> bool:
        file = self._open()
        return bool(file and not file.is_new)

    @property
    def names(self) -> tuple[str, ...]:
        """Of the planets in the file."""
        file = self._open()
        return file.names if file else ()

    def admit(self, member: Member) -> None:
        if not self._open():
            return
        member.record = self._motions.get(member.name)
        self._system._impacts.recall(member, member.record or {})
        if member.name in self._destroyed and member.planet.owner:
            member.planet.queue_free()
            member.planet.call_deferred("_withdraw")
        elif member.planet._made_world and member.name not in self._worlds:
            self._report(
                f"'{member.name}' was used before it came under the PlanetSystem, so its blocks are not "
                "saved. Add a planet to the system first."
            )

    def claim(self, planet: Any, settings: PlanetSettings, contents: dict[str, Any]) -> Kept | None:
        """A planet's blocks, from the file. None if there is no file."""
        file, member = self._open(), self._members.find(planet)
        if not (file and member):
            return None
        name, is_stored = member.name, file.has(member.name)
        stored = self._planet_states.get(name, {})
        if is_stored and file.was_single_planet and not self._planet_states:
            stored = dict(file.state)
        core = file.claim(name, settings, **contents)
        self._worlds[name], self._planet_states[name] = planet, stored

        def release() -> None:
            if self._file is file and self._worlds.get(name) is planet:
                self._note_state(name, self._worlds.pop(name))
                file.release(name)

        return Kept(core, stored, is_stored, release)

    def restore(self) -> None:
        """Brings back the time, and the scene's own frame, so that saved global positions are still right."""
        if not (self._open() and (layout := self._layout)):
            return
        members = self._members
        with self._system._motion.leap():
            members.orrery.time = vars(self._system)["time"] = layout.time
            members.orrery.go_to(layout.time)
            members.refresh()
            self.restore_center()
        for name, motion in list(self._motions.items()):
            if (recipe := motion.get("asteroid")) and not self._system.has_node(name):
                asteroids.add_asteroid(self._system, name, recipe["seed"], recipe["radius"])

    def restore_center(self) -> None:
        """A script may add that planet after the system is ready."""
        members, layout = self._members, self._layout
        if layout and not members.anchor:
            for member in members.present():
                if member.name == layout.center:
                    members.viewpoint.center_on(member.body, np.array(layout.center_axes))

    def note_leaving(self, member: Member) -> None:
        if self._file and member.name not in self._destroyed and member.name in self._planet_states:
            self._note_motion(member)

    def forget(self, member: Member) -> None:
        if file := self._open():
            for kept in (self._worlds, self._motions, self._planet_states):
                kept.pop(member.name, None)
            if member.name in file.names:
                file.forget(member.name)
            # The scene would bring it back.
            if member.planet.owner:
                self._destroyed.add(member.name)

    def save(self) -> bool:
        def write() -> bool:
            if not (file := self._open()):
                raise BlockyPlanetError(self._error or "set save_path before saving")
            self._system._impacts.finish()
            for planet in self._worlds.values():
                planet._made_world.collect_edits(wait=True)
            file.save(self._gather())
            return True

        return self._reporting_failure(write)

    def save_on_leaving(self) -> None:
        if self._file:
            self.save()

    def autosave(self, seconds: float) -> None:
        self._seconds_since_save += seconds
        if self._autosave or 0 < self._system.autosave_seconds <= self._seconds_since_save:
            self._reporting_failure(self._step_autosave)

    def start_over(self) -> None:
        """For another save_path. Each planet is then made anew, or loaded."""
        self.save_on_leaving()
        self.close()
        self._reset()
        self._members.viewpoint.anchor = -1
        for member in self._members.present():
            member.planet._start_over()
            member.has_started = False
            self.admit(member)
        if self._system._has_begun and self._system.is_inside_tree():
            self.restore()

    def close(self) -> None:
        if file := self._file:
            self._file = None
            file.close()

    def _open(self) -> SystemFile | None:
        if self._has_tried or not self._system.save_path:
            return self._file
        self._has_tried = True
        try:
            file = self._file = SystemFile.open(file_of(self._system.save_path))
            if not (file.is_new or file.was_single_planet):
                self._read(file)
        except BlockyPlanetError as error:
            self.close()
            self._error = str(error)
            self._report(self._error)
        if self._file and self._file.was_single_planet:
            self._state = state.from_json(dict(self._file.state))
        return self._file

    def _read(self, file: SystemFile) -> None:
        try:
            layout = parse_layout(file.state)
        except BlockyPlanetError as error:
            raise BlockyPlanetError(f"cannot open {file.path}: {error}") from error
        self._layout, self._state = layout, state.from_json(layout.game if layout else dict(file.state))
        if layout:
            self._motions, self._planet_states = dict(layout.motions), dict(layout.planet_states)
            self._destroyed = set(layout.destroyed)

    def _step_autosave(self) -> bool:
        if not self._autosave:
            self._seconds_since_save = 0.0
            self._autosave = self._file.save_in_background(self._gather()) if self._file else None
        if not (self._autosave and self._autosave.done()):
            return False
        ended, self._autosave = self._autosave, None
        ended.result()
        return True

    def _note_state(self, name: str, planet: Any) -> None:
        self._planet_states[name] = state.to_json(planet._state)

    def _note_motion(self, member: Member) -> None:
        motion = self._members.record_of(member) | self._system._impacts.record_of(member)
        self._motions[member.name] = motion | ({"asteroid": member.recipe} if member.recipe else {})

    def _gather(self) -> dict[str, Any]:
        self._seconds_since_save = 0.0
        system, members = self._system, self._members
        if system.is_inside_tree():  # later, the nodes that listen may be gone
            system.about_to_save.emit()
        members.make_worlds()
        for name, planet in list(self._worlds.items()):
            if planet.is_inside_tree():
                planet.about_to_save.emit()
            self._note_state(name, planet)
        for member in members:
            if member.name in self._planet_states:
                self._note_motion(member)
        layout = Layout(
            members.orrery.time,
            members.anchor.name if members.anchor else "",
            members.viewpoint.anchor_axes.tolist(),
            self._motions,
            sorted(self._destroyed),
            self._planet_states,
            state.to_json(self._state),
        )
        return {"system": layout._asdict()}

    def _reporting_failure(self, save: Callable[[], bool]) -> bool:
        try:
            has_saved = save()
        except BlockyPlanetError as error:
            self._report(str(error))
            return False
        if has_saved:
            for node in (self._system, *self._worlds.values()):
                node.saved.emit()
        return has_saved

    def _report(self, message: str) -> None:
        push_error(message)
        for node in (self._system, *self._worlds.values()):
            node.save_failed.emit(message)
