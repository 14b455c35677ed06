"""The sky node."""

import math
from typing import Any

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.runtime import air
from addons.blocky_planet.runtime.options import bounded
from addons.blocky_planet.runtime.sky_preview import SkyPreview
from blocky_planet import BlockyPlanetError, checks
from blocky_planet.blocks import MAX_LIGHT
from blocky_planet.motion import day
from godot import (
    PROPERTY_USAGE_STORAGE,
    Basis,
    Color,
    DirectionalLight3D,
    Engine,
    Environment,
    PackedStringArray,
    RenderingServer,
    ShaderMaterial,
    Sky,
    Vector3,
    WorldEnvironment,
    export,
    exposed,
    load,
)

_WATER_FOG, _WATER_FOG_DENSITY = Vector3(0.015, 0.17, 0.34), 0.075
_EYE_ADAPTATION_RATE = 6.0
# Shadow edges crawl under a sun that turns every frame.
_SUN_STEP_RADIANS = 0.002
_AFTER_THE_CAMERA = 150
_EARTH = air.PRESET_AIR["earth"]


@exposed(global_name=True, icon="../icons/planet_sky.svg", tool=True)
class PlanetSky(WorldEnvironment):
    """Sun, air, stars and the view under water, for the BlockyPlanet that is its parent.

    Day and night follow from where you stand. It fills in the sky, ambient light and fog of its Environment,
    and leaves the rest of that to you.
    """

    hour = export(
        float,
        12.0,
        range=(0, 24),
        unit="h",
        group="Sun",
        doc="The time on the planet's +Z side.",
        check=lambda hour: checks.number("hour", hour, 0, 24),
    )
    day_length = export(
        float, 1200.0, **bounded("Sun", 0, 3600, "s", "A whole day and night. 0 stops the sun.")
    )
    sun_latitude = export(
        float, 12.0, **bounded("Sun", -80, 80, "°", "Where the sun is overhead.", hard=True)
    )
    sun_energy = export(float, 0.82, **bounded("Sun", 0, 4, "", "The brightness of sunlight."))
    shadow_distance = export(float, 140.0, **bounded("Sun", 1, 1000, "m", "How far the sun's shadows reach."))
    use_preset_air = export(
        bool, True, group="Air", doc="Take the air of the planet's preset, not that below."
    )
    air_density = export(float, _EARTH.density, **bounded("Air", 0, 4, "", "0 is airless, and 1 like Earth."))
    zenith_color = export(Color, _EARTH.zenith, group="Air", doc="The sky overhead.")
    horizon_color = export(Color, _EARTH.horizon, group="Air", doc="The sky low down, and haze.")
    dusk_color = export(Color, _EARTH.dusk, group="Air", doc="Sunrise and sunset.")

    def __init__(self) -> None:
        self._material = ShaderMaterial()
        self._material.shader = load("res://addons/blocky_planet/shaders/sky.gdshader")
        self._sun: DirectionalLight3D | None = None
        self._ambient: Vector3 | None = None
        self._is_under_water = False
        self._preview = SkyPreview(self) if Engine.is_editor_hint() else None
        self._previewed: object = None
        self._warnings: list[str] = []

    def get_local_hour(self, position: Vector3) -> float:
        """The time of day at a global point: 12 when the sun is highest there."""
        return (self.hour + day.hours_ahead(self._planet().to_core(position))) % day.HOURS

    def set_local_hour(self, position: Vector3, hour: float) -> None:
        """Moves the sun so that it is that time of day at a global point."""
        wanted = checks.number("hour", hour, 0, day.HOURS)
        self.hour = (wanted - day.hours_ahead(self._planet().to_core(position))) % day.HOURS

    def get_sun_direction(self) -> Vector3:
        """A global unit vector towards the sun."""
        return self._planet().global_basis * self._to_sun()

    def is_under_water(self) -> bool:
        """Whether the current camera is."""
        return self._is_under_water

    def _ready(self) -> None:
        if not self._preview:
            self.process_priority = self.process_priority or _AFTER_THE_CAMERA
            self.set_process(isinstance(self.get_parent(), BlockyPlanet))
            self._planet()
            self.environment = self.environment or Environment()
            self._fill_in(self.environment)
        if not self._sun:
            self._sun = DirectionalLight3D()
            self._sun.physics_interpolation_mode = self.PHYSICS_INTERPOLATION_MODE_OFF
            self._sun.light_color, self._sun.shadow_enabled = Color(1, 0.96, 0.88), True
            self.add_child(self._sun, False, self.INTERNAL_MODE_FRONT)

    def _fill_in(self, environment: Environment) -> None:
        environment.background_mode, environment.sky = Environment.BG_SKY, Sky()
        environment.sky.sky_material, environment.sky.radiance_size = self._material, Sky.RADIANCE_SIZE_32
        environment.sky.process_mode = Sky.PROCESS_MODE_INCREMENTAL
        environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
        environment.fog_density = _WATER_FOG_DENSITY

    def _exit_tree(self) -> None:
        if self._preview:
            self._previewed = None
            self._preview.leave_tree()
        if isinstance(planet := self.get_parent(), BlockyPlanet):
            planet.set_shader_parameters({"has_sky": False, "air_density": 0.0})

    def _validate_property(self, info: dict[str, Any]) -> None:
        if info["name"] == "environment" and self._preview and self._preview.is_untouched():
            info["usage"] &= ~PROPERTY_USAGE_STORAGE

    def _get_configuration_warnings(self) -> PackedStringArray:
        found = []
        if not isinstance(self.get_parent(), BlockyPlanet):
            found.append("A PlanetSky does nothing here. Make it a child of a BlockyPlanet.")
        if self.environment and self.environment.sky:
            found.append("A PlanetSky replaces the sky of its environment. Clear that sky.")
        return PackedStringArray(found)

    def _process(self, delta: float) -> None:
        if self._preview:
            self._show_in_editor(self._preview)
            return
        if self.day_length:
            self.hour = (self.hour + delta / self.day_length * day.HOURS) % day.HOURS
        planet, camera = self._planet(), self.get_viewport().get_camera_3d()
        current = self._air(planet)
        self._update_shaders(planet, current)
        if camera and camera.global_position.is_finite():
            self._light_the_viewer(planet, camera.global_position, current, delta)

    def _show_in_editor(self, preview: SkyPreview) -> None:
        """Time stands still, and it sets nothing that has not changed, so that the editor can rest."""
        if environment := preview.update():
            self._fill_in(environment)
            environment.ambient_light_color, environment.fog_enabled = air.to_color(_EARTH.day_ambient), False
        if (warnings := list(self._get_configuration_warnings())) != self._warnings:
            self._warnings = warnings
            self.update_configuration_warnings()
        if not (isinstance(planet := self.get_parent(), BlockyPlanet) and self._sun):
            return
        current, sunlight = self._air(planet), (self._to_sun(), self.sun_energy, self.shadow_distance)
        if (shown := (current, sunlight, planet.radius, planet.global_transform)) != self._previewed:
            self._previewed = shown
            self._update_shaders(planet, current)
            self._sun.light_energy, self._sun.directional_shadow_max_distance = sunlight[1:]
            self._sun.global_basis = Basis.looking_at(-self.get_sun_direction(), planet.global_basis.y)

    def _planet(self) -> BlockyPlanet:
        planet = self.get_parent()
        if not isinstance(planet, BlockyPlanet):
            raise BlockyPlanetError("a PlanetSky must be a child of a BlockyPlanet")
        return planet

    def _to_sun(self) -> Vector3:
        return Vector3(*day.to_sun(self.hour, math.radians(self.sun_latitude)))

    def _air(self, planet: BlockyPlanet) -> air.Air:
        if self.use_preset_air:
            return air.PRESET_AIR[planet.preset]
        return air.Air(self.air_density, self.zenith_color, self.horizon_color, self.dusk_color)

    def _update_shaders(self, planet: BlockyPlanet, current: air.Air) -> None:
        shared = {
            "air_height": min(planet.radius / 3, 400.0) + 8,
            "air_density": current.density,
            "to_sun": self._to_sun(),
            "zenith_color": air.linear(current.zenith),
            "horizon_color": air.linear(current.horizon),
            "dusk_color": air.linear(current.dusk),
        }
        ambient = {"day_ambient": current.day_ambient, "night_ambient": air.NIGHT_AMBIENT}
        planet.set_shader_parameters({"has_sky": True, **ambient, **shared})
        planet_from_world = planet.global_transform.affine_inverse()
        turn = Basis(Vector3.UP, self.hour / day.HOURS * math.tau)
        frames = {"planet_from_world": planet_from_world, "stars_from_world": turn * planet_from_world.basis}
        for name, value in {"sea_level": float(planet.radius), **frames, **shared}.items():
            self._material.set_shader_parameter(name, value)

    def _light_the_viewer(self, planet: BlockyPlanet, eye: Vector3, current: air.Air, delta: float) -> None:
        """Blocks light themselves. Everything else gets the light of the place where the camera is."""
        assert self._sun
        to_sun, from_center = self.get_sun_direction(), eye - planet.global_position
        sun_height = from_center.normalized().dot(to_sun)
        horizon_dip = math.sqrt(1 - min(planet.radius / max(from_center.length(), 1.0), 1.0) ** 2)
        in_space = day.smoothstep(0.55, 0.8, horizon_dip)
        self._sun.light_energy = self.sun_energy * max(
            day.smoothstep(-0.3, -0.05, sun_height + horizon_dip), in_space
        )
        self._sun.directional_shadow_max_distance = self.shadow_distance
        if self._sun.global_basis.z.angle_to(to_sun) > _SUN_STEP_RADIANS:
            self._sun.global_basis = Basis.looking_at(-to_sun, planet.global_basis.y)

        levels = planet.get_light(eye)
        sky, lamp, daylight = (
            air.brightness(levels.x / MAX_LIGHT),
            air.brightness(levels.y / MAX_LIGHT),
            day.dayness(sun_height),
        )
        from_sky = air.NIGHT_AMBIENT.lerp(current.day_ambient, daylight) * sky
        ambient = air.CAVE_AMBIENT + from_sky + air.LAMP_COLOR * lamp * (1 - 0.8 * daylight * sky)
        eased = -math.expm1(-_EYE_ADAPTATION_RATE * delta)
        self._ambient = ambient if self._ambient is None else self._ambient.lerp(ambient, eased)
        # Compatibility adds sunlight in sRGB, where the same ambient light would bleach a lit face.
        is_bleached = RenderingServer.get_current_rendering_method() == "gl_compatibility"
        self.environment.ambient_light_color = air.to_color(
            self._ambient * (1 - 0.6 * is_bleached * daylight * sky)
        )

        self._is_under_water = self.environment.fog_enabled = planet.is_in_water(eye)
        self.environment.fog_light_color = air.to_color(
            _WATER_FOG * (0.06 + 0.94 * daylight * math.sqrt(sky))
        )
