"""What `install` does to a user's files. test_wheel.py and test_before_setup.py run the result."""

import errno
import shutil
import sys
from pathlib import Path

import pytest

from blocky_planet.cli import installing, main
from blocky_planet.cli.copies import BACKUPS, is_current, update_copy
from blocky_planet.cli.installing import add_addon
from blocky_planet.cli.packaged import ADDON, packaged_addon
from blocky_planet.cli.project_file import with_plugin_enabled

OURS = '"res://ours.cfg"'
SECTION = f"[editor_plugins]\n\nenabled=PackedStringArray({OURS})\n"
DECOY = 'text="a \\"\n[editor_plugins]\nenabled=PackedStringArray()\n; )"\nlist=[\n[1],\n{"a": ")"}\n]\n'


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())


def read(root):
    return {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if path.is_file()}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("start", ["", "\ufeff; Größe [x]\n"])
@pytest.mark.parametrize(
    "marked",
    [
        f"config_version=5\n<<\n{SECTION}>>",
        f"config_version=5<<\n\n{SECTION}>>",
        f"config_version=5\n[a]\n{DECOY}<<\n{SECTION}>>",
        f"config_version=5\n[editor_plugins]\n[a]\nenabled=true\n<<\n{SECTION}>>",
        f"config_version=5\n[editor_plugins]\n<<\nenabled=PackedStringArray({OURS})\n>>",
        f"config_version=5\n[editor_plugins]\nenabled=PackedStringArray(<<{OURS}>>)\n[a]\nb=1\n",
        f'config_version=5\n[editor_plugins]\nenabled = PackedStringArray( "a)"<<, {OURS}>> ) ; {OURS}\n',
        f'config_version=5\n[editor_plugins]\nenabled=[\n"a", ; one\n"b",<<{OURS}>> ; two\n]\n',
    ],
)
def test_enabling_the_plugin_only_inserts_text(tmp_path, marked, start, newline):
    parts = (start + marked).replace("\n", newline).replace(">>", "<<").split("<<")
    if "\n" not in (before := "".join(parts[::2])):
        parts = [part.replace("\r", "") for part in parts]
    file = tmp_path / "project.godot"
    for text in (before, "".join(parts)):
        file.write_bytes(text.encode())
        assert with_plugin_enabled(file, OURS.strip('"')) == "".join(parts).encode()


