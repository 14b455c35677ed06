"""Exporting a game: Godot writes the executable and the pack, and this package adds what runs Python.

The editor's export hook drives it, whether the export began in the Export dialog or on the command line.
"""
