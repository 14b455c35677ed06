"""A planet node's configuration warnings. Finding them generates nothing."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from addons.blocky_planet.resources.block_type import BlockType
from addons.blocky_planet.resources.brush_edits import own_file
from addons.blocky_planet.runtime.common import kernel_compiler
from addons.blocky_planet.runtime.common.groups import PLANET_GROUP
from addons.blocky_planet.runtime.common.lookup import members_of
from addons.blocky_planet.runtime.planet.block_types import for_the_core
from addons.blocky_planet.runtime.planet.terrain_rules import entries_of
from blocky_planet import BlockyPlanetError
from godot import Node, Vector3

SCALE_TOLERANCE = 1e-3


def gather(planet: Any) -> list[str]:
    entries = [entry for entry in entries_of(planet) if entry.problem]
    refused = list(_refused_blocks(planet))
    refused += [f"Mend this: {entry.problem}." for entry in entries if not entry.is_unfinished]
    others = [other for other in members_of(PLANET_GROUP, planet) if other != planet]
    found = [*refused, *_unfinished_blocks(planet), *_about_the_node(planet), *_about_files(planet, others)]
    found += [f"Fill in or remove this: {entry.problem}." for entry in entries if entry.is_unfinished]
    found += _about_its_system(planet)
    if planet.preview and kernel_compiler.is_compiling():
        found.append(f"{kernel_compiler.MESSAGE} The preview appears by itself afterwards.")
    if planet.runtime.failure and not refused:
        found.append(_about_failure(planet, planet.runtime.failure))
    if data := planet.runtime.made_data:
        found += data.brush_loader.problems
        advice = "Change its ranges, or the preset."
        found += [
            f"This planet has little or none of the biome '{it}'. {advice}" for it in data.absent_biomes
        ]
    return found


def _about_failure(planet: Any, failure: Exception) -> str:
    """The addon's own errors about a terrain_script all name it, or its terrain function."""
    is_ours = isinstance(failure, BlockyPlanetError)
    cause = str(failure) if is_ours else f"{type(failure).__name__}: {failure}"
    has_rules = planet.biomes or planet.ores or planet.structure_rules
    is_of_script = planet.terrain_script and not (has_rules and is_ours and "terrain" not in cause)
    remedy = " Mend terrain_script and save it, or clear that property." if is_of_script else ""
    return f"This planet cannot be made: {cause}.{remedy}"


def _refused_blocks(planet: Any) -> Iterator[str]:
    names: Counter[str] = Counter()
    for index, block in enumerate(planet.custom_blocks):
        if isinstance(block, BlockType):
            try:
                names[for_the_core(block)[0].name] += 1
            except BlockyPlanetError as error:
                yield f"Mend entry {index} of custom_blocks: {error}."
    for name, count in names.items():
        if count > 1:
            yield f"{count} custom blocks are named '{name}'. Give each a name of its own."


def _unfinished_blocks(planet: Any) -> Iterator[str]:
    for index, block in enumerate(planet.custom_blocks):
        if not isinstance(block, BlockType):
            yield f"Entry {index} of custom_blocks holds no BlockType. Give it one, or remove the entry."
        elif block.drawn and not (block.texture or block.mesh):
            yield f"Entry {index} of custom_blocks is drawn as a checkerboard. Give it a texture."


def _about_the_node(planet: Any) -> Iterator[str]:
    if planet.global_basis.get_scale().distance_to(Vector3.ONE) > SCALE_TOLERANCE:
        yield "A planet cannot be scaled. Reset its scale, and its parents', to 1, and change radius instead."
    if not any(_is_gravity(child) for child in planet.get_children()):
        yield "Nothing falls towards this planet. Add a RadialGravity as its child."


def _about_its_system(planet: Any) -> Iterator[str]:
    if not (system := planet.runtime.system):
        if planet.spin_period:
            yield "Planets spin only in a system. Put this one under a PlanetSystem."
        return
    if member := system.runtime.members.find(planet):
        yield from system.runtime.members.overlap_warnings(member)
    if system.save_path and planet.save_path:
        yield "Its PlanetSystem saves it, so its own save_path is not used. Clear that."


def _is_gravity(node: Node) -> bool:
    """Looks at the node's script, since that script may not be running in the editor."""
    script = node.get_script()
    while script and script.get_global_name() != "RadialGravity":
        script = script.get_base_script()
    return bool(script)


def _about_files(planet: Any, others: list[Any]) -> Iterator[str]:
    if path := planet.save_path:
        if not path.startswith("user://"):
            why = "An exported game cannot write under res://" if path.startswith("res://") else ""
            yield (
                f"{why or 'This save_path may not exist on the machine of a player'}. "
                "Begin save_path with user://, as in user://home.planet."
            )
        if any(other.save_path == path for other in others):
            yield "Another planet has the same save_path, and only one can have it. Give each its own."
    if (file := own_file(planet.brush_edits)) and any(it.brush_edits == planet.brush_edits for it in others):
        yield (
            f"Another planet also uses {file}, so the brush changes both. "
            "Choose Make Unique on brush_edits to part them."
        )
