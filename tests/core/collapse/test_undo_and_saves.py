"""Whenever a fall is undone or saved, each block is there once."""

import json
import threading
from collections import Counter

import numpy as np
import pytest

from blocky_planet import BlockType, Planet, PlanetSettings
from blocky_planet.collapse import Collapse
from blocky_planet.saves import SaveFile
from core.collapse.building_site import EDGE, built_blocks, counts_of, loose_lumps, tower


def falling_tower():
    site = tower(EDGE)
    site.planet.set_block(site.at(0, 7, 0), "chest")
    site.planet.set_block_data(site.at(0, 7, 0), {"gold": 3})
    site.planet.set_block(site.at(1, 7, 0), "door")
    site.planet.set_block(site.at(0, 7, 1), "torch")
    site.before = site.blocks()
    site.start().fill("air", (0, 0, 0))
    return site


WHOLE = {"bricks": 54, "chest": 1, "door": 2, "torch": 1}


def chest_data(planet):
    return [planet.get_block_data(it) for it, name in built_blocks(planet).items() if "chest" in name]


@pytest.mark.parametrize("stage", ["cut", "falling", "landed"])
def test_one_undo_takes_back_the_edit_and_its_fall_and_redo_goes_on(stage):
    site = falling_tower()
    if stage != "cut":
        site.detach()
    if stage == "landed":
        site.collapse.finish()
    after = site.blocks()
    assert site.planet.undo() and not site.planet.undo()
    assert not site.collapse.catch_up() and site.blocks() == site.before
    assert chest_data(site.planet) == [{"gold": 3}]
    assert site.planet.redo() and site.blocks() == after
    site.collapse.finish()
    assert site.counts() == WHOLE and site.name(0, 0, 0) == "bricks"
    assert site.planet.undo() and site.blocks() == site.before


def test_an_edit_elsewhere_during_the_fall_is_undone_and_redone_alone():
    site = falling_tower()
    site.fill("metal", (5, 0, 0))
    site.detach()
    site.fill("lamp", (6, 0, 0))
    site.fill("ice", (7, 0, 0))
    assert site.planet.undo()
    site.collapse.finish()
    assert site.planet.redo() and site.counts() == WHOLE | {"metal": 1, "lamp": 1, "ice": 1}
    assert all(site.planet.undo() for _ in range(3)) and site.counts() == WHOLE
    assert site.planet.undo() and site.blocks() == site.before


def test_undoing_what_a_piece_has_landed_on_lets_it_fall_again():
    site = falling_tower()
    site.detach()
    site.fill("metal", (0, 0, 0))
    site.collapse.finish()
    assert site.name(0, 0, 0) == "metal" and site.planet.undo()
    site.collapse.finish()
    assert site.counts() == WHOLE and site.name(0, 0, 0) == "bricks" and not site.planet.redo()
    assert site.planet.undo() and site.blocks() == site.before


def test_nothing_moves_while_a_group_of_edits_is_open():
    site = tower().start()
    with site.planet.undo_group():
        site.fill("air", (0, 0, 0))
        site.collapse.catch_up()
        assert not site.collapse.detach(*site.collapse.surveyor()().cuts)
        site.collapse.finish()
    assert len(site.detach()) == 1


@pytest.mark.parametrize("seed", range(8))
def test_any_mix_of_edits_falls_undo_and_redo_keeps_count_and_unwinds_exactly(seed):
    site, random = falling_tower(), np.random.default_rng(seed)
    planet, collapse = site.planet, site.collapse

    def total():
        collapse.catch_up()
        falling = [block for piece in collapse.pieces.values() for block in piece.ids.tolist()]
        counts = site.counts() + Counter(map(planet.library.plain_name, falling))
        return Counter({name: count for name, count in counts.items() if name not in ("door", "torch")})

    done, undone = [total()], []
    for action in random.choice(["edit", "edit", "step", "land", "undo", "redo"], 50):
        if action == "edit":
            low = random.integers((-2, 0, -2), (2, 4, 2))
            count, name = planet.editor.edit_count, str(random.choice(["air", "air", "sand", "metal"]))
            site.fill(name, tuple(low.tolist()), tuple((low + random.integers(0, 3, 3)).tolist()))
            if planet.editor.edit_count != count:
                done, undone = [*done, total()], []
        elif action == "step":
            site.detach()
        elif action == "land" and collapse.catch_up() and collapse.pieces:
            site.land(next(iter(collapse.pieces.values())), keeps_all=True)
        elif action == "undo" and len(done) > 1:
            assert planet.undo()
            undone.append(done.pop())
        elif action == "redo" and planet.redo():
            done.append(undone.pop())
        assert total() == done[-1], action
    assert all(planet.undo() for _ in done) and not planet.undo()
    assert site.blocks() == site.before and not collapse.catch_up()


