import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("engine.harness")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped in CI: {report.longrepr[-1]}"
    return report


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="also run the tests in tests/thorough.txt")


def leave_out_the_thorough(config, items):
    lines = Path(__file__).with_name("thorough.txt").read_text(encoding="utf-8").splitlines()
    starts = tuple(line for line in lines if line and not line.startswith("#"))
    left_out = [item for item in items if item.nodeid.startswith(starts)]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if not item.nodeid.startswith(starts)]


def pytest_collection_modifyitems(config, items):
    if config.args_source != config.ArgsSource.ARGS and not config.getoption("thorough"):
        leave_out_the_thorough(config, items)
    # The long tests first, so that no worker is left alone with one at the end.
    items.sort(key=lambda item: item.path.parent.name in ("core", "art"))
