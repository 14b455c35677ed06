"""What a fighter asks of its next cover."""

from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np

from addons.blocky_planet.resources.cover_query import CoverQuery, for_the_core, with_fallbacks
from addons.blocky_planet.runtime.cover.request import Terms
from blocky_planet.tactics.query import Query
from godot import load

MANOEUVRES = "defend", "advance", "flank", "retreat", "shift"
"""A shift is a move to other cover close by."""
DEFEND, ADVANCE, FLANK, RETREAT, SHIFT = MANOEUVRES

_FRIENDS_WITHIN, _WELL_WITHIN = 40.0, 0.95
# A bound is short, or the covering fire would run out.
_LONGEST_BOUND, _LONGEST_SHIFT = 16.0, 12.0


@cache
def _ready_made(name: str) -> Query:
    return for_the_core(load(f"res://addons/blocky_planet/queries/{name}.tres"))


@lru_cache(maxsize=256)
def _varied(query: Query, **changes: Any) -> Query:
    return replace(query, **changes)


def usual_queries(fighter: Any) -> list[tuple[CoverQuery | None, Query]]:
    """The behaviour's query, or else its evaluator's, or else one that suits whether it is armed."""
    if own := fighter.node.query or fighter.evaluator.query:
        return [(it, for_the_core(it)) for it in with_fallbacks(own)]
    names = ("defend", "sortie") if fighter.node.magazine_size else ("nearest",)
    return [(None, _ready_made(name)) for name in names]


def terms_for(fighter: Any, manoeuvre: str, *, is_last_try: bool) -> Terms:
    """A manoeuvre keeps the tags, shield and tests of the usual query. A last try ignores the spacing."""
    chain, squad = usual_queries(fighter), fighter.squad
    if manoeuvre not in (DEFEND, SHIFT):
        resource, usual = chain[0]
        kept = {
            name: getattr(usual, name)
            for name in ("required_tags", "excluded_tags", "shield", "max_exposure")
        }
        bound = {"max_distance": _LONGEST_BOUND, "max_walk": 1.5 * _LONGEST_BOUND}
        chain = [(resource, _varied(_ready_made(manoeuvre), **kept, **bound))]
    elif manoeuvre == SHIFT:
        chain = [
            (resource, _varied(it, max_distance=_LONGEST_SHIFT, max_walk=_LONGEST_SHIFT))
            for resource, it in chain
        ]
    # A line of fire is no use from beyond its reach.
    reach = fighter.reach() * _WELL_WITHIN
    chain = [
        (
            resource,
            _varied(it, max_threat_distance=max(reach, it.min_threat_distance))
            if (it.line_of_fire or it.open_fire_distance) and not it.max_threat_distance
            else it,
        )
        for resource, it in chain
    ]
    area, tags = (squad.area(), tuple(squad.node.cover_tags)) if squad else (None, ())
    if area:
        chain = [(resource, _varied(query, improvise=False)) for resource, query in chain]
    if tags:
        chain = [
            (resource, _varied(query, required_tags=(*query.required_tags, tag), improvise=False))
            for tag in tags
            for resource, query in chain
        ] + chain
    spacing = squad.node.spacing if squad and not is_last_try else 0.0
    taken = [claim._replace(radius=spacing) for claim in squad.claims_but(fighter)] if spacing else []
    if manoeuvre != DEFEND and (own := fighter.evaluator.runtime.held_claim()):
        taken.append(own._replace(holder=0, radius=2.0))
    return Terms(chain, _friends_near(fighter), taken, area.contains if area else None, squad, spacing)


def _friends_near(fighter: Any) -> Any:
    bodies = fighter.crowd.roster.bodies
    offsets = bodies["feet"] - bodies["feet"][fighter.row]
    is_friend = bodies["is_solid"] & (bodies["groups"] & fighter.perceiver.mind["enemy_groups"] == 0)
    is_friend[fighter.row] = False
    return bodies["feet"][is_friend & (np.einsum("ij,ij->i", offsets, offsets) < _FRIENDS_WITHIN**2)]
