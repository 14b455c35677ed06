"""Paints the block textures that the addon ships."""
