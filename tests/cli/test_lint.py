"""The project's own lint settings, on a skeleton of the project."""

import shutil

import pytest

from blocky_planet.cli.checks import run_linters
from blocky_planet.cli.folders import checkout_folder
from blocky_planet.errors import BlockyPlanetError

NODE = "addons/blocky_planet/nodes/planet.py"


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.fixture
def skeleton(tmp_path):
    shutil.copy(checkout_folder() / "pyproject.toml", tmp_path)
    binding = (checkout_folder() / "python/godot").iterdir()
    write(tmp_path, {f"python/godot/{path.stem}.py": "" for path in binding if path.name != "__pycache__"})
    core = (checkout_folder() / "python/blocky_planet").iterdir()
    modules = [path.stem for path in core if not path.name.startswith(("_", "."))]
    write(tmp_path, {f"python/blocky_planet/{name}.py": "" for name in ["__init__", *modules]})
    features = (checkout_folder() / "addons/blocky_planet/runtime").glob("*/__init__.py")
    layers = [
        "editor",
        "smoke",
        "npcs",
        "resources",
        "runtime",
        *(f"runtime/{it.parent.name}" for it in features),
    ]
    write(tmp_path, {f"addons/blocky_planet/{name}/__init__.py": "" for name in layers})
    write(
        tmp_path,
        {
            # Only the stubs know this class, so the node script passes only if they win.
            "addons/blocky_planet/bin/stubs/godot/__init__.pyi": "class Node3D: ...\n",
            NODE: "from godot import Node3D\n\n\nclass Planet(Node3D):\n    pass\n",
            "scenes/demo/game.py": "",
            "scenes/demo/notice.gd": "extends Node\n",
        },
    )
    return tmp_path


@pytest.mark.slow
def test_a_clean_project_passes(skeleton, capfd):
    run_linters(skeleton)
    assert "All checks passed." in capfd.readouterr().err


def test_one_run_reports_every_fault(skeleton, capfd):
    faults = {
        "tests/test_untidy.py": "import os\nx=1\n",
        "python/blocky_planet/grid.py": "import blocky_planet.world\nimport godot\n\ndef untyped(x): ...\n",
        "python/blocky_planet/camera.py": "import blocky_planet.meshing\n",
        "python/blocky_planet/mass.py": "import numba\n",
        "addons/blocky_planet/runtime/sky/air.py": "import addons.blocky_planet.nodes.planet\n",
        "python/godot/__init__.py": "import blocky_planet\n",
        "python/godot/_binding.py": "import godot._scripting\n",
        NODE: "import scenes.demo.game\nfrom godot import Node4D\n",
        "scenes/demo/notice.gd": "func BadName():\n\tpass\n",
    }
    write(skeleton, faults)
    everything = "ruff check, ruff format, mypy, mypy on node scripts, import-linter, gdlint"
    with pytest.raises(BlockyPlanetError, match=everything):
        run_linters(skeleton)
    report = " ".join(capfd.readouterr().out.split())
    for importer, imported in [
        ("blocky_planet", "godot"),
        ("godot", "blocky_planet"),
        ("godot._binding", "godot._scripting"),
        ("addons", "scenes"),
        ("addons.blocky_planet.runtime.sky", "addons.blocky_planet.nodes"),
        ("blocky_planet", "numba"),
        ("blocky_planet.grid", "blocky_planet.world"),
        ("blocky_planet.camera", "blocky_planet.meshing"),
    ]:
        assert f"{importer} is not allowed to import {imported}" in report
