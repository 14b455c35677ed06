"""The size of the NPC that cover and paths are made for, in metres above its feet."""

RADIUS = 0.3
HEIGHT = 1.8
STEP_UP = 1.0
"""The highest ledge that it hops onto: one block."""
SAFE_DROP = 3.0

HALF_WIDTH = 0.22
"""From its middle to each side of what must be hidden."""
CROUCHED_CHEST, CROUCHED_HEAD = 0.5, 0.85
STANDING_CHEST, STANDING_HEAD = 1.2, 1.65
MUZZLE_STANDING, MUZZLE_CROUCHED = 1.5, 0.75
ARM = 0.9
"""How far it steps sideways to shoot."""
