"""A batch's work in each physics step: it reads the nodes, runs the kernels, and writes the nodes."""

from typing import Any

import numpy as np

from addons.blocky_planet.runtime.character.seat import Seat
from addons.blocky_planet.runtime.character.sites import PlanetSite, Sites
from addons.blocky_planet.runtime.character.watchers import eyes_on
from addons.blocky_planet.runtime.common.groups import PLANET_GROUP
from addons.blocky_planet.runtime.common.kernel_loading import load_kernels
from addons.blocky_planet.runtime.common.lookup import members_of
from addons.blocky_planet.runtime.gravity.field import GravityField
from blocky_planet.npcs.motion import exchange
from blocky_planet.npcs.motion.characters import (
    JUMPED,
    LANDED,
    LEAVES,
    LONG_AGO,
    NO_SITE,
    ON_FLOOR,
    RESHAPED,
    SPLASHED,
)
from blocky_planet.npcs.motion.exchange import LOOK_SIZE, PROPS_AHEAD, PROPS_NEAR, WRITE_SIZE
from blocky_planet.npcs.motion.on_floors import step_on_floors
from blocky_planet.warmup import kernels_are_compiled
from godot import RID, CSGShape3D, Engine, GridMap, Node, StaticBody3D, load

_FOLDER = "res://addons/blocky_planet/runtime/character"
# After a crowd has steered, and before any script that shows a character.
_PRIORITY = -50
# In seconds. With Engine.time_scale at or near 0, speeds would be rounding divided by next to nothing.
SHORTEST_STEP = 1e-6
# The looks for props fall on other steps.
_STEPS_BETWEEN_ROUNDS, _STEP_OF_A_ROUND = 4, 2
_LEAST_ROUNDS_BETWEEN_REVIEWS, _MOST_REVIEWS_IN_A_ROUND = 30, 8
_STEPS_BETWEEN_WARNINGS = 30
_COLLIDERS_AHEAD = 6.0
_NO_EYES = np.empty((0, 4))


