"""Joins a planet's collapse, blasts and buoyancy to its node, and to the list of bodies that they share."""

from typing import Any

from addons.blocky_planet.runtime.collapse.controller import CollapseController
from addons.blocky_planet.runtime.common.groups import PIECE_GROUP
from addons.blocky_planet.runtime.gravity.blasts import Blast
from addons.blocky_planet.runtime.gravity.buoyancy import Buoyancy
from blocky_planet.checks import Triple
from godot import Node3D, Vector3, load

_BODY_LIST = "res://addons/blocky_planet/runtime/gravity/body_list.gd"
_SHARE_OF_THE_BUDGET = 0.5


class PlanetPhysics:
    """`data` and `view` are the planet's PlanetData and PlanetView. `parent` takes the pieces' bodies."""

    def __init__(self, node: Any, data: Any, view: Any, parent: Node3D) -> None:
        self._node, self._data, self._view, self._parent = node, data, view, parent
        self._bodies = load(_BODY_LIST).new(node, float(data.planet.grid.ceiling))
        self._buoyancy = Buoyancy(node, data.planet, self._bodies)
        self._controller: CollapseController | None = None

    def update(self) -> None:
        """Call it before the frame's meshes are updated, so that blocks and bodies change places at once."""
        node = self._node
        if (controller := self._collapse()) and node.can_process():
            controller.update(
                node.get_process_delta_time(), node.frame_budget_ms / 1000 * _SHARE_OF_THE_BUDGET
            )

    def end_frame(self) -> None:
        if self._controller:
            self._controller.drop_landed()

    def finish(self) -> None:
        if controller := self._collapse():
            controller.finish()

    def push_bodies(self, center: Triple, radius: float, power: float) -> None:
        blast = Blast(Vector3(*center), float(radius), float(power))
        for body in self._bodies.loose_near(self._node.to_global(blast.center), blast.reach):
            if not (body.is_in_group(PIECE_GROUP) and self._parent.is_ancestor_of(body)):
                blast.push(self._node, body)
        if controller := self._collapse():
            controller.note_blast(blast)

    def close(self) -> None:
        self._bodies.close()
        self._buoyancy.close()
        if self._controller:
            self._controller.close()

    def _collapse(self) -> CollapseController | None:
        if not self._controller and (collapse := self._data.collapse):
            self._controller = CollapseController(
                self._node, self._data.planet, collapse, self._view, self._bodies, self._parent
            )
        return self._controller
