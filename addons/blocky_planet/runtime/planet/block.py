"""One block of a planet node, seen in the scene's space."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from addons.blocky_planet.runtime.common.conversion import triple
from addons.blocky_planet.runtime.common.groups import CHARACTER_GROUP
from addons.blocky_planet.runtime.common.lookup import members_of
from addons.blocky_planet.runtime.saves.state import Packer, unpack
from blocky_planet import BlockyPlanetError, Direction, Planet, checks
from blocky_planet.blocks import AIR, BlockBox
from blocky_planet.blocks.models import CUBE
from blocky_planet.character.occupancy import capsule_enters_block
from blocky_planet.grid.cells import Cell
from blocky_planet.grid.outlines import RING
from blocky_planet.util.arrays import Floats
from blocky_planet.world import block_states, placing_states
from blocky_planet.world.records import MAX_DATA_BYTES
from godot import Basis, Color, Dictionary, Transform3D, Vector3

_ROOM_FOR_DATA = MAX_DATA_BYTES - 32
# In the order of `Grid.corners`.
_CORNERS = np.array([(x, y, z) for y in (0, 1) for x, z in RING])


def local_state(node: Any, state: Any) -> dict[str, Any] | None:
    """A state as the core takes it."""
    if state is None:
        return None
    if not isinstance(state, Mapping | Dictionary):
        raise BlockyPlanetError(f'a state must be a Dictionary such as {{"open": true}}, not {state!r}')
    local = dict(state)
    for key, value in local.items():
        if isinstance(value, Color):
            local[key] = value.clamp().to_html(False)
        elif key in block_states.DIRECTIONS and not isinstance(value, str):
            local[key] = triple(node.global_basis.inverse() * Vector3(*checks.unit_vector(key, value)))
    return local


def global_state(state: dict[str, Any], basis: Basis) -> dict[str, Any]:
    """A state of the core's as the node gives it. `basis` is the planet's."""
    directions = {key: basis * Vector3(*state[key]) for key in state.keys() & block_states.DIRECTIONS}
    return state | directions | ({"color": Color.html(state["color"])} if "color" in state else {})


def placing_state(node: Any, name: str, hit: Any, direction: Vector3) -> dict[str, Any]:
    library = node.core.library
    if not (isinstance(hit, Mapping | Dictionary) and "position" in hit and "normal" in hit):
        raise BlockyPlanetError("hit must be what raycast gives when it meets a block")
    if (block := library.id_of(name)) == AIR:
        return {}
    normal, view = (triple(node.runtime.local_direction(it)) for it in (hit["normal"], direction))
    state = placing_states.placing_state(
        library.variant_of(block).type, node.to_core(hit["position"]), normal, view
    )
    return global_state(state, node.global_basis)


def transform_of(planet: Planet, cell: Cell, block: int) -> Transform3D:
    """In the planet's space."""
    axes = block_states.facing_frame(planet.library, planet.grid.layout, cell, block)
    center = planet.grid.center(planet.grid.address_of(cell)).tolist()
    return Transform3D(Basis(*(Vector3(*axis) for axis in axes)), Vector3(*center))


class PlanetBlock:
    """The block round a global point, as it is when this is made."""

    def __init__(self, node: Any, position: Vector3) -> None:
        self._node, point = node, node.runtime.local_point("position", position)
        data = node.runtime.data()
        self._planet: Planet = data.planet
        self._address = self._planet.grid.address_at(point)
        self.cell = self._planet.grid.cell_of(self._address)
        self._id: int = data.block_cache.id_at(point)

    @property
    def full_name(self) -> str:
        return self._planet.library.names[self._id]

    def state(self) -> dict[str, Any]:
        state = block_states.state_at(self._planet.library, self._planet.grid.layout, self.cell, self._id)
        return global_state(state, self._node.global_basis)

    def parts_for(self, name: str, state: Any) -> dict[Cell, int]:
        planet, local = self._planet, local_state(self._node, state)
        return planet.parts_of(
            self.cell, block_states.id_at(planet.library, planet.grid.layout, self.cell, name, local)
        )

    def data(self) -> Dictionary:
        return unpack(self._planet.get_block_data(self._address))

    def set_data(self, data: Any) -> None:
        if not isinstance(data, Mapping | Dictionary):
            raise BlockyPlanetError(f"a block's data must be a Dictionary, not {data!r}")
        packer = Packer(_ROOM_FOR_DATA)
        packed = packer.pack(Dictionary(data), "data")
        if left_out := packer.left_out():
            raise BlockyPlanetError(
                f"a block holds up to {MAX_DATA_BYTES >> 10} KiB of plain values, "
                f"so its data stays as it was: {left_out}"
            )
        self._planet.set_block_data(self._address, packed)

    def open_unrecorded(self) -> bool:
        """For an NPC, whose door is no step of the player's to undo."""
        has_changed = self._planet.set_parts(self.parts_for(self.full_name, {"open": True}), recorded=False)
        self._node.runtime.announce_changes()
        return has_changed

    def local_transform(self) -> Transform3D:
        return transform_of(self._planet, self.cell, self._id)

    def neighbors(self) -> list[Floats]:
        grid = self._planet.grid
        return [grid.center(other) for way in Direction for other in grid.neighbors(self._address, way)]

    def neighbor_towards(self, direction: Vector3) -> Floats:
        wanted = np.array(triple(self._node.runtime.local_direction(direction)))
        center = self._planet.grid.center(self._address)
        return max(self.neighbors(), key=lambda it: float((it - center) @ wanted / math.dist(it, center)))

    def is_occupied(self) -> bool:
        return not self._planet.library.full[self._id] and self._is_reached(self.cell, CUBE.boxes)

    def would_trap(self, ids: Mapping[Cell, int]) -> bool:
        """Whether a character is where these blocks are solid. A door may always swing, or it could stick."""
        library = self._planet.library
        for cell, new in ids.items():
            if new != AIR and library.solid[new]:
                old, variant = self._planet.id_at(cell), library.variant_of(new)
                swings = library.kinds[old] == library.kinds[new] and "open" in variant.state
                if not (library.full[old] or swings) and self._is_reached(
                    cell, (variant.model or CUBE).boxes
                ):
                    return True
        return False

    def _is_reached(self, cell: Cell, boxes: tuple[BlockBox, ...]) -> bool:
        node, grid = self._node, self._planet.grid
        if not (characters := members_of(CHARACTER_GROUP, node)):
            return False
        corners = grid.corners(grid.address_of(cell))
        center = node.to_global(Vector3(*corners.mean(axis=0).tolist()))
        span = 1 + math.dist(corners[4], corners[6]) + math.dist(corners[5], corners[7])
        return any(
            capsule_enters_block(node.to_core(feet), node.to_core(head), radius, _corners_of(box, corners))
            for feet, head, radius in (character.runtime.capsule() for character in characters)
            if feet.distance_to(center) < span + radius + feet.distance_to(head)
            for box in boxes
        )


def between_corners(corners: Floats, points: Floats) -> Floats:
    """Places points of the unit cell between a block's corners, as `Grid.corners` gives those."""
    placed: Floats = (1 - np.abs(points[:, None] - _CORNERS)).prod(axis=2) @ corners
    return placed


def _corners_of(box: BlockBox, of_cell: Floats) -> list[Any]:
    """In the order of the cell's own."""
    corners: list[Any] = between_corners(of_cell, np.where(_CORNERS, box.high, box.low)).tolist()
    return corners
