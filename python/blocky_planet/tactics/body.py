"""The size of an NPC, in metres above its feet. Cover is stored for HUMAN, and queries fit it to others."""

from typing import NamedTuple

from blocky_planet import checks
from blocky_planet.jit.decorators import inline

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

ALL_LAYERS = 2**32 - 1
LIMITS = {
    "height": (0.2, 8.0),
    "radius": (0.05, 3.0),
    "crouch_height": (0.1, 8.0),
    "step_height": (0.0, 4.0),
    "max_drop": (0.0, 8.0),
}


class Body(NamedTuple):
    """An NPC's size, and how it gets about. Make one with `checked_body`, so that kernels can take it."""

    height: float = HEIGHT
    radius: float = RADIUS
    crouch_height: float = CROUCHED_HEAD
    step_height: float = STEP_UP
    max_drop: float = SAFE_DROP
    navigation_layers: int = ALL_LAYERS


HUMAN = Body()


def checked_body(navigation_layers: int = ALL_LAYERS, **sizes: float) -> Body:
    """Takes any of Body's fields. A body never crouches higher than it stands."""
    body = Body(
        **{name: checks.number(name, size, *LIMITS[name]) for name, size in sizes.items()},
        navigation_layers=checks.whole_number("navigation_layers", navigation_layers, 0, ALL_LAYERS),
    )
    return body._replace(crouch_height=min(body.crouch_height, body.height))


@inline
def standing(body: Body, human_height: float) -> float:
    """The height on a standing body of what a HUMAN has at this one."""
    return human_height * (body.height / HEIGHT)


@inline
def crouched(body: Body, human_height: float) -> float:
    return human_height * (body.crouch_height / CROUCHED_HEAD)


@inline
def half_width(body: Body) -> float:
    """A collision shape is a little wider than the figure in it."""
    return max(body.radius - (RADIUS - HALF_WIDTH), body.radius * (HALF_WIDTH / RADIUS))


@inline
def side_step(body: Body) -> float:
    return ARM + 2 * (body.radius - RADIUS)
