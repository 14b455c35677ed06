"""One planet's block materials."""

from collections.abc import Mapping
from typing import Any

from blocky_planet import Planet
from blocky_planet.blocks import Look
from godot import ShaderMaterial, load


class BlockMaterials:
    def __init__(self, planet: Planet) -> None:
        self.by_look = {look: ShaderMaterial() for look in Look}
        for look, material in self.by_look.items():
            material.shader = load(f"res://addons/blocky_planet/shaders/{look.name.lower()}.gdshader")
        self._parameters: dict[str, Any] = {}
        self.set_parameters({"sea_level": float(planet.settings.radius)})

    def set_parameters(self, parameters: Mapping[str, Any]) -> None:
        """Cheap enough for every frame, since only what changed reaches the engine."""
        for name, value in parameters.items():
            if self._parameters.get(name) != value:
                self._parameters[name] = value
                for material in self.by_look.values():
                    material.set_shader_parameter(name, value)
