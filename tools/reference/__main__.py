"""python -m tools.reference"""

import subprocess
import sys
from pathlib import Path

# The scripts can be loaded only inside the engine.
command = ["-m", "blocky_planet.cli", "godot", "--headless", "--script", "res://tools/reference/write.py"]
sys.exit(subprocess.run([sys.executable, *command], cwd=Path(__file__).parents[2]).returncode)
