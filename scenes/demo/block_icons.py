"""Draws a block's shape in 2D, seen from above one corner."""

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from blocky_planet.blocks import models
from blocky_planet.checks import Triple
from blocky_planet.util.vec3 import dot
from godot import CanvasItem, Color, Rect2, Vector2

_FACES = ("side", "top", "bottom", "front")
# The eye looks at the front and the left.
_TO_EYE: Triple = (-1.0, 1.0, -1.0)
_LIGHT = {models.TOP: 1.0, models.NORTH: 0.8}
_JOINED = {"east": "true", "west": "true"}


def _on_screen(point: Triple) -> Vector2:
    x, y, z = (value - 0.5 for value in point)
    return Vector2((z - x) * 0.31, -0.17 * (x + z) - 0.36 * y)


class BlockIcons:
    """The icons of one planet's blocks."""

    def __init__(self, planet: BlockyPlanet) -> None:
        self._planet = planet

    def draw(self, canvas: CanvasItem, name: str, center: Vector2, size: float) -> None:
        library = self._planet.core.library
        block = library.types[name]
        if block.plant:
            area = Rect2(center, Vector2.ZERO).grow(size * 0.3)
            canvas.draw_texture_rect(self._planet.block_texture(name), area, False)
        elif "part" in block.states:
            for part, lift in (("lower", 0.11), ("upper", -0.14)):
                self._draw_model(canvas, f"{name}[part={part}]", center + Vector2(0, lift * size), size * 0.7)
        else:
            # Steps rise away from the eye, and a fence is shown with its rails.
            is_step = "half" in block.states and "facing" in block.states
            state = _JOINED if block.arm else {"facing": "south"} if is_step else {}
            self._draw_model(canvas, library.names[library.id_with(name, state)], center, size)

    def _draw_model(self, canvas: CanvasItem, name: str, center: Vector2, size: float) -> None:
        library = self._planet.core.library
        model = library.variant_of(library.id_of(name)).model or models.CUBE
        shown = [quad for quad in model.drawn if dot(quad.area, _TO_EYE) > 1e-4]
        for quad in sorted(shown, key=lambda it: min(dot(corner, _TO_EYE) for corner in it.corners)):
            uvs = dict(zip(quad.corners, quad.uvs, strict=True))
            light = _LIGHT.get(models.nearest_face(quad.area), 0.6)
            canvas.draw_primitive(
                [center + _on_screen(corner) * size for corner in uvs],
                [Color(light, light, light)] * len(uvs),
                [Vector2(*uv) for uv in uvs.values()],
                self._planet.block_texture(name, _FACES[quad.texture]),
            )
