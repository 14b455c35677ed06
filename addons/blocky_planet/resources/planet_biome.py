"""The resource that changes a biome, or adds one."""

from enum import IntEnum
from typing import Any

from addons.blocky_planet.runtime.common.export_options import bounded
from addons.blocky_planet.runtime.common.name_exports import BIOMES, BLOCKS, one_of, some_of
from blocky_planet import Biome
from blocky_planet.terrain.rules import MAX_HEIGHT, MAX_PATCH, MAX_TEMPERATURE, MIN_PATCH
from godot import PROPERTY_USAGE_EDITOR, Resource, export, exposed

_WHERE = "Where"
_RANGES = ("temperature", "moisture", "height")
_OF_NEW_BIOMES = (
    "within",
    "coverage",
    "patch_size",
    *(f"{end}_{it}" for end in ("min", "max") for it in _RANGES),
)


def _block(group: str, doc: str) -> Any:
    return export(str, group=group, doc=f"{doc} If empty, it stays as it was.", **one_of(BLOCKS))


def _end(default: float, slider: tuple[float, ...], unit: str, doc: str) -> float:
    return bounded(float(default), _WHERE, slider, unit, doc, hard=True)


_DEGREES, _METRES = (-MAX_TEMPERATURE, MAX_TEMPERATURE, 0.5), (-MAX_HEIGHT, MAX_HEIGHT, 1)


@exposed(tool=True, global_name=True, icon="../icons/planet_biome.svg")
class PlanetBiome(Resource):
    """Changes a built-in biome, or adds a new one. Add it to a BlockyPlanet's biomes."""

    class Tree(IntEnum):
        UNCHANGED = 0
        """Those that would grow there anyway."""
        NONE = 1
        OAK = 2
        PINE = 3
        PALM = 4
        CACTUS = 5
        ICE_SPIKE = 6
        OUTCROP = 7
        """A few blocks of crystal."""

    name = export(
        str,
        doc="A built-in biome's name changes that one. Any other, in lower case, makes a new biome.",
        changed="notify_property_list_changed",
        **one_of(BIOMES),
    )
    surface = _block("Ground", "The top block.")
    soil = _block("Ground", "The three blocks under the surface.")
    plants = export(
        dict[str, float],
        group="Growth",
        doc="The share of the ground, from 0 to 1, that each block grows on. Empty keeps the plants, "
        'and "air" alone removes them.',
    )
    tree = export(Tree, group="Growth", doc="The shape of its trees.", changed="notify_property_list_changed")
    tree_density = bounded(
        Biome.tree_density,
        "Growth",
        (0, 1),
        "",
        "With a tree chosen, the share of the plots of 5 x 5 blocks that have one. A thick forest has 0.7.",
        hard=True,
    )
    trunk = _block("Growth", "The block of its trees' trunks.")
    leaves = _block("Growth", "The block of its trees' leaves.")
    within = export(
        list[str],
        group=_WHERE,
        doc="The built-in biomes that a new one takes land from. With none, it takes any dry land.",
        **some_of(BIOMES),
    )
    min_temperature = _end(-MAX_TEMPERATURE, _DEGREES, "°C", "The earth preset has about -4 at its poles.")
    max_temperature = _end(MAX_TEMPERATURE, _DEGREES, "°C", "The earth preset has about 30 at its equator.")
    min_moisture = _end(0, (0, 1), "", "Forests begin at about 0.6.")
    max_moisture = _end(1, (0, 1), "", "Deserts lie under about 0.3.")
    min_height = _end(-MAX_HEIGHT, _METRES, "m", "Of its lowest ground, from sea level.")
    max_height = _end(MAX_HEIGHT, _METRES, "m", "Of its highest ground, from sea level.")
    coverage = _end(
        1, (0, 1), "", "The share that it takes of the land that fits. Under 1, it comes in patches."
    )
    patch_size = bounded(
        Biome.patch_size,
        _WHERE,
        (MIN_PATCH, 256, 1),
        "m",
        "About how wide a patch is.",
        limits=(MIN_PATCH, MAX_PATCH),
    )

    def _validate_property(self, info: dict[str, Any]) -> None:
        is_idle = info["name"] == "tree_density" and self.tree <= PlanetBiome.Tree.NONE
        if is_idle or (info["name"] in _OF_NEW_BIOMES and self.name in BIOMES):
            info["usage"] &= ~PROPERTY_USAGE_EDITOR


def biome_of(biome: PlanetBiome) -> Biome:
    """A built-in biome is where it is, so its hidden properties do not count."""
    where: dict[str, Any] = {}
    if biome.name not in BIOMES:
        where = {it: (getattr(biome, f"min_{it}"), getattr(biome, f"max_{it}")) for it in _RANGES}
        where |= {"within": list(biome.within), "coverage": biome.coverage, "patch_size": biome.patch_size}
    return Biome(
        biome.name,
        surface=biome.surface or None,
        soil=biome.soil or None,
        plants=dict(biome.plants.items()) or None,
        tree=PlanetBiome.Tree(biome.tree).name.lower() if biome.tree else None,
        tree_density=biome.tree_density,
        trunk=biome.trunk or None,
        leaves=biome.leaves or None,
        **where,
    )
