import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import blocky_planet
from blocky_planet import warmup
from blocky_planet.jit import cache_keys

PACKAGE = Path(blocky_planet.__file__).parent

PLAY_AFTER_WARM_UP = """
import sys
from contextlib import closing
import numba
from blocky_planet import Planet, PlanetSettings, warmup
from blocky_planet.meshing.collision_mesher import CollisionMesher
from blocky_planet.streaming import ChunkStreamer

def signatures():
    modules = [module for name, module in sys.modules.items() if name.startswith("blocky_planet.")]
    found = {value for module in modules for value in vars(module).values() if hasattr(value, "py_func")}
    kernels = [k for k in found if k.targetoptions.get("nogil") and k.stats.cache_path]
    assert not any(kernel.stats.cache_misses for kernel in kernels), "not everything came from the cache"
    return {kernel.__name__: len(kernel.signatures) for kernel in kernels}

warmup.compile_kernels()
before = signatures()
assert set(before.values()) == {1}, before
planet = Planet(PlanetSettings(seed=-3, radius=900, projection="normalized"))
ground = planet.spawn_point([1, 2, 3])
planet.fill_sphere(ground, 20, "ice")
planet.set_block(planet.raycast(ground * 1.1, -ground, 200).address, "air")
CollisionMesher(planet).find_now(planet.grid.chunks_near(tuple(ground.tolist()), 3)[:1].tolist())
with closing(ChunkStreamer(planet, 40)) as streamer:
    streamer.set_viewers([ground])
    while streamer.next_update(wait=True):
        streamer.is_ready_at(ground)
assert signatures() == before
"""


def run_python(code):
    environment = {**os.environ, "PYTHONPATH": str(PACKAGE.parent)}
    return subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)


def test_settings_and_the_cache_check_do_not_import_numba():
    result = run_python(
        "import sys; from blocky_planet import PlanetSettings, BlockyPlanetError, warmup;"
        "PlanetSettings(); warmup.kernels_are_compiled(); print({'numba', 'numpy'} & set(sys.modules))"
    )
    assert result.stdout == "set()\n", result.stderr


def test_after_warming_up_a_new_process_compiles_nothing():
    steps = []
    warmup.compile_kernels(steps.append)
    assert steps and warmup.kernels_are_compiled()
    result = run_python(PLAY_AFTER_WARM_UP)
    assert result.returncode == 0, result.stderr


def test_the_users_own_cache_stays_where_it_was():
    blocky_planet.Planet()
    assert os.environ.get("NUMBA_CACHE_DIR", "") == numba.config.CACHE_DIR


def test_a_change_to_what_a_kernel_imports_gives_it_a_new_cache(tmp_path):
    def fingerprint_after_changing(name):
        ignored = shutil.ignore_patterns("__pycache__")
        copy = shutil.copytree(PACKAGE, tmp_path / name.replace("/", "_"), ignore=ignored)
        with (copy / name).open("a") as file:
            file.write("# changed\n")
        return cache_keys.fingerprint([copy / "world/raycast/rays.py"], copy)

    original = cache_keys.fingerprint([PACKAGE / "world/raycast/rays.py"])
    for name in ("world/raycast/rays.py", "grid/sectors.py", "jit/decorators.py", "util/arrays.py"):
        assert fingerprint_after_changing(name) != original, name
    assert fingerprint_after_changing("meshing/vertices.py") == original


def follows(folder, statement, changed):
    """Whether a kernel's file with this statement gets a new cache when another file changes."""
    prints = set()
    for version in range(2):
        package = folder / str(version) / "blocky_planet"
        files = dict.fromkeys(("a/__init__.py", "a/near.py", "b/__init__.py", "b/far.py", "other.py"), "")
        files |= {"__init__.py": "from .b.far import X", "a/kernels.py": statement, changed: f"X = {version}"}
        for name, text in files.items():
            (package / name).parent.mkdir(parents=True, exist_ok=True)
            (package / name).write_bytes(text.encode())
        prints.add(cache_keys.fingerprint([package / "a/kernels.py"], package))
    return len(prints) == 2


@pytest.mark.parametrize(
    "statement",
    [
        "from blocky_planet.b.far import X as Y",
        "from blocky_planet.b.far import *",
        "from blocky_planet.b import far as distant",
        "from blocky_planet import b",
        "from blocky_planet import X",
        "from ..b.far import X",
        "from ..b import far",
        "from .. import b",
        "import blocky_planet.b.far",
        "import os, blocky_planet.b.far as far",
        "if True:\n    from blocky_planet.b.far import X",
        "try: from blocky_planet.b.far import X\nexcept ImportError: pass",
        "def constant():\n    from ..b.far import X\n    return X",
        "from . import near; from ..b import far",
        "from blocky_planet.b \\\r\n    import far\r\n",
        "from blocky_planet.b import (  # (a remark)\n    far,\n)",
        "\nif TYPE_CHECKING:\n    X = 0\nelse:\n    from ..b.far import X\n",
        "far = importlib.import_module('blocky_planet.b.' + 'far')",
    ],
)
def test_the_cache_follows_every_style_of_import(tmp_path, statement):
    assert follows(tmp_path, statement, "b/far.py")


def test_the_cache_follows_an_import_from_the_same_folder(tmp_path):
    assert follows(tmp_path, "from .near import X", "a/near.py")


@pytest.mark.parametrize(
    "statement",
    [
        "from . import near",
        "from blocky_planet import other",
        "\nif TYPE_CHECKING:\n    import os\n\n    from blocky_planet.b.far import X\n",
    ],
)
def test_the_cache_outlasts_a_change_that_its_kernels_cannot_see(tmp_path, statement):
    assert not follows(tmp_path, statement, "b/far.py")


def test_a_file_that_has_moved_is_compiled_again(tmp_path):
    """Its cached code would import the module from where it was."""
    files = [tmp_path / folder / "kernels.py" for folder in ("here", "there")]
    for file in files:
        file.parent.mkdir()
        file.write_text("SIZE = 1\n")
    assert len({cache_keys.fingerprint([file], tmp_path) for file in files}) == 2
