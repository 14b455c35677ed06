"""Starts the demo, and notes when the player stands on land, and the peak memory once the view is whole."""

import json
import time

from benchmarks import process
from godot import Node, exposed, load, start


@exposed
class Landing(Node):
    def _ready(self) -> None:
        self._demo = load("res://scenes/demo/demo.tscn").instantiate()
        self._demo.keeps_saves = False
        self.add_child(self._demo)
        start(self._land())

    async def _land(self) -> None:
        try:
            planet, player = self._demo.planet, self._demo.player
            await self._demo.loaded
            while not player.is_on_floor():
                await self.get_tree().physics_frame
            landed_at = time.time()
            assert player.global_position.length() > planet.radius, "the player is not on dry land"
            while planet.load_progress() < 1:
                await self.get_tree().process_frame
            print("RESULT", json.dumps({"landed_at": landed_at, "peak_mb": process.status("VmHWM") / 1024}))
        finally:
            self.get_tree().quit()
