import os

import pytest

from blocky_planet.cli import launch
from blocky_planet.cli.engine import find_engine, installed_engine
from blocky_planet.errors import BlockyPlanetError


def test_the_variable_beats_path(bare_machine, write_godot, monkeypatch):
    write_godot(bare_machine / "bin/godot")
    named = write_godot(bare_machine / "my $(own) godot", "4.7.beta2.custom")
    monkeypatch.setenv("GODOT", str(named))
    engine = find_engine()
    assert (engine.path, engine.version) == (named, "4.7.beta2.custom")


def test_the_variable_may_name_a_macos_bundle(bare_machine, write_godot, monkeypatch):
    program = write_godot(bare_machine / "Godot.app/Contents/MacOS/Godot")
    monkeypatch.setenv("GODOT", str(bare_machine / "Godot.app"))
    assert find_engine().path == program


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("missing", "No such file"),
        ("bin", "Permission denied"),
        ("other", "gave no Godot version .*hello"),
        ("old", r"is Godot 4\.5\.1\.stable, but Godot 4\.6"),
    ],
)
def test_a_bad_variable_is_an_error_and_not_a_reason_to_fetch(
    bare_machine, write_godot, release, monkeypatch, name, cause
):
    write_godot(bare_machine / "bin/godot")
    write_godot(bare_machine / "other", "hello")
    write_godot(bare_machine / "old", "4.5.1.stable")
    monkeypatch.setenv("GODOT", str(bare_machine / name))
    with pytest.raises(BlockyPlanetError, match=rf"\$GODOT.*{cause}"):
        find_engine()
    assert release.archive_starts == []


def test_an_old_godot_on_path_does_not_hide_a_new_one(bare_machine, write_godot, monkeypatch):
    old = write_godot(bare_machine / "first/godot", "3.6.stable")
    new = write_godot(bare_machine / "second/godot4", "4.10.stable.official")
    monkeypatch.setenv("PATH", f"{old.parent}{os.pathsep}{new.parent}")
    assert find_engine().path == new


@pytest.mark.parametrize("version", ["3.6.stable", "4.5.stable", "5.0.dev1"])
def test_an_unfit_godot_on_path_is_passed_over(bare_machine, write_godot, version):
    write_godot(bare_machine / "bin/godot", version)
    assert installed_engine() is None
    assert find_engine().path.is_relative_to(bare_machine / "cache")


def test_asking_for_a_source_beats_path(bare_machine, write_godot, monkeypatch):
    write_godot(bare_machine / "bin/godot")
    monkeypatch.setenv("BLOCKY_PLANET_ENGINE", "official")
    assert find_engine().version == "4.6.3.stable.official.fake"


@pytest.mark.parametrize(("source", "message"), [("steam", "'steam'"), ("debian", "only on Debian")])
def test_a_source_that_cannot_be_had_is_named(bare_machine, monkeypatch, source, message):
    monkeypatch.setenv("BLOCKY_PLANET_ENGINE", source)
    with pytest.raises(BlockyPlanetError, match=message):
        find_engine()


def test_the_software_driver_is_forced_only_without_a_gpu(bare_machine, write_godot, monkeypatch):
    monkeypatch.setenv("GODOT", str(write_godot(bare_machine / "unpacked/bin/godot")))
    monkeypatch.delenv("VK_DRIVER_FILES", raising=False)
    monkeypatch.delenv("VK_ICD_FILENAMES", raising=False)
    manifest = bare_machine / "unpacked/root/usr/share/vulkan/icd.d/lvp_icd.json"
    manifest.parent.mkdir(parents=True)
    manifest.touch()
    engine = find_engine()

    monkeypatch.setattr(launch, "has_gpu", lambda: True)
    assert launch.desktop_environment(engine) == {}
    monkeypatch.setattr(launch, "has_gpu", lambda: False)
    assert launch.desktop_environment(engine)["VK_ICD_FILENAMES"] == str(manifest)
    monkeypatch.setenv("VK_ICD_FILENAMES", "the user's choice")
    assert launch.desktop_environment(engine) == {}
