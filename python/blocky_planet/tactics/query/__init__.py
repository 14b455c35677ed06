"""Chooses cover for an NPC: stored data first, then rays and a flood for the best few."""

from blocky_planet.tactics.query.results import Choice, Shot
from blocky_planet.tactics.query.rules import Move, Need, Query, Shield, UserTest, Verdict
from blocky_planet.tactics.query.search import CoverSearch, Querier
from blocky_planet.tactics.query.sight import Sight
from blocky_planet.tactics.query.threats import Threat

__all__ = [
    "Choice",
    "CoverSearch",
    "Move",
    "Need",
    "Querier",
    "Query",
    "Shield",
    "Shot",
    "Sight",
    "Threat",
    "UserTest",
    "Verdict",
]
