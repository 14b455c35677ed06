"""The resource for an ore of the user's own."""

from addons.blocky_planet.runtime.common.export_options import bounded
from addons.blocky_planet.runtime.common.name_exports import BIOMES, BLOCKS, one_of, some_of
from blocky_planet import Ore
from blocky_planet.terrain.rules import MAX_DEPTH, MAX_VEIN_SIZE, MAX_VEINS
from godot import Resource, export, exposed


def _depth(default: int, doc: str) -> int:
    return bounded(default, "Where", (0, 256), "blocks", doc, limits=(0, MAX_DEPTH))


@exposed(tool=True, global_name=True, icon="../icons/planet_ore.svg")
class PlanetOre(Resource):
    """Veins of one block in the ground. Add it to a BlockyPlanet's ores."""

    block = export(str, doc="A standard block, or one of the planet's custom_blocks.", **one_of(BLOCKS))
    replaces = export(
        list[str], list(Ore.replaces), doc="The blocks that a vein takes the place of.", **some_of(BLOCKS)
    )
    vein_size = bounded(Ore.vein_size, "", (1, MAX_VEIN_SIZE), "blocks", "Of each vein.", hard=True)
    frequency = bounded(
        Ore.frequency,
        "",
        (0, 32),
        "",
        "Veins in 16 x 16 x 16 blocks, on average. The built-in coal has about 3.",
        limits=(0, MAX_VEINS),
    )
    min_depth = _depth(0, "The least ground over it. With 0, it can be in the surface.")
    max_depth = _depth(MAX_DEPTH, "The most ground over it.")
    biomes = export(
        list[str],
        group="Where",
        doc="Those that it lies under. With none, it lies under all.",
        **some_of(BIOMES),
    )


def ore_of(ore: PlanetOre) -> Ore:
    return Ore(
        ore.block,
        replaces=list(ore.replaces),
        depth=(ore.min_depth, ore.max_depth),
        vein_size=ore.vein_size,
        frequency=ore.frequency,
        biomes=list(ore.biomes),
    )
