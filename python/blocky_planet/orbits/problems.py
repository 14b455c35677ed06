"""What is wrong with the layout of a system, in words that say what to change."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from blocky_planet.checks import Triple
from blocky_planet.orbits.ellipse import Ellipse

# Beyond this share of the Hill radius, a moon's moon is pulled away within a few turns.
_STABLE_SHARE = 0.5
# On the ground, another body's hold must stay under this share of one's own. See `travellers`.
_MOST_RIVALRY = 0.3


class Plan(NamedTuple):
    """A body as its designer set it up. `top` is the radius of its highest terrain."""

    name: str
    top: float
    mu: float
    position: Triple
    parent: int | None = None
    ellipse: Ellipse | None = None
    is_simulated: bool = False
    has_own_period: bool = False


def goes_round_itself(parents: Sequence[int | None], body: int) -> bool:
    link = parents[body]
    for _ in parents:
        if link is None or link == body:
            break
        link = parents[link]
    return link == body


def overlaps(plans: Sequence[Plan], body: int) -> Iterator[str]:
    plan = plans[body]
    for index, other in enumerate(plans):
        apart, needed = math.dist(plan.position, other.position), plan.top + other.top
        if index != body and apart < needed:
            remedy = "Move one" if plan.ellipse is None else "Change its orbit's Distance or Phase"
            yield (
                f"'{plan.name}' starts overlapped with '{other.name}': their centres are {apart:,.0f} m "
                f"apart, and need {math.ceil(needed):,} m. {remedy}, or make one smaller."
            )


def orbit_problems(plans: Sequence[Plan], body: int) -> Iterator[str]:
    plan = plans[body]
    if plan.parent is None or plan.ellipse is None:
        return
    parent, ellipse = plans[plan.parent], plan.ellipse
    if goes_round_itself([it.parent for it in plans], body):
        yield f"'{plan.name}' would go round itself. Set Around to a planet that does not go round this one."
        return
    if parent.mu <= 0 and (plan.is_simulated or not plan.has_own_period):
        remedy = "" if plan.is_simulated else ", or set this orbit's Period"
        yield f"'{parent.name}' has no pull, so nothing goes round it. Give it a RadialGravity{remedy}."
    clear = plan.top + parent.top
    # Closer in, the parent would take things from its ground.
    intact = plan.top * (1 + (parent.mu / plan.mu / _MOST_RIVALRY) ** (1 / 3)) if plan.mu > 0 else 0.0
    if ellipse.nearest < clear:
        yield f"'{plan.name}' would hit '{parent.name}'. {_to_keep_off(ellipse, clear)}."
    elif ellipse.nearest < intact:
        yield (
            f"'{parent.name}' would pull things off the ground of '{plan.name}'. "
            f"{_to_keep_off(ellipse, intact)}, or give '{plan.name}' stronger gravity."
        )
    yield from _escapes(plans, plan, parent, ellipse)
    yield from _crossings(plans, plan, ellipse)


def _to_keep_off(ellipse: Ellipse, nearest: float) -> str:
    remedy = f"Raise Distance to {math.ceil(nearest / (1 - ellipse.eccentricity)):,} m or more"
    most = math.floor(100 * (1 - nearest / ellipse.distance)) / 100
    return f"{remedy}, or lower Eccentricity to {most:g}" if most >= 0 else remedy


def _escapes(plans: Sequence[Plan], plan: Plan, parent: Plan, ellipse: Ellipse) -> Iterator[str]:
    if not plan.is_simulated or parent.parent is None or parent.ellipse is None:
        return
    center = plans[parent.parent]
    if center.mu > 0 and parent.mu > 0:
        stable = _STABLE_SHARE * parent.ellipse.nearest * (parent.mu / (3 * center.mu)) ** (1 / 3)
        if ellipse.farthest > stable:
            yield (
                f"'{center.name}' would pull '{plan.name}' away from '{parent.name}'. Lower Distance to "
                f"{math.floor(stable / (1 + ellipse.eccentricity)):,} m or less, or set Mode to Clockwork."
            )


def _crossings(plans: Sequence[Plan], plan: Plan, ellipse: Ellipse) -> Iterator[str]:
    for other in plans:
        if other is plan or other.parent != plan.parent or (theirs := other.ellipse) is None:
            continue
        clear = plan.top + other.top
        # Clockwork twins keep their places on one ring for ever.
        in_step = ellipse.distance == theirs.distance and not any(
            it.is_simulated or it.has_own_period for it in (plan, other)
        )
        if (
            not in_step
            and ellipse.nearest < theirs.farthest + clear
            and theirs.nearest < ellipse.farthest + clear
        ):
            beyond = math.ceil((theirs.farthest + clear) / (1 - ellipse.eccentricity))
            yield (
                f"'{plan.name}' and '{other.name}' reach the same distances, and may collide. "
                f"Raise Distance to {beyond:,} m or more."
            )
