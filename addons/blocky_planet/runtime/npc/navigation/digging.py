"""Wears down the blocks that stand in NPCs' ways."""

from typing import Any

from addons.blocky_planet.runtime.npc.crowd import Crowd
from blocky_planet.checks import Triple
from blocky_planet.npcs.steering import Steering
from blocky_planet.npcs.steering.agents import FOLLOWING
from blocky_planet.npcs.steering.following import STRIKE_SECONDS

_SECONDS_TO_HEAL = 10.0


class Digging:
    """A block's damage is shared by all who dig it, and heals once they have left it alone."""

    def __init__(self, crowd: Crowd, steering: Steering) -> None:
        self._crowd, self._steering = crowd, steering
        self._damage: dict[Any, tuple[float, float]] = {}
        """By address, with the time of the last blow."""

    def strike(self, row: int, navigator: Any) -> None:
        """One blow at the first block of the NPC's leg that still stands."""
        steering, planet = self._steering, self._crowd.map.runtime.source_node()
        agent, route = steering.agents[row], steering.orders[row].route
        if agent["mode"] != FOLLOWING or not route:
            return
        core, now = planet.core, self._crowd.now
        standing: list[tuple[Triple, Any, int]] = []
        for x, y, z in route.digs[route.dig_legs.clip(1) == agent["next"] - agent["first"]].tolist():
            block = core.id_at(core.grid.cell_of(address := core.grid.address_at((x, y, z))))
            if core.library.solid[block]:
                standing.append(((x, y, z), address, block))
        if not standing:
            steering.waypoints.rows["is_shut"][agent["next"]] = False
            return
        center, address, block = standing[0]
        position = self._crowd.to_global(center)
        damage, struck_at = self._damage.get(address, (0.0, now))
        damage = damage * (now < struck_at + _SECONDS_TO_HEAL) + navigator.dig_speed * STRIKE_SECONDS
        if damage < (toughness := float(core.library.toughness[block])):
            self._damage[address] = damage, now
            navigator.block_struck.emit(position, damage / toughness)
            return
        self._damage = {key: it for key, it in self._damage.items() if now < it[1] + _SECONDS_TO_HEAL}
        self._damage.pop(address, None)
        steering.waypoints.rows["is_shut"][agent["next"]] = len(standing) > 1
        if planet.set_block(position, "air") and navigator:
            navigator.block_dug.emit(position, core.library.plain_name(block))