class BatchStep(Node):
    """An internal child of the root. Each character's own process mode decides whether that is stepped."""

    def __init__(self, batch: Any) -> None:
        # On a flat level, nothing else may have asked for them yet.
        if not kernels_are_compiled():
            load_kernels()
        self.name, self.process_physics_priority = "CharacterBatch", _PRIORITY
        self.process_mode = self.PROCESS_MODE_ALWAYS
        self.lets_any_lag = False
        self._batch, self._sites = batch, Sites()
        self._link = load(f"{_FOLDER}/body_link.gd").new(batch.world.space)
        self._finder = load(f"{_FOLDER}/prop_finder.gd").new(batch.world)
        self._round: set[int] = set()
        self._vectors = np.empty((0, 3), np.float32)
        self._eyes, self._zone_entries = _NO_EYES, 0
        self._field: GravityField | None = None
        self._has_level_changed = self._may_have_flat_walkers = False
        for seat in batch.seats.values():
            self.link(seat)
        batch.tree.node_added.connect(self._notice)
        batch.tree.node_removed.connect(self._notice)
        # The root may be busy with its own children.
        self.call_deferred("_attach")

    def link(self, seat: Seat) -> None:
        self._link.assign(seat.slot, seat.body, seat.site.planet.get_instance_id() if seat.site else 0)
        self._may_have_flat_walkers |= seat.mode == ON_FLOOR and not seat.site
        self.note_shape(seat)

    def unlink(self, slot: int) -> None:
        self._link.assign(slot, None, 0)
        self._finder.leave_out(slot, RID())
        self._round.discard(slot)

    def note_shape(self, seat: Seat) -> None:
        """The kernel keeps others out of a round character. Any other is a prop to them."""
        if (is_round := seat.motor.shape.is_round) != (seat.slot in self._round):
            self._round ^= {seat.slot}
            self._finder.leave_out(seat.slot, seat.body.get_rid() if is_round else RID())

    def has_props_near(self, seat: Seat) -> bool:
        body, shape = seat.body, seat.motor.shape
        middle = body.global_position + body.global_basis.y * (shape.sole + shape.standing_height / 2)
        radius = exchange.radius_to_enter(shape.standing_height, max(body.step_height, shape.radius))
        return bool(self._finder.find(middle, radius, body.collision_mask, PROPS_NEAR))

    def open_site(self, planet: Any, step: int) -> PlanetSite | None:
        if site := self._sites.open(planet, step):
            self._field = GravityField.of(planet)
            site.refresh(members_of(PLANET_GROUP, planet), self._field)
        return site

    def close(self) -> None:
        tree, self._batch = self._batch.tree, None
        tree.node_added.disconnect(self._notice)
        tree.node_removed.disconnect(self._notice)
        self._sites.close()
        self._link.close()
        del self._link, self._finder
        self.queue_free()

    def _attach(self) -> None:
        if self._batch:
            self._batch.tree.root.add_child(self, False, self.INTERNAL_MODE_BACK)

    def _notice(self, node: Node) -> None:
        # A planet's own colliders have no children.
        if isinstance(node, CSGShape3D | GridMap) or (
            isinstance(node, StaticBody3D) and node.get_child_count()
        ):
            self._has_level_changed = True

    def _physics_process(self, delta: float) -> None:
        if not (batch := self._batch):
            return
        rows, step = batch.rows, Engine.get_physics_frames()
        for site in self._sites.drop_changed():
            self._send_off(rows["site"] == site.number)
        if not batch.in_charge_of:
            return
        if delta < SHORTEST_STEP:
            rows["last_offset"] = rows["offset"]
            return
        if len(self._vectors) < WRITE_SIZE * len(rows):
            self._vectors = np.empty((WRITE_SIZE * len(rows), 3), np.float32)
        exchange.adopt(rows, np.asarray(self._link.read(step)).reshape(-1, exchange.CHANGE_SIZE), step)
        self._find_who_must_leave(step)
        if step % _STEPS_BETWEEN_ROUNDS == _STEP_OF_A_ROUND:
            self._look_round_the_world()
            self._review_some(step // _STEPS_BETWEEN_ROUNDS)
        self._look_for_props(step, delta)
        for site in self._sites.all():
            if site.facts:
                site.stepper.step(rows, site.facts, step, delta)
            else:
                self._send_off(rows["site"] == site.number)
        step_on_floors(rows, step, delta)

        count, has_events = exchange.list_writes(rows, step, self._eyes, self._vectors)
        slots = self._link.write(self._vectors[: WRITE_SIZE * count]) if count else ()
        hindered = [batch.seats[slot] for slot in slots]
        if has_events:
            self._handle_events()
        for seat in hindered:
            # A signal may have freed or teleported it.
            if seat.body and seat.motor.seat is seat and seat.mode == ON_FLOOR:
                seat.finish_slide(step, delta)

    def _send_off(self, chosen: Any) -> None:
        self._batch.rows["events"][chosen] |= LEAVES

    def _find_who_must_leave(self, step: int) -> None:
        batch, field = self._batch, self._field
        if field and field.areas.zone_entries != self._zone_entries:
            self._zone_entries = field.areas.zone_entries
            for identity, seat in batch.seats_by_id.items():
                if seat.is_batched and field.areas.zones_round(identity):
                    seat.ask_to_leave()
        for seat in batch.with_plain_controls:
            seat.note_settings()
        # Its own step has not come, so a script may be moving it.
        for seat in list(batch.undecided):
            if seat.row["can_process"] and seat.is_overdue(step):
                seat.leave()

    def _look_round_the_world(self) -> None:
        """For what changes seldom: cameras, planets and their gravity."""
        batch, rows = self._batch, self._batch.rows
        anybody = next(iter(batch.seats.values())).body
        planets, self._field = members_of(PLANET_GROUP, anybody), GravityField.of(anybody)
        for site in self._sites.all():
            site.refresh(planets, self._field)
        self._eyes = eyes_on(batch.tree, batch.world, planets) if batch.has_driver and planets else _NO_EYES
        self.lets_any_lag |= len(self._eyes) > 0
        for identity in batch.followed() & batch.seats_by_id.keys():
            if (seat := batch.seats_by_id[identity]).is_batched:
                seat.ask_to_leave()
        if self._may_have_flat_walkers and (planets or self._field):
            self._may_have_flat_walkers = False
            self._send_off((rows["mode"] == ON_FLOOR) & (rows["site"] == NO_SITE))

    def _review_some(self, round_number: int) -> None:
        """Nothing announces a change of shape, so all are looked at in turn."""
        seats = self._batch.seats
        period = max(_LEAST_ROUNDS_BETWEEN_REVIEWS, len(seats) // _MOST_REVIEWS_IN_A_ROUND)
        for slot in range(round_number % period, len(self._batch.rows), period):
            seat = seats.get(slot)
            if (
                seat
                and seat.is_batched
                and not seat.motor.shape.is_crouched
                and self._link.has_new_build(slot)
            ):
                seat.review()

    def _look_for_props(self, step: int, seconds: float) -> None:
        rows = self._batch.rows
        if self._has_level_changed:
            self._has_level_changed, rows["looked_in"], rows["is_stirred"] = False, LONG_AGO, True
        if not (count := exchange.list_looks(rows, step, seconds, self._vectors)):
            return
        looks = self._vectors[: LOOK_SIZE * count]
        answers = np.asarray(self._finder.look(looks))
        if exchange.note_answers(rows, looks, answers):
            for slot in looks[::LOOK_SIZE, 0][answers == PROPS_AHEAD].astype(np.int64).tolist():
                self._warn_planet(self._batch.seats[slot], step)

    def _warn_planet(self, seat: Seat, step: int) -> None:
        """It may soon need the engine, which needs colliders."""
        row = seat.row
        if seat.site and step - row["warned_in"] >= _STEPS_BETWEEN_WARNINGS:
            row["warned_in"], planet = step, seat.site.planet
            planet.runtime.view().colliders.expect(
                planet.to_core(seat.body.global_position), _COLLIDERS_AHEAD
            )

    def _handle_events(self) -> None:
        batch, rows = self._batch, self._batch.rows
        slots = np.flatnonzero(rows["events"])
        columns = (rows[name][slots].tolist() for name in ("events", "splash_speed", "landing_speed"))
        events = list(zip(map(batch.seats.__getitem__, slots.tolist()), *columns, strict=True))
        rows["events"][slots] = 0
        for seat, bits, _, _ in events:
            if bits & RESHAPED:
                seat.reshape()
            if bits & LEAVES:
                seat.leave()
        # Signals come last, since their handlers may add, free and teleport characters.
        for seat, bits, splash_speed, landing_speed in events:
            if bits & SPLASHED and seat.body:
                seat.body.entered_water.emit(splash_speed)
            if bits & LANDED and seat.body:
                seat.body.landed.emit(landing_speed)
            if bits & JUMPED and seat.body:
                seat.body.jumped.emit()
