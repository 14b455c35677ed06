"""Opens the doors that stand in an NPC's way."""

from typing import Any

from addons.blocky_planet.runtime.npc.crowd import Crowd
from addons.blocky_planet.runtime.planet.block import PlanetBlock
from blocky_planet.npcs.steering import Steering
from blocky_planet.npcs.steering.agents import FOLLOWING
from blocky_planet.tactics.routing import Move
from blocky_planet.tactics.walking.doors import doors_in_way


def open_doors(crowd: Crowd, steering: Steering, row: int, navigator: Any) -> None:
    """Those of its present leg and of the next that are shut now, whatever they were when it planned."""
    agent, planet = steering.agents[row], crowd.map.runtime.source_node()
    if agent["mode"] != FOLLOWING:
        return
    core, body = planet.core, steering.orders[row].abilities.body
    ahead = steering.waypoints.rows[agent["next"] - 1 : min(agent["next"] + 1, agent["last"]) + 1]
    points, doors = list(map(tuple, ahead["position"].tolist())), []
    for leg in range(1, len(ahead)):
        if ahead["move"][leg] == Move.OPEN:
            doors += doors_in_way(core, body, points[leg - 1], points[leg])
    for position in [crowd.to_global(core.grid.center(core.grid.address_of(cell))) for cell in doors]:
        # A signal may have freed the NPC or the planet, or have replaced the door.
        is_shut = planet and planet.get_block_state(position).get("open") is False
        if is_shut and PlanetBlock(planet, position).open_unrecorded() and navigator:
            navigator.door_opened.emit(position)
