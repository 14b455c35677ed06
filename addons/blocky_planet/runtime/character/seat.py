"""One character's place in its batch, and its changes between stepping itself and being stepped."""

import math
from enum import IntEnum
from typing import TYPE_CHECKING, Any

from addons.blocky_planet.runtime.character.motor import Drive, Motor, Situation
from addons.blocky_planet.runtime.common.conversion import triple
from addons.blocky_planet.runtime.common.groups import PLANET_GROUP
from addons.blocky_planet.runtime.common.lookup import dominant_among, members_of
from addons.blocky_planet.runtime.gravity.field import GravityField
from blocky_planet.npcs.motion.characters import (
    ASCEND,
    CROUCH,
    DESCEND,
    JUMP,
    LEAVES,
    LONG_AGO,
    NO_SITE,
    ON_BLOCKS,
    ON_FLOOR,
    ON_ITS_OWN,
    SETTINGS,
    SWITCHES,
    UNDECIDED,
    UNKNOWN,
)
from godot import Engine, Vector3, set_callback_enabled

if TYPE_CHECKING:
    from addons.blocky_planet.runtime.character.sites import PlanetSite

# With fewer characters in a world, they cost little, and each may as well have the engine's every detail.
CROWD = 8
_STEPS_BETWEEN_OFFERS, _MOST_STEPS_BETWEEN_OFFERS = 6, 60
_UPRIGHT = math.cos(math.radians(3))
_RADII, _TALLEST, _HIGHEST_STEP = (0.1, 0.75), 4.0, 3.0


class Batching(IntEnum):
    AUTOMATIC = 0
    ALWAYS = 1
    NEVER = 2


