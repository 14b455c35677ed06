"""One planet's block materials."""

from blocky_planet import Planet
from blocky_planet.blocks import Look
from godot import Image, ShaderMaterial, Texture2D, Texture2DArray, Transform3D, load

_ADDON = "res://addons/blocky_planet"


def load_texture(name: str) -> Texture2D:
    texture: Texture2D = load(f"{_ADDON}/textures/{name}.png")
    return texture


def _layer(name: str) -> Image:
    """Layers must all match, however their files were imported."""
    image = Image()
    image.copy_from(load_texture(name).get_image())
    image.decompress()
    image.convert(Image.FORMAT_RGBA8)
    image.generate_mipmaps()
    return image


class BlockMaterials:
    def __init__(self, planet: Planet) -> None:
        textures = Texture2DArray()
        textures.create_from_images([_layer(name) for name in planet.library.texture_names])
        self.by_look = {look: ShaderMaterial() for look in Look}
        for look, material in self.by_look.items():
            material.shader = load(f"{_ADDON}/shaders/{look.name.lower()}.gdshader")
            material.set_shader_parameter("textures", textures)
            material.set_shader_parameter("sea_level", float(planet.settings.radius))
        self._planet_from_world: Transform3D | None = None

    def follow(self, planet_from_world: Transform3D) -> None:
        if self._planet_from_world is None or planet_from_world != self._planet_from_world:
            self._planet_from_world = planet_from_world
            for material in self.by_look.values():
                material.set_shader_parameter("planet_from_world", planet_from_world)
