"""What the markers on the screen have in common."""

import math

from godot import Vector2, Vector3


def place_on_screen(seen: Vector3, half: Vector2, fov: float, inset: Vector2) -> tuple[Vector2, bool]:
    """For a direction in the camera's axes: its place from the middle, and whether that is at the edge."""
    room = (half - inset).max(half / 4)
    across = Vector2(seen.x, -seen.y) * half.y / math.tan(math.radians(fov) / 2)
    # On screen this is the depth, which gives perspective. Off it, it is what brings it to the edge.
    to_edge = max(abs(across.x) / room.x, abs(across.y) / room.y)
    place = across / max(-seen.z, to_edge) if max(-seen.z, to_edge) > 1e-6 else Vector2(0, room.y)
    return place, to_edge >= -seen.z


def describe_length(metres: float) -> str:
    return f"{round(metres)} m" if abs(metres) < 999.5 else f"{metres / 1000:.1f} km"
