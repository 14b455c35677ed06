"""Keeps configuration warnings up to date when they depend on other nodes, which announce no changes."""

from typing import Any

_SECONDS_BETWEEN_LOOKS = 0.5


class LiveWarnings:
    def __init__(self) -> None:
        self._shown: list[str] = []
        self._seconds = 0.0

    def refresh(self, node: Any, delta: float) -> None:
        """Call it in each of the editor's frames."""
        self._seconds += delta
        if self._seconds >= _SECONDS_BETWEEN_LOOKS:
            self._seconds, warnings = 0.0, list(node._get_configuration_warnings())
            if warnings != self._shown:
                self._shown = warnings
                node.update_configuration_warnings()
