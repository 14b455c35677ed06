"""The private apt, against a two-package repository made here."""

import hashlib
import shutil
import subprocess

import pytest

from blocky_planet.cli import apt
from blocky_planet.errors import BlockyPlanetError


@pytest.fixture
def source(tmp_path):
    """A line for sources.list. `game` depends on `library`."""
    if not shutil.which("apt-get"):
        pytest.skip("needs apt")
    repository = tmp_path / "repository"
    repository.mkdir()
    index = []
    for name, depends in (("game", "Depends: library\n"), ("library", "")):
        control = f"Package: {name}\nVersion: 1\nArchitecture: all\n{depends}Description: test\n"
        tree, package = tmp_path / name, repository / f"{name}.deb"
        (tree / "DEBIAN").mkdir(parents=True, mode=0o755)
        (tree / "DEBIAN/control").write_text(control)
        (tree / f"{name}.txt").write_text(name)
        subprocess.run(["dpkg-deb", "--build", tree, package], check=True, capture_output=True)
        content = package.read_bytes()
        checksum = hashlib.sha256(content).hexdigest()
        index.append(f"{control}Filename: {package.name}\nSize: {len(content)}\nSHA256: {checksum}\n")
    (repository / "Packages").write_text("\n".join(index))
    return f"deb [trusted=yes] copy:{repository} ./"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "cäche folder"


def test_dependencies_come_along(source, folder):
    apt.unpack(apt.download(source, ["game"], folder), folder / "root")
    assert sorted(path.read_text() for path in (folder / "root").iterdir()) == ["game", "library"]


def test_a_failed_download_keeps_what_it_got(source, folder, tmp_path):
    game, library = tmp_path / "repository/game.deb", tmp_path / "repository/library.deb"
    library.rename(tmp_path / "away")
    with pytest.raises(BlockyPlanetError, match=r"Downloading.*library\.deb"):
        apt.download(source, ["game"], folder)
    (tmp_path / "away").rename(library)
    game.unlink()
    assert len(apt.download(source, ["game"], folder)) == 2


def test_a_package_that_differs_from_the_index_is_refused(source, folder, tmp_path):
    package = tmp_path / "repository/game.deb"
    package.write_bytes(bytes(package.stat().st_size))
    with pytest.raises(BlockyPlanetError, match="Hash Sum mismatch"):
        apt.download(source, ["game"], folder)


def test_a_package_damaged_on_disk_is_fetched_again(source, folder):
    damaged = apt.download(source, ["game"], folder)[0]
    damaged.write_bytes(bytes(damaged.stat().st_size))
    with pytest.raises(BlockyPlanetError, match="Could not unpack game"):
        apt.unpack([damaged], folder / "root")
    apt.unpack(apt.download(source, ["game"], folder), folder / "root")
    assert (folder / "root/game.txt").read_text() == "game"


def test_debian_is_picked_from_among_other_sources():
    listing = """\
https://vendor.example/debian/ stable main
https://tools.example/linux/debian/ trixie stable
mirror+file:/etc/apt/mirrors/security.list/ trixie-security main
mirror+file:/etc/apt/mirrors/debian.list/ trixie main
mirror+file:/etc/apt/mirrors/debian.list/ trixie-updates main
"""
    assert apt.choose_mirror(listing, "trixie") == "mirror+file:/etc/apt/mirrors/debian.list/"


def test_no_debian_among_the_sources_is_an_error():
    with pytest.raises(BlockyPlanetError, match="no Debian mirror"):
        apt.choose_mirror("https://vendor.example/apt/ nodistro main\n", "trixie")
