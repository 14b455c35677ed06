"""The user's pip packages. Made-up ones are installed in a folder, and pip looks only in another."""

import zipfile

import pytest

from blocky_planet import BlockyPlanetError
from blocky_planet.cli.export import wheels
from blocky_planet.cli.export.targets import LINUX, WINDOWS

NATIVE = "py3-none-manylinux_2_17_x86_64"


def files_of(name, version, tag, needs=(), **extra):
    info = f"{name}-{version}.dist-info/"
    files = {
        f"{name}/__init__.py": f"TAG = {tag!r}",
        info + "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        + "".join(f"Requires-Dist: {need}\n" for need in needs),
        info + "WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n",
        **{f"{info}{file}.json": text for file, text in extra.items()},
    }
    return files | {info + "RECORD": "".join(f"{file},,\n" for file in files)}


@pytest.fixture
def site(tmp_path, monkeypatch):
    class Site:
        def install(self, name, version="1.0", tag="py3-none-any", needs=(), **extra):
            for file, text in files_of(name, version, tag, needs, **extra).items():
                (tmp_path / file).parent.mkdir(exist_ok=True)
                (tmp_path / file).write_text(text)

        def publish(self, name, version, tag):
            with zipfile.ZipFile(tmp_path / f"{name}-{version}-{tag}.whl", "w") as wheel:
                for file, text in files_of(name, version, tag).items():
                    wheel.writestr(file, text)

        def exported(self, text, target):
            folders = wheels.trimmed_packages(wheels.listed_packages(text), target)
            return {info.stem for folder in folders for info in folder.glob("packages/*.dist-info")}

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(wheels, "ALWAYS", ())
    for name, value in {
        "XDG_CACHE_HOME": tmp_path / "cache",
        "PIP_FIND_LINKS": tmp_path,
        "PIP_NO_INDEX": 1,
    }.items():
        monkeypatch.setenv(name, str(value))
    return Site()


def test_packages_come_at_their_installed_versions_with_what_the_target_needs(site):
    site.install("top", needs=["fast", "winonly; sys_platform == 'win32'", "sound; extra == 'audio'"])
    site.install("fast", tag=NATIVE, needs=["top"])
    site.install("sound")
    for name, version in (("fast", "1.0"), ("fast", "2.0"), ("winonly", "3.0")):
        site.publish(name, version, "py3-none-win_amd64")
    assert site.exported("Top", LINUX) == {"top-1.0", "fast-1.0"}
    assert site.exported("fast, top[audio]", WINDOWS) == {"top-1.0", "fast-1.0", "winonly-3.0", "sound-1.0"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("fast", "Could not get a wheel of fast==1.0 for Windows"),
        ("own", "own 1.0 has no wheel for Windows"),
        ("linked", "editable install"),
        ("absent", "absent is listed in Pip Packages, but is not installed"),
        ("fast>=2", "fast>=2 is listed in Pip Packages, but is not installed"),
        ("../up", "is not the name of a package"),
    ],
)
def test_a_package_that_cannot_be_exported_is_named(site, text, cause):
    site.install("fast", tag=NATIVE)
    site.install("own", tag=NATIVE, direct_url='{"url": "file:///own"}')
    site.install("linked", direct_url='{"dir_info": {"editable": true}}')
    with pytest.raises(BlockyPlanetError, match=cause):
        site.exported(text, WINDOWS)
