"""Tells the sky's shader, and each planet's, of the air and the sun."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from addons.blocky_planet.runtime import air
from blocky_planet.motion import day
from godot import Basis, PackedFloat32Array, ShaderMaterial, Transform3D, Vector3, Vector4, load

_MOST_RIMS = 4
# Radians. Less is far under a pixel on the ground of a planet that the viewer is not on.
_LEAST_SUN_STEP = 0.002
_LEAST_VEIL_STEP = 0.004
_VEIL_DEPTH_IN_AIR_HEIGHTS = 5.0


class Lit(NamedTuple):
    """A planet, with its global transform as drawn in this frame."""

    planet: Any
    air: air.Air
    place: Transform3D


def _air_height(radius: float) -> float:
    return min(radius / 3, 400.0) + 8


def _uniforms(current: air.Air, radius: float) -> dict[str, object]:
    return {
        "air_height": _air_height(radius),
        "air_density": current.density,
        "zenith_color": air.linear(current.zenith),
        "horizon_color": air.linear(current.horizon),
        "dusk_color": air.linear(current.dusk),
    }


def _veil(own: Lit, eye: Vector3, to_sun: Vector3) -> Vector4:
    """Roughly what sky.gdshader draws half way up the sky: its linear colour, and how well that covers."""
    from_center, current = eye - own.place.origin, own.air
    height = (from_center.length() - own.planet.radius) / _air_height(own.planet.radius)
    daylight = day.dayness(from_center.normalized().dot(to_sun))
    cover = min(current.density, 1.0) * daylight**2 * (1 - day.smoothstep(0.6, 1.7, height))
    color = air.linear(current.zenith.lerp(current.horizon, 0.2))
    return Vector4(color.x, color.y, color.z, cover) if cover else Vector4.ZERO


class SkyShaders:
    """It sets only what has changed."""

    def __init__(self) -> None:
        self.material = ShaderMaterial()
        self.material.shader = load("res://addons/blocky_planet/shaders/sky.gdshader")
        self._set: dict[str, object] = {}
        self._own_air: object = None
        self._turn, self._gain = 0, 1.0
        self._airs: dict[Any, object] = {}
        self._sunlight: dict[Any, tuple[Vector3, float]] = {}
        self._veils: dict[Any, Vector4] = {}

    def update(self, own: Lit, others: Sequence[Lit], to_sun: Vector3, stars: Basis, gain: float) -> None:
        """`own` is the viewer's planet. `gain` multiplies the others' sunlight, to undo its night."""
        self._light(own, to_sun, 1.0, 0.0)
        # They take turns, since the sun moves slowly over them.
        self._turn += 1
        for index, other in enumerate(others):
            is_due = (self._turn - index) % len(others) == 0 or gain != self._gain
            if is_due or other.planet not in self._airs:
                self._light(other, to_sun, gain, _LEAST_SUN_STEP)
        self._gain = gain
        if len(self._airs) > 1 + len(others):
            self._keep_only({lit.planet for lit in (own, *others)})
        if self._own_air != (described := (own.air, own.planet.radius)):
            self._own_air = described
            self._tell(sea_level=float(own.planet.radius), **_uniforms(*described))
        self._tell(
            planet_from_world=own.place.affine_inverse(),
            stars_from_world=stars,
            to_sun=to_sun * own.place.basis,
        )
        self._draw_rims([lit for lit in others if lit.air.density][:_MOST_RIMS], own.place)

    def draw_veil(self, own: Lit, others: Sequence[Lit], eye: Vector3, to_sun: Vector3) -> None:
        """Puts the viewer's own sky in front of the other planets, which would else be holes in it."""
        veil = _veil(own, eye, to_sun) if others else Vector4.ZERO
        for planet, wanted in ((own.planet, Vector4.ZERO), *((other.planet, veil) for other in others)):
            shown = self._veils.get(planet, Vector4.ZERO)
            if shown != wanted and (not wanted.w or shown.distance_to(wanted) > _LEAST_VEIL_STEP):
                self._veils[planet] = wanted
                depth = _air_height(own.planet.radius) * _VEIL_DEPTH_IN_AIR_HEIGHTS
                planet.set_shader_parameters({"veil": wanted, "veil_depth": depth})

    def leave(self) -> None:
        self._keep_only(set())

    def _light(self, lit: Lit, to_sun: Vector3, gain: float, least_step: float) -> None:
        planet, current = lit.planet, lit.air
        if self._airs.get(planet) != (described := (current, planet.radius)):
            self._airs[planet] = described
            ambient = {"day_ambient": current.day_ambient, "night_ambient": air.NIGHT_AMBIENT}
            planet.set_shader_parameters({"has_sky": True, **ambient, **_uniforms(*described)})
        local, last = to_sun * lit.place.basis, self._sunlight.get(planet)
        if not last or last[1] != gain or last[0].distance_to(local) > least_step:
            self._sunlight[planet] = local, gain
            planet.set_shader_parameters({"to_sun": local, "sun_gain": gain})

    def _draw_rims(self, others: Sequence[Lit], own: Transform3D) -> None:
        self._tell(rim_count=len(others))
        if others:
            rims = [part for lit in others for part in (*(lit.place.origin * own), lit.planet.radius)]
            colors = [
                part
                for lit in others
                for part in (*air.linear(lit.air.zenith) * lit.air.density, _air_height(lit.planet.radius))
            ]
            self._tell(rims=PackedFloat32Array(rims), rim_colors=PackedFloat32Array(colors))

    def _tell(self, **uniforms: object) -> None:
        for name, value in uniforms.items():
            if self._set.get(name) != value:
                self._set[name] = value
                self.material.set_shader_parameter(name, value)

    def _keep_only(self, planets: set[Any]) -> None:
        for planet in self._airs.keys() - planets:
            del self._airs[planet], self._sunlight[planet]
            self._veils.pop(planet, None)
            if planet:
                planet.set_shader_parameters(
                    {"has_sky": False, "air_density": 0.0, "sun_gain": 1.0, "veil": Vector4.ZERO}
                )
