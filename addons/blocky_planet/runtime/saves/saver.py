"""Keeps the save of a node: a planet's own, which is a system of one, or that of a whole system."""

import json
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from addons.blocky_planet.runtime.saves import slots, state
from addons.blocky_planet.runtime.saves.autosaver import Autosaver
from addons.blocky_planet.runtime.saves.lease import SaveLease
from addons.blocky_planet.runtime.saves.state import Packer
from addons.blocky_planet.runtime.saves.targets import TargetKeeper
from blocky_planet import BlockyPlanetError
from blocky_planet.save_format import names
from blocky_planet.save_format.documents import State
from blocky_planet.save_format.schema import LONE, MAX_STATE_BYTES, ConflictError
from blocky_planet.saves import copies, identity
from blocky_planet.saves.copies import Role
from blocky_planet.saves.identity import Identity
from blocky_planet.saves.scene_record import SceneRecord, parse_record
from blocky_planet.saves.session import SaveSession
from godot import Node3D, push_error, push_warning

# The rest is for the motion of as many planets as a save can hold.
_STATE_ROOM = MAX_STATE_BYTES - (2 << 20)
_RESCUE = f"-{Role.RESCUE}"


class Saver:
    """Opens and writes the save of a lone planet. SystemSaver extends it for several planets.

    The file is opened when it is first needed.

    Attributes:
        path: The file that save_path names. The session's differs while a copy stands in for it.
        is_displaced: Whether a newer node has taken the file over.
        is_deleted: Whether the game has deleted the file, and not asked for a save since.
        has_released_edits: Whether a planet has left with edits that are not on the disk yet.
    """

    def __init__(self, node: Any) -> None:
        self.node = node
        self._autosaver: Autosaver | None = None
        self._is_announcing = self._is_reporting = False
        self._reset()

    def _reset(self) -> None:
        self.session: SaveSession | None = None
        self.path: Path | None = None
        self.record = SceneRecord()
        self.leases: dict[str, SaveLease] = {}
        self.targets: list[TargetKeeper] = []
        self.is_displaced = self.has_released_edits = self.is_deleted = self._has_tried = False
        self._error = self._write_error = self._written = ""
        self._autosave: tuple[Future[None], _Draft] | None = None

    @property
    def error(self) -> str:
        self.open()
        return self._error or self._write_error

    def open(self) -> SaveSession | None:
        if self._has_tried or not self.node.save_path:
            return self.session
        self._has_tried = True
        try:
            self.path = slots.file_of(self.node.save_path)
            session, record, self._error = slots.open_slot(self.path, self.node, self._read)
        except BlockyPlanetError as error:
            self._error = str(error)
        else:
            self._begin(session, record)
            if not self._error and (rescues := copies.find(session.path, Role.RESCUE)):
                push_warning(f"{rescues[0]} holds what was played while {self.path.name} could not be opened")
        if self._error and self.node.save_failed.has_connections():
            self.report(self._error)
        elif self._error:  # Reading saved_state opens the file, often just before the game connects.
            push_error(self._error)
            self.node.call_deferred("emit_signal", "save_failed", self._error)
        return self.session

    def save(self) -> bool:
        if not self.open():
            self.report(self._error or "set save_path before saving")
            return False
        self._announce()
        return self._write()

    def save_as(self, save_path: str) -> bool:
        was_open = bool(self.open())
        try:
            path = slots.file_of(save_path)
            if not was_open:
                self._begin(SaveSession(path, is_blank=True), SceneRecord())
                vars(self.node)["save_path"], old_path = save_path, self.node.save_path
                self._rejoin(is_other_game=False)
            self._announce()
            draft = self._draft()
            self._session().save_as(path, draft.state)
        except BlockyPlanetError as error:
            if self.session and not was_open:
                self.close()
                vars(self.node)["save_path"] = old_path
            self.report(str(error))
            return False
        self.path, self._has_tried, self._error, vars(self.node)["save_path"] = path, True, "", save_path
        self._watch_tree()
        return self._note_written(draft)

    def packer(self) -> Packer:
        resting = (it.state for name, it in self.record.planets.items() if name not in self.leases)
        return Packer(_STATE_ROOM - sum(map(state.size_of, resting)))

    def report(self, message: str) -> None:
        push_error(message)
        if self._is_reporting:  # A listener has tried again, in vain.
            return
        self._is_reporting = True
        try:
            for node in self._nodes():
                node.save_failed.emit(message)
        finally:
            self._is_reporting = False

    def tell_of_new_terrain(self, planet: Any) -> None:
        """Emits terrain_changed at the end of the frame, when the game's scripts are ready to listen."""
        session = self._session()
        backup = str(session.backup or "")
        push_warning(
            f"'{planet.name}' in {session.path} was saved with different terrain. Its edited chunks are as "
            f"they were, and the rest has the new terrain. {backup and f'The old save is kept as {backup}.'}"
        )
        for node in {self.node, planet}:
            node.call_deferred("emit_signal", "terrain_changed", backup)

    def stand_in_for(self, planet: Any, name: str, error: Exception) -> str:
        """A planet that cannot be loaded stays in the file as it is. Returns the name for what is played."""
        stand_in = name + _RESCUE
        self._error = (
            f"cannot load '{planet.name}' from {self._session().path}: {error}. It is left as it is, and "
            f"this game's planet is saved in that file as '{stand_in}'"
        )
        self.report(self._error)
        return stand_in

    # The node's life.

    def settle_in_tree(self) -> None:
        """Call it once the node's children have entered the tree too."""
        if self.is_displaced:  # A level that a game has kept aside comes back to the save as it is now.
            self._save_unasked()
            self._start_again(is_other_game=True)
        self._watch_tree(is_idle=True)

    def exit_tree(self) -> None:
        if self._autosaver:
            self._autosaver.exit_watch.fire()
        self._stop_watching()
        self._save_unasked()

    def free(self) -> None:
        """Call it once the node has left the tree."""
        if self.has_news():
            self._save_unasked()
        self.close()
        self._has_tried = True

    def change_path(self) -> None:
        """Moves to the node's new save_path. The old file is saved first, as on quitting."""
        save_path = self.node.save_path
        if self.path and save_path and self.path == slots.file_of(save_path):
            return
        if self.session:
            self._leave()
        self._start_again(is_other_game=bool(self.session and save_path))
        self._watch_tree()

    def close(self, *, is_other_game: bool = False) -> None:
        """Closes the file. With `is_other_game`, the planets' blocks must not go into the next save."""
        for keeper in list(self.targets):
            keeper.stop()
        for lease in list(self.leases.values()):
            lease.world.lease, lease.world.is_of_another_save = None, is_other_game
            if not self.node.save_on_exit or self.is_deleted:
                lease.world.note_saved()
        if self.session:
            slots.savers.remove(self)
            self.session.close()
        self._reset()

    # Other nodes call these through `slots`.

    def give_way(self) -> None:
        self._leave()
        self.displace()

    def unlock(self) -> None:
        self.collect_autosave(waits=True)
        self._session().unlock()

    def note_deleted(self) -> None:
        self.is_deleted = True
        self._session().note_deleted()
        for lease in self.leases.values():
            lease.world.note_saved()

    # SystemSaver overrides these.

    def name_of(self, planet: Any) -> str | None:
        """Returns a planet's name in the save, or None if the save must not keep the planet."""
        if not (session := self.open()):
            return None
        return self._stored_name(session, self.record) or LONE

    def path_of(self, planet: Any) -> str:
        return str(planet.name) if "@" not in planet.name else "@1"

    def announcers(self) -> list[Any]:
        """Returns the nodes to whose about_to_save a game may listen."""
        return [self.node]

    def part_with(self, lease: SaveLease) -> None:
        """Lets go of a lease whose planet has come under another save."""
        self._leave()
        self.close()
        self._stop_watching()

    def planet_named(self, name: str) -> Any:
        """Returns the planet with that name in the save, if it is in the tree."""
        lease = self.leases.get(name)
        return lease.planet if lease and lease.planet.is_inside_tree() else None

    def lease_at(self, node: Node3D) -> SaveLease | None:
        """Returns the lease of the planet that a node moves with, if that planet is in the tree."""
        return next((it for it in self.leases.values() if it.planet.is_inside_tree()), None)

    def _read(self, session: SaveSession) -> SceneRecord:
        record = read_record(session)
        if not session.is_new and self._stored_name(session, record) is None:
            raise BlockyPlanetError(
                f"it is the save of a PlanetSystem, with {names.listed(list(record.planets))}, and this "
                "planet is none of them"
            )
        return record

    def _rejoin(self, *, is_other_game: bool) -> None:
        """Makes the planets join the save again, since it is another file now."""
        self.node.runtime.invalidate()

    def _make_worlds(self) -> None:
        self.node.runtime.join_save()

    def _note_scene(self, packer: Packer) -> None:
        """Brings `record` up to date with all but the planets' own states."""

    def _has_state(self) -> bool:
        return any(lease.world.state for lease in self.leases.values())

    # Opening.

    def _begin(self, session: SaveSession, record: SceneRecord) -> None:
        self.session, self.record, self._has_tried = session, record, True
        self._written = json.dumps(record.to_state())
        slots.savers.append(self)

    def _session(self) -> SaveSession:
        assert self.session
        return self.session

    def _stored_name(self, session: SaveSession, record: SceneRecord) -> str | None:
        node = self.node
        wanted = Identity(self.path_of(node), (node.seed, node.radius, node.preset))
        return identity.match([wanted], stored_identities(session, record)).get(0)

    def _start_again(self, *, is_other_game: bool) -> None:
        self.close(is_other_game=is_other_game)
        self._rejoin(is_other_game=is_other_game)

    def displace(self) -> None:
        self.unlock()
        self.is_displaced = True
        if not self.node.save_on_exit:
            for lease in self.leases.values():
                lease.world.note_saved()

    # When to save.

    def _watch_tree(self, *, is_idle: bool = False) -> None:
        if not (self.node.save_path and self.node.is_inside_tree()):
            self._stop_watching()
        elif not self._autosaver:
            self._autosaver = Autosaver(self, is_idle=is_idle)

    def _stop_watching(self) -> None:
        if autosaver := self._autosaver:
            self._autosaver = None
            autosaver.stop()

    @property
    def _is_leaving(self) -> bool:
        return bool(self._autosaver and self._autosaver.exit_watch.has_fired)

    def begin_autosave(self) -> None:
        if self.is_deleted or self._is_outbid():
            return
        self._announce()
        if not self.session or self._is_idle_rescue():
            return
        if self.is_displaced:
            self._write()
            return
        with self._reporting():
            draft = self._draft(waits=False)
            self._autosave = self.session.save_in_background(draft.state), draft

    def collect_autosave(self, *, waits: bool) -> bool:
        """Takes the result of a background save, and returns whether no save is under way now."""
        if not (self._autosave and (waits or self._autosave[0].done())):
            return not self._autosave
        (future, draft), self._autosave = self._autosave, None
        wait([future])
        if isinstance(error := future.exception(), ConflictError):
            with self._reporting():
                self._write_beside(draft, error)
        elif error:
            self._report_unwritten(error)
        else:
            self._note_written(draft)
        return True

    def announce_exit(self) -> None:
        if self.node.save_on_exit and not (self.is_deleted or self._is_outbid()):
            self._announce()

    def _leave(self) -> None:
        """Saves as on quitting, though the node stays."""
        is_playing = self.node.is_inside_tree()
        if is_playing and not self._is_leaving:
            self.announce_exit()
        if is_playing or self.has_news():
            self._save_unasked()

    def _save_unasked(self) -> None:
        self._make_worlds()
        self.collect_autosave(waits=True)
        if not (self.session and self.node.save_on_exit) or self.is_deleted:
            return
        if not (self._is_outbid() or self._is_idle_rescue()):
            self._write(minds_conflict=not self.is_displaced or self._has_edits())

    def _is_outbid(self) -> bool:
        """Whether this node has no edits to save, and the node that took the file over is using it."""
        if not self.is_displaced or self._has_edits():
            return False
        rival = slots.holder_of(self._session().path)
        return bool(rival and (rival.node.is_inside_tree() or rival.has_news()))

    def _is_idle_rescue(self) -> bool:
        """A game that only looked at a refused save leaves no file beside it."""
        session = self._session()
        is_unwritten = session.path != self.path and not session.path.exists()
        return is_unwritten and not (self._has_edits() or self._has_state())

    def _has_edits(self) -> bool:
        return self.has_released_edits or any(lease.world.has_unsaved_edits for lease in self.leases.values())

    def has_news(self) -> bool:
        self._make_worlds()
        if not self.session:
            return False
        return self._has_edits() or json.dumps(self._draft(waits=False).state) != self._written

    # Writing.

    def _nodes(self) -> Iterator[Any]:
        """Yields the nodes that emit this save's signals. A listener to one of them may free the next."""
        planets = [lease.planet for lease in self.leases.values() if lease.planet is not self.node]
        return filter(None, [self.node, *planets])

    def _announce(self) -> None:
        """Lets the game fill in its state."""
        self._make_worlds()
        if self._is_announcing or not self.session:
            return
        self._is_announcing = True
        try:
            planets = [lease.planet for lease in self.leases.values() if lease.planet]
            for scatter in [it for planet in planets for it in planet.runtime.scatters]:
                scatter.note_doomed()
            for node in self._nodes():
                if node.is_inside_tree():
                    node.about_to_save.emit()
        finally:
            self._is_announcing = False
        for keeper in self.targets:
            keeper.note()

    def _draft(self, *, waits: bool = True) -> "_Draft":
        self._make_worlds()
        if waits:
            self.collect_autosave(waits=True)
            self._finish_edits()
        for keeper in self.targets:
            keeper.note()
        packer = self.packer()
        self._note_scene(packer)
        for lease in self.leases.values():
            lease.note(packer)
        counts = {lease: lease.world.planet.editor.edit_count for lease in self.leases.values()}
        return _Draft(self.record.to_state(), counts, packer.complaint())

    def _finish_edits(self) -> None:
        for lease in self.leases.values():
            lease.world.wait_for_edits()

    def _write(self, *, minds_conflict: bool = True) -> bool:
        if self._autosaver:
            self._autosaver.seconds_since_save = 0.0
        if not (session := self.session):  # A listener to about_to_save has changed save_path.
            return False
        with self._reporting():
            draft = self._draft()
            rival = slots.holder_of(session.path)
            if self.is_displaced and rival and not rival.node.is_inside_tree():
                rival.displace()
            try:
                if self.is_deleted and self.path and session.path != self.path:
                    session.save_as(self.path, draft.state)
                    self._error = ""
                else:
                    session.save(draft.state)
            except ConflictError as error:
                if minds_conflict:
                    self._write_beside(draft, error)
                else:
                    session.unlock()
                return False
            return self._note_written(draft)
        return False

    def _write_beside(self, draft: "_Draft", cause: Exception) -> None:
        assert self.path
        copy = copies.free_path(self.path, Role.CONFLICT)
        self._session().save_as(copy, draft.state)
        self._error = f"{cause}. It is left as it is, and this game is saved to {copy.name}"
        self._note_written(draft, tells=False)
        self.report(self._error)

    def _note_written(self, draft: "_Draft", *, tells: bool = True) -> bool:
        self._written, self.is_displaced, self.is_deleted = json.dumps(draft.state), False, False
        self.has_released_edits, self._write_error = False, ""
        for lease, count in draft.edit_counts.items():
            lease.world.note_saved(count)
        if draft.complaint:
            self.report(draft.complaint)
        elif tells:
            for node in self._nodes():
                node.saved.emit()
        return not draft.complaint

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except BlockyPlanetError as error:
            self._report_unwritten(error)

    def _report_unwritten(self, error: BaseException) -> None:
        self._write_error = str(error)
        self.report(self._write_error)


class _Draft(NamedTuple):
    """A save's state, and how far each planet had been edited when it was taken."""

    state: State
    edit_counts: dict[SaveLease, int]
    complaint: str


def read_record(session: SaveSession) -> SceneRecord:
    """With every state in the newest form, so that a damaged one refuses the file before it is played."""
    record = parse_record(session.state, list(session.staging.planets))
    packer = Packer(_STATE_ROOM)
    for planet in record.planets.values():
        planet.state = packer.pack(state.unpack(planet.state))
    if record.state is not None:
        record.state = packer.pack(state.unpack(record.state))
    return record


def stored_identities(session: SaveSession, record: SceneRecord) -> dict[str, Identity]:
    return {
        name: Identity(
            planet.path, identity.terrain_of(session.staging.settings_of(name)), planet.was_present
        )
        for name, planet in record.planets.items()
        if name.removesuffix(_RESCUE) == name or name.removesuffix(_RESCUE) not in record.planets
    }
