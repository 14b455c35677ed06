"""Python in Godot's script editor."""
