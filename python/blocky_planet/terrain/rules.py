"""What a game adds to a planet's terrain: ores, biomes and structures, as plain descriptions."""

import hashlib
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple

from blocky_planet import checks
from blocky_planet.blocks import BlockLibrary
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.util.arrays import Blocks

BUILT_IN_BIOMES = (
    *("ocean", "frozen_ocean", "beach", "desert", "mesa", "plains", "forest", "taiga", "tundra"),
    *("ice_cap", "mountains", "mare", "highlands"),
)
TREES = ("oak", "pine", "palm", "cactus", "ice_spike", "outcrop")
MOST_RULES, MOST_PLANTS = 64, 8
MAX_DEPTH, MAX_HEIGHT, MAX_TEMPERATURE = 16384, 512, 100
MAX_VEIN_SIZE, MAX_VEINS = 256, 256
MIN_SPACING, MAX_SPACING = 2, 4096
MIN_PATCH, MAX_PATCH = 4, 4096
_NAME = re.compile(r"[a-z0-9_]{1,64}")
_WHERE = ("within", "temperature", "moisture", "height", "coverage", "patch_size")


def checked_names(what: str, value: Any) -> tuple[str, ...]:
    """One name may stand for a list of one."""
    names = [value] if isinstance(value, str) or not isinstance(value, Iterable) else list(value)
    if not all(isinstance(name, str) and name for name in names):
        raise BlockyPlanetError(f"{what} must be a list of names, none of them empty, not {value!r}")
    return tuple(map(str, names))


def checked_range(what: str, value: Any, low: float, high: float, check: Any = checks.number) -> Any:
    checks.pair(what, value)
    start, end = (check(f"each end of {what}", it, low, high) for it in value)
    if start > end:
        raise BlockyPlanetError(f"{what} must run from low to high, not from {start:g} to {end:g}")
    return start, end


def _checked_block(what: str, value: Any) -> str:
    if not (isinstance(value, str) and value):
        raise BlockyPlanetError(f"{what} must be the name of a block, not {value!r}")
    return str(value)


class Rule:
    """The base of the frozen dataclasses here."""

    def settle(self, **checked: Any) -> None:
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def choices(self) -> dict[str, Any]:
        """The fields that differ from their defaults. So a field that is added later changes no digest."""
        values = ((it, getattr(self, it.name)) for it in fields(self))  # type: ignore[arg-type]
        return {it.name: value for it, value in values if value != it.default}


@dataclass(frozen=True)
class Ore(Rule):
    """Veins of one block in the ground.

    Attributes:
        block: What the veins are made of. "air" makes pockets.
        replaces: The blocks that a vein takes the place of.
        depth: The least and the most blocks between a vein's block and the surface over it.
        vein_size: Blocks in each vein.
        frequency: Veins in 16 x 16 x 16 blocks, on average.
        biomes: Those that it lies under. With none, it lies under all.
    """

    block: str
    _: KW_ONLY
    replaces: Sequence[str] = ("stone", "basalt")
    depth: tuple[int, int] = (0, MAX_DEPTH)
    vein_size: int = 8
    frequency: float = 2.0
    biomes: Sequence[str] = ()

    def __post_init__(self) -> None:
        of = f"of the ore {_checked_block('an ore', self.block)!r}"
        self.settle(
            replaces=checked_names(f"`replaces` {of}", self.replaces),
            depth=checked_range(f"the depth {of}", self.depth, 0, MAX_DEPTH, checks.whole_number),
            vein_size=checks.whole_number(f"the vein_size {of}", self.vein_size, 1, MAX_VEIN_SIZE),
            frequency=checks.number(f"the frequency {of}", self.frequency, 0, MAX_VEINS),
            biomes=checked_names(f"the biomes {of}", self.biomes),
        )
        if not self.replaces:
            raise BlockyPlanetError(f"the ore {self.block!r} replaces no block; name one, such as 'stone'")


