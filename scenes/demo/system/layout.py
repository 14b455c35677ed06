"""Sizes the moons and their orbits to suit the home planet."""

from typing import Any, NamedTuple

from blocky_planet.orbits.ellipse import Ellipse


class _Moon(NamedTuple):
    size: float
    distance: float
    """Like the size, in radii of the home planet."""
    spare_distance: float
    """Metres. Small planets need more room, since their mountains are higher in proportion."""
    day: float
    """In turns of its orbit. Near 1, the home planet drifts slowly across its sky."""


MOONS = {"Pebble": _Moon(0.48, 3.6, 130, 1.4), "Dune": _Moon(0.65, 6.6, 300, 0.8)}
_SMALLEST_MOON = 24
_SEEDS = 2**63


def lay_out(home: Any, seed: int, radius: int) -> float:
    """Returns the inner moon's period. The same seed and radius give the same layout, as a save needs."""
    periods = []
    mu = home.get_node("Gravity").strength * radius**2
    for number, (name, moon) in enumerate(MOONS.items(), 1):
        planet, distance = home.get_parent().get_node(name), radius * moon.distance + moon.spare_distance
        planet.seed = (seed + number) % _SEEDS
        planet.radius = max(round(radius * moon.size), _SMALLEST_MOON)
        periods.append(Ellipse(distance).period(mu))
        planet.spin_period, planet.get_node("Orbit").distance = periods[-1] * moon.day, distance
    return periods[0]
