import numpy as np

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.runtime.common.building import add_surface, rgba_copy
from blocky_planet.structures.preview import Preview
from blocky_planet.util.arrays import Floats
from godot import ArrayMesh, MeshInstance3D, PackedColorArray, Vector3, exposed

_TRIANGLES = [0, 1, 2, 0, 2, 3]
_UVS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)[_TRIANGLES]
_SELECTION_COLOR = (0.35, 0.75, 1.0, 0.25)
_BLOCK_OPACITY = 0.65


@exposed
class Ghost(MeshInstance3D):
    """Draws a preview as see-through blocks."""

    def __init__(self) -> None:
        self._origin = Vector3.ZERO
        self._colors = {"air": np.array(_SELECTION_COLOR)}

    def draw(self, planet: BlockyPlanet, preview: Preview | None) -> None:
        if preview is None or not len(preview.blocks):
            self.mesh = None
            return
        kinds, kind_of_face = np.unique(preview.blocks, return_inverse=True)
        colors = np.array([self._color(planet, planet.core.library.plain_name(kind)) for kind in kinds])
        self.mesh = add_surface(
            ArrayMesh(),
            vertex=preview.corners[:, _TRIANGLES].reshape(-1, 3),
            color=PackedColorArray(colors[kind_of_face].repeat(len(_TRIANGLES), axis=0)),
            tex_uv=np.tile(_UVS, (len(preview.blocks), 1)),
        )
        self._origin = Vector3(*preview.origin.tolist())

    def follow(self, planet: BlockyPlanet) -> None:
        self.global_transform = planet.global_transform.translated_local(self._origin)

    def _color(self, planet: BlockyPlanet, name: str) -> Floats:
        """The mean of the block's texture."""
        if name not in self._colors:
            image = rgba_copy(planet.block_texture(name, "top").get_image())
            pixels = np.asarray(image.get_data()).reshape(-1, 4) / 255
            mean = np.average(pixels[:, :3], axis=0, weights=pixels[:, 3] + 1e-6)
            self._colors[name] = np.append(mean, _BLOCK_OPACITY)
        return self._colors[name]
