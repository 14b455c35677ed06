"""Noises, and the shots that keep heads down. Sound goes round walls, so it takes no rays."""

from typing import Any

import numpy as np

from blocky_planet.jit.decorators import inline, kernel
from blocky_planet.npcs.roster import NOBODY, Rows
from blocky_planet.npcs.senses.knowledge import is_enemy, learn
from blocky_planet.util.vec3 import distance_between, dot, load, minus, plus, store, unit

NOISE = np.dtype(
    [
        ("position", np.float64, 3),
        ("end", np.float64, 3),  # of a shot
        ("radius", np.float64),
        ("source", np.int64),
        ("is_shot", np.bool_),
    ],
    align=True,
)
NEAR_MISS = 1.6
_SUPPRESSION_OF_A_SHOT = 0.3
# A noise that is farther than this from whoever caused it, such as a grenade's, does not give them away.
_TELLING = 4.0
# In a fight, every shot would be a signal to everybody.
_SECONDS_BETWEEN_SHOTS_HEARD = 1.0


@inline
def _miss_by(noise: Any, body: Any) -> float:
    start, end = load(noise.position), load(noise.end)
    chest, way = (
        plus(load(body.feet), load(body.up), body.height * 0.7),
        unit(minus(end, start), (0.0, 0.0, 0.0)),
    )
    along = min(max(dot(minus(chest, start), way), 0.0), distance_between(start, end))
    return distance_between(plus(start, way, along), chest)


@kernel
def hear(bodies: Rows, minds: Rows, contacts: Rows, noises: Rows, now: float) -> None:
    for row in range(len(minds)):
        mind, body = minds[row], bodies[row]
        for index in range(len(noises) if mind.is_on and body.is_here else 0):
            noise = noises[index]
            if noise.source == row:
                continue
            is_of_enemy = noise.source != NOBODY and is_enemy(mind, bodies[noise.source])
            is_heard = distance_between(load(noise.position), load(body.feet)) < noise.radius * mind.hearing
            if (
                noise.is_shot
                and (is_of_enemy or noise.source == NOBODY)
                and _miss_by(noise, body) < NEAR_MISS
            ):
                mind.suppression, is_heard = min(mind.suppression + _SUPPRESSION_OF_A_SHOT, 1.0), True
                mind.menace, mind.menaced_at = noise.source, now
            if not is_heard:
                continue
            if is_of_enemy:
                feet = load(bodies[noise.source].feet)
                if distance_between(feet, load(noise.position)) < _TELLING + bodies[noise.source].height:
                    learn(bodies, contacts, row, noise.source, (feet, now, now))
            if not noise.is_shot or now - mind.noise_at > _SECONDS_BETWEEN_SHOTS_HEARD:
                mind.noise_at, mind.has_new_noise = now, True
                store(mind.noise, load(noise.position))
