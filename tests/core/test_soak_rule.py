"""The soak's verdict must be able to go either way."""

import pytest

from benchmarks.soak import faults_of


def run(minutes=20, **changes):
    def sample(seconds):
        level = {
            "MiB": 300 + min(seconds, 240),
            "heap MiB": 400,
            "objects": 900,
            "nodes": 90,
            "Python objects": 9000,
            "threads": 12,
        }
        work = dict.fromkeys(("km flown", "blasts", "shots", "saves"), seconds)
        found = {"seconds": seconds, **level, **work}
        return {**found, **{name: change(found[name], seconds / 60) for name, change in changes.items()}}

    return [sample(seconds) for seconds in range(2, 60 * minutes, 2)]


def test_caches_may_fill_at_first():
    assert faults_of(run(), 20) == []


@pytest.mark.parametrize(
    ("samples", "fault"),
    [
        (run(MiB=lambda level, minute: level + 10 * minute), "MiB grew"),
        (run(**{"heap MiB": lambda level, minute: level + 2 * minute}), "heap MiB grew"),
        (run(threads=lambda level, minute: level + minute), "threads grew"),
        (run(shots=lambda shots, _: min(shots, 700)), "no shots"),
        (run(minutes=19), "did not run to the end"),
        ([], "did not run to the end"),
    ],
)
def test_leaks_idleness_and_an_early_end_fail(samples, fault):
    (found,) = faults_of(samples, 20)
    assert fault in found