@pytest.mark.parametrize(
    ("files", "target", "cause"),
    [
        ({"project.godot": "; old\r\nconfig_version=4\r\n"}, ".", "Godot 3"),
        ({"project.godot": "config_version=5\n"}, "project.godot", "is a file"),
        ({"project.godot": "config_version=5\n<<<<<<< HEAD\na=1\n"}, ".", "line 2"),
        ({"project.godot": 'config_version=5\n\nname="open\n'}, ".", "line 3"),
        ({"project.godot": "c\0o\0"}, ".", "UTF-8"),
        ({"README.md": "", "player.py": "mine"}, ".", "it holds player.py"),
        ({"game/project.godot": ""}, ".", "Did you mean"),
    ],
)
def test_a_wrong_folder_is_refused_untouched(bare_machine, tmp_path, capsys, files, target, cause):
    folder = tmp_path / "folder"
    write(folder, files)
    before = read(folder)
    assert main(["install", str(folder / target)]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert read(folder) == before
    assert not (bare_machine / "cache").exists()


def test_a_new_repository_with_an_environment_counts_as_empty(tmp_path, monkeypatch):
    project = tmp_path / 'a "game"'
    write(project, {".git/HEAD": "", "README.md": "", ".gitignore": "mine\r\n.venv/", "env/pyvenv.cfg": ""})
    monkeypatch.setattr(sys, "prefix", str(project / "env"))
    add_addon(project)
    files = read(project)
    assert rb'config/name="a \"game\""' in files["project.godot"]
    assert files[".gitignore"].startswith(b"mine\r\n.venv/\r\n.godot/\r\n")
    assert {"main.tscn", "export_presets.cfg", "env/.gdignore"} <= files.keys()
    assert ".gdignore" not in files


def test_a_second_run_keeps_presets_and_reports_edits(tmp_path, capsys):
    write(tmp_path, {"project.godot": "", "export_presets.cfg": "mine"})
    add_addon(tmp_path)
    write(tmp_path / ADDON, {"plugin.cfg": "edited", "mine.gd": "added"})
    add_addon(tmp_path)
    (backup,) = (tmp_path / BACKUPS).iterdir()
    output = capsys.readouterr().err
    assert f"edited plugin.cfg. Your versions are now in {backup}" in output
    assert "in place: mine.gd" in output
    assert (tmp_path / "export_presets.cfg").read_text() == "mine"
    assert (tmp_path / ADDON / "plugin.cfg").read_bytes() == (packaged_addon() / "plugin.cfg").read_bytes()


def test_an_update_drops_old_files_and_keeps_all_of_the_users_work(tmp_path):
    old, new, copy = tmp_path / "old", tmp_path / "new", tmp_path / "copy"
    same = {"checked_out": "a\nb\n", "a.png.import": "1"}
    write(old, same | {"changed": "1", "edited": "1", "gone/a.py": "1", "gone_edited": "1"})
    write(new, same | {"changed": "2", "edited": "2", "collides": "2"})
    update_copy(old, copy, tmp_path / "backups")
    mine = {"edited": "mine", "gone_edited": "mine", "collides": "mine"}
    kept = {"checked_out": "a\r\nb\r\n", "a.png.import": "Godot's", "added": "mine", "bin/host": ""}
    write(copy, mine | kept | {"gone/a.py.uid": ""})
    assert not is_current(new, copy)

    update = update_copy(new, copy, tmp_path / "backups")
    assert is_current(new, copy)
    assert read(update.backup) == dict.fromkeys(mine, b"mine")
    assert (sorted(update.edited), update.added) == (sorted(mine), ["added"])
    (copy / ".installed.json").unlink()
    assert read(copy) == read(new) | {name: text.encode() for name, text in kept.items()}
    assert not (copy / "gone").exists()


@pytest.fixture
def small_addon(tmp_path, monkeypatch):
    write(tmp_path / "addon", {"a.py": "1", "b.py": "1", "c.py": "1"})
    monkeypatch.setattr(installing, "packaged_addon", lambda: tmp_path / "addon")
    return tmp_path / "addon"


def fail_at(monkeypatch, method, calls, error):
    original, countdown = getattr(Path, method), iter(range(calls))

    def failing(*arguments):
        if next(countdown, None) is None:
            raise error
        return original(*arguments)

    monkeypatch.setattr(Path, method, failing)


def test_a_full_disk_leaves_the_old_version_whole(tmp_path, small_addon, monkeypatch):
    add_addon(project := tmp_path / "game")
    write(project / ADDON, {"a.py": "mine"})
    write(small_addon, {"a.py": "2", "b.py": "2", "c.py": "2"})
    before = read(project)
    fail_at(monkeypatch, "write_bytes", 3, OSError(errno.ENOSPC, "No space left on device"))
    with pytest.raises(OSError, match="No space"):
        add_addon(project)
    assert read(project) == before


def test_a_run_that_is_interrupted_anywhere_is_finished_by_the_next(tmp_path, small_addon, monkeypatch):
    add_addon(project := tmp_path / "game")
    whole = read(project)
    for renames in range(len(whole)):
        shutil.rmtree(project)
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            fail_at(patch, "replace", renames, KeyboardInterrupt())
            add_addon(project)
        add_addon(project)
        assert read(project) == whole


def test_the_demo_is_copied_again_only_for_a_new_version(tmp_path, small_addon, monkeypatch):
    monkeypatch.setattr(installing, "is_checkout", lambda: False)
    monkeypatch.setattr(installing, "packaged_project", lambda: small_addon)
    monkeypatch.setattr(installing, "demo_folder", lambda: tmp_path / "demo")
    write(demo := installing.demo_project(), {"a.py": "mine"})
    assert (installing.demo_project() / "a.py").read_text() == "mine"
    write(small_addon, {"a.py": "2"})
    assert (installing.demo_project() / "a.py").read_text() == "2"
    assert list(read(demo / BACKUPS).values()) == [b"mine"]
