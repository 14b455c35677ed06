"""Turns BlockType resources into the core's types, and tells of the core's types in Godot's terms."""

from dataclasses import replace
from typing import Any

import numpy as np

from addons.blocky_planet.resources.block_type import BlockType
from addons.blocky_planet.resources.block_variant import BlockVariant
from addons.blocky_planet.runtime.common.conversion import triple
from blocky_planet import BlockBox, BlockModel, BlockyPlanetError, Look
from blocky_planet import BlockType as CoreType
from blocky_planet.blocks import AIR, BlockLibrary, models, states
from blocky_planet.world.block_states import DIRECTIONS
from godot import (
    AABB,
    PROPERTY_USAGE_SCRIPT_VARIABLE,
    ClassDB,
    Color,
    Mesh,
    PackedScene,
    Resource,
    Texture2D,
    Vector3,
)

PROPERTIES = (
    *("solid", "light", "material", "toughness", "density", "shelter"),
    *("colors", "attachment", "climbable", "slides"),
)
"""The core's fields that are exports of the same name, and keys of `info_of`."""
_LOOKS = {BlockType.Shape.OPAQUE: Look.OPAQUE, BlockType.Shape.TRANSLUCENT: Look.BLENDED}
_TEXTURES = {"side": "texture", "top": "top_texture", "bottom": "bottom_texture", "front": "front_texture"}
_MIDDLE = Vector3(0.5, 0.5, 0.5)


def for_the_core(block: BlockType) -> tuple[CoreType, dict[str, Texture2D]]:
    """The core's description of a block, and the textures that it names."""
    if block.scene:
        _check_scene(block.name, block.scene)
    textures: dict[str, Texture2D] = {}
    faces = {"side": "missing"} | _named_textures(block, block.name, textures)
    when: dict[str, dict[str, Any]] = {}
    for index, variant in enumerate(block.variants):
        if isinstance(variant, BlockVariant):
            when.setdefault(variant.when, {}).update(_changes(variant, f"{block.name}:{index}", textures))
    model = _model(block.name, block.mesh, block.collision_boxes)
    own: dict[str, Any] = {name: getattr(block, name) for name in PROPERTIES} | faces
    built_in = {
        str(flag.name).lower(): None for flag in BlockType.BuiltInStates if flag & block.built_in_states
    }
    color = block.light_color.clamp()
    described = CoreType(
        block.name,
        _LOOKS.get(block.shape, Look.CUTOUT),
        plant=block.shape == BlockType.Shape.PLANT,
        light_color=(color.r, color.g, color.b),
        model=model if block.drawn else replace(model or models.CUBE, quads=()),
        arm=_model(block.name, block.arm_mesh, block.arm_boxes),
        states=built_in | {key: [*values] or None for key, values in block.states.items()},
        when=when,
        **own,
    )
    # A state may describe an impossible block, which shows only when its variant is made.
    described.variants  # noqa: B018
    return described, textures


def contents_of(resource: Resource) -> list[Any]:
    """Differs once the resource, one of its variants or the size of a mesh has been changed."""
    found: list[Any] = []
    for info in resource.get_property_list():
        if info["usage"] & PROPERTY_USAGE_SCRIPT_VARIABLE:
            found.append(value := resource.get(info["name"]))
            if info["name"] == "variants":
                found += [contents_of(it) for it in value if isinstance(it, BlockVariant)]
            # A container is shared, and so would always equal itself.
            found.append(value.get_aabb() if isinstance(value, Mesh) else str(value))
    return found


