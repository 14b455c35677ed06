"""Gives a planet node the data that its properties ask for, without losing the edits that it had."""

from typing import Any, NamedTuple

from addons.blocky_planet.runtime.planet.data import PlanetContent, PlanetData
from addons.blocky_planet.runtime.saves import state
from addons.blocky_planet.runtime.saves.lease import SaveLease
from addons.blocky_planet.runtime.saves.saver import Saver
from blocky_planet import BlockyPlanetError, Planet, PlanetSettings
from blocky_planet.save_format import loading
from blocky_planet.save_format.schema import LONE
from blocky_planet.saves import copies
from blocky_planet.saves.copies import Role
from blocky_planet.saves.scene_record import PlanetRecord, SceneRecord
from blocky_planet.saves.session import SaveSession
from godot import push_warning


class Provided(NamedTuple):
    """The data that a node gets. `is_other` is false if it is the old data, or has all of its blocks."""

    world: PlanetData
    is_other: bool


class _Packed(NamedTuple):
    stored: loading.Stored
    layers: bytes


class PlanetDataSource:
    """Keeps, loads or makes the PlanetData of one planet node."""

    def __init__(self, node: Any) -> None:
        self._node = node
        # With no save, the edits of each seed, radius and preset that the node has had.
        self._set_aside: dict[PlanetSettings, _Packed] = {}

    def provide(self, old: PlanetData | None, saver: Saver | None) -> Provided:
        """Returns the data that the node should have now. If it raises, the old data is still whole."""
        node = self._node
        settings = PlanetSettings(seed=node.seed, radius=node.radius, preset=node.preset)
        if old and old.lease and saver and old.lease.saver is not saver:
            old.lease.saver.part_with(old.lease)
        if old and old.lease:
            return self._keep_leased(old, old.lease, settings)
        name = saver.name_of(node) if saver else None
        if saver is None or name is None:
            return self._go_on(old, settings, is_kept=True)
        if rival := saver.leases.get(name):
            rival.end()
        if name in saver.record.planets:
            try:
                return self._load(old, saver, name)
            except BlockyPlanetError as error:
                self._content().make(settings)  # If that fails too, the fault is the game's own.
                name = saver.stand_in_for(node, name, error)
                if name in saver.record.planets:
                    return self._load(old, saver, name)
        outcome = self._go_on(old, settings, is_kept=not (old and old.is_of_another_save))
        self._add(outcome.world, saver, name)
        return outcome

    def _content(self) -> PlanetContent:
        return PlanetContent(self._node)

    def _keep_leased(self, old: PlanetData, lease: SaveLease, settings: PlanetSettings) -> Provided:
        """Handles data that is in a save. The save's own settings win once there is something in it."""
        is_wanted = _same_terrain(old, settings)
        is_spare = not lease.is_written and (old.is_untouched or lease.saver.is_deleted)
        if is_spare and (not is_wanted or (old.is_outdated and old.is_untouched)):
            content = self._content()
            world = PlanetData(content.make(settings), content)
            world.state = old.state
            lease.abandon()
            self._add(world, lease.saver, lease.name)
            return Provided(world, is_other=True)
        if not old.is_outdated:
            return Provided(old, is_other=False)
        self._content().make(old.planet.settings)  # Bad content must fail while the save still has the world.
        old.stop_workers()
        lease.end()
        world = self._load(None, lease.saver, lease.name).world
        world.state, world.is_from_save = old.state, old.is_from_save
        world.terrain_changed |= old.terrain_changed
        return Provided(world, is_other=False)

    def _go_on(self, old: PlanetData | None, settings: PlanetSettings, *, is_kept: bool) -> Provided:
        """Handles the case in which there is nothing to load."""
        is_same = old is not None and is_kept and _same_terrain(old, settings)
        if old and is_same and not old.is_outdated:
            return Provided(old, is_other=False)
        content = self._content()
        planet = content.make(settings)
        if old and not is_kept:
            self._keep_beside(old, self._node.runtime.saver)
        elif old and not old.is_untouched:
            old.stop_workers()
            key = settings if is_same else _wanted(old.planet.settings)
            self._set_aside[key] = _Packed(loading.snapshot(old.planet), old.layers.encode())
        if is_kept and (packed := self._set_aside.get(settings)):
            restored = loading.restore(Planet, packed.stored, content.blocks, content.terrain)
            restored.warn_of_missing_blocks(f"'{self._node.name}'", stacklevel=1)
            del self._set_aside[settings]
            world = PlanetData(restored.planet, content, packed.layers)
            world.note_unsaved()
        else:
            world, is_same = PlanetData(planet, content), False
        if old and is_kept:
            world.state, world.is_from_save = old.state, is_same and old.is_from_save
        return Provided(world, is_other=not is_same)

    def _load(self, old: PlanetData | None, saver: Saver, name: str) -> Provided:
        session, content = saver.session, self._content()
        assert session
        restored = session.load(name, content.blocks, content.terrain)
        staged = session.staging.planets[name]
        try:
            world = PlanetData(restored.planet, content, staged.entry.layers)
        except BlockyPlanetError:
            staged.abandon()
            raise
        world.state, world.is_from_save = state.unpack(saver.record.planets[name].state), True
        world.terrain_changed = restored.terrain_changed
        restored.warn_of_missing_blocks(f"'{self._node.name}' in {session.path}", stacklevel=1)
        if restored.terrain_changed:
            saver.tell_of_new_terrain(self._node)
        if old:
            self._keep_beside(old, saver)
        SaveLease(saver, name, self._node, world)
        return Provided(world, is_other=True)

    def _add(self, world: PlanetData, saver: Saver, name: str) -> None:
        assert saver.session
        try:
            saver.session.staging.add(name, world.planet)
        except BlockyPlanetError as error:
            saver.report(f"cannot keep '{self._node.name}' in {saver.session.path}: {error}")
        else:
            SaveLease(saver, name, self._node, world)

    def _keep_beside(self, world: PlanetData, saver: Saver) -> None:
        """Writes unsaved edits to a copy, before their planet makes way for the one in a save."""
        world.wait_for_edits()
        if not (world.has_unsaved_edits and saver.path):
            return
        record = SceneRecord(
            {LONE: PlanetRecord(saver.path_of(self._node), saver.packer().pack(world.state))}
        )
        try:
            with SaveSession(copies.free_path(saver.path, Role.CONFLICT)) as session:
                session.staging.add(LONE, world.planet)
                session.staging.set_layers(LONE, world.layers.encode())
                session.save(record.to_state())
        except BlockyPlanetError as error:
            saver.report(str(error))
        else:
            push_warning(
                f"'{self._node.name}' had edits that were in no save. They are kept in {session.path}"
            )


def _wanted(settings: PlanetSettings) -> PlanetSettings:
    """Returns only the settings that a node's properties can ask for."""
    return PlanetSettings(seed=settings.seed, radius=settings.radius, preset=settings.preset)


def _same_terrain(world: PlanetData, settings: PlanetSettings) -> bool:
    return _wanted(world.planet.settings) == settings
