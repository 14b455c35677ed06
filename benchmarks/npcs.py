"""What a hundred fighting NPCs cost a frame, and a thousand."""

from benchmarks.engine import run_in_engine
from benchmarks.figures import Figure
from blocky_planet import BlockyPlanetError

# Of each NPC. With less, the frames would be cheap only because they hardly fight.
_FEWEST_SHOTS_A_SECOND, _LEAST_SHARE_IN_COVER = 0.3, 0.4


def measure() -> list[Figure]:
    results = run_in_engine("time_npcs.gd")
    for count, result in results.items():
        shots, in_cover = result["shots"] / result["seconds"] / int(count), result["in_cover"] / int(count)
        if shots < _FEWEST_SHOTS_A_SECOND or in_cover < _LEAST_SHARE_IN_COVER:
            raise BlockyPlanetError(f"The {count} NPCs fired too seldom, or too few took cover: {result}")
    hundred, thousand = results["100"]["frame_ms"], results["1000"]["frame_ms"]
    what = (
        "Mean frame time with 100 NPCs fighting among ruins on a planet, with bodies and senses but no models"
    )
    return [
        Figure("npc_frame_ms", what, hundred, 1.0, "ms"),
        Figure(
            "npc_1000_vs_100", "The same with 1,000 on ten such fields, over 100", thousand, hundred, "ms"
        ),
    ]
