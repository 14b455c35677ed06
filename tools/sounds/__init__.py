"""Synthesises the sounds of the demo."""
