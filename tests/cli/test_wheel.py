"""The wheel in a new environment, as a user has it. It shares only our caches."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from PIL import Image
from uv import find_uv_bin

from blocky_planet.cli.project import compile_kernels
from engine.harness import ROOT, check_log, run_godot, said

SETTINGS = (
    '; Mine\r\nconfig_version=5\r\n\r\n[application]\r\n\r\nconfig/name="Öwn"\r\n'
    'run/main_scene="res://main.tscn"\r\n\r\n[editor_plugins]\r\n\r\n'
    'enabled=PackedStringArray("res://addons/own/plugin.cfg")\r\n'
)
OWN_FILES = {
    "project.godot": SETTINGS,
    "main.gd": Path(__file__).with_name("in_godot").joinpath("run_planet.gd").read_text(),
    "main.tscn": '[gd_scene format=3]\n[ext_resource type="Script" path="res://main.gd" id="1"]\n'
    '[node name="Main" type="Node3D"]\nscript = ExtResource("1")\n',
    "addons/own/plugin.cfg": '[plugin]\nname=""\ndescription=""\nauthor=""\nversion=""\nscript="plugin.gd"\n',
    "addons/own/plugin.gd": "@tool\nextends EditorPlugin\nfunc _ready():\n"
    '\tvar file = FileAccess.open("res://.from_the_editor", FileAccess.WRITE)\n'
    '\tfile.store_string(load("res://addons/own/uses_packages.py").new().greeting())\n',
    "addons/own/uses_packages.py": "import blocky_planet, from_a_wheel, editable\n"
    "from godot import RefCounted, exposed\n"
    "@exposed(tool=True)\nclass Uses(RefCounted):\n    def greeting(self):\n"
    "        return f'{from_a_wheel.WORD} {editable.WORD} {blocky_planet.__file__}'\n",
}


def run(*command, folder=None):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=500)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def small_wheel(folder, name, files):
    path, info = folder / f"{name}-1-py3-none-any.whl", f"{name}-1.dist-info"
    files[f"{info}/METADATA"] = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n"
    files[f"{info}/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files[f"{info}/RECORD"] = "".join(f"{file},,\n" for file in files)
    with zipfile.ZipFile(path, "w") as archive:
        for file, text in files.items():
            archive.writestr(file, text)
    return path


@pytest.fixture
def wheel(tmp_path, real_engine):
    """Built from the source archive, so that this is known to be whole too."""
    run(sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", tmp_path, folder=ROOT)
    shutil.unpack_archive(next(tmp_path.glob("*.tar.gz")), tmp_path / "source")
    source = next((tmp_path / "source").iterdir())
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, folder=source)
    shutil.rmtree(source)
    return next(tmp_path.glob("*.whl"))


@pytest.fixture
def command(wheel, tmp_path, monkeypatch):
    """`blocky-planet` in a new environment, which also has two packages of the user's."""
    compile_kernels()
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "src").mkdir()
    (tmp_path / "src/editable.py").write_text("WORD = 'again'")
    wheels = [
        wheel,
        small_wheel(tmp_path, "from_a_wheel", {"from_a_wheel.py": "WORD = 'hello'"}),
        small_wheel(tmp_path, "editable", {"editable.pth": f"{tmp_path / 'src'}\n"}),
    ]
    environment = tmp_path / "my envirönment"
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    index = ["--default-index", url] if (url := os.environ.get("PIP_INDEX_URL")) else []
    # With other versions of numba and numpy, every kernel would be compiled again.
    pins = ["--constraint", ROOT / "requirements.lock"]
    run(find_uv_bin(), "pip", "install", "--python", environment, *index, *pins, *wheels)
    return environment / "bin/blocky-planet"


def test_the_wheel_runs_a_planet_in_a_users_project_and_plays_the_demo(wheel, command, tmp_path):
    names = zipfile.ZipFile(wheel).namelist()
    assert "none-any" not in wheel.name
    assert {"godot/build/host/python_host.so", "godot/build/host/entry.c"} <= set(names)
    assert not {"__pycache__", "bin", ".godot", "tests"} & {
        part for name in names for part in name.split("/")
    }
    for name in ("test", "bench", "lint"):
        refusal = subprocess.run([command, name], capture_output=True, text=True)
        assert (refusal.returncode, "needs a checkout" in refusal.stderr) == (1, True)

    project = tmp_path / "my gäme"
    for name, text in OWN_FILES.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_bytes(text.encode())
    output = run(command, "install", project)
    check_log(output)
    assert "Compiling" not in output
    enabled = SETTINGS.replace('.cfg")', '.cfg", "res://addons/blocky_planet/plugin.cfg")')
    for name, text in (OWN_FILES | {"project.godot": enabled}).items():
        assert (project / name).read_bytes() == text.encode()

    *steps, greeting = said(run_godot("--fixed-fps", "60", project=project))
    assert steps == ["lands: true", "falls: true", "moves: true", "follows: true"]
    assert greeting.startswith(f"hello again {command.parents[1]}")
    assert (project / ".from_the_editor").read_text(encoding="utf-8") == greeting

    (project / ".from_the_editor").unlink()
    (project / ".gitignore").write_text(".godot/\n")
    run("git", "init", folder=project)
    tracked = run("git", "ls-files", "-z", "--others", "--exclude-standard", folder=project).split("\0")[:-1]
    assert "addons/blocky_planet/plugin.cfg" in tracked
    assert [name for name in tracked if os.fsencode(tmp_path) in (project / name).read_bytes()] == []

    # Spares the import of every texture.
    shutil.copytree(project / ".godot/imported", tmp_path / "data/blocky-planet/demo/.godot/imported")
    options = ["--radius", "16", "--renderer", "gl_compatibility"]
    check_log(run(command, "play", *options, "--screenshot", "demo.png"))
    assert len(Image.open(tmp_path / "demo.png").getcolors(1 << 24)) > 1000
