"""States as users give and get them. `facing` and `axis` are directions, so they hold in every sector."""

from collections.abc import Mapping
from typing import Any

from blocky_planet import checks
from blocky_planet.blocks import BlockLibrary, states
from blocky_planet.checks import Triple
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.grid.cells import Cell
from blocky_planet.grid.facing import upright_frame
from blocky_planet.grid.layout import Layout
from blocky_planet.util.vec3 import dot, scaled

DIRECTIONS = ("facing", "axis")
UserState = Mapping[str, Any]


def _ways(layout: Layout, cell: Cell, key: str) -> dict[str, Triple]:
    right, up, back = upright_frame(layout, cell)
    if key == "axis":
        return {"x": right, "y": up, "z": back}
    return {"north": scaled(back, -1.0), "east": right, "south": back, "west": scaled(right, -1.0)}


def spelled(layout: Layout, cell: Cell, state: UserState | None) -> dict[str, str]:
    """Each direction becomes the side of the cell that is nearest to it."""
    if state is not None and not isinstance(state, Mapping):
        raise BlockyPlanetError(f"a state must be a dict such as {{'open': True}}, not {state!r}")
    texts = {}
    for key, value in (state or {}).items():
        if key in DIRECTIONS:
            if isinstance(value, str):
                raise BlockyPlanetError(
                    f"{key} must be a direction, not {value!r}: no compass holds all round a planet"
                )
            wanted, ways = checks.unit_vector(key, value), _ways(layout, cell, key)
            shares = {name: dot(way, wanted) for name, way in ways.items()}
            texts[key] = max(shares, key=lambda name: abs(shares[name]) if key == "axis" else shares[name])
        else:
            text = states.text_of(value)
            texts[str(key)] = text.lower().removeprefix("#") if key == states.COLOR else text
    return texts


def id_at(library: BlockLibrary, layout: Layout, cell: Cell, name: str, state: UserState | None) -> int:
    block = library.id_of(name)
    if state is None:
        return block
    return library.id_with(library.plain_name(block), library.state_of(block) | spelled(layout, cell, state))


def state_at(library: BlockLibrary, layout: Layout, cell: Cell, block: int) -> dict[str, Any]:
    state: dict[str, Any] = {}
    for key, text in library.state_of(block).items():
        if key in DIRECTIONS:
            state[key] = _ways(layout, cell, key)[text]
        else:
            state[key] = text if key == states.COLOR else states.value_of(text)
    return state


def facing_frame(
    library: BlockLibrary, layout: Layout, cell: Cell, block: int
) -> tuple[Triple, Triple, Triple]:
    """Right, up and back of a block, which faces away from its back."""
    right, up, back = upright_frame(layout, cell)
    for _ in range(states.SIDES.index(library.state_of(block).get("facing", "north"))):
        right, back = back, scaled(right, -1.0)
    return right, up, back
