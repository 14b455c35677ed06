"""Ores, biomes and structure rules as resources on a planet."""

import tempfile
from pathlib import Path

import numpy as np
import pytest

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.resources.planet_biome import PlanetBiome
from addons.blocky_planet.resources.planet_ore import PlanetOre
from addons.blocky_planet.resources.planet_structure_rule import PlanetStructureRule
from addons.blocky_planet.runtime.common.building import configured
from blocky_planet import Biome, BlockyPlanetError, Ore, Planet, Structure, StructureRule, TerrainRules
from blocky_planet.tactics.fingerprint import _of_planet
from godot import Vector3, load

from ..saves.props import SPOT, add_saved, block_type, terrain_script
from .inside_structures import ARM, packed_arm
from .props import ASKEW

FOLDER = tempfile.TemporaryDirectory()


def all_blocks(planet):
    return planet.terrain.generate(planet.grid.chunks_near((0.0, 0.0, 0.0), planet.terrain_top))


def test_resources_made_in_gdscript_give_the_terrain_of_the_same_rules_in_the_core(stage):
    script = stage.gdscript("""
        static func extend(planet: BlockyPlanet, file: String):
            var ore := PlanetOre.new()
            ore.block = "ruby"
            ore.replaces = ["stone", "dirt"]
            ore.min_depth = 2
            ore.max_depth = 12
            ore.biomes = ["bog"]
            planet.ores.append(ore)
            var bog := PlanetBiome.new()
            bog.name = "bog"
            bog.surface = "clay"
            bog.plants = {"dead_bush": 0.25}
            bog.tree = PlanetBiome.ICE_SPIKE
            bog.max_height = 2
            bog.coverage = 0.75
            var sea := PlanetBiome.new()
            sea.name = "ocean"
            sea.soil = "ruby"
            sea.min_height = 9
            planet.biomes = [bog, sea]
            var rule := PlanetStructureRule.new()
            rule.file = file
            rule.spacing = 8
            rule.max_depth = 3
            planet.structure_rules = [rule, null]
    """)
    planet = stage.add(BlockyPlanet(), radius=32, transform=ASKEW, custom_blocks=[block_type("ruby")])
    with packed_arm() as file:
        script.extend(planet, file)
        core = planet.core
    bog = Biome(
        "bog", surface="clay", plants={"dead_bush": 0.25}, tree="ice_spike", height=(-512, 2), coverage=0.75
    )
    rules = TerrainRules(
        biomes=[bog, Biome("ocean", soil="ruby")],
        ores=[Ore("ruby", replaces=["stone", "dirt"], depth=(2, 12), biomes=["bog"])],
        structures=[StructureRule(ARM, name="Ärm", spacing=8, depth=(0, 3))],
    )
    twin = Planet(core.settings, blocks=[core.library.types["ruby"]], terrain=rules)
    assert np.array_equal(all_blocks(core), all_blocks(twin))
    assert {"ruby", "clay", "lamp"} <= {core.library.names[it] for it in np.unique(all_blocks(core))}
    points = np.random.default_rng(0).normal(size=(40, 3)) * 30
    found = [planet.biome_at(planet.to_global(Vector3(*point))) for point in points.tolist()]
    assert found == list(map(twin.biome_at, points)) and {"bog", "ocean"} <= set(found)
    assert planet.biome_at(planet.global_position) in core.biome_names
    assert _of_planet(core, []) != _of_planet(Planet(core.settings, blocks=[core.library.types["ruby"]]), [])


def test_they_combine_with_a_terrain_script_and_a_change_keeps_the_edits(stage):
    planet = stage.add(BlockyPlanet(), radius=32, terrain_script=terrain_script(FOLDER.name, 4))
    planet.set_block(SPOT, "lamp")
    planet.biomes = [configured(PlanetBiome(), name="lawn", surface="grass")]
    planet.ores = [configured(PlanetOre(), block="metal", frequency=256.0, vein_size=256, min_depth=3)]
    column = [planet.get_block(Vector3(0.2, 0.3, radius + 0.5)) for radius in range(31, 37)]
    assert column == ["metal", "metal", "stone", "stone", "grass", "air"]
    assert planet.get_block(SPOT) == "lamp" and planet.biome_at(SPOT) == "lawn"


async def test_a_save_notices_a_new_ore_once(stage):
    def reopen(*ores):
        planet = add_saved(stage, Path(FOLDER.name, "home.planet"), ores=list(ores))
        changed, block = planet.has_terrain_changed(), planet.get_block(SPOT)
        planet.set_block(SPOT, "lamp")
        assert planet.save()
        planet.free()
        return changed, block

    ore = configured(PlanetOre(), block="obsidian")
    stage.expect_error("was saved with different terrain")
    assert [reopen(), reopen(), reopen(ore), reopen(ore)] == [
        (False, "air"),
        (False, "lamp"),
        (True, "lamp"),
        (False, "lamp"),
    ]


def test_a_bad_entry_is_named(stage):
    Structure([[["stone"] * 300]]).save(long := Path(FOLDER.name, "long.schem"))
    for name, entry, cause in [
        ("ores", PlanetOre(), "entry 0 of ores has no block"),
        ("ores", configured(PlanetOre(), block="rubby"), "in the ore 'rubby': unknown block"),
        (
            "ores",
            configured(PlanetOre(), block="clay", min_depth=9, max_depth=3),
            "in entry 0 of ores, the depth",
        ),
        ("biomes", configured(PlanetBiome(), name="Red Wood"), "in entry 0 of biomes, a biome's name"),
        (
            "structure_rules",
            configured(PlanetStructureRule(), file="res://gone.vox"),
            "no file 'res://gone.vox'",
        ),
        (
            "structure_rules",
            configured(PlanetStructureRule(), file=str(long)),
            "'long' has 1 x 1 x 300 blocks",
        ),
    ]:
        planet = stage.add(BlockyPlanet(), radius=16, **{name: [entry]})
        with pytest.raises(BlockyPlanetError, match=cause):
            planet.get_block(Vector3.ZERO)
        assert cause in " ".join(planet._get_configuration_warnings())
        planet.free()


async def test_the_example_shows_a_shrine_among_mushrooms(stage):
    example = load("res://scenes/examples/own_terrain/own_terrain.tscn").instantiate()
    planet, mushrooms = example.get_node("Planet"), example.get_node("Planet/Mushrooms")
    planet.view_distance, planet.far_terrain = 32, False
    stage.add(example)
    await stage.frames(2)
    await stage.until(mushrooms.is_settled, frames=5000, pause_ms=2)
    roof = planet.surface_point(example.get_script().get_script_constant_map()["SHRINE"])
    assert planet.get_block(roof * 0.998) == "ruby" and planet.biome_at(roof) == "autumn_wood"
    assert mushrooms.find_nearest(roof, 20) and not planet._get_configuration_warnings()
