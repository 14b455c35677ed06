"""Ores, biomes and functions that start from the preset."""

import hashlib
import warnings

import numpy as np
import pytest

from blocky_planet import (
    Biome,
    BlockType,
    BlockyPlanetError,
    Ore,
    Planet,
    PlanetSettings,
    Structure,
    StructureRule,
    TerrainRules,
)
from blocky_planet.mass import MassField
from blocky_planet.terrain import from_preset, terrain_heights
from blocky_planet.terrain.rules import BUILT_IN_BIOMES
from blocky_planet.terrain.surface import COVER, CROWN, GROUND, SurfaceSampler
from core.support.ground import PLANTS, TREES, Shell
from core.support.reference import all_keys

BLOCKS = [BlockType("ruby", density=1e6), BlockType("fern", plant=True), BlockType("blossom")]


def make(radius=64, preset="earth", seed=7, **rules):
    settings = PlanetSettings(radius=radius, preset=preset, seed=seed)
    return Planet(settings, blocks=BLOCKS, terrain=TerrainRules(**rules))


def hills(at):
    ground = 2 + 8 * at.surface_noise(40)
    return {"stone": at.height < ground - 1, "grass": at.height < ground, "water": at.height < 0}


@from_preset
def terraces(at):
    return {"stone": (at.depth < 0) & (at.depth >= -5) & (at.up[0] > 0.5)}


def biomes_of(shell):
    terrain = shell.planet.terrain
    numbers = terrain.survey(shell.directions().reshape(-1, 3)).biome.reshape(shell.blocks.shape[:3])
    return np.array(terrain.rules.biome_names)[numbers]


def depths_of(shell):
    return shell.ground()[..., None] - 1 - np.arange(shell.blocks.shape[3])


def names_at(shell, heights):
    ids = np.take_along_axis(shell.blocks, np.minimum(heights, shell.blocks.shape[3] - 1)[..., None], 3)
    return np.array(shell.planet.library.names)[ids[..., 0]]


def from_afar(shell):
    samples = SurfaceSampler(shell.planet.terrain).sample(shell.directions().reshape(-1, 3), exact_trees=True)
    samples, names = samples.reshape(*shell.blocks.shape[:3], -1), np.array(shell.planet.library.names)
    return samples[..., GROUND] - shell.floor, names[samples[..., COVER]], names[samples[..., CROWN]]


@pytest.mark.parametrize("function", [None, hills, terraces])
def test_an_ore_keeps_to_its_blocks_depths_and_biomes_and_changes_nothing_else(function):
    ore = Ore("ruby", replaces="stone", depth=(4, 9), vein_size=12, frequency=10, biomes=["plains", "ocean"])
    plain, rich = Shell(make(function=function)), Shell(make(function=function, ores=[ore]))
    depths, is_ruby = depths_of(plain), rich.holds("ruby")
    fits = (
        plain.holds("stone")
        & (depths >= 4)
        & (depths <= 9)
        & np.isin(biomes_of(plain), ore.biomes)[..., None]
    )
    assert np.array_equal(plain.blocks != rich.blocks, is_ruby) and not (is_ruby & ~fits).any()
    assert set(depths[is_ruby].tolist()) == set(range(4, 10))
    assert is_ruby.sum() / fits.sum() == pytest.approx(12 * 10 / 4096, rel=0.12)


def test_veins_are_as_common_at_the_borders_of_chunks_and_in_every_shell():
    rock = terrain_heights(-2, 2)(lambda at: {"stone": at.height < 0})
    planet = make(function=rock, ores=[Ore("ruby", vein_size=20, frequency=8)])
    upper, lower = Shell(planet), Shell(planet, Shell(planet).index - 1)
    is_ruby = upper.holds("ruby")[..., : 64 - upper.floor]
    shares = [is_ruby[:, x::16].mean() for x in range(16)] + [
        is_ruby[:, 0].mean(),
        lower.holds("ruby").mean(),
    ]
    assert shares == pytest.approx([20 * 8 / 4096] * 18, rel=0.2)
    assert "ruby" in {planet.get_block(planet.grid.address_at((x + 0.5, 30, 0))) for x in range(-25, 25)} | {
        planet.get_block(planet.grid.address_at((x + 0.5, 0, 35))) for x in range(-25, 25)
    }


def test_another_ore_or_another_order_moves_no_vein():
    ruby, other = Ore("ruby"), Ore("blossom", replaces="dirt")
    alone, second = Shell(make(32, ores=[ruby])), Shell(make(32, ores=[other, ruby]))
    assert alone.holds("ruby").any() and np.array_equal(alone.holds("ruby"), second.holds("ruby"))
    assert not np.array_equal(alone.holds("ruby"), Shell(make(32, seed=8, ores=[ruby])).holds("ruby"))


