"""Compiles the kernels of orbits."""

import numpy as np

from blocky_planet.orbits.orrery import Orrery
from blocky_planet.orbits.viewpoint import Viewpoint


def warm_up() -> None:
    orrery, state = Orrery(), np.ones((1, 6))
    body = orrery.add((0, 0, 0), 1)
    orrery.feel(np.array([body], np.int64), state)
    orrery.ruler_at(body, state[0])
    orrery.predict(body, state[0], 1)
    viewpoint = Viewpoint(orrery)
    viewpoint.center_on(body)
    viewpoint.poses()
