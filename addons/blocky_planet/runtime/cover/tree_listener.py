"""Tells a watcher of the nodes that enter and leave the tree."""

import weakref
from collections.abc import Callable

from godot import Node, SceneTree, Signal


def listen(
    tree: SceneTree, on_added: Callable[[Node], None], on_removed: Callable[[Node], None] | None = None
) -> None:
    """The tree does not keep the methods' object alive, and stops calling once that has gone."""
    _connect(tree.node_added, on_added)
    _connect(tree.node_removed, on_removed or on_added)


def _connect(signal: Signal, method: Callable[[Node], None]) -> None:
    reference = weakref.WeakMethod(method)

    def announce(node: Node) -> None:
        if (alive := reference()) is not None:
            alive(node)
        # A node that removes another as it leaves makes the signal call twice.
        elif signal.is_connected(announce):
            signal.disconnect(announce)

    signal.connect(announce)