@pytest.mark.parametrize("preset", ["earth", "desert", "ice", "moon"])
def test_the_built_in_biomes_name_the_ground_that_they_have(preset):
    covers = {
        "ocean": "sand gravel clay",
        "frozen_ocean": "gravel",
        "beach": "sand gravel",
        "desert": "sand",
        "mesa": "sandstone dirt",
        "tundra": "snow snowy_grass",
        "ice_cap": "snow",
        "mountains": "stone snow",
        "mare": "basalt",
        "highlands": "clay stone",
    }
    shell = Shell(make(100, preset))
    biomes, found = biomes_of(shell), names_at(shell, shell.ground() - 1)
    assert len(set(biomes.flat)) > 1
    for biome in set(biomes.flat):
        assert set(found[biomes == biome]) <= {"air", "crystal", *covers.get(biome, "grass").split()}, biome
    for place in np.random.default_rng(0).integers(0, (6, *shell.blocks.shape[1:]), (50, 4)):
        assert (
            shell.planet.biome_at(shell.planet.grid.center(shell.address(*place))) == biomes[tuple(place[:3])]
        )


@pytest.mark.parametrize("function", [None, hills])
def test_a_new_biome_takes_the_land_that_fits_with_its_ground_plants_and_trees(function):
    grove = Biome(
        "grove",
        surface="clay",
        soil="ruby",
        plants={"fern": 0.3, "red_flower": 0.1},
        tree="oak",
        tree_density=0.4,
        trunk="bricks",
        leaves="blossom",
        temperature=(5, 25),
        height=(1, 7),
    )
    plain, shell = Shell(make(100, function=function)), Shell(make(100, function=function, biomes=[grove]))
    ground, is_grove = plain.ground(), biomes_of(shell) == "grove"
    warmth = plain.planet.terrain.survey(plain.directions().reshape(-1, 3)).temperature.reshape(ground.shape)
    heights = ground + plain.floor - 100
    assert np.array_equal(is_grove, (warmth >= 5) & (warmth <= 25) & (heights >= 1) & (heights <= 7))
    assert np.array_equal(names_at(shell, ground - 1)[~is_grove], names_at(plain, ground - 1)[~is_grove])
    for depth, name in enumerate(["clay", "ruby", "ruby", "ruby"]):
        assert set(names_at(shell, ground - 1 - depth)[is_grove]) - {"air", "crystal"} == {name}
    above = names_at(shell, ground)[is_grove]
    shares = [(above == name).mean() for name in ("fern", "red_flower", "bricks")]
    assert shares == pytest.approx([0.3, 0.1, 0.4 / 25], rel=0.2)
    assert not set(above) & (PLANTS | TREES) - {"red_flower", "leaves", "pine_leaves"}
    # No plant takes the place of a trunk's foot.
    assert not ((names_at(shell, ground + 1) == "bricks") & (names_at(shell, ground) == "fern")).any()
    samples = SurfaceSampler(shell.planet.terrain).sample(
        shell.directions()[is_grove][::9].copy(), exact_trees=True
    )
    seen = np.array(shell.planet.library.names)[
        np.where(samples[:, CROWN], samples[:, CROWN], samples[:, COVER])
    ]
    has_crown = shell.holds("blossom").any(axis=3)[is_grove][::9]
    assert (seen[~has_crown] == "clay").mean() > 0.9 and (seen[has_crown] == "blossom").mean() > 0.8


def test_a_changed_biome_keeps_what_it_does_not_name():
    plain, shell = (
        Shell(make()),
        Shell(make(biomes=[Biome("forest", leaves="blossom"), Biome("ocean", surface="ruby")])),
    )
    differs = plain.blocks != shell.blocks
    assert np.array_equal(differs, shell.holds("blossom", "ruby")) and shell.holds("blossom").any()
    assert plain.holds("leaves", "pine_leaves")[shell.holds("blossom")].all() and shell.holds("leaves").any()
    assert np.array_equal(shell.holds("ruby").any(axis=3), biomes_of(plain) == "ocean")
    bare = Shell(make(biomes=[Biome(name, tree="none", plants={}) for name in BUILT_IN_BIOMES]))
    assert not bare.holds(*PLANTS, *TREES).any()


