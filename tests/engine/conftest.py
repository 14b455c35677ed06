import ast
from functools import cache

import pytest

from blocky_planet.cli.display import virtual_display
from blocky_planet.cli.project import prepare
from engine.harness import ROOT, Scratch, engine, run_godot


@cache
def prepare_once():
    prepare(ROOT, engine())


@pytest.fixture
def project():
    """This project, ready to run."""
    prepare_once()
    return ROOT


@pytest.fixture
def scratch(tmp_path):
    return Scratch(tmp_path / "a pröject")


@pytest.fixture(scope="session")
def display():
    with virtual_display() as variables:
        yield variables


def pytest_collect_file(parent, file_path):
    if file_path.name.startswith("inside_") and file_path.suffix == ".py":
        return InsideFile.from_parent(parent, path=file_path)
    return None


@pytest.hookimpl(wrapper=True)
def pytest_pycollect_makemodule(module_path, parent):
    """A file named on the command line would also be imported, which only the engine can do."""
    module = yield
    return None if module_path.name.startswith("inside_") else module


class InsideFile(pytest.File):
    def collect(self):
        for node in ast.parse(self.path.read_bytes()).body:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name.startswith("test_"):
                yield InsideTest.from_parent(self, name=node.name)


class InsideTest(pytest.Item):
    """One test function, in an engine process of its own. Time is simulated: 60 frames are a second."""

    def runtest(self):
        prepare_once()
        log = run_godot("tests/engine/stage.tscn", "--fixed-fps", "60", "--", self.path.stem, self.name)
        print(log)
        assert f"PASSED {self.name}" in log, log

    def repr_failure(self, failure):
        return str(failure.value) if failure.errisinstance(AssertionError) else super().repr_failure(failure)

    def reportinfo(self):
        return self.path, None, self.name
