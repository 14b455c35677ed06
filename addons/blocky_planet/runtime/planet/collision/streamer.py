"""Keeps colliders round the viewers and round every node that can meet the ground, and nowhere else."""

import math
import time
from collections import deque
from collections.abc import Collection
from itertools import zip_longest

from addons.blocky_planet.runtime.common.groups import CHARACTER_GROUP, GRAVITY_GROUP
from addons.blocky_planet.runtime.common.lookup import IS_JOLT
from addons.blocky_planet.runtime.common.warnings import IN_EDITOR
from addons.blocky_planet.runtime.planet.collision.burial import Plugs, buried_groups, push_out
from addons.blocky_planet.runtime.planet.collision.chunk_colliders import ChunkColliders
from addons.blocky_planet.runtime.planet.collision.soft_body_blocks import SoftBodyBlocks
from addons.blocky_planet.runtime.planet.collision.static_bodies import CollisionSettings, GroundBodies
from addons.blocky_planet.runtime.planet.collision.tracked import Step, Tracked
from addons.blocky_planet.runtime.planet.collision.tracked_bodies import (
    TrackedBody,
    TrackedBone,
    TrackedCharacter,
    TrackedRigidBody,
    TrackedSoftBody,
)
from addons.blocky_planet.runtime.planet.collision.tracked_probes import (
    Probe,
    TrackedArea,
    TrackedCast,
    TrackedSpringArm,
    trace,
)
from addons.blocky_planet.runtime.planet.collision.viewer_fill import ViewerFill
from addons.blocky_planet.runtime.planet.rendering.chunk_meshes import ChunkMeshes
from blocky_planet import Planet
from blocky_planet.checks import Triple
from godot import (
    AnimatableBody3D,
    Area3D,
    CharacterBody3D,
    CollisionPolygon3D,
    CollisionShape3D,
    Node,
    Node3D,
    PhysicalBone3D,
    RayCast3D,
    RigidBody3D,
    ShapeCast3D,
    SoftBody3D,
    SpringArm3D,
    VehicleWheel3D,
)

# In physics steps.
_TIDY_EVERY = 30
_KEEP_AFTER_USE = 60
_KEEP_PREPARED = 300
_MEASURE_EVERY = 60
# Each body adds this share of the budget, which is enough to keep ahead of a body in fast flight.
_SHARE_PER_BODY = 0.15
_SHARE_AFTER_EDITS = 0.4
# The worker finds faces for little more than the budget can use, which leaves the cores to an edit's meshes.
_OUTDATED_PER_SECOND = 4000
_SECONDS_FOR_THOSE_THAT_CAN_WAIT = 0.004
# An edit of up to so many chunks reaches the colliders round viewers at once.
_MOST_CHUNKS_OF_A_PROMPT_EDIT = 8
# In metres. A smoothed step lies up to this far over or under its blocks.
_SMOOTHING_LEEWAY = 1.0

# Each kind of node, and whether it needs its ground before scripts run, before physics steps, or both.
_KINDS: tuple[tuple[type[Node3D], type[Tracked], bool, bool], ...] = (
    (CharacterBody3D, TrackedCharacter, True, False),
    (AnimatableBody3D, TrackedBody, True, False),
    (RayCast3D, TrackedCast, True, True),
    (ShapeCast3D, TrackedCast, True, True),
    (SpringArm3D, TrackedSpringArm, True, False),
    (RigidBody3D, TrackedRigidBody, False, True),
    (PhysicalBone3D, TrackedBone, False, True),
    (SoftBody3D, TrackedSoftBody, False, True),
    (Area3D, TrackedArea, False, True),
)
_TRACKED = tuple(kind[0] for kind in _KINDS)
_PARTS = (CollisionShape3D, CollisionPolygon3D, VehicleWheel3D)


