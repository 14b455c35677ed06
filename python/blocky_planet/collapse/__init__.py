"""Blocks that an edit cuts off, and sand that it disturbs. docs/guide/collapse.md gives the rules."""

from blocky_planet.collapse.simulation import Collapse, finish_saved_falls

__all__ = ["Collapse", "finish_saved_falls"]
