"""Structures that are part of the terrain, against the same structures placed one by one."""

import numpy as np
import pytest

from blocky_planet import Biome, Planet, PlanetSettings, Structure, StructureRule, TerrainRules
from blocky_planet.terrain import terrain_heights
from blocky_planet.terrain.additions.boxes import chunk_boxes
from blocky_planet.terrain.additions.sites import LAYER, SECTOR, TURNS, Z
from blocky_planet.terrain.surface import COVER, GROUND, SurfaceSampler
from core.support.ground import TREES, Shell
from core.support.reference import all_keys


def hut(width=7, height=5, depth=5):
    """Hollow, with a lamp over its middle column and stairs that show which way it is turned."""
    names = np.full((width, height, depth), "bricks", object)
    names[1:-1, 1:-1, 1:-1] = "air"
    names[width // 2, -1, depth // 2], names[1, 1, 1] = "lamp", "stairs[facing=east]"
    return Structure(names)


def flat(at):
    return {"stone": at.height < 0}


def make(radius, *rules, function=None, preset="earth", **more):
    terrain = TerrainRules(function=function, structures=rules, **more)
    return Planet(PlanetSettings(radius=radius, preset=preset), terrain=terrain)


def sites_of(planet):
    return planet.terrain._finder.near(chunk_boxes(planet.grid, all_keys(planet))).rows


def real_blocks(planet, blocks):
    """Without what lies past the ends of shells."""
    sizes = chunk_boxes(planet.grid, all_keys(planet))[:, [5, 7, 6]]
    inside = (np.indices((16, 16, 16)).reshape(3, -1) < sizes[:, :, None]).all(axis=1)
    return np.where(inside, blocks, 0)


@pytest.mark.parametrize(("radius", "depth"), [(20, (0, 0)), (25, (0, 0)), (28, (0, 22)), (30, (8, 13))])
def test_each_copy_is_what_placing_it_there_builds(radius, depth):
    structure = hut()
    planet = make(radius, StructureRule(structure, spacing=9, chance=1, depth=depth), function=flat)
    reference, keys, sites = make(radius, function=flat), all_keys(planet), sites_of(planet)
    spans = set()
    for site in sites.tolist():
        before = reference.store.read(keys)
        reference.place(structure, planet.grid.address_of(tuple(site[SECTOR : Z + 1])), site[TURNS], air=True)
        touched = keys[(before != reference.store.read(keys)).any(axis=1)]
        spans.add((len(set(touched >> 56)), len(set(touched >> 48 & 0xFF))))
    assert {sectors for sectors, _ in spans} >= {1, 2} and set(sites[:, TURNS]) == {0, 1, 2, 3}
    assert set(radius - sites[:, LAYER]) <= set(range(depth[0], depth[1] + 1))
    assert depth == (0, 0) or {shells for _, shells in spans} == {1, 2}
    found, expected = (
        real_blocks(planet, planet.store.read(keys)),
        real_blocks(planet, reference.store.read(keys)),
    )
    # Where solid blocks share a cell, either may win.
    assert np.array_equal(planet.library.solid[found], planet.library.solid[expected])
    bricks = planet.library.id_of("bricks")
    differs = found != expected
    assert ((found == bricks) | (expected == bricks))[differs].all() and differs.sum() < len(sites)


def test_copies_lie_over_corners_too_and_never_in_each_other():
    slab, beam = Structure(np.full((9, 1, 9), "bricks")), Structure(np.full((11, 1, 1), "metal"))
    corners = beams = 0
    for seed in range(10):
        rules = [StructureRule(slab, spacing=12), StructureRule(beam, spacing=9, chance=1)]
        settings = PlanetSettings(radius=16, seed=seed)
        planet, reference = (
            Planet(settings, terrain=TerrainRules(function=flat, structures=rules)),
            Planet(settings, terrain=flat),
        )
        built = 0
        for *cell, turns, _, plan in sites_of(planet).tolist():
            alone = reference.place([slab, beam][plan], planet.grid.address_of(tuple(cell)), turns)
            reference.undo()
            built += alone
        shell = Shell(planet)
        assert shell.holds("bricks", "metal").sum() == built
        beams += shell.holds("metal").sum()
        corners += shell.holds("bricks")[:, [0, -1]][:, :, [0, -1]].sum()
    assert corners >= 3 and beams


def test_they_stand_on_dry_level_ground_of_their_biomes_with_no_tree_in_them():
    rule = StructureRule(hut(), spacing=14, chance=1, biomes=["forest", "taiga"], max_rise=1)
    planet = make(100, rule, biomes=[Biome("forest", tree="oak", tree_density=1)])
    shell, sites = Shell(planet), sites_of(planet)
    ground, is_hut = shell.ground(), shell.holds("bricks", "lamp").any(axis=3)
    assert len(sites) > 10 and shell.holds("lamp").sum() == len(sites)
    for sector, x, z, y in np.argwhere(shell.holds("lamp")):
        assert planet.biome_at(planet.grid.center(shell.address(sector, x, z, y))) in rule.biomes
        assert 0 <= ground[sector, x, z] - (y - 4) <= 1 and ground[sector, x, z] + shell.floor >= 100
    assert not (shell.holds(*TREES).any(axis=3) & is_hut).any() and shell.holds("log").any()
    samples = SurfaceSampler(planet.terrain).sample(shell.directions()[is_hut], exact_trees=True)
    assert np.array_equal(
        samples[:, GROUND], shell.highest(shell.holds("bricks", "lamp"))[is_hut] + shell.floor + 1
    )
    assert {planet.library.names[block] for block in samples[:, COVER]} == {"bricks", "lamp"}
    for sector, x, z, y in np.argwhere(shell.holds("lamp"))[:3]:
        spawn = planet.spawn_point(planet.grid.center(shell.address(sector, x, z, y)))
        assert planet.get_block(planet.grid.address_at(spawn * (1 - 0.5 / np.linalg.norm(spawn)))) != "bricks"


def test_plots_are_never_narrower_than_their_structure():
    wide = Structure(np.full((30, 1, 20), "bricks"))
    crowded, fitting = (sites_of(make(64, StructureRule(wide, spacing=it), function=flat)) for it in (2, 30))
    assert len(fitting) and np.array_equal(crowded, fitting)


def test_none_hangs_over_the_mouth_of_a_cave():
    shell = Shell(make(100, StructureRule(Structure([[["metal"]]]), spacing=4, chance=1)))
    plain = Shell(make(100))
    sector, x, z, y = np.nonzero(shell.holds("metal"))
    is_mouth = np.take_along_axis(plain.holds("air"), plain.ground()[..., None] - 1, 3)
    assert is_mouth.sum() > 100 and len(y) > 1000 and not plain.holds("air")[sector, x, z, y - 1].any()


def test_only_a_rule_that_names_the_sea_builds_in_it_and_no_air_is_let_in():
    def wet(rule):
        shell = Shell(make(64, rule, preset="ocean"))
        return shell, shell.holds("lamp").any(axis=3) & (shell.ground() + shell.floor < 64)

    assert not wet(StructureRule(hut(), spacing=12))[1].any()
    shell, wrecks = wet(StructureRule(hut(), spacing=12, biomes="ocean", max_rise=0))
    under_water = (np.arange(shell.blocks.shape[3]) >= shell.ground()[..., None])[..., : 64 - shell.floor]
    assert wrecks.sum() > 5 and not (shell.holds("air")[..., : 64 - shell.floor] & under_water)[wrecks].any()


def test_the_terrain_grows_to_hold_tall_and_deep_ones():
    mast = Structure(np.full((1, 30, 1), "metal"))
    rules = StructureRule(mast, spacing=16), StructureRule(hut(), spacing=16, depth=(25, 25))
    planet = make(64, *rules, function=terrain_heights(-2, 2)(lambda at: flat(at)))
    for *cell, _, _, plan in sites_of(planet).tolist():
        middle = planet.grid.center(planet.grid.address_of(tuple(cell)))
        if plan == 0:
            assert np.linalg.norm(planet.surface_point(middle)) == pytest.approx(94)
        else:
            assert (
                planet.get_block(planet.grid.address_at(middle * (1 + 2 / np.linalg.norm(middle)))) == "air"
            )
    assert set(sites_of(planet)[:, -1]) == {0, 1}
