"""A kind of block, and what it is like in each of its states."""

import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Any

from blocky_planet import checks
from blocky_planet.blocks import models, states
from blocky_planet.blocks.models import BlockModel
from blocky_planet.blocks.states import COLOR, FIXED_STATES, SIDES, WORD, State
from blocky_planet.checks import Triple
from blocky_planet.errors import BlockyPlanetError

MAX_LIGHT = 15
STONE_DENSITY, MAX_DENSITY = 2700.0, 1e9
MAX_VARIANTS = 1024
"""Of one type: combinations of states, or colours."""
_CHANGED_BY_STATES = "look side top bottom front model solid light light_color shelter attachment"


class Look(IntEnum):
    """How a block is drawn, from the clearest to the densest. Each look is one surface of a mesh."""

    LIQUID = 0
    BLENDED = 1
    CUTOUT = 2
    OPAQUE = 3


class Shelter(IntEnum):
    """What a block shelters an NPC from."""

    AUTOMATIC = 0
    """A solid block stops bullets, and blocks sight too if it is opaque."""
    SIGHT_AND_BULLETS = 1
    SIGHT = 2
    BULLETS = 3
    NOTHING = 4


class Attachment(IntEnum):
    """Which neighbour takes a block along when it is dug."""

    NONE = 0
    GROUND = 1
    """The block under it."""
    WALL = 2
    """The block behind it, which it faces away from."""


