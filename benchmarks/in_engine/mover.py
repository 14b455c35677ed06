"""The script that is timed: it reads a position, adds a vector and writes it back."""

from typing import Any

import godot

STEP = godot.Vector3(0.001, 0, 0)
Node3D: Any = godot.Node3D
exposed: Any = godot.exposed


@exposed
class Mover(Node3D):  # type: ignore[misc]
    position: Any

    def _process(self, delta: float) -> None:
        self.position = self.position + STEP
