"""One planet's block materials."""

from collections.abc import Mapping
from typing import Any

from blocky_planet import Planet
from blocky_planet.blocks import Look
from godot import Engine, ShaderMaterial, load

_WORK_LIGHT = 0.45


class BlockMaterials:
    def __init__(self, planet: Planet) -> None:
        self.by_look = {look: ShaderMaterial() for look in Look}
        for look, material in self.by_look.items():
            name = "still_liquid" if look == Look.LIQUID and Engine.is_editor_hint() else look.name.lower()
            material.shader = load(f"res://addons/blocky_planet/shaders/{name}.gdshader")
        self._parameters: dict[str, Any] = {}
        self.set_parameters({"sea_level": float(planet.settings.radius)})
        if Engine.is_editor_hint():
            self.set_parameters({"work_light": _WORK_LIGHT})

    def set_parameters(self, parameters: Mapping[str, Any]) -> None:
        """Cheap enough for every frame, since only what changed reaches the engine."""
        for name, value in parameters.items():
            if self._parameters.get(name) != value:
                self._parameters[name] = value
                for material in self.by_look.values():
                    material.set_shader_parameter(name, value)
