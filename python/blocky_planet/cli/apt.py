"""Downloading Debian packages into a private folder, with no root and no change to the system."""

from pathlib import Path

from blocky_planet.cli.processes import capture
from blocky_planet.cli.progress import step
from blocky_planet.errors import BlockyPlanetError

# The system's proxies and keys still apply. Its hooks would clean the system's own cache.
_OVERRIDES = """\
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Default-Release;
#clear APT::Architectures;
APT::Architectures { "%s"; };
APT::Install-Recommends "false";
APT::Status-Fd "1";
APT::Update::Error-Mode "any";
Acquire::IndexTargets::deb::DEP-11::DefaultEnabled "false";
Acquire::Languages "none";
Acquire::Retries "3";
"""


def system_mirror(codename: str) -> str:
    """The mirror that this system gets Debian from. Needs no `apt-get update`."""
    fields = "$(REPO_URI) $(RELEASE) $(COMPONENT)"
    listing = capture(["apt-get", "indextargets", "--no-release-info", "--format", fields])
    return choose_mirror(listing.output, codename)


def choose_mirror(listing: str, codename: str) -> str:
    """Picks Debian itself from lines of "address suite component", among other vendors' sources."""
    suites = {codename, "oldstable", "stable", "testing", "unstable", "sid"}
    rows = [line.split() for line in listing.splitlines()]
    sources = [(row[0], row[1]) for row in rows if row[2:] == ["main"]]
    mirrors = [address for address, suite in sources if suite in suites]
    if not mirrors:
        raise BlockyPlanetError("This system's apt sources name no Debian mirror.")
    with_updates = {address for address, suite in sources if suite.removesuffix("-updates") != suite}
    return max(mirrors, key=lambda address: (address in with_updates, address.endswith("/debian/")))


def download(source_line: str, packages: list[str], folder: Path) -> list[Path]:
    """Gets `packages` and all that they depend on. What `folder` already holds is not fetched again."""
    for name in ("lists/partial", "archives/partial", "empty"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    # With nothing marked as installed, apt fetches every dependency down to the C library.
    (folder / "status").write_text("")
    (folder / "sources.list").write_text(source_line + "\n", encoding="utf-8")
    architecture = capture(["dpkg", "--print-architecture"]).last_line
    (folder / "apt.conf").write_text(_OVERRIDES % architecture)
    _apt_get(folder, "Reading Debian's package list", ["update"])
    # An interrupted fetch may have left versions that the mirror has since replaced.
    _apt_get(
        folder, "Downloading Debian's packages", ["autoclean"], ["install", "--download-only", *packages]
    )
    return sorted((folder / "archives").glob("*.deb"))


def unpack(archives: list[Path], root: Path) -> None:
    """Extracts the packages' files under `root`. None of their scripts is run."""
    root.mkdir(parents=True, exist_ok=True)
    with step("Unpacking Debian's packages") as progress:
        for done, archive in enumerate(archives, start=1):
            outcome = capture(["dpkg-deb", "--extract", archive, root])
            if outcome.code:
                # apt trusts a finished file of the right size, so it would never mend this one.
                archive.unlink()
                cause = outcome.output.strip().partition("\n")[0]
                raise BlockyPlanetError(f"Could not unpack {archive.name} ({cause}). Run this again.")
            progress.advance_to(done / len(archives))


def first_error(output: str) -> str:
    """The line of apt's output that names the cause of a failure."""
    lines = output.strip().splitlines() or ["no output"]
    return " ".join(next((line[3:] for line in lines if line.startswith("E: ")), lines[-1]).split())


def _apt_get(folder: Path, title: str, *runs: list[str]) -> None:
    places = {
        "Etc::sourcelist": "sources.list",
        "Etc::sourceparts": "empty",
        "Etc::preferences": "no-preferences",
        "Etc::preferencesparts": "empty",
        "State::lists": "lists",
        "State::status": "status",
        "State::extended_states": "extended_states",
        "Cache": ".",
        "Cache::archives": "archives",
    }
    command = ["apt-get", "--quiet", "--yes", "--config-file", str(folder / "apt.conf")]
    for key, name in places.items():
        command += ["--option", f"Dir::{key}={folder / name}"]

    with step(title) as progress:

        def follow(line: str) -> None:
            if line.startswith("dlstatus:"):
                progress.advance_to(float(line.split(":")[2]) / 100)

        for arguments in runs:
            outcome = capture([*command, *arguments], variables={"LC_ALL": "C.UTF-8"}, on_line=follow)
            if outcome.code:
                raise BlockyPlanetError(f"{title} failed: {first_error(outcome.output).rstrip('.')}.")