@dataclass(frozen=True)
class Biome(Rule):
    """Changes the built-in biome of that name, or adds a new one. What is left as None stays as it was.

    Attributes:
        surface: The top block of the ground.
        soil: The three blocks under that.
        plants: The share of the ground that each block grows on, such as {"tall_grass": 0.3}.
        tree: One of TREES, or "none".
        tree_density: With a `tree`, the share of the plots of 5 x 5 blocks that have one.
        trunk: The block that takes the place of a tree's trunk, or of all of one that has no leaves.
        leaves: The same for its leaves.
        within: The built-in biomes that a new one may take land from. With none, it may take any dry land.
        temperature: A range in °C.
        moisture: A range within 0 and 1.
        height: A range for the ground, in metres above sea level.
        coverage: The share of the land that fits which it takes, in patches about `patch_size` metres wide.
    """

    name: str
    _: KW_ONLY
    surface: str | None = None
    soil: str | None = None
    plants: Mapping[str, float] | None = None
    tree: str | None = None
    tree_density: float = 0.3
    trunk: str | None = None
    leaves: str | None = None
    within: Sequence[str] = ()
    temperature: tuple[float, float] = (-MAX_TEMPERATURE, MAX_TEMPERATURE)
    moisture: tuple[float, float] = (0, 1)
    height: tuple[float, float] = (-MAX_HEIGHT, MAX_HEIGHT)
    coverage: float = 1.0
    patch_size: float = 48.0

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and _NAME.fullmatch(self.name)):
            raise BlockyPlanetError(
                f"a biome's name must be 1 to 64 lower-case letters, digits and underscores, "
                f"not {self.name!r}"
            )
        of, hot = f"of the biome {self.name!r}", MAX_TEMPERATURE
        for field in ("surface", "soil", "trunk", "leaves"):
            if getattr(self, field) is not None:
                _checked_block(f"the {field} {of}", getattr(self, field))
        if self.tree not in (None, "none", *TREES):
            raise BlockyPlanetError(f"the tree {of} must be {', '.join(TREES)} or none, not {self.tree!r}")
        self.settle(
            plants=None if self.plants is None else _checked_plants(of, self.plants),
            tree_density=checks.number(f"the tree_density {of}", self.tree_density, 0, 1),
            within=checked_names(f"`within` {of}", self.within),
            temperature=checked_range(f"the temperature {of}", self.temperature, -hot, hot),
            moisture=checked_range(f"the moisture {of}", self.moisture, 0, 1),
            height=checked_range(f"the height {of}", self.height, -MAX_HEIGHT, MAX_HEIGHT),
            coverage=checks.number(f"the coverage {of}", self.coverage, 0, 1),
            patch_size=checks.number(f"the patch_size {of}", self.patch_size, MIN_PATCH, MAX_PATCH),
        )
        check_biomes(f"in `within` {of}", self.within, BUILT_IN_BIOMES)
        if self.is_built_in and (given := [name for name in _WHERE if name in self.choices()]):
            raise BlockyPlanetError(
                f"{self.name!r} is a built-in biome, so it takes no {given[0]}. To change a part of it, "
                f"add a biome of a new name with within=[{self.name!r}]"
            )

    @property
    def is_built_in(self) -> bool:
        return self.name in BUILT_IN_BIOMES


def _checked_plants(of: str, plants: Any) -> Mapping[str, float]:
    if not isinstance(plants, Mapping) or len(plants) > MOST_PLANTS:
        raise BlockyPlanetError(
            f"the plants {of} must map at most {MOST_PLANTS} blocks to shares of the ground, such as "
            f"{{'tall_grass': 0.3}}, not {plants!r}"
        )
    shares = {
        _checked_block(f"each plant {of}", name): checks.number(f"the share of {name!r} {of}", share, 0, 1)
        for name, share in plants.items()
    }
    if sum(shares.values()) > 1 + 1e-6:
        raise BlockyPlanetError(f"the shares of the plants {of} add up to {sum(shares.values()):g}, over 1")
    return MappingProxyType(dict(sorted(shares.items())))


