"""Writes docs/nodes.md from the scripts of the addon."""
