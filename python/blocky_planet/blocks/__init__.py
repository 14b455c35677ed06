"""Kinds of block, their states and shapes, and the ids and tables that kernels use for them."""

from blocky_planet.blocks.block_type import (
    MAX_LIGHT,
    STONE_DENSITY,
    Attachment,
    BlockType,
    Look,
    Shelter,
    Variant,
)
from blocky_planet.blocks.library import (
    AIR,
    FLOWING_WATER,
    FULL_WATER,
    MAX_BLOCK_TYPES,
    WATER_LEVELS,
    BlockLibrary,
)
from blocky_planet.blocks.models import BlockBox, BlockModel

__all__ = [
    "AIR",
    "FLOWING_WATER",
    "FULL_WATER",
    "MAX_BLOCK_TYPES",
    "MAX_LIGHT",
    "STONE_DENSITY",
    "WATER_LEVELS",
    "Attachment",
    "BlockBox",
    "BlockLibrary",
    "BlockModel",
    "BlockType",
    "Look",
    "Shelter",
    "Variant",
]