def check_biomes(where: str, names: Iterable[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            raise BlockyPlanetError(f"unknown biome {name!r} {where}; the biomes are {', '.join(known)}")


class Template(NamedTuple):
    """A structure on one planet. `cells[x, y, z]` indexes `ids`, and its layer `base` rests on the ground."""

    cells: Blocks
    ids: Sequence[int]
    base: int


@dataclass(frozen=True, kw_only=True)
class SiteRule(Rule, ABC):
    """Where copies of something stand. `StructureRule` says what, and describes these fields."""

    name: str = ""
    spacing: int = 64
    chance: float = 0.5
    depth: tuple[int, int] = (0, 0)
    biomes: Sequence[str] = ()
    max_rise: int = 3
    clears_air: bool = True
    random_turns: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise BlockyPlanetError(f"the name of a structure rule must be a string, not {self.name!r}")
        of = f"of {self.title}"
        self.settle(
            spacing=checks.whole_number(f"the spacing {of}", self.spacing, MIN_SPACING, MAX_SPACING),
            chance=checks.number(f"the chance {of}", self.chance, 0, 1),
            depth=checked_range(f"the depth {of}", self.depth, 0, MAX_DEPTH, checks.whole_number),
            biomes=checked_names(f"the biomes {of}", self.biomes),
            max_rise=checks.whole_number(f"the max_rise {of}", self.max_rise, 0, MAX_HEIGHT),
            clears_air=bool(self.clears_air),
            random_turns=bool(self.random_turns),
        )

    @property
    def title(self) -> str:
        return f"the structure rule {self.name!r}" if self.name else "a structure rule"

    @abstractmethod
    def template(self, library: BlockLibrary) -> Template: ...


@dataclass(frozen=True, kw_only=True)
class TerrainRules(Rule):
    """A planet's `terrain`, with additions. They apply in the order of these fields.

    Attributes:
        biomes: Where several new ones fit, the first wins.
        function: A terrain function, which replaces the preset or changes it.
        ores: A later one can replace an earlier one.
        structures: Where two would overlap, that of the earlier rule is built.
    """

    biomes: Sequence[Biome] = ()
    function: Callable[[Any], Mapping[str, Any]] | None = None
    ores: Sequence[Ore] = ()
    structures: Sequence[SiteRule] = ()

    def __post_init__(self) -> None:
        if self.function is not None and not callable(self.function):
            raise BlockyPlanetError(
                f"terrain other than TerrainRules must be a function, not {self.function!r}"
            )
        self.settle(
            biomes=_checked_rules("biomes", self.biomes, Biome, "Biome"),
            ores=_checked_rules("ores", self.ores, Ore, "Ore"),
            structures=_checked_rules("structures", self.structures, SiteRule, "StructureRule"),
        )
        names = [biome.name for biome in self.biomes]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise BlockyPlanetError(f"two biomes are named {twice!r}")
        for ore in self.ores:
            check_biomes(f"for the ore {ore.block!r}", ore.biomes, self.biome_names)
        for rule in self.structures:
            check_biomes(f"for {rule.title}", rule.biomes, self.biome_names)

    @cached_property
    def biome_names(self) -> tuple[str, ...]:
        return (*BUILT_IN_BIOMES, *(biome.name for biome in self.biomes if not biome.is_built_in))

    @cached_property
    def digest(self) -> str:
        """Of all but the function. It is empty if there is nothing else."""
        lists = [[rule.choices() for rule in rules] for rules in (self.biomes, self.ores, self.structures)]
        text = json.dumps(lists, sort_keys=True, default=dict)
        return hashlib.sha256(text.encode()).hexdigest()[:32] if any(lists) else ""


def _checked_rules(what: str, rules: Any, kind: type, title: str) -> tuple[Any, ...]:
    listed = tuple(rules) if isinstance(rules, Iterable) else (None,)
    if not all(isinstance(rule, kind) for rule in listed):
        raise BlockyPlanetError(f"{what} must be a list of {title}s, not {rules!r}")
    if len(listed) > MOST_RULES:
        raise BlockyPlanetError(f"a planet has at most {MOST_RULES} {what}, not {len(listed)}")
    return listed
