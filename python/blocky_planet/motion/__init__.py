"""Gravity, walking and the camera, as plain arithmetic on triples."""
