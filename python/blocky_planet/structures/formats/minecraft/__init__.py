"""Minecraft's blocks: what each becomes here, and what each of ours becomes there."""

from blocky_planet.structures.formats.minecraft.stand_ins import stand_in

__all__ = ["stand_in"]