@pytest.mark.parametrize("stage", ["cut", "falling"])
def test_a_save_in_mid_fall_loads_in_the_core_with_everything_landed(tmp_path, stage):
    site = falling_tower()
    site.fill("sand", (5, 4, 0))
    if stage == "falling":
        site.detach()
    site.planet.save(path := tmp_path / "falling.planet")
    loaded = Planet.load(path, terrain=site.terrain)
    assert counts_of(loaded) == WHOLE | {"sand": 1} and chest_data(loaded) == [{"gold": 3}]
    assert not loose_lumps(site, built_blocks(loaded)) and not loaded.undo()
    for _ in range(2):
        with SaveFile.open(path, terrain=site.terrain) as save:
            assert built_blocks(save.planet) == built_blocks(loaded)
            save.save({})


def test_saves_that_run_beside_the_edits_have_each_block_once(tmp_path):
    site, copies, is_over = falling_tower(), [], threading.Event()
    site.planet.save(path := tmp_path / "game.planet")
    with SaveFile.open(path, terrain=site.terrain) as save:
        planet = save.planet
        collapse = Collapse(planet)

        def knock_down():
            while not is_over.is_set():
                planet.fill_box(site.grid.center(site.at(0, -2, 0)), (8, 3, 8), "air")
                collapse.finish()
                planet.undo()

        worker = threading.Thread(target=knock_down)
        worker.start()
        try:
            for index in range(12):
                save.save({})
                copies.append(copy := tmp_path / f"{index}.planet")
                copy.write_bytes(path.read_bytes())
        finally:
            is_over.set()
            worker.join()
    for copy in copies:
        assert counts_of(Planet.load(copy, terrain=site.terrain)) == WHOLE


def test_a_piece_of_blocks_that_the_game_lacks_stays_in_the_save(tmp_path):
    def terrain(at):
        return {"stone": at.height < 0}

    ore, path = [BlockType("ore")], tmp_path / "ore.planet"
    planet = Planet(PlanetSettings(radius=40), blocks=ore, terrain=terrain)
    for height, name in (40.5, "dirt"), (41.5, "ore"):
        planet.set_block(planet.grid.address_at((0, height, 0)), name)
    collapse = Collapse(planet)
    planet.set_block(planet.grid.address_at((0, 40.5, 0)), "air")
    collapse.catch_up()
    assert collapse.detach(*collapse.surveyor()().cuts)
    planet.save(path)
    with pytest.warns(UserWarning, match="does not define its block 'ore'"):
        Planet.load(path, terrain=terrain).save(path)
    assert counts_of(Planet.load(path, blocks=ore, terrain=terrain)) == {"ore": 1}


@pytest.mark.parametrize(
    "damage",
    [
        lambda lines: lines[:2],
        lambda lines: ['[["stone"], "AAAA"]', *lines[1:]],
        lambda lines: [json.dumps([["stone"], json.loads(lines[0])[1]]), *lines[1:]],
        lambda lines: [lines[0], '[[9999, "{}"]]', lines[2]],
        lambda lines: [*lines[:2], json.dumps([[0, 0, 0]] * 6)],
        lambda lines: [*lines[:2], lines[2].replace("0.0", "NaN")],
    ],
)
def test_a_damaged_piece_is_reported_and_left_as_it_is(tmp_path, damage):
    site = falling_tower()
    (piece,) = site.detach()
    site.planet.records.set(piece.key, piece.label, text := "\n".join(damage(piece.text().split("\n"))))
    site.planet.records.set(piece.key, "disturbed", "not marks")
    site.planet.save(path := tmp_path / "damaged.planet")
    with pytest.warns(UserWarning, match="it is damaged"):
        assert [*Planet.load(path, terrain=site.terrain).records.with_prefix("").values()] == [text]
