"""Progress for long steps. All of it goes to stderr, so stdout holds only a command's result."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    SpinnerColumn,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
)

# Paths and other programs' output are printed as they are: no markup, no line breaks of ours.
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

_LOGGED_PARTS = 4


class Step:
    """A running step: a live bar on a terminal, and a few plain lines in a log."""

    def __init__(self, title: str, bar: Progress) -> None:
        self._bar = bar
        self._task = bar.add_task(title, total=None, detail="")
        self._logged_parts = 0

    def report(self, detail: str) -> None:
        """Says what the step is doing now."""
        self._bar.update(self._task, detail=detail)
        if self._bar.disable:
            console.print(f"  {detail}")

    def advance_to(self, fraction: float) -> None:
        """Says how much of the step is done, from 0 to 1."""
        self._bar.update(self._task, total=1.0, completed=fraction)
        parts = int(fraction * _LOGGED_PARTS)
        if self._bar.disable and self._logged_parts < parts < _LOGGED_PARTS:
            self._logged_parts = parts
            console.print(f"  {fraction:.0%}")


@contextmanager
def step(title: str) -> Iterator[Step]:
    """Shows `title` while the block runs, and the time that it took if it succeeds."""
    bar = Progress(
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=20),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[detail]}", style="dim", markup=False),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_interactive,
    )
    if bar.disable:
        console.print(f"{title} ...")
    started = time.monotonic()
    with bar:
        yield Step(title, bar)
    console.print(f"{title}: done in {time.monotonic() - started:.1f} s", style="green")
