"""What some threats can see."""

from collections.abc import Sequence

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.jit.decorators import inline, kernel
from blocky_planet.tactics.body import Body, half_width
from blocky_planet.tactics.ground import Ground
from blocky_planet.tactics.query.outline import SEEN, exposure, grade
from blocky_planet.tactics.query.sliding import stand_at
from blocky_planet.tactics.query.threats import THREAT, Threat, Threats, place_threats
from blocky_planet.tactics.scene import Scene, is_blocked, is_waiting, up_at
from blocky_planet.tactics.stops import SIGHT
from blocky_planet.util.arrays import Flags, Floats, Ints, plain_floats
from blocky_planet.util.vec3 import distance_between, load, load_row, plus

MOST_THREATS = 256
# A planet's store is locked for one slice at a time.
_SLICE = 512
_LEVEL = 0.1


class Sight:
    """Some threats on a level. The first is the target. A bare position is a HUMAN's feet or eyes."""

    def __init__(self, ground: Ground, threats: Sequence[Threat | Triple]) -> None:
        check_threat_count(len(threats))
        self.ground = ground
        self.threats: Threats = np.empty(len(threats), THREAT)
        given = np.array(
            [(*it[0], *it[1:]) if isinstance(it, Threat) else (*it, 0.0, 0.0, 0.0) for it in threats],
            np.float64,
        )
        ground.run(place_threats, given, self.threats)

    @property
    def eyes(self) -> Floats:
        return np.asarray(self.threats["eye"])

    def sees(self, feet: Floats, height: float) -> Flags:
        """Whether some threat sees the point at a height above each place."""
        seen, done = np.empty(len(feet), np.bool_), np.zeros(1, np.int64)
        while done[0] < len(feet):
            self.ground.run(_see, self.threats, plain_floats(feet), float(height), seen, done)
        return seen

    def exposure(self, feet: Triple, body: Body, height: float, kind: int) -> float:
        """The largest share of a body, up to a height, that rays of a kind reach from one threat."""
        return self.ground.run(_judge, self.threats, body, (feet, float(height), int(kind), -1.0))

    def shelters(self, feet: Triple, body: Body, kind: int, max_exposure: float) -> bool:
        """Whether a crouching body has its head and chest hidden, and shows no more than this share."""
        return not self.ground.run(
            _judge, self.threats, body, (feet, body.crouch_height, int(kind), float(max_exposure))
        )


def can_stand(ground: Ground, body: Body, feet: Triple) -> bool:
    return ground.run(_can_stand, body, feet)


def check_threat_count(count: int) -> None:
    if not 0 < count <= MOST_THREATS:
        raise BlockyPlanetError(f"Cover needs from 1 to {MOST_THREATS} threats, not {count}")


@inline
def is_seen(scene: Scene, threats: Threats, feet: Triple, height: float) -> bool:
    point = plus(feet, up_at(scene, feet), height)
    for threat in range(len(threats)):
        if not is_blocked(scene, SIGHT, load(threats[threat].eye), point):
            return True
    return False


@kernel
def _can_stand(scene: Scene, body: Body, feet: Triple) -> bool:
    floor, has_room = stand_at(scene, body, feet)
    return has_room and distance_between(floor, feet) < _LEVEL


@kernel
def _see(scene: Scene, threats: Threats, feet: Floats, height: float, seen: Flags, done: Ints) -> None:
    for row in range(done[0], min(done[0] + _SLICE, len(feet))):
        seen[row] = is_seen(scene, threats, load_row(feet, row), height)
        if is_waiting(scene):
            return
        done[0] = row + 1


@kernel
def _judge(scene: Scene, threats: Threats, body: Body, question: tuple[Triple, float, int, float]) -> float:
    """Gives the exposure. With a most that may be seen, it gives 1 if the body is SEEN and otherwise 0."""
    feet, height, kind, most_seen = question
    outline, worst = (feet, half_width(body), height), 0.0
    for threat in range(len(threats)):
        eye = load(threats[threat].eye)
        if most_seen < 0:
            worst = max(worst, exposure(scene, kind, eye, outline))
        elif grade(scene, kind, eye, outline, most_seen)[0] == SEEN:
            return 1.0
    return worst
