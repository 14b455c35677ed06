"""How often a rover comes to grief on natural ground, with smoothed colliders and without."""

from benchmarks.engine import run_in_engine
from benchmarks.figures import Figure


def measure() -> list[Figure]:
    result = run_in_engine("drive_rovers.gd")
    smooth, plain = result["smooth"], result["plain"]
    what = f"Of {sum(plain['ends'].values())} rovers on smoothed colliders, against plain ones: "
    figures = [
        Figure(f"rovers_{end}", f"{what}those {end}", smooth["ends"][end], plain["ends"][end], "rovers")
        for end in ("flipped", "stuck")
    ]
    return [*figures, Figure("rover_metres", f"{what}the median way", smooth["metres"], plain["metres"], "m")]
