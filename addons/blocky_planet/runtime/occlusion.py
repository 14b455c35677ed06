"""Keeps a camera's target in sight."""

from godot import Camera3D, Node3D, Vector3


class Occlusion:
    def __init__(self, camera: Camera3D) -> None:
        self._camera = camera

    def update(self, mode: str, target: Node3D, look_at: Vector3, delta: float) -> None:
        """Call each frame, once the camera is placed. `mode` is "pull_in", "fade" or "silhouette".

        The silhouette has the camera's `silhouette_color`.
        """

    def close(self) -> None:
        """Puts everything back. It can be updated again afterwards."""
