"""The resource that scatters a structure over a planet."""

from pathlib import PurePosixPath

from addons.blocky_planet.runtime.common.export_options import bounded
from addons.blocky_planet.runtime.common.name_exports import BIOMES, some_of
from addons.blocky_planet.runtime.placement.structure_builder import FILE_FILTER, remembered_structure
from blocky_planet import StructureRule
from blocky_planet.terrain.rules import MAX_DEPTH, MAX_HEIGHT, MAX_SPACING, MIN_SPACING
from godot import PROPERTY_HINT_FILE_PATH, Resource, export, exposed


def _depth(doc: str) -> int:
    return bounded(0, "Where", (0, 256), "blocks", doc, limits=(0, MAX_DEPTH))


@exposed(tool=True, global_name=True, icon="../icons/planet_structure_rule.svg")
class PlanetStructureRule(Resource):
    """Makes copies of a structure part of the terrain. Add it to a BlockyPlanet's structure_rules.

    Copies never overlap. Where two would, that of the earlier rule is built.
    """

    file = export(
        str,
        hint=PROPERTY_HINT_FILE_PATH,
        hint_string=FILE_FILTER,
        doc="Any file that a BlockStructure builds, of up to 256 blocks a side.",
    )
    name = export(
        str, doc="The copies' places follow this and the planet's seed. If empty, the file's name does."
    )
    spacing = bounded(
        StructureRule.spacing,
        "Where",
        (MIN_SPACING, 512),
        "blocks",
        "Each square plot of this side has one site, anywhere in it. No plot is narrower than the structure.",
        limits=(MIN_SPACING, MAX_SPACING),
    )
    chance = bounded(
        StructureRule.chance, "Where", (0, 1), "", "The share of the sites that are used.", hard=True
    )
    biomes = export(
        list[str],
        group="Where",
        doc="Those that it stands in or lies under. It stands in the sea only if that is named.",
        **some_of(BIOMES),
    )
    min_depth = _depth("The least that it is sunk by. With 0, it stands on the ground.")
    max_depth = _depth("The most that it is sunk by.")
    max_rise = bounded(
        StructureRule.max_rise,
        "Where",
        (0, 16),
        "blocks",
        "The most that the ground under it may rise. It rests on the lowest.",
        limits=(0, MAX_HEIGHT),
    )
    clears_air = export(
        bool, True, group="Placing", doc="Its air replaces the ground, so that rooms are empty."
    )
    random_turns = export(
        bool, True, group="Placing", doc="Turns each copy by a random number of quarter turns."
    )


def structure_rule_of(rule: PlanetStructureRule) -> StructureRule:
    return StructureRule(
        remembered_structure(rule.file),
        name=rule.name or PurePosixPath(rule.file).stem,
        spacing=rule.spacing,
        chance=rule.chance,
        biomes=list(rule.biomes),
        depth=(rule.min_depth, rule.max_depth),
        max_rise=rule.max_rise,
        clears_air=rule.clears_air,
        random_turns=rule.random_turns,
    )
