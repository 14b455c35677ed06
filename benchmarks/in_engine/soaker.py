"""Plays the demo in rounds of a minute, and prints a sample of its memory every two seconds."""

import argparse
import gc
import json
import random
import time
from collections import Counter

from benchmarks import process
from godot import OS, Input, InputEventAction, Node, Performance, Vector3, exposed, load, start

# The second of each round at which flying, blasting and fighting end.
_FLYING_ENDS, _BLASTING_ENDS, _ROUND_SECONDS = 25, 40, 60
_SAMPLE_SECONDS = 2.0
_FLYING_SPEED, _FLYING_HEIGHT = 50.0, 25.0
_BLAST_SECONDS, _BLAST_REACH, _BLAST_RADII = 0.25, 100.0, (4, 7, 7, 10, 16)
# The flight circles this axis, which turns a little in each round so that no lap repeats another.
_FIRST_AXIS, _AXIS_TURN = Vector3(0.2, 1, 0.2).normalized(), 0.05


def _send(action: str, pressed: bool) -> None:
    event = InputEventAction()
    event.action, event.pressed = action, pressed
    Input.parse_input_event(event)


@exposed
class Soaker(Node):
    def _ready(self) -> None:
        parser = argparse.ArgumentParser()
        parser.add_argument("--minutes", type=int)
        minutes = parser.parse_known_args(list(OS.get_cmdline_user_args()))[0].minutes
        self._demo = load("res://scenes/demo/demo.tscn").instantiate()
        self._demo.keeps_saves = False  # leaves the player's settings alone
        self.add_child(self._demo)
        self._planet, self._player = self._demo.planet, self._demo.player
        self._random = random.Random(7)
        self._done: Counter[str] = Counter(dict.fromkeys(("metres", "blasts", "shots", "saves"), 0))
        self._planet.saved.connect(lambda: self._done.update(["saves"]))
        start(self._play(minutes))

    async def _play(self, minutes: int) -> None:
        try:
            await self._demo.loaded
            self._started, self._sampled_at = time.monotonic(), 0.0
            for minute in range(minutes):
                begun = minute * _ROUND_SECONDS
                await self._fly(_FIRST_AXIS.rotated(Vector3.RIGHT, _AXIS_TURN * minute), begun + _FLYING_ENDS)
                await self._blast(begun + _BLASTING_ENDS)
                await self._fight(begun + _ROUND_SECONDS)
        finally:
            self.get_tree().quit()

    def _seconds(self) -> float:
        return time.monotonic() - self._started

    async def _step(self) -> None:
        await self.get_tree().physics_frame
        if self._sampled_at + _SAMPLE_SECONDS <= self._seconds() and self._seconds() % _ROUND_SECONDS > 1:
            self._sampled_at = self._seconds()
            print("SAMPLE", json.dumps(self._sample()), flush=True)

    def _sample(self) -> dict[str, float]:
        store = self._planet.core.store
        return {
            "seconds": self._sampled_at,
            "MiB": process.status("VmRSS") / 1024,
            "threads": process.status("Threads"),
            "objects": int(Performance.get_monitor(Performance.OBJECT_COUNT)),
            "nodes": int(Performance.get_monitor(Performance.OBJECT_NODE_COUNT)),
            "Python objects": len(gc.get_objects()),
            "chunks": store.stored_chunks(),
            "edited": len(store.edited_keys()),
            "km flown": self._done["metres"] / 1000,
            **self._done,
        }

    async def _fly(self, axis: Vector3, until: float) -> None:
        """On the jetpack, hovering, with the velocity set so as to follow the hills."""
        player, last = self._player, self._player.global_position
        _send("jump", True)
        while self._seconds() < until:
            if player.is_flying() != Input.is_action_pressed("crouch"):
                _send("crouch", player.is_flying())
            here = player.global_position
            up = here.normalized()
            ground = max(self._planet.surface_point(up).length(), self._planet.radius)
            climb = ground + _FLYING_HEIGHT - here.length()
            player.velocity = axis.cross(up).normalized() * _FLYING_SPEED + up * 2 * climb
            self._done["metres"] += round(here.distance_to(last))
            last = here
            await self._step()
        _send("jump", False)
        _send("crouch", False)

    async def _blast(self, until: float) -> None:
        planet, due = self._planet, 0.0
        self._player.teleport(planet.spawn_point(self._player.global_position))
        center = self._player.global_position
        while self._seconds() < until:
            if self._seconds() >= due and not planet.is_editing():
                due = self._seconds() + _BLAST_SECONDS
                offset = Vector3(*(self._random.uniform(-_BLAST_REACH, _BLAST_REACH) for _ in range(3)))
                planet.blast(
                    planet.surface_point(center + offset), self._random.choice(_BLAST_RADII), background=True
                )
                self._done["blasts"] += 1
            await self._step()

    async def _fight(self, until: float) -> None:
        self._planet.saved_state.erase("ruins")  # New ruins here, rather than a trip back to the old ones.
        skirmish = self._demo.skirmish()
        skirmish.toggle()
        if skirmish.fight:
            skirmish.fight.fired.connect(lambda _position: self._done.update(["shots"]))
        _send("dig", True)
        while self._seconds() < until:
            await self._step()
        _send("dig", False)
        if skirmish.fight:
            skirmish.toggle()
