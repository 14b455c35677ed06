from itertools import count
from pathlib import Path

import pytest

from blocky_planet import BlockyPlanetError
from blocky_planet.cli.export.delivery import Delivery
from blocky_planet.cli.export.targets import LINUX

_BUILD = ("game.x86_64", "game.pck", "python_host.so", "runtime_linux/api.json")


def staged(folder, text, name="game"):
    delivery = Delivery(folder / f"{name}.x86_64", LINUX)
    delivery.begin()
    (delivery.staging / "runtime_linux").mkdir()
    for file in _BUILD:
        (delivery.staging / file.replace("game", name)).write_text(text)
    return delivery


def contents(folder):
    return {
        file.relative_to(folder).as_posix(): file.read_text() for file in folder.rglob("*") if file.is_file()
    }


def test_a_new_build_replaces_the_old_one_and_nothing_else(tmp_path):
    staged(tmp_path, "old").commit()
    mine = {"notes.txt": "mine", "game.sh": "mine too"}
    for name, text in {**mine, "runtime_linux/stale": "old"}.items():
        (tmp_path / name).write_text(text)
    staged(tmp_path, "new").commit()
    marks = {"runtime_linux/game.txt": "game", "runtime_linux/.gdignore": ""}
    assert contents(tmp_path) == dict.fromkeys(_BUILD, "new") | mine | marks


@pytest.mark.parametrize("is_killed", [False, True])
def test_an_export_that_stops_at_any_step_leaves_the_old_build(tmp_path, monkeypatch, is_killed):
    staged(tmp_path, "old").commit()
    before, rename = contents(tmp_path), Path.rename
    for steps in count():
        delivery, done = staged(tmp_path, "new"), count()

        def rename_or_stop(path, target, steps=steps, done=done):
            if next(done) == steps:
                raise KeyboardInterrupt
            return rename(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "rename", rename_or_stop)
            try:
                delivery.commit()
                break
            except KeyboardInterrupt:
                pass
        if (tmp_path / "game.x86_64").exists():
            assert {contents(tmp_path)[name] for name in _BUILD} == {"old"}
        if is_killed:
            delivery = Delivery(tmp_path / "game.x86_64", LINUX)
            delivery.begin()
        delivery.abandon()
        assert contents(tmp_path) == before
    assert steps == 2 * len(_BUILD) and contents(tmp_path)["game.pck"] == "new"


def test_it_refuses_to_replace_what_is_not_its_own(tmp_path):
    staged(tmp_path / "taken", "old").commit()
    (tmp_path / "mine/runtime_linux").mkdir(parents=True)
    (tmp_path / "folder/other.pck").mkdir(parents=True)
    before = sorted(tmp_path.rglob("*"))
    for name, cause in {
        "taken": "holds the game game",
        "mine": "is in the way",
        "folder": "is in the way",
    }.items():
        with pytest.raises(BlockyPlanetError, match=cause):
            staged(tmp_path / name, "new", "other")
    assert sorted(tmp_path.rglob("*")) == before
