"""Tells a watcher of the nodes that enter and leave the tree."""

import weakref
from collections.abc import Callable

from godot import Node, SceneTree


def listen(tree: SceneTree, method: Callable[[Node], None]) -> None:
    """The tree does not keep the method's object alive, and stops calling once that has gone."""
    reference = weakref.WeakMethod(method)

    def announce(node: Node) -> None:
        if (alive := reference()) is not None:
            alive(node)
        # A node that removes another as it leaves makes the signal call twice.
        elif tree.node_added.is_connected(announce):
            tree.node_added.disconnect(announce)
            tree.node_removed.disconnect(announce)

    tree.node_added.connect(announce)
    tree.node_removed.connect(announce)
