"""How often a rover comes to grief on natural ground, with smoothed colliders and without."""

from benchmarks.engine import run_in_engine
from benchmarks.figures import Figure

_GROUNDS = {"steps": "courses that have only steps of one block", "any": "any dry courses"}


def measure() -> list[Figure]:
    result, figures = run_in_engine("drive_rovers.gd"), []
    for ground, courses in _GROUNDS.items():
        smooth, plain = result[f"{ground} smooth"], result[f"{ground} plain"]
        for end in ("flipped", "stuck"):
            what = (
                f"Rovers {end} on {sum(plain.values())} {courses}, with smoothed colliders against plain ones"
            )
            figures.append(Figure(f"rovers_{end}_on_{ground}", what, smooth[end], plain[end], "rovers"))
    return figures
