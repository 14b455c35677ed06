import pytest

from blocky_planet import BlockType, BlockyPlanetError, Look, Planet, PlanetSettings
from blocky_planet.saves import SaveFile
from core.saves_support import block_at, edits_of, files_in, put

SETTINGS = PlanetSettings(radius=160)
MARBLE = BlockType("marble")


def layers(ground=2, top="marble", deep="basalt"):
    return lambda at: {deep: at.height < -25, "stone": at.height < ground - 1, top: at.height < ground}


@pytest.fixture
def path(tmp_path):
    planet = Planet(SETTINGS, blocks=[MARBLE], terrain=layers())
    put(planet, (0, 170, 0), "lamp")
    planet.save(tmp_path / "home.planet")
    return tmp_path / "home.planet"


def test_a_function_that_makes_the_same_terrain_opens_the_save_under_any_numbering(path):
    blocks = [BlockType("acid", Look.LIQUID), MARBLE]
    with SaveFile.open(path, blocks=blocks, terrain=layers()) as save:
        assert block_at(save.planet, (0, 170, 0)) == "lamp"
        assert block_at(save.planet, (161.5, 0, 0)) == "marble"
        put(save.planet, (0, 0, 170), "metal")
        save.save({})
    assert edits_of(Planet.load(path, blocks=[MARBLE], terrain=layers())) == edits_of(save.planet)


@pytest.mark.parametrize(
    ("terrain", "cause"),
    [
        (None, "made with a custom terrain function"),
        (layers(ground=3), "different terrain"),
        (layers(top="sand"), "different terrain"),
        (layers(deep="clay"), "different terrain"),
        (lambda at: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_any_other_terrain_is_refused(path, terrain, cause):
    before = files_in(path.parent)
    for use in (Planet.load, SaveFile.open):
        with pytest.raises(BlockyPlanetError, match=cause):
            use(path, blocks=[MARBLE], terrain=terrain)
    assert files_in(path.parent) == before


def test_a_function_is_refused_for_built_in_terrain(path):
    Planet(SETTINGS).save(path)
    with pytest.raises(BlockyPlanetError, match="built-in terrain"):
        Planet.load(path, blocks=[MARBLE], terrain=layers())
