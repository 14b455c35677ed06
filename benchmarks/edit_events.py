"""What it costs a large edit that somebody listens."""

import time

from benchmarks.figures import Figure
from blocky_planet import Planet
from blocky_planet.world.editing.events import BlockEdit

_CENTER, _RADIUS, _ROUNDS = (0, 75, 0), 82, 5
_LEAST_BLOCKS = 1_000_000


def _blast_ms(planet: Planet) -> float:
    start = time.perf_counter()
    count = planet.blast(_CENTER, _RADIUS)
    seconds = time.perf_counter() - start
    planet.undo()
    if count < _LEAST_BLOCKS:
        raise RuntimeError(f"the blast must change a million blocks, not {count}")
    return 1000 * seconds


def measure() -> list[Figure]:
    unheard, heard = Planet(), Planet()
    edits: list[BlockEdit] = []
    heard.changes.listen(edits.append)
    rounds = [(_blast_ms(heard), _blast_ms(unheard)) for _ in range(_ROUNDS)]
    ours, baseline = map(min, zip(*rounds, strict=True))
    what = "A blast of a million blocks with a listener, over one with none"
    return [Figure("blast_heard_vs_unheard", what, ours, baseline, "ms")]
