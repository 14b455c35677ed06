"""Finds an NPC's nodes. Their classes are a layer above this, so they are known by name."""

from functools import cache
from typing import Any

from godot import Node


@cache
def _names_of(kind: type) -> frozenset[str]:
    return frozenset(it.__name__ for it in kind.__mro__)


def is_a(node: Any, class_name: str) -> bool:
    kind: type = type(node)
    return isinstance(node, Node) and bool(node) and class_name in _names_of(kind)


def part_of(body: Node, class_name: str) -> Any:
    """The body's child of that class, or None."""
    children = body.get_children(True)
    return next((it for it in children if is_a(it, class_name) and not it.is_queued_for_deletion()), None)
