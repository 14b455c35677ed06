"""The resource that says what an NPC wants of its cover."""

from dataclasses import fields
from functools import lru_cache
from operator import attrgetter
from typing import Any

from blocky_planet.tactics.query import rules as core
from godot import PackedStringArray, Resource, export, exposed

_DEFAULT = core.Query()


def _condition(name: str, doc: str) -> Any:
    return export(bool, getattr(_DEFAULT, name), group="Conditions", doc=doc)


def _length(name: str, doc: str, group: str = "Conditions", least: float = 0) -> Any:
    default = getattr(_DEFAULT, name)
    return export(float, default, range=(least, 100, 0.5), or_greater=True, unit="m", group=group, doc=doc)


def _weight(name: str, doc: str) -> Any:
    return export(
        float, getattr(_DEFAULT, name), range=(0, 4, 0.05), or_greater=True, group="Scores", doc=doc
    )


@exposed(tool=True, global_name=True, icon="../icons/cover_query.svg")
class CoverQuery(Resource):
    """What a CoverEvaluator looks for: of the points that meet every condition, the one that scores most.

    With several threats, the first is the target: the one to shoot at, flank and keep at a range.
    """

    Move = core.Move
    Need = core.Need
    Shield = core.Shield

    tests = export(
        list[Resource],
        doc="Your own tests: resources with accepts(point, context), or score(point, context) and a weight.",
    )
    fallback = export("CoverQuery", doc="The query to try when this one finds nothing.")

    max_distance = _length("max_distance", "How far from the NPC to look, in a straight line.", least=1)
    min_threat_distance = _length("min_threat_distance", "How far to keep from every threat.")
    max_threat_distance = _length("max_threat_distance", "How near the target to be. 0 sets no limit.")
    move = export(core.Move, group="Conditions", doc="Whether to gain or give at least 2 m on the target.")
    min_flank_angle = export(
        float, range=(0, 180, 1), unit="°", group="Conditions", doc="How far round the target to go."
    )
    hidden = _condition("hidden", "A crouching NPC must be hidden from every threat.")
    shield = export(
        core.Shield,
        group="Conditions",
        doc="What cover must stop. Leaves stop only sight, and glass only bullets.",
    )
    max_exposure = export(
        float,
        _DEFAULT.max_exposure,
        range=(0, 1, 0.01),
        group="Conditions",
        doc="How much of the body may show as a last resort. The head and chest never may.",
    )
    standing = _condition("standing", "The cover must be high enough for a standing NPC too.")
    fire_over = export(core.Need, group="Conditions", doc="Whether the NPC can fire over the cover.")
    fire_from_side = _condition("fire_from_side", "The NPC must be able to step out to the left or right.")
    line_of_fire = _condition("line_of_fire", "A shot at the target must be clear of the level and of NPCs.")
    reachable = _condition("reachable", "The NPC must be able to walk there.")
    max_walk = _length("max_walk", "The longest path that counts as reachable.", least=1)
    straight_way = _condition(
        "straight_way", "The NPC must be able to walk straight there, with no hop or drop."
    )
    unreserved = _condition("unreserved", "No other NPC may have reserved the point.")
    required_tags = export(PackedStringArray, group="Conditions", doc="Hint tags: it must have them all.")
    excluded_tags = export(PackedStringArray, group="Conditions", doc="Hint tags: it must have none.")

    threat_clearance = _length(
        "threat_clearance", "A way that passes a threat nearer than this is the last resort.", "Search"
    )
    improvise = export(
        bool, True, group="Search", doc="With no good stored point near, it looks in the threats' shadow too."
    )
    open_fire_distance = _length(
        "open_fire_distance", "If the cover has no shot, how far out to go for one in the open.", "Search"
    )

    distance_weight = _weight("distance_weight", "For a short path.")
    protection_weight = _weight("protection_weight", "For a wide obstacle with few gaps.")
    facing_weight = _weight("facing_weight", "For an obstacle close by on the side of the threats.")
    range_weight = _weight("range_weight", "For being at the preferred range from the target.")
    preferred_range = _length("preferred_range", "The best distance from the target.", group="Scores")
    flank_weight = _weight("flank_weight", "For going round the target, up to a right angle.")
    exposure_weight = _weight("exposure_weight", "For a path that the threats see little of. Slow.")
    hint_weight = _weight("hint_weight", "For areas that hints prefer, and against those that they avoid.")
    steadiness_weight = _weight("steadiness_weight", "For cover that holds when a threat steps 1 m aside.")


_read_all_but_tags = attrgetter(*(field.name for field in fields(core.Query) if "tags" not in field.name))
_checked = lru_cache(maxsize=256)(core.Query)


def for_the_core(query: CoverQuery) -> core.Query:
    required, excluded = tuple(query.required_tags), tuple(query.excluded_tags)
    return _checked(*_read_all_but_tags(query), required_tags=required, excluded_tags=excluded)


def with_fallbacks(query: CoverQuery) -> list[CoverQuery]:
    """The query and those that follow it, each once even if they form a ring."""
    chain = []
    while query and query not in chain:
        chain.append(query)
        query = query.fallback
    return chain