def info_of(library: BlockLibrary, name: str) -> dict[str, Any]:
    """A block's properties by name. Those of air are all zero or empty, except for its material."""
    if (found := library.id_of(name)) == AIR:
        zeros = {key: type(getattr(library.types["stone"], key))(0) for key in PROPERTIES}
        return zeros | {"material": "air", "shaped": False, "states": {}, "light_color": Color.BLACK}
    block = library.variant_of(found).block
    values = {key: [*map(states.value_of, texts)] for key, texts in block.states.items()}
    # Any direction will do for these.
    values |= {key: [] for key in values.keys() & DIRECTIONS}
    more = {
        "shaped": block.model is not None,
        "states": values,
        "light_color": Color(*block.light_color or (0, 0, 0)),
    }
    return {key: getattr(block, key) for key in PROPERTIES} | more


def _check_scene(name: str, scene: PackedScene) -> None:
    state = scene.get_state()
    while state.get_node_count() and (inherited := state.get_node_instance(0)):
        state = inherited.get_state()
    if not (state.get_node_count() and ClassDB.is_parent_class(state.get_node_type(0), "Node3D")):
        raise BlockyPlanetError(f"the scene of {name} needs a Node3D as its root")


def _named_textures(source: Any, prefix: str, textures: dict[str, Texture2D]) -> dict[str, str]:
    """A mesh's surfaces take the textures in turn. One that gets none uses that of its own material."""
    names = {}
    for surface, (face, export) in enumerate(_TEXTURES.items()):
        mesh = source.mesh
        material = mesh.surface_get_material(surface) if mesh and surface < mesh.get_surface_count() else None
        if texture := getattr(source, export) or (material and material.get("albedo_texture")):
            names[face] = f"{prefix}:{face}"
            textures[names[face]] = texture
    return names


def _changes(variant: BlockVariant, prefix: str, textures: dict[str, Texture2D]) -> dict[str, Any]:
    changes: dict[str, Any] = {**_named_textures(variant, prefix, textures)}
    if model := _model(prefix.partition(":")[0], variant.mesh, variant.collision_boxes):
        changes["model"] = model
    if variant.solidity != BlockVariant.Solidity.UNCHANGED:
        changes["solid"] = variant.solidity == BlockVariant.Solidity.SOLID
    return changes | ({"light": variant.light} if variant.light >= 0 else {})


def _model(name: str, mesh: Mesh | None, listed: list[AABB]) -> BlockModel | None:
    """Godot's meshes and boxes are centred on the cell."""
    for box in listed:
        if not (box.has_volume() and AABB(-_MIDDLE, Vector3.ONE).grow(1e-6).encloses(box)):
            raise BlockyPlanetError(
                f"each box of {name} needs a size, and must lie from -0.5 to 0.5 on every axis, unlike {box}"
            )
    boxes = tuple(BlockBox(triple(it.position + _MIDDLE), triple(it.end + _MIDDLE)) for it in listed)
    if not mesh:
        return BlockModel(boxes) if boxes else None
    if not 0 < mesh.get_surface_count() <= len(_TEXTURES):
        raise BlockyPlanetError(f"the mesh of {name} needs 1 to 4 surfaces, not {mesh.get_surface_count()}")
    surfaces = [_triangles(mesh, surface) for surface in range(mesh.get_surface_count())]
    vertices = np.concatenate(surfaces)
    slots = np.repeat(range(len(surfaces)), [len(it) // 3 for it in surfaces])
    try:
        return BlockModel.from_mesh(vertices[:, :3] + 0.5, vertices[:, 3:], boxes, slots)
    except BlockyPlanetError as error:
        raise BlockyPlanetError(f"the mesh of {name} is refused: {error}") from None


def _triangles(mesh: Mesh, surface: int) -> Any:
    """Rows of x, y, z, u and v. A surface with no uvs gets the middle of its texture."""
    arrays = mesh.surface_get_arrays(surface)
    points, uvs, indices = (arrays[it] for it in (Mesh.ARRAY_VERTEX, Mesh.ARRAY_TEX_UV, Mesh.ARRAY_INDEX))
    rows = np.column_stack([np.asarray(points), np.asarray(uvs) if uvs else np.full((len(points), 2), 0.5)])
    return rows[np.asarray(indices)] if indices else rows
