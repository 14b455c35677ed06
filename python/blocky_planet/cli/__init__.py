"""The command line: set-up, play, edit, test and the rest."""

from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs a command, and returns its exit code."""
    # Imported here so that using the engine finder alone does not load every command.
    from blocky_planet.cli.commands import dispatch

    return dispatch(arguments)