def test_patches_cover_their_share_and_the_first_new_biome_wins():
    biomes = [Biome("spots", coverage=0.3, patch_size=8), Biome("rest", within="highlands")]
    found, before = biomes_of(Shell(make(48, "moon", biomes=biomes))), biomes_of(Shell(make(48, "moon")))
    assert (found == "spots").mean() == pytest.approx(0.3, abs=0.04)
    assert np.array_equal(found == "rest", (found != "spots") & (before == "highlands"))


@pytest.mark.parametrize("radius", [16, 64])
def test_a_function_from_the_preset_changes_only_what_it_claims(radius):
    @from_preset
    def changes(at):
        return {
            "ruby": at.block.is_any("coal_ore", "iron_ore") & (at.depth >= 6),
            "blossom": at.block == "leaves",
            "snow": (at.biome != "ocean") & (at.depth == 0) & (at.block != "air") & (at.temperature < 15),
        }

    plain, shell = Shell(make(radius)), Shell(make(radius, function=changes))
    depths, expected, ids = depths_of(plain), plain.blocks.copy(), plain.planet.library.id_of
    survey = plain.planet.terrain.survey(plain.directions().reshape(-1, 3))
    is_cool = (survey.temperature.reshape(depths.shape[:3]) < 15) & (biomes_of(plain) != "ocean")
    expected[is_cool[..., None] & (depths == 0) & ~plain.holds("air")] = ids("snow")
    expected[plain.holds("leaves")] = ids("blossom")
    expected[plain.holds("coal_ore", "iron_ore") & (depths >= 6)] = ids("ruby")
    assert np.array_equal(shell.blocks, expected) and np.array_equal(shell.ground(), plain.ground())
    assert shell.planet.terrain.surface_bottom == plain.planet.terrain.surface_bottom
    deep = Shell(shell.planet, shell.index - 1)
    assert deep.holds("ruby").any() and deep.holds("air").any()
    (ground, covers, crowns), (old_ground, old_covers, old_crowns) = from_afar(shell), from_afar(plain)
    assert np.array_equal(ground, old_ground) and np.array_equal(crowns == "blossom", old_crowns == "leaves")
    assert np.array_equal(covers, np.where(is_cool & (old_covers != "ice"), "snow", old_covers))


def test_what_a_function_digs_and_builds_on_the_preset_is_its_surface():
    @terrain_heights(-40, 40)
    @from_preset
    def scarred(at):
        return {"air": (abs(at.up[1]) < 0.1) & (at.height > -30), "ruby": (at.up[1] > 0.9) & (at.height < 36)}

    planet = make(100, function=scarred)
    assert planet.terrain.surface_bottom <= 70 and planet.terrain_top == 140
    assert np.linalg.norm(planet.spawn_point((0, 1, 0))) == pytest.approx(136)
    ups = np.array([[0.0, 1, 0], [1, 0, 0]])
    assert SurfaceSampler(planet.terrain).sample(ups, exact_trees=True)[:, GROUND].tolist() == [136, 70]


def test_an_ore_in_the_surface_shows_from_afar():
    shell = Shell(make(48, "moon", ores=[Ore("ruby", replaces=["basalt", "clay", "stone"], frequency=60)]))
    near = names_at(shell, shell.ground() - 1)
    assert (near == "ruby").any() and np.array_equal(
        (from_afar(shell)[1] == "ruby") & (near != "air") & (near != "crystal"), near == "ruby"
    )


@pytest.mark.parametrize("radius", [32, 300])
def test_a_heavy_ore_adds_its_mass(radius):
    rock = terrain_heights(-2, 2)(lambda at: {"stone": at.height < 0})
    plain, rich = (
        MassField(make(radius, function=rock, ores=ores)).total for ores in ([], [Ore("ruby", frequency=8)])
    )
    assert rich / plain == pytest.approx(1 + 8 * 8 / 4096 * (1e6 / 2700 - 1), rel=0.1)


def everything(**more):
    tower = Structure(np.full((3, 6, 5), "bricks"))
    return {
        "biomes": [Biome("grove", surface="clay", plants={"fern": 0.2}, tree="pine", coverage=0.4)],
        "ores": [Ore("ruby", depth=(3, 20), biomes=["grove", "ocean"], frequency=6)],
        "structures": [StructureRule(tower, spacing=12), StructureRule(tower, spacing=9, depth=(8, 30))],
        **more,
    }


@pytest.mark.parametrize("function", [None, hills, terraces])
def test_no_chunk_depends_on_which_others_are_made_with_it(function):
    terrain = make(40, **everything(function=function)).terrain
    keys = terrain.grid.chunks_near((0.0, 0.0, 0.0), terrain.top)
    together, order = terrain.generate(keys), np.random.default_rng(1).permutation(len(keys))
    assert np.array_equal(terrain.generate(keys[order]), together[order])
    for index in order[:60]:
        assert np.array_equal(terrain.generate(keys[index : index + 1])[0], together[index])


