"""The script that is timed: it reads a position, adds a vector and writes it back."""

from godot import Node3D, Vector3, exposed

STEP = Vector3(0.001, 0, 0)


@exposed
class Mover(Node3D):
    def _process(self, delta: float) -> None:
        self.position = self.position + STEP
