"""Draws what NPCs see and know."""

from typing import Any

import numpy as np

from addons.blocky_planet.runtime.npc.crowd import System
from addons.blocky_planet.runtime.npc.debug_lines import DebugLines
from addons.blocky_planet.runtime.npc.senses.system import Senses
from godot import Color

_VIEW, _SEEN, _GLIMPSED = Color(1, 1, 1, 0.5), Color(1, 0.2, 0.15), Color(1, 0.9, 0.2)
_REMEMBERED, _HEARD = Color(1, 0.55, 0.1), Color(0.7, 0.45, 1)
_NOISE_SECONDS = 3.0
_FAN = 3.0


class SensesView(System):
    """A fan for the field of view, a line to each enemy in sight, and rings for those that are remembered."""

    ORDER = 90

    def step(self, seconds: float) -> None:
        for perceiver in self.crowd.system(Senses).perceivers.values():
            if perceiver.node.debug_draw and perceiver.mind["is_on"]:
                self._draw(self.crowd.system(DebugLines), perceiver)

    def _draw(self, lines: DebugLines, perceiver: Any) -> None:
        body, mind, now = self.crowd.roster.bodies[perceiver.row], perceiver.mind, self.crowd.now
        up, forward = body["up"], body["forward"]
        eye = body["feet"] + up * body["height"] * 0.9
        angles = np.linspace(-1, 1, 17)[:, None] * np.arccos(mind["least_cosine"])
        rim = eye + min(_FAN, mind["sight_range"]) * (
            forward * np.cos(angles) + np.cross(up, forward) * np.sin(angles)
        )
        lines.add(np.vstack([eye, rim]), np.vstack([rim, eye]), _VIEW)
        for contact in perceiver.contacts[perceiver.contacts["who"] >= 0]:
            if contact["is_seen"]:
                lines.add(
                    eye, contact["feet"] + contact["aim"], _SEEN if contact["awareness"] >= 1 else _GLIMPSED
                )
            elif contact["awareness"] >= 1:
                color = Color(_REMEMBERED, 1 - 0.8 * (now - contact["sensed_at"]) / max(mind["memory"], 1e-3))
                lines.add_ring(contact["feet"], up, 0.5, color)
                lines.add(contact["feet"], contact["feet"] + up * 1.8, color)
        if (age := now - mind["noise_at"]) < _NOISE_SECONDS:
            lines.add_ring(mind["noise"], up, 0.3 + age / 2, _HEARD)