# A change to one of these breaks saved worlds.
@pytest.mark.parametrize(("function", "expected"), [(None, "c8d1cfca55ea60c7"), (hills, "2c1e2f3da8baf4ac")])
def test_the_same_rules_give_the_same_terrain_in_every_release(function, expected):
    planet = make(40, **everything(function=function))
    numbers = np.array([hashlib.sha256(name.encode()).digest()[0] for name in planet.library.names], np.uint8)
    blocks = numbers[planet.terrain.generate(all_keys(planet))]
    assert (
        hashlib.sha256(blocks.tobytes() + planet.terrain.rules.digest.encode()).hexdigest()[:16] == expected
    )


def test_a_save_tells_whether_its_rules_have_changed(tmp_path):
    def changes(saved, **rules):
        saved.save(tmp_path / "a.planet")
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            Planet.load(tmp_path / "a.planet", blocks=BLOCKS, terrain=TerrainRules(**rules))
        return any("different terrain" in str(it.message) for it in caught)

    plain, rich, rare = make(16), make(16, **everything()), [Ore("ruby", frequency=1e-6)]
    assert not changes(plain) and changes(plain, ores=rare) and changes(plain, function=terraces)
    assert not changes(make(16, **everything(function=hills)), **everything(function=hills))
    assert changes(make(16, function=hills), function=hills, ores=rare)
    assert not changes(rich, **everything()) and changes(rich)
    other = [StructureRule(Structure(np.full((3, 6, 5), "sand")), spacing=12), everything()["structures"][1]]
    assert changes(rich, **everything(structures=other))
    with pytest.raises(BlockyPlanetError, match="pass its TerrainRules"):
        Planet.load(tmp_path / "a.planet", blocks=BLOCKS)


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        (lambda: {"ores": [Ore("rubi")]}, "in the ore 'rubi': unknown block 'rubi'; did you mean 'ruby'"),
        (lambda: {"ores": [Ore("ruby", depth=(9, 2))]}, "depth of the ore 'ruby' must run from low to high"),
        (lambda: {"ores": [Ore("ruby", depth=5)]}, "must be two finite numbers"),
        (lambda: {"ores": [Ore("ruby", vein_size=10**6)]}, "vein_size of the ore 'ruby' must be a whole"),
        (lambda: {"ores": [Ore("ruby", replaces=[])]}, "replaces no block"),
        (lambda: {"ores": [Ore("ruby", biomes=["dessert"])]}, "unknown biome 'dessert' for the ore 'ruby'"),
        (lambda: {"ores": Ore("ruby")}, "ores must be a list of Ores"),
        (lambda: {"ores": [Ore("ruby")] * 65}, "at most 64 ores"),
        (lambda: {"biomes": [Biome("My Bog")]}, "lower-case"),
        (lambda: {"biomes": [Biome("bog"), Biome("bog")]}, "two biomes are named 'bog'"),
        (lambda: {"biomes": [Biome("desert", height=(0, 4))]}, "built-in biome, so it takes no height"),
        (lambda: {"biomes": [Biome("bog", surface="water")]}, "must be solid"),
        (lambda: {"biomes": [Biome("bog", tree="elm")]}, "must be oak, pine"),
        (lambda: {"biomes": [Biome("bog", leaves="lefs")]}, "in the biome 'bog': unknown block"),
        (
            lambda: {"biomes": [Biome("bog", leaves="lefs")], "function": hills},
            "in the biome 'bog': unknown block",
        ),
        (lambda: {"biomes": [Biome("bog", plants={"fern": 0.7, "log": 0.7})]}, "add up to 1.4"),
        (lambda: {"structures": [StructureRule("hut.schem")]}, "needs a Structure"),
        (lambda: {"structures": [StructureRule(Structure([[["stone"] * 257]]))]}, "limit of 256"),
        (
            lambda: {"structures": [StructureRule(Structure([[["stoen"]]]), name="hut")]},
            "'hut': unknown block",
        ),
        (lambda: {"function": lambda at: {"air": at.block == "stone"}}, "decorated with @from_preset"),
        (lambda: {"function": from_preset(lambda at: {"air": at.block == "ston"})}, "did you mean 'stone'"),
        (lambda: {"function": lambda at: {"stone": at.biome == "dessert"}}, "unknown biome 'dessert'"),
    ],
)
def test_bad_rules_are_refused_by_name(rules, cause):
    with pytest.raises(BlockyPlanetError, match=cause):
        make(16, **rules())
