"""Chooses cover for an NPC: stored data first, then rays and a flood for the best few."""

from blocky_planet.tactics.choosing.query import Move, Need, Query, UserTest, Verdict
from blocky_planet.tactics.choosing.search import Asker, Choice, Search
from blocky_planet.tactics.choosing.sight import Shot, Sight
from blocky_planet.tactics.choosing.warming import warm_up

__all__ = [
    "Asker",
    "Choice",
    "Move",
    "Need",
    "Query",
    "Search",
    "Shot",
    "Sight",
    "UserTest",
    "Verdict",
    "warm_up",
]