class Seat:
    """It lasts while the character is in the tree. While that is batched, its row has the motor's state."""

    def __init__(self, batch: Any, slot: int, body: Any) -> None:
        self.batch, self.slot, self.body = batch, slot, body
        self.motor: Motor = body.runtime
        self.mode = ON_ITS_OWN
        self.site: PlanetSite | None = None
        self.stepped_in = self.since = self._offer_in = self._awaited_in = LONG_AGO
        self._was_driven = False
        self._wait = _STEPS_BETWEEN_OFFERS
        self._noted: tuple[Any, ...] = ()
        self._carried: Any = None
        # PlanetCharacter is the first class to have `batching`.
        kinds = type(body).__mro__
        subclasses = kinds[: max(index for index, kind in enumerate(kinds) if "batching" in vars(kind))]
        self._is_overridden = any("_physics_process" in vars(kind) for kind in subclasses)
        self.has_plain_controls = any(
            it in vars(kind) for kind in subclasses for it in (*SETTINGS, *SWITCHES)
        )
        """Whether a subclass has replaced a setting or a control, which then tells nobody of a change."""

    @property
    def row(self) -> Any:
        return self.batch.rows[self.slot]

    @property
    def is_batched(self) -> bool:
        return self.mode >= ON_FLOOR

    @property
    def needs_colliders(self) -> bool:
        return self.mode in (ON_ITS_OWN, ON_FLOOR)

    def take(self) -> None:
        row = self.row
        row["mode"], row["needs_calling"] = ON_ITS_OWN, self._is_overridden
        row["move_input"] = tuple(self.body.move_input)
        self.note_settings()
        self.note_state()
        self.start_over()

    def vacate(self) -> None:
        if self.is_batched:
            self._hand_back()
        self.batch.count_mode(self, ON_ITS_OWN)

    def wants_batching(self) -> bool:
        body = self.body
        if body.batching == Batching.AUTOMATIC:
            self._was_driven = self._was_driven or (self.batch.has_driver and bool(self.row["was_driven"]))
            if not (self._was_driven or len(self.batch.seats) >= CROWD):
                return False
        return not (body.batching == Batching.NEVER or body.view or self.batch.is_followed(body))

    def note_settings(self) -> None:
        row, body = self.row, self.body
        for name in SETTINGS:
            row[name] = getattr(body, name)
        for name in SWITCHES:
            row[name] = bool(getattr(body, name))
        if self.is_batched and not (self.wants_batching() and body.step_height <= _HIGHEST_STEP):
            self.ask_to_leave()

    def note_state(self) -> None:
        """Tells the batch what drivers and neighbours need to know of a character that steps itself."""
        shape = self.motor.shape
        size = shape.radius, shape.sole, shape.height, shape.standing_height
        state = *size, shape.is_crouched, self.motor.is_swimming, self.body.is_on_floor(), shape.is_round
        if state != self._noted:
            self._noted, row = state, self.row
            row["radius"], row["sole"], row["height"], row["standing_height"] = size
            row["is_crouched"], row["is_swimming"], row["is_on_floor"] = state[4:7]
            self.batch.note_shape(self)

    def take_drive(self, step: int) -> Drive | None:
        if self.batch.driven_in != step or (row := self.row)["driven_in"] != step:
            return None
        if (actions := int(row["actions"])) & JUMP:
            self.motor.ask_to_jump()
        velocity, facing = row["drive_velocity"].tolist(), row["drive_facing"].tolist()
        return Drive(
            tuple(velocity), tuple(facing), *(bool(actions & it) for it in (CROUCH, ASCEND, DESCEND))
        )

    def start_over(self) -> None:
        """It has arrived somewhere. If it is one of a crowd, it gets no colliders until its next step."""
        if self.is_batched:
            self._hand_back()
        self._awaited_in = LONG_AGO
        self._set_mode(UNDECIDED if self.wants_batching() else ON_ITS_OWN)

    def decide(self, step: int) -> bool:
        """Returns whether the batch has taken one that had just arrived. If not, it now has its colliders."""
        if self.mode == UNDECIDED and not self._enter(step):
            self._set_mode(ON_ITS_OWN)
        return self.is_batched

    def offer(self, step: int) -> None:
        """Now and then, gives one that steps itself to the batch, if that can step it."""
        if self.mode == ON_ITS_OWN and step >= self._offer_in:
            self._offer_in = step + _STEPS_BETWEEN_OFFERS
            self._enter(step)

    def is_overdue(self, step: int) -> bool:
        """For one that is UNDECIDED and can process: whether it has let a whole step pass."""
        is_overdue, self._awaited_in = self._awaited_in == step - 1, step
        return is_overdue

    def ask_to_leave(self) -> None:
        self.row["events"] |= LEAVES

    def leave(self) -> None:
        """Its node must be up to date."""
        step = Engine.get_physics_frames()
        # One that keeps coming straight back is left alone for longer.
        was_brief = step - self.since <= 1
        self._wait = min(2 * self._wait, _MOST_STEPS_BETWEEN_OFFERS) if was_brief else _STEPS_BETWEEN_OFFERS
        self._offer_in = step + self._wait
        if self.is_batched:
            self._hand_back()
        self._set_mode(ON_ITS_OWN)

    def finish_slide(self, step: int, seconds: float) -> None:
        """The engine has moved it, and it has met something that needs its motor."""
        row = self.row
        up, wish, pull, velocity, start = (
            tuple(row[name].tolist()) for name in ("up", "wish", "pull", "velocity", "position")
        )
        self.leave()
        self.stepped_in = step
        self.motor.finish_walk(Situation(up, wish, pull, math.inf, seconds), Vector3(*start), velocity)
        if self.motor.seat is self:
            self.note_state()

    def reshape(self) -> None:
        row, shape = self.row, self.motor.shape
        if row["is_crouched"]:
            shape.crouch(float(row["height"]))
        else:
            shape.stand()

    def review(self) -> None:
        """Its shapes or its rules of movement may have changed."""
        shape, row = self.motor.shape, self.row
        shape.measure()
        size = shape.radius, shape.sole, shape.standing_height, shape.is_round
        if (
            size != (row["radius"], row["sole"], row["standing_height"], self._noted[-1])
            or not self._is_usual()
        ):
            self.ask_to_leave()

    def _is_usual(self) -> bool:
        body = self.body
        is_locked = body.axis_lock_linear_x or body.axis_lock_linear_y or body.axis_lock_linear_z
        return not (is_locked or body.motion_mode or body.get_collision_exceptions())

    def _is_plain(self) -> bool:
        body, motor = self.body, self.motor
        if (
            motor.is_flying
            or motor.is_weightless
            or motor.is_climbing
            or body.thrusting
            or not motor.platforms.is_idle()
        ):
            return False
        return bool(body.step_height <= _HIGHEST_STEP and body.is_physics_processing())

    def _enter(self, step: int) -> bool:
        if not (self.wants_batching() and self._is_plain()):
            return False
        body, motor = self.body, self.motor
        field, planet = GravityField.of(body), motor.blocks.planet
        site = self._site_on(planet, field, step) if planet and field else None
        if site:
            up = (body.global_position - planet.global_position).normalized()
        elif field or planet:
            return False
        else:
            up = -body.get_gravity().normalized()
        if up.dot(body.global_basis.y) < _UPRIGHT or not (body.velocity.is_finite() and self._is_usual()):
            return False
        shape = motor.shape
        self.note_state()
        is_usual_size = _RADII[0] <= shape.radius <= _RADII[1] and shape.standing_height <= _TALLEST
        fits = bool(site and shape.is_round and is_usual_size)
        if fits and not self.batch.has_props_near(self):
            mode = ON_BLOCKS
        elif motor.can_walk_plainly() and (is_usual_size or not site):
            mode = ON_FLOOR
        else:
            return False
        row, self.site = self.row, site
        motor.save_to(row)
        row["site"], row["fits_the_kernel"] = site.number if site else NO_SITE, fits
        row["up"], row["pull"] = triple(up), triple(body.get_gravity())
        row["called_in"], row["told_contacts"], row["looked_in"] = step, UNKNOWN, LONG_AGO
        row["is_stirred"], row["shove"], row["surveyed_from"] = True, 0.0, math.inf
        motor.blocks.stop_watching()
        set_callback_enabled(body, "_physics_process", self._is_overridden)
        self._set_mode(mode)
        carrier: Any = field and field.carrier
        if carrier and mode == ON_BLOCKS:
            self._carried = carrier.add(body)
            self._carried.is_batched = True
        return True

    def _site_on(self, planet: Any, field: GravityField, step: int) -> "PlanetSite | None":
        body, position = self.body, self.body.global_position
        if not (planet.is_inside_tree() and body.collision_mask & planet.collision_layer):
            return None
        site: PlanetSite | None = self.batch.open_site(planet, step)
        if not (site and site.holds(position)) or field.areas.zones_at(position, body.collision_layer):
            return None
        if field.areas.zones_round(body.get_instance_id()):
            return None
        if carrier := field.carrier:
            member = carrier.dominant_member_of(carrier.add(body))  # type: ignore[attr-defined]
            if not member or member.planet != planet:
                return None
        return site if dominant_among(field.sources, position, planet) == site.source else None

    def _hand_back(self) -> None:
        row = self.row
        self.motor.load_from(row)
        row["events"], row["is_unwritten"], row["site"] = 0, False, NO_SITE
        self.site, self._noted = None, ()
        set_callback_enabled(self.body, "_physics_process", True)
        if carried := self._carried:
            carried.is_batched, self._carried = False, None
            carried.forget()

    def _set_mode(self, mode: int) -> None:
        if mode == self.mode:
            return
        needed = self.needs_colliders
        self.batch.count_mode(self, mode)
        self.mode = self.row["mode"] = mode
        self.since = Engine.get_physics_frames()
        self.batch.link(self)
        if needed != self.needs_colliders:
            for planet in members_of(PLANET_GROUP, self.body):
                view = planet.runtime.made_view
                if view and view.made_colliders:
                    view.collider_sets.forget(self.body) if needed else view.collider_sets.take_on(self.body)
