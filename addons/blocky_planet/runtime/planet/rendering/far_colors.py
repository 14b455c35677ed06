"""The colours in which far terrain shows blocks: the means of their textures."""

import numpy as np

from addons.blocky_planet.runtime.common.building import rgba_copy
from addons.blocky_planet.runtime.planet.rendering.textures import BlockTextures
from blocky_planet.blocks import BlockLibrary
from blocky_planet.blocks.models import TOP_TEXTURE
from blocky_planet.util.arrays import Floats
from godot import Image, Texture2D

_MOST_PIXELS = 16
# Ice lets some of the water under it show.
_WATER_UNDER_ICE = 0.25


def mean_color(texture: Texture2D) -> Floats:
    """Returns the mean linear colour of the opaque pixels, or grey if the engine keeps no pixels."""
    image = rgba_copy(texture.get_image() or Image.create_empty(1, 1, False, Image.FORMAT_RGBA8))
    image.resize(_MOST_PIXELS, _MOST_PIXELS, Image.INTERPOLATE_NEAREST)
    pixels = np.frombuffer(bytes(image.get_data()), np.uint8).reshape(-1, 4) / 255
    if not pixels[:, 3].any():
        return np.full(3, 0.2)
    mean: Floats = pixels[:, 3] @ ((pixels[:, :3] + 0.055) / 1.055) ** 2.4 / pixels[:, 3].sum()
    return mean


def top_colors(library: BlockLibrary, textures: BlockTextures) -> Floats:
    """Returns the colour of each block's top, by block id."""
    layers, which = np.unique(library.tables.texture_layers[:, TOP_TEXTURE], return_inverse=True)
    means = [mean_color(textures.by_name[library.texture_names[layer]]) for layer in layers]
    colors: Floats = np.array(means)[which]
    ice, water = library.id_of("ice"), library.id_of("water")
    colors[ice] += (colors[water] - colors[ice]) * _WATER_UNDER_ICE
    return colors