@dataclass(frozen=True)
class BlockType:
    """A kind of block.

    Attributes:
        name: Lower-case letters, digits and underscores.
        side: A texture's name; the block's own by default. `top` and `front` default to that, and `bottom`
            to `top`.
        solid: Whether bodies and rays stop at it. A liquid or a plant never is.
        plant: Drawn as two crossed sheets.
        light: How far it shines, from 0 to 15 blocks.
        light_color: Red, green and blue from 0 to 1. By default it is the planet's lamp colour.
        material: What it is made of, such as "stone" or "wood".
        toughness: How well it stands up to blasts. Dirt has 1, and infinity never breaks.
        density: In kg/m³ of its cell, for gravity from mass. Water has 1,000, and stone 2,700.
        shelter: For cover. Leaves only block sight, and glass only stops bullets.
        model: Its shape, if it is not a cube.
        arm: What it reaches out to the north to join a neighbour, as a fence does. Each side gets a state.
        states: The values of each state, with the default first. None gives those of `facing`, `half`,
            `axis` and `part`, and else false and true.
        when: What differs in some states, as in `{"open=true": {"model": ...}}`. Later entries win. The
            key "color" stands for any colour.
        colors: How many colours it can have on one planet, through the state `color`.
        climbable: Whether characters climb it, as they do a ladder.
        slides: Whether it runs off edges, as sand does, while the planet's collapse is on.
    """

    name: str
    look: Look = Look.OPAQUE
    _: KW_ONLY
    side: str = ""
    top: str = ""
    bottom: str = ""
    front: str = ""
    solid: bool = True
    plant: bool = False
    light: int = 0
    light_color: Triple | None = None
    material: str = "stone"
    toughness: float = 3.0
    density: float = STONE_DENSITY
    shelter: Shelter = Shelter.AUTOMATIC
    model: BlockModel | None = None
    arm: BlockModel | None = None
    states: Mapping[str, Any] = field(default_factory=dict, hash=False)
    when: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, hash=False)
    colors: int = 0
    attachment: Attachment = Attachment.NONE
    climbable: bool = False
    slides: bool = False

    def __post_init__(self) -> None:
        name = self.name
        if not (isinstance(name, str) and WORD.fullmatch(name)) or name == "air":
            raise BlockyPlanetError(
                "a block's name must be 1 to 64 lower-case letters, digits and underscores, "
                f"and not 'air'; it cannot be {name!r}"
            )
        for what, kind in (("look", Look), ("shelter", Shelter), ("attachment", Attachment)):
            if (value := getattr(self, what)) not in tuple(kind):
                raise BlockyPlanetError(f"the {what} of {name} must be a {kind.__name__}, not {value!r}")
        self._check_models()
        settled = {
            "shelter": Shelter(self.shelter),
            "look": Look.CUTOUT if self.plant else Look(self.look),
            "attachment": Attachment.GROUND if self.plant else Attachment(self.attachment),
            "solid": bool(self.solid) and not self.plant and self.look != Look.LIQUID,
            "light": checks.whole_number(f"the light of {name}", self.light, 0, MAX_LIGHT),
            "light_color": self._checked_light_color(),
            "toughness": checks.number(f"the toughness of {name}", self.toughness, 0, math.inf),
            "density": checks.number(f"the density of {name}", self.density, 0, MAX_DENSITY),
            "colors": checks.whole_number(f"the colors of {name}", self.colors, 0, MAX_VARIANTS),
            "states": self._checked_states(),
        }
        for what, value in settled.items():
            object.__setattr__(self, what, value)
        if self.attachment == Attachment.WALL and "facing" not in self.states:
            raise BlockyPlanetError(f"{name} hangs on the wall behind it, so it needs the state facing")
        self._overrides  # noqa: B018

    @property
    def blocks_sight(self) -> bool:
        if self.shelter == Shelter.AUTOMATIC:
            return self.solid and self.look == Look.OPAQUE
        return self.shelter in (Shelter.SIGHT_AND_BULLETS, Shelter.SIGHT)

    @property
    def stops_bullets(self) -> bool:
        if self.shelter == Shelter.AUTOMATIC:
            return self.solid
        return self.shelter in (Shelter.SIGHT_AND_BULLETS, Shelter.BULLETS)

    @property
    def textures(self) -> tuple[str, str, str, str]:
        """The side, top, bottom and front textures."""
        side = self.side or self.name
        top = self.top or side
        return side, top, self.bottom or top, self.front or side

    @cached_property
    def variants(self) -> tuple["Variant", ...]:
        """One for each combination of its states, the default first. Then the same with a colour, if any."""
        combinations = [
            dict(zip(self.states, values, strict=True)) for values in itertools.product(*self.states.values())
        ]
        tints = (False, True) if self.colors else (False,)
        return tuple(self._variant(state, is_tinted) for is_tinted in tints for state in combinations)

    def full_name(self, state: State) -> str:
        """Defaults are left out, so that a type can gain a state and still match what was saved."""
        defaults = self.states
        shown = {key: text for key, text in state.items() if key == COLOR or text != defaults[key][0]}
        return states.spell(self.name, shown)

    def check_state(self, state: State) -> None:
        for key, text in state.items():
            if key == COLOR and self.colors:
                if not states.HEX_COLOR.fullmatch(text):
                    raise BlockyPlanetError(f"a color is six hex digits such as '52c1bb', not {text!r}")
            elif key not in self.states:
                known = ", ".join([*self.states, *[COLOR][: self.colors]])
                hint = f"its states are {known}" if known else "it has none"
                raise BlockyPlanetError(f"{self.name} has no state {key!r}; {hint}")
            elif text not in self.states[key]:
                values = ", ".join(self.states[key])
                raise BlockyPlanetError(f"the {key} of {self.name} must be one of {values}, not {text!r}")

    def _variant(self, state: State, is_tinted: bool) -> "Variant":
        pairs = {*state.items(), *[(COLOR, "")][:is_tinted]}
        matched = tuple(index for index, (wanted, _) in enumerate(self._overrides) if wanted <= pairs)
        if matched not in self._changed:
            changes = {key: value for index in matched for key, value in self._overrides[index][1].items()}
            self._changed[matched] = replace(self, when={}, **changes)
        return Variant(self.full_name(state), state, is_tinted, self, self._changed[matched])

    @cached_property
    def _changed(self) -> dict[tuple[int, ...], "BlockType"]:
        return {(): self}

    @cached_property
    def _overrides(self) -> list[tuple[set[tuple[str, str]], Mapping[str, Any]]]:
        if not (isinstance(self.when, Mapping) and all(isinstance(it, Mapping) for it in self.when.values())):
            raise BlockyPlanetError(f"`when` of {self.name} must map states to what differs in them")
        overrides = []
        for condition, changes in self.when.items():
            wanted = {key.strip(): text.strip() for key, _, text in _pairs(str(condition))}
            try:
                self.check_state({key: text for key, text in wanted.items() if (key, text) != (COLOR, "")})
            except BlockyPlanetError as error:
                raise BlockyPlanetError(
                    f"a variant's `when` must be like 'open=true', but is {condition!r}: {error}"
                ) from None
            if wanted.get(COLOR):
                raise BlockyPlanetError(f"all colours of {self.name} are alike: write 'color' with no value")
            if fixed := sorted(set(changes).difference(_CHANGED_BY_STATES.split())):
                raise BlockyPlanetError(f"a state of {self.name} cannot change its {fixed[0]}")
            overrides.append((set(wanted.items()), changes))
        return overrides

    def _check_models(self) -> None:
        if not all(model is None or isinstance(model, BlockModel) for model in (self.model, self.arm)):
            raise BlockyPlanetError(f"the model and the arm of {self.name} must be BlockModels")
        if self.arm and not self.model:
            raise BlockyPlanetError(f"{self.name} has an arm, so it needs a model for its middle too")
        if self.model and (self.plant or self.look == Look.LIQUID):
            raise BlockyPlanetError(f"{self.name} is a plant or a liquid, and those cannot have a model")

    def _checked_light_color(self) -> Triple | None:
        if self.light_color is None:
            return None
        what = f"the light_color of {self.name}"
        red, green, blue = (checks.number(what, it, 0, 1) for it in checks.point(what, self.light_color))
        return red, green, blue

    def _checked_states(self) -> dict[str, tuple[str, ...]]:
        if not isinstance(self.states, Mapping):
            raise BlockyPlanetError(f"the states of {self.name} must be a dict, such as {{'open': None}}")
        checked = {}
        for key, given in {**self.states, **dict.fromkeys(SIDES if self.arm else ())}.items():
            if not (isinstance(key, str) and WORD.fullmatch(key)) or key == COLOR:
                raise BlockyPlanetError(f"{key!r} cannot name a state of {self.name}")
            if given is None:
                given = FIXED_STATES.get(key, states.SWITCH)
            is_listed = isinstance(given, Iterable) and not isinstance(given, str)
            values = (
                tuple(map(states.text_of, itertools.islice(given, MAX_VARIANTS + 1))) if is_listed else ()
            )
            if not (values and all(map(WORD.fullmatch, values)) and len(set(values)) == len(values)):
                raise BlockyPlanetError(
                    f"the {key} of {self.name} needs a list of different values, each of lower-case "
                    "letters, digits and underscores"
                )
            if values != FIXED_STATES.get(key, values):
                raise BlockyPlanetError(f"the {key} of {self.name} must be {', '.join(FIXED_STATES[key])}")
            checked[key] = values
        if 0 < len(checked.keys() & SIDES) < len(SIDES):
            raise BlockyPlanetError(f"{self.name} needs all of the states {', '.join(SIDES)}, or none")
        if len(checked) > states.MAX_STATES or math.prod(map(len, checked.values())) > MAX_VARIANTS:
            raise BlockyPlanetError(
                f"{self.name} may have at most {states.MAX_STATES} states, in {MAX_VARIANTS:,} combinations"
            )
        return checked


def _pairs(condition: str) -> list[tuple[str, str, str]]:
    return [pair.partition("=") for pair in condition.split(",")]


@dataclass(frozen=True, eq=False)
class Variant:
    """A block type in one combination of its states.

    Attributes:
        name: Its full name, without the colour.
        is_tinted: Whether it stands for all the colours of that combination.
        block: The type with all that `when` changes in this state.
    """

    name: str
    state: State
    is_tinted: bool
    type: BlockType
    block: BlockType

    @cached_property
    def axes(self) -> models.Axes:
        state = self.state
        facing = SIDES.index(state.get("facing", "north"))
        return models.axes_for(facing, state.get("half") == "top", state.get("axis", "y"))

    @cached_property
    def model(self) -> BlockModel | None:
        """As it lies in the cell, with its arms. A cube has none."""
        block = self.block
        if block.model is None:
            return None
        model = models.oriented(block.model, self.axes)
        for facing, side in enumerate(SIDES):
            if block.arm and self.state[side] == "true":
                model += models.oriented(block.arm, models.axes_for(facing))
        return models.shared(model)

    @cached_property
    def turned_name(self) -> str:
        return self.type.full_name(states.turned(self.state))
