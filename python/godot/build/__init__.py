"""Makes a Godot project able to run Python scripts. Runs outside the engine."""

from godot.build.errors import BuildError
from godot.build.install import install_host

__all__ = ["BuildError", "install_host"]
