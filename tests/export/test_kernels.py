"""The library of linked kernels: how it takes values, and that the core gives the same answers with it."""

import os
import subprocess
import sys
import textwrap

import pytest

from blocky_planet.cli.export.kernels import linked_kernels
from engine.harness import ROOT

pytestmark = pytest.mark.slow

_SAMPLES = """
from typing import NamedTuple
import numpy as np
from blocky_planet.jit.decorators import kernel

ROW = np.dtype([("flag", "?"), ("value", "f8")], align=True)

class Found(NamedTuple):
    is_there: bool
    where: tuple[int, float]
    small: int

@kernel
def scale(source, factor, target):
    for row in range(source.shape[0]):
        for column in range(source.shape[1]):
            target[row, column] = source[row, column] * factor

@kernel
def find(rows, wanted):
    is_flagged, (first, step) = wanted
    for index in range(first, len(rows), step):
        if rows[index].flag == is_flagged:
            return Found(True, (index, rows[index].value), np.int8(-3))
    return Found(False, (-1, 0.0), np.int8(100))

@kernel
def count_to(limit, counter):
    total = 0.0
    for step in range(limit):
        counter[int(total) & 1] = step
        total += np.sqrt(step)
    return total

def play():
    scale(np.ones((1, 1)), 1.0, np.ones((1, 1)))
    find(np.zeros(1, ROW), (True, (0, 1)))
    count_to(1, np.zeros(2, np.int64))
"""
_LINK = """
import runpy, sys
from blocky_planet import warmup
from blocky_planet.jit import cache_keys
import samples
cache_keys.kernel_modules = lambda: {"samples": None}
warmup.compile_kernels = lambda report: %s
sys.argv[1:] = sys.platform, "blocky_planet_kernels"
runpy.run_module("blocky_planet.cli.export.kernels", run_name="__main__")
"""


def run(folder, *arguments, path=()):
    folders = [folder, *path, ROOT / "python"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))}
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def hide_numba(folder):
    for name in ("numba", "llvmlite"):
        (folder / f"{name}.py").write_text("raise ImportError('A game has no numba.')")


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    folder = tmp_path_factory.mktemp("linked")
    (folder / "samples.py").write_text(_SAMPLES)
    linking = run(folder, "-c", _LINK % "samples.play()")
    assert linking.returncode == 0, linking.stderr
    hide_numba(folder)

    def check(code):
        done = run(folder, "-c", "from samples import *\nimport pytest, sys\n" + textwrap.dedent(code))
        assert done.returncode == 0, done.stderr

    return check


def test_arrays_numbers_and_tuples_go_in_and_come_out(check):
    check("""
        source, target = np.arange(6.0).reshape(2, 3), np.zeros((2, 3))
        assert scale(source, -1, target) is None and (target == -source).all()
        rows = np.array([(False, 1.5), (True, 2.5), (True, 3.5)], np.dtype(ROW, copy=True))
        found = find(rows, (np.True_, (np.int32(0), 2)))
        assert type(found) is Found and found == (True, (2, 3.5), -3) and found.is_there is True
        assert find(rows[:0], wanted=(False, (0, 1))) == (False, (-1, 0.0), 100)
    """)


def test_arrays_that_numba_would_compile_again_for_give_the_same_result(check):
    check("""
        source, wide = np.arange(6, dtype=np.int32).reshape(3, 2).T, np.zeros((2, 6))
        scale(source, np.float32(2), wide[:, ::2])
        assert (wide[:, ::2] == 2 * source).all() and not wide[:, 1::2].any()
        scale(np.broadcast_to(7.0, (2, 6)), 1.0, wide)
        assert (wide == 7).all()
    """)


def test_what_does_not_fit_is_refused_by_name(check):
    check("""
        grid, rows = np.zeros((1, 1)), np.zeros(1, ROW)
        for kernel, arguments, words in [
            (scale, (grid[0], 1.0, grid), "needs a 2-d array of float64, not a 1-d"),
            (scale, (grid.astype(complex), 1.0, grid), "complex128"),
            (scale, (grid, None, grid), "NoneType"),
            (scale, (grid, 1.0), "missing a required argument"),
            (find, (rows, (True, (0.5, 1))), "float"),
            (find, (rows, (True, (2**63, 1))), "too large"),
            (find, (rows, (True, (0, 1, 2))), "3 items, not 2"),
        ]:
            with pytest.raises(TypeError, match=f"{kernel.__name__} cannot take .*{words}"):
                kernel(*arguments)
    """)


def test_a_kernels_own_error_is_raised(check):
    check("""
        with pytest.raises(ValueError, match="must not be zero"):
            find(np.zeros(1, ROW), (True, (0, 0)))
    """)


def test_calls_keep_no_references(check):
    check("""
        rows = np.zeros(3, np.dtype(ROW, copy=True))
        def play():
            for _ in range(2000):
                find(rows, (False, (0, 1))), find(rows[::2], (False, (0, 1)))
                find(np.zeros(3, np.dtype(ROW, copy=True)), (True, (0, 1)))
            return sys.getrefcount(rows), sys.getrefcount(rows.dtype), sys.getallocatedblocks()
        play()
        before, after = play(), play()
        assert before[:2] == after[:2] and after[2] - before[2] < 500, (before, after)
    """)


def test_python_runs_while_a_kernel_does(check):
    check("""
        import threading
        counter, limit, seen = np.zeros(2, np.int64), 10**8, set()
        thread = threading.Thread(target=count_to, args=(limit, counter))
        thread.start()
        while thread.is_alive() and len(seen) < 3:
            seen.add(int(counter[0]))
        thread.join()
        assert seen - {0, counter[0]}
    """)


def test_a_kernel_that_the_warm_up_leaves_out_stops_the_export(tmp_path):
    (tmp_path / "samples.py").write_text(_SAMPLES)
    assert "warm-up must call samples.scale" in run(tmp_path, "-c", _LINK % "None").stderr


def run_core_tests(folder, *arguments):
    hide_numba(folder)
    options = ["-q", "-p", "no:cacheprovider", f"--basetemp={folder / 'temporary'}", "-m", "not slow"]
    done = run(folder, "-m", "pytest", *options, *arguments, path=[linked_kernels(sys.platform)])
    assert done.returncode == 0, done.stdout[-5000:]


def test_the_core_passes_its_tests_without_numba(tmp_path):
    core = ROOT / "tests/core"
    with_own_kernels = ["jit", "terrain/test_caves.py", "npcs/test_neighbours.py"]
    with_own_kernels.append("tactics/test_fitting_by_shapes.py")
    # A test's other cases call the same kernels with the same types, and have all run with numba.
    (tmp_path / "first_cases.py").write_text(
        "def pytest_collection_modifyitems(items):\n"
        "    items[:] = [*{(it.path, it.originalname): it for it in reversed(items)}.values()][::-1]"
    )
    run_core_tests(
        tmp_path, "-p", "first_cases", core, *(f"--ignore={core / name}" for name in with_own_kernels)
    )


def test_the_code_for_the_oldest_processors_gives_the_same_terrain_and_meshes(tmp_path):
    (tmp_path / "oldest.py").write_text(
        "import ctypes\nfrom blocky_planet.jit import linked\n"
        "ctypes.c_int.in_dll(linked._load()[0], 'level').value = 0"
    )
    terrain = f"{ROOT}/tests/core/terrain/test_terrain.py::test_version_1_never_changes"
    run_core_tests(tmp_path, "-p", "oldest", terrain, ROOT / "tests/core/meshing/test_meshes.py")