class ColliderStreamer:
    """Decides which of a planet's chunks need colliders, and when to build each one."""

    def __init__(
        self,
        planet: Planet,
        node: Node3D,
        parent: Node3D,
        surface: CollisionSettings,
        *,
        smooth: bool = False,
    ) -> None:
        self._leeway = _SMOOTHING_LEEWAY * smooth
        self._planet, self._grid, self._parent = planet, planet.grid, parent
        self.bodies = GroundBodies(node, parent, surface)
        self._colliders = ChunkColliders(planet, self.bodies, smooth=smooth)
        self._plugs = Plugs(planet, self.bodies)
        self._soft_blocks = SoftBodyBlocks(planet, self.bodies)
        self._fill = ViewerFill(planet.grid, self._colliders)
        # These hold nodes that are in the tree, by their ids.
        self._all: dict[int, Tracked] = {}
        self._scripted: dict[int, Tracked] = {}
        self._stepped: dict[int, Tracked] = {}
        self._soft: dict[int, TrackedSoftBody] = {}
        self._newcomers: dict[int, Tracked] = {}
        self._to_measure: list[int] = []
        self._looking_ahead: set[Tracked] = set()
        self._built_over: set[Tracked] = set()
        self._prepared_until: dict[int, int] = {}
        self._expected: list[int] = []
        self._lately_used: deque[set[int]] = deque(maxlen=_KEEP_AFTER_USE // _TIDY_EVERY)
        self._steps = 1
        self._background_until = -1
        if not IN_EDITOR:
            for found in parent.get_tree().root.find_children("*", "Node3D", True, False):
                self._track(found)

    def notice(self, node: Node) -> bool:
        """Tracks a node that has entered the tree. Returns whether `secure_newcomers` now has work."""
        if isinstance(node, _PARTS) and (whole := self._all.get(node.get_parent().get_instance_id())):
            whole.measure_again()
        if not (tracked := self._track(node)):
            return False
        if isinstance(tracked, TrackedCast):  # Its _ready may force an update.
            self._secure([tracked])
        if (identity := node.get_instance_id()) in self._stepped:
            self._newcomers[identity] = tracked
        return identity in self._stepped and len(self._newcomers) == 1

    def take_on(self, character: Node) -> None:
        """Tracks a PlanetCharacter that a kernel no longer steps, and builds its ground at once."""
        if tracked := self._track(character):
            self._secure([tracked])

    def forget(self, node: Node) -> None:
        """Stops tracking a node that leaves the tree, or a PlanetCharacter that a kernel steps."""
        if not (tracked := self._all.pop(identity := node.get_instance_id(), None)):
            return
        for table in (self._scripted, self._stepped, self._soft, self._newcomers):
            table.pop(identity, None)
        self._looking_ahead.discard(tracked)
        self._built_over.discard(tracked)
        tracked.note_ground(False)
        if isinstance(tracked, TrackedArea):
            self._plugs.forget(tracked)

    def set_surface(self, surface: CollisionSettings) -> None:
        self.bodies.set_surface(surface)
        for tracked in self._all.values():
            tracked.look_again()
            if tracked.needed:
                tracked.wake()

    def prepare(self, center: Triple, radius: float) -> None:
        self._apply_edits()
        keys = self._grid.chunks_near(center, radius).tolist()
        self._colliders.ensure(keys)
        self._prepared_until |= dict.fromkeys(keys, self._steps + _KEEP_PREPARED)

    def expect(self, center: Triple, radius: float) -> None:
        """Like `prepare`, but the colliders are built as the steps' budgets allow."""
        keys = self._grid.chunks_near(center, radius).tolist()
        self._expected = self._colliders.lacking(self._expected + keys)
        self._prepared_until |= dict.fromkeys(keys, self._steps + _KEEP_PREPARED)

    def expect_background_edits(self) -> None:
        """Lets colliders lag as meshes do. Call it in each step while a background edit runs."""
        self._background_until = self._steps + 2

    def exists_at(self, position: Triple) -> bool:
        return all(key in self._colliders for key in self._grid.chunks_near(position, 1.0).tolist())

    def is_up_to_date(self) -> bool:
        """Whether every edit so far has reached the colliders."""
        return self._colliders.is_up_to_date()

    def before_scripts(self) -> bool:
        """Builds the ground for nodes that scripts move. Returns whether `before_step` has any work."""
        self._steps += 1
        self._newcomers.clear()
        self._measure_some()
        self._secure(self._scripted.values())
        return bool(self._stepped or self._looking_ahead or self._expected or self._colliders.has_any())

    def secure_newcomers(self) -> None:
        """Builds the ground for nodes that entered the tree after `before_step`."""
        newcomers, self._newcomers = self._newcomers, {}
        self._secure(newcomers.values(), after_scripts=True)

    def before_step(self, budget_seconds: float) -> None:
        """Builds the ground for the nodes that the physics step moves, wherever scripts have put them."""
        start = time.perf_counter()
        self._newcomers.clear()
        self._secure(self._stepped.values(), after_scripts=True)
        self._plugs.sweep()
        if self._soft or not self._soft_blocks.is_empty():
            self._soft_blocks.update(self._step(), [it for it in self._soft.values() if it.needed])
        outdated = self._colliders.outdated(math.ceil(budget_seconds * _OUTDATED_PER_SECOND))
        if outdated or self._looking_ahead or self._expected:
            bodies = len(self._looking_ahead) + bool(self._expected)
            share = min(max(_SHARE_PER_BODY * bodies, _SHARE_AFTER_EDITS * bool(outdated)), 1.0)
            # The bodies take turns, so that each gets its nearest chunks first.
            turns = zip_longest(*(it.needed + it.ahead for it in self._looking_ahead))
            wanted = [key for turn in turns for key in turn if key is not None] + self._expected
            lacking = set(self._colliders.work_ahead(wanted + outdated, start + budget_seconds * share))
            self._expected = [key for key in self._expected if key in lacking and key in self._prepared_until]
            self._looking_ahead = {
                it for it in self._looking_ahead if not lacking.isdisjoint(it.needed + it.ahead)
            }
        if self._steps % _TIDY_EVERY == 0:
            self._tidy()
        self._colliders.drop_unwanted(_TIDY_EVERY - self._steps % _TIDY_EVERY)

    def fill_in(
        self, viewers: list[Triple], meshes: ChunkMeshes, start: float, budget_seconds: float
    ) -> None:
        """Gives colliders to what is drawn round the viewers, in what is left of a frame's budget."""
        self._fill.follow(viewers, meshes)
        if not self._fill.is_done():
            self._apply_edits()
            self._fill.work(start, budget_seconds)

    def close(self) -> None:
        self._colliders.close()
        self.bodies.close()
        for tracked in self._all.values():
            if tracked.node and tracked.needed:
                tracked.note_ground(False)
                tracked.wake()

    def _track(self, node: Node) -> Tracked | None:
        if not (isinstance(node, _TRACKED) and node.is_inside_tree()) or node.is_in_group(GRAVITY_GROUP):
            return None
        if node.get_world_3d() != self._parent.get_world_3d():
            return None
        seat = node.is_in_group(CHARACTER_GROUP) and node.runtime.seat  # type: ignore[attr-defined]
        if seat and not seat.needs_colliders:
            return None
        _, kind, is_scripted, is_stepped = next(row for row in _KINDS if isinstance(node, row[0]))
        identity = node.get_instance_id()
        tracked = self._all[identity] = self._all.get(identity) or kind(node)
        if is_scripted:
            self._scripted[identity] = tracked
        if is_stepped:
            self._stepped[identity] = tracked
        if isinstance(tracked, TrackedSoftBody) and not IS_JOLT:
            self._soft[identity] = tracked
        return tracked

    def _step(self) -> Step:
        planet_from_world = self._parent.global_transform.affine_inverse()
        seconds = self._parent.get_physics_process_delta_time()
        return Step(
            self._grid, planet_from_world, seconds, self._steps, self.bodies.surface.layer, self._leeway
        )

    def _measure_some(self) -> None:
        if self._steps % _MEASURE_EVERY == 0:
            self._to_measure = list(self._all)
        for identity in self._to_measure[self._steps % _MEASURE_EVERY :: _MEASURE_EVERY]:
            if tracked := self._all.get(identity):
                tracked.check_size()

    def _tidy(self) -> None:
        used = set(self._fill.keys)
        for tracked in self._all.values():
            used.update(tracked.needed, tracked.ahead)
        self._prepared_until = {
            key: until for key, until in self._prepared_until.items() if until > self._steps
        }
        self._lately_used.append(used)
        self._colliders.want_only(set(self._prepared_until).union(*self._lately_used))

    def _apply_edits(self) -> None:
        """Rebuilds only what is needed now. The rest waits for time in a step's budget."""
        in_background = self._steps <= self._background_until
        if not (stale := self._colliders.note_edits(in_background=in_background)):
            return
        step = self._step()
        self._soft_blocks.clear()
        near = [it for it in self._all.values() if not stale.isdisjoint(it.needed)]
        needed = [key for it in near for key in it.needed]
        if len(stale) <= _MOST_CHUNKS_OF_A_PROMPT_EDIT and not in_background:
            needed += stale & self._fill.keys.keys()
        changed = self._colliders.ensure(needed, {key for it in near for key in self._touched_by(it, step)})
        for tracked in near:
            if not changed.isdisjoint(tracked.needed):
                tracked.note_ground(self._colliders.any_ground(tracked.needed))
                tracked.wake()
            if not stale.isdisjoint(tracked.touched):
                self._built_over.add(tracked)
                tracked.look_again()
        for tracked in self._all.values():
            if isinstance(tracked, Probe) and tracked.lines:
                tracked.look_again()
            elif not stale.isdisjoint(tracked.ahead):
                self._looking_ahead.add(tracked)

    def _secure(self, candidates: Collection[Tracked], *, after_scripts: bool = False) -> None:
        """Builds the colliders that these nodes need right now, whatever that costs."""
        self._apply_edits()
        if not candidates:
            return
        step = self._step()
        _, place, seconds, _, layer, _ = step
        due = [
            it
            for it in candidates
            if (it.wants_ground(layer) if it.is_idle else not it.is_covered(place, seconds))
        ]
        if due and (looked := self._look_around(due, step, after_scripts)):
            if pushed := self._free_the_buried(looked, step):
                self._look_around(pushed, step, after_scripts)
            self._plugs.update(step, [it for it in looked if isinstance(it, TrackedArea)])
        if self._colliders.lets_any_wait():
            for tracked in [it for it in candidates if self._colliders.lets_wait(it.touched)]:
                if self._colliders.ensure(tracked.needed, self._touched_by(tracked, step)):
                    tracked.wake()

    def _look_around(self, due: list[Tracked], step: Step, after_scripts: bool) -> list[Tracked]:
        """Returns the nodes that need ground, or needed it until now."""
        patience, looked, with_lines = time.perf_counter() + _SECONDS_FOR_THOSE_THAT_CAN_WAIT, [], []
        changed: set[int] = set()
        for tracked in due:
            if not (tracked.can_wait() and time.perf_counter() > patience) and tracked.look_around(step):
                looked.append(tracked)
                if isinstance(tracked, Probe) and tracked.lines:
                    with_lines.append(tracked)
                else:
                    changed |= self._build_for(tracked, step)
        if with_lines:
            trace(self._planet, step, with_lines)
            for probe in with_lines:
                changed |= self._build_for(probe, step)
        for tracked in looked if after_scripts and changed else ():
            if not changed.isdisjoint(tracked.needed):
                tracked.refresh()
        return looked

    def _build_for(self, tracked: Tracked, step: Step) -> set[int]:
        """Returns the chunks whose colliders changed."""
        changed = self._colliders.ensure(tracked.needed, self._touched_by(tracked, step))
        tracked.note_ground(self._colliders.any_ground(tracked.needed))
        if tracked.ahead or self._colliders.lets_wait(tracked.needed):
            self._looking_ahead.add(tracked)
        return changed

    def _free_the_buried(self, looked: list[Tracked], step: Step) -> list[Tracked]:
        """Pushes buried bodies out of the blocks, and returns the bodies that it moved."""
        bodies = [it for it in looked if isinstance(it, TrackedBody) and it.needed]
        suspects = [it for it in bodies if it.can_be_pushed(is_built_over=it in self._built_over)]
        self._built_over.difference_update(looked)
        if not (suspects and (groups := buried_groups(self._planet, step, suspects))):
            return []
        members: dict[int, list[TrackedBody]] = {group: [] for group in groups}
        for it in self._all.values():
            if isinstance(it, TrackedBody) and it.group() in groups and it.can_be_pushed(is_built_over=True):
                members[it.group()].append(it)
        for group in members.values():
            push_out(self._planet, step, group)
        return [it for group in members.values() for it in group]

    def _touched_by(self, tracked: Tracked, step: Step) -> list[int]:
        """Returns the chunks that a node can touch.

        After a large edit each chunk may cost a millisecond, so a character gets only the chunks of this
        step.
        """
        return tracked.touched_now(step) if self._colliders.lets_wait(tracked.touched) else tracked.touched
