"""Refreshes configuration warnings that depend on other nodes, since those announce no changes."""

import time
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from godot import MOUSE_BUTTON_LEFT, Engine, Input, Node

IN_EDITOR = Engine.is_editor_hint()
NO_MAP = "There is no CoverMap in this scene. Add one under the BlockyPlanet or the NavigationRegion3D."
_POLL_SECONDS = 0.25
_Method = TypeVar("_Method", bound=Callable[..., Any])


def watched(get_warnings: _Method) -> _Method:
    """Makes a node's `_get_configuration_warnings` note its answer, which the editor may read at any time.

    A node outside the tree has no warnings.
    """

    @wraps(get_warnings)
    def noting(node: Node) -> Any:
        warnings = get_warnings(node) if node.is_inside_tree() else []
        vars(node)["_last_warnings"] = list(warnings)
        return warnings

    return cast(_Method, noting)


def is_dragging() -> bool:
    """A new warning makes the Scene dock read every node round that one, so it waits for a drag to end."""
    return IN_EDITOR and Input.is_mouse_button_pressed(MOUSE_BUTTON_LEFT)


def watch_warnings(node: Node) -> None:
    """Tells the editor when a node's warnings have changed. Call it in each editor frame or physics step."""
    now, (due, polled) = time.monotonic(), vars(node).get("_warning_poll", (0.0, None))
    if now >= due and not is_dragging():
        # The editor may show a warning that came and went since the last poll.
        shown = vars(node).get("_last_warnings")
        warnings = list(node._get_configuration_warnings())
        vars(node)["_warning_poll"] = now + _POLL_SECONDS, warnings
        if warnings != polled or shown != vars(node).get("_last_warnings"):
            node.update_configuration_warnings()
