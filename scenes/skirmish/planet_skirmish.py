from collections import Counter

import numpy as np

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.nodes.cover_map import CoverMap
from blocky_planet import BlockAddress, BlockyPlanetError
from godot import Node, Vector3, export, exposed, load
from scenes.demo.player import Player
from scenes.skirmish import photo, ruins
from scenes.skirmish.gunner import Gunner
from scenes.skirmish.skirmish import Skirmish

_ARENA_RADIUS = 24.0
_PLAYER_START, _SQUAD_LINE, _SQUAD_WIDTH = (-1, 11), -12, 16
_SHOTS_PER_TOUGHNESS = 5


class Demolition:
    """Lets a fight's shots and grenades break a planet."""

    def __init__(self, planet: BlockyPlanet, fight: Skirmish) -> None:
        self._planet = planet
        self._shots: Counter[BlockAddress] = Counter()
        fight.level_shot.connect(self._chip)
        fight.exploded.connect(self._crater)

    def _chip(self, position: Vector3, direction: Vector3) -> None:
        inside, core = position + direction * 0.01, self._planet.core
        block = core.grid.address_at(tuple(self._planet.to_local(inside)))
        self._shots[block] += 1
        worn, odd_shots = divmod(self._shots[block], _SHOTS_PER_TOUGHNESS)
        if not odd_shots:
            info = self._planet.block_info(core.get_block(block))
            if info["solid"] and worn >= info["toughness"]:
                del self._shots[block]
                self._planet.set_block(inside, "air")

    def _crater(self, position: Vector3, radius: float) -> None:
        self._planet.blast(position, radius)


@exposed
class PlanetSkirmish(Node):
    """Starts and ends the demo's fight."""

    planet = export(BlockyPlanet)
    player = export(Player)
    squad_size = export(int, 5, range=(1, 16), doc="How many soldiers fight the player.")

    fight: Skirmish | None = None

    def toggle(self) -> None:
        try:
            self.end() if self.fight else self.begin()
        except BlockyPlanetError as error:
            self._say(f"No fight: {error}.")

    def _physics_process(self, delta: float) -> None:
        # Before the gunner's turn. An impact may have destroyed the planet.
        if not self.fight:
            self.set_physics_process(False)
        elif not (self._battlefield and self._battlefield.is_inside_tree()):
            self.end()

    async def pose_for_a_picture(self) -> None:
        assert self.fight and self.player
        await photo.catch_the_action(self.fight, self.gunner, self.player)

    def begin(self) -> None:
        planet, player = self.planet, self.player
        assert planet and player, "the PlanetSkirmish needs a planet and a player"
        self._site = _ruins_of(planet, player.global_position)
        self._cover_map, self.fight = CoverMap(), Skirmish()
        self._cover_map.source, self.fight.cover_map = planet, self._cover_map
        self.gunner: Gunner = load("res://scenes/skirmish/gunner.tscn").instantiate()
        for node in (self._cover_map, self.fight, self.gunner):
            self.add_child(node)
        self._demolition = Demolition(planet, self.fight)
        self.fight.fired.connect(self._sound_shot)
        self._battlefield = planet
        self.set_physics_process(True)
        self._cover_map.ensure(self.place(0, 0), _ARENA_RADIUS)
        across = (np.arange(self.squad_size) + 0.5) / self.squad_size - 0.5
        squad = [self.place(share * _SQUAD_WIDTH, _SQUAD_LINE) for share in across]
        self.gunner.begin(self.fight, player, self.place(*_PLAYER_START), squad)
        self._say("Left click shoots. Hold Ctrl to crouch behind a wall. G ends the fight.")

    def end(self) -> None:
        assert self.fight
        self.gunner.end()
        for node in (self.gunner, self.fight, self._cover_map):
            node.queue_free()
        self.fight = None
        self._say("The fight is over.")

    def place(self, right: float, back: float) -> Vector3:
        """A global point on the ground as it is now, so many blocks from the middle of the ruins."""
        assert self.planet
        direction = Vector3(*self._site.place(right, back).tolist())
        return self.planet.surface_point(self.planet.global_basis * direction)

    def _sound_shot(self, position: Vector3) -> None:
        self.get_tree().call_group("sounds", "shoot", position)

    def _say(self, text: str) -> None:
        self.get_tree().call_group("messages", "say", text)


def _ruins_of(planet: BlockyPlanet, near: Vector3) -> ruins.Site:
    """A planet gets them once, and its save remembers where."""
    core, saved = planet.core, planet.saved_state.get("ruins")
    if isinstance(saved, Vector3):
        site = ruins.site_at(core, np.array(tuple(saved)))
        if ruins.is_built(core, site):
            return site
    site = ruins.site_at(core, ruins.find_site(core, np.array(planet.to_core(near))))
    ruins.build(core, site)
    planet.saved_state["ruins"] = Vector3(*site.center.tolist())
    return site
