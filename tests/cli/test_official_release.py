"""The official route, against a release server on loopback."""

import os
import subprocess
import sys

import pytest

from blocky_planet.cli import official
from blocky_planet.cli.engine import find_engine, installed_engine
from blocky_planet.errors import BlockyPlanetError


@pytest.fixture
def partial(bare_machine, release):
    """Where an unfinished download lies."""
    path = bare_machine / "cache/blocky-planet/downloads" / release.build.archive
    path.parent.mkdir(parents=True)
    return path


def test_it_is_fetched_once(release, partial):
    assert find_engine() == find_engine()
    assert release.archive_starts == [0]
    assert not partial.exists()


@pytest.mark.parametrize("honours_ranges", [True, False])
def test_an_interrupted_download_resumes(bare_machine, release, honours_ranges):
    release.cut_after = 300_000
    release.honours_ranges = honours_ranges
    with pytest.raises(BlockyPlanetError, match=r"closed after 300,000 of .* resume"):
        find_engine()
    assert installed_engine() is None
    assert find_engine().origin == official.NAME
    assert release.archive_starts == [0, 300_000]


@pytest.mark.parametrize("size", [1000, 900_000])
def test_a_damaged_part_is_downloaded_afresh(release, partial, size):
    partial.write_bytes(b"x" * size)
    assert find_engine().origin == official.NAME
    assert release.archive_starts == [size, 0]


def test_an_interrupted_unpacking_resumes_without_a_download(release, partial):
    partial.write_bytes(release.archive)
    leftover = partial.parent.parent / f"godot-{official.RELEASE}.part/leftover"
    leftover.mkdir(parents=True)
    find_engine()
    assert release.archive_starts == []
    assert not list(partial.parent.parent.rglob("leftover"))


def test_a_wrong_checksum_installs_nothing(release, partial):
    release.archive = release.archive.replace(b"fake", b"evil")
    with pytest.raises(BlockyPlanetError, match="does not match its published SHA-512"):
        find_engine()
    assert installed_engine() is None
    assert not partial.exists()


def test_an_archive_with_no_published_checksum_is_not_downloaded(bare_machine, release):
    release.sums = release.sums.splitlines()[0]
    with pytest.raises(BlockyPlanetError, match="has no checksum for"):
        find_engine()
    assert release.archive_starts == []


def test_an_archive_without_the_engine_is_refused(bare_machine, release):
    release.publish({"README": "nothing here"})
    with pytest.raises(BlockyPlanetError, match="does not hold"):
        find_engine()


def test_a_missing_release_names_the_address(bare_machine, monkeypatch):
    monkeypatch.setenv(official.MIRROR_VARIABLE, os.environ[official.MIRROR_VARIABLE] + "/elsewhere")
    with pytest.raises(BlockyPlanetError, match=r"/elsewhere/.*404"):
        find_engine()


def test_a_damaged_engine_in_the_cache_is_replaced(bare_machine):
    engine = find_engine()
    engine.path.write_bytes(b"\x7fELF, cut short")
    assert installed_engine() is None
    assert find_engine() == engine


def test_set_ups_at_once_share_one_download(bare_machine, release):
    command = [sys.executable, "-c", "from blocky_planet.cli.engine import find_engine; find_engine()"]
    variables = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    set_ups = [subprocess.Popen(command, env=variables) for _ in range(3)]
    assert [set_up.wait() for set_up in set_ups] == [0, 0, 0]
    assert release.archive_starts == [0]


@pytest.mark.parametrize(
    ("system", "machine", "ending"),
    [
        ("Linux", "aarch64", "_linux.arm64.zip"),
        ("Windows", "AMD64", "_win64.exe.zip"),
        ("Darwin", "arm64", "_macos.universal.zip"),
    ],
)
def test_each_platform_gets_its_own_archive(system, machine, ending):
    assert official.build_for(system, machine).archive.endswith(ending)


def test_a_platform_with_no_build_is_told_what_to_do():
    with pytest.raises(BlockyPlanetError, match=r"riscv64.*\$GODOT"):
        official.build_for("Linux", "riscv64")
