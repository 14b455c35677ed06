"""Keeps colliders round every moving body, and nowhere else."""

import time
from itertools import zip_longest

from addons.blocky_planet.runtime.bodies import FAR_FROM_BLOCKS, TrackedBody
from addons.blocky_planet.runtime.colliders import ChunkColliders
from blocky_planet import Planet
from blocky_planet.checks import Triple
from godot import CharacterBody3D, Node, Node3D, RigidBody3D

# In physics steps.
_TIDY_EVERY = 30
_KEEP_AFTER_USE = 60
_KEEP_PREPARED = 300
# Of the budget, for each body. It keeps ahead of one in fast flight.
_SHARE_PER_BODY = 0.15
_SHARE_AFTER_EDITS = 0.4


class Ground:
    def __init__(self, planet: Planet, parent: Node3D) -> None:
        self._grid = planet.grid
        self._parent = parent
        self._colliders = ChunkColliders(planet, parent)
        self._characters: dict[int, TrackedBody] = {}
        self._rigid_bodies: dict[int, TrackedBody] = {}
        self._kept_until: dict[int, int] = {}
        self._steps = 0
        self._has_work_ahead = False
        self._background_until = -1
        for node in parent.get_tree().root.find_children("*", "PhysicsBody3D", True, False):
            self.notice(node)

    def notice(self, node: Node) -> None:
        if not isinstance(node, CharacterBody3D | RigidBody3D) or not node.is_inside_tree():
            return
        if node.get_world_3d() == self._parent.get_world_3d():
            bodies = self._characters if isinstance(node, CharacterBody3D) else self._rigid_bodies
            bodies[node.get_instance_id()] = TrackedBody(node)

    def prepare(self, center: Triple, radius: float) -> None:
        self._apply_edits()
        keys = self._grid.chunks_near(center, radius).tolist()
        self._colliders.ensure(keys)
        self._keep(keys, _KEEP_PREPARED)

    def expect_background_edits(self) -> None:
        """Call it in each step while they last. They take frames to be drawn, so their colliders may too."""
        self._background_until = self._steps + 2

    def exists_at(self, position: Triple) -> bool:
        return all(key in self._colliders for key in self._grid.chunks_near(position, 1.0).tolist())

    def is_up_to_date(self) -> bool:
        """Whether every edit so far has reached the colliders."""
        return self._colliders.is_up_to_date()

    def is_deserted(self) -> bool:
        """Whether a step has nothing to do here, as on a planet that no body is near."""
        if self._rigid_bodies or self._has_work_ahead or self._colliders.has_any():
            return False
        center, reach = self._parent.global_position, self._grid.ceiling + FAR_FROM_BLOCKS
        nodes = (body.node for body in self._characters.values())
        return all(
            it and it.is_inside_tree() and it.global_position.distance_to(center) > reach for it in nodes
        )

    def secure_rigid_bodies(self) -> None:
        self._secure(self._rigid_bodies)

    def before_scripts(self) -> None:
        """Characters move in their own scripts."""
        self._secure(self._characters)

    def before_step(self, budget_seconds: float) -> None:
        """Rigid bodies move in the step, from wherever scripts have just put them."""
        share = min(_SHARE_PER_BODY * max(len(self._characters) + len(self._rigid_bodies), 1), 1.0)
        share = max(share, _SHARE_AFTER_EDITS * self._colliders.has_outdated())
        deadline = time.perf_counter() + budget_seconds * share
        self._secure(self._rigid_bodies)
        if self._has_work_ahead:
            # The bodies take turns, so that each gets its nearest chunks first.
            turns = zip_longest(*(body.needed + body.ahead for body in self._bodies()))
            wanted = [key for turn in turns for key in turn if key is not None]
            self._has_work_ahead = bool(self._colliders.work_ahead(wanted, deadline))
        self._steps += 1
        if self._steps % _TIDY_EVERY == 0:
            for body in self._bodies():
                self._keep(body.needed + body.ahead, _KEEP_AFTER_USE)
            self._kept_until = {key: until for key, until in self._kept_until.items() if until > self._steps}
            self._colliders.keep_only(set(self._kept_until))

    def close(self) -> None:
        self._colliders.close()
        for body in self._bodies():
            body.set_swept(False)
            body.wake()

    def _bodies(self) -> list[TrackedBody]:
        return [body for body in (*self._characters.values(), *self._rigid_bodies.values()) if body.node]

    def _keep(self, keys: list[int], steps: int) -> None:
        for key in keys:
            self._kept_until[key] = max(self._kept_until.get(key, 0), self._steps + steps)

    def _apply_edits(self) -> None:
        """Rebuilds only what bodies need now. The rest waits for time in a step's budget."""
        if not self._colliders.note_edits(in_background=self._steps <= self._background_until):
            return
        bodies = self._bodies()
        touched = {key for body in bodies for key in self._touched_by(body)}
        changed = self._colliders.ensure((key for body in bodies for key in body.needed), touched)
        for body in bodies:
            if not changed.isdisjoint(body.needed):
                body.set_swept(self._colliders.any_ground(body.needed))
                body.wake()
        self._has_work_ahead = True

    def _secure(self, bodies: dict[int, TrackedBody]) -> None:
        """Builds what these bodies need right now, whatever that costs."""
        self._apply_edits()
        planet_from_world = self._parent.global_transform.affine_inverse()
        step_seconds = self._parent.get_physics_process_delta_time()
        for identity, body in list(bodies.items()):
            if not (body.node and body.node.is_inside_tree()):
                del bodies[identity]
            elif body.look_around(self._grid, planet_from_world, step_seconds):
                self._colliders.ensure(body.needed, self._touched_by(body))
                body.set_swept(self._colliders.any_ground(body.needed))
                self._has_work_ahead = True
            elif self._colliders.lets_any_wait(body.touched):
                self._colliders.ensure(body.needed, self._touched_by(body))

    def _touched_by(self, body: TrackedBody) -> list[int]:
        """After a large edit each may cost a millisecond. A rigid body may sleep, and keeps its slack."""
        is_character = isinstance(body.node, CharacterBody3D) and body.node.is_inside_tree()
        if not (is_character and self._colliders.lets_any_wait(body.touched)):
            return body.touched
        planet_from_world = self._parent.global_transform.affine_inverse()
        return body.touched_now(self._grid, planet_from_world, self._parent.get_physics_process_delta_time())
