"""Write the soldier's model and state machine: `python -m tools.soldier [FOLDER]`."""

import argparse
from pathlib import Path

from .animations import all_animations
from .gltf import packed
from .states import state_machine

ADDON_NPCS = Path(__file__).resolve().parents[2] / "addons" / "blocky_planet" / "npcs"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.soldier", description="Build the soldier's model.")
    parser.add_argument("folder", nargs="?", type=Path, default=ADDON_NPCS, help="default: the addon's")
    folder: Path = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    animations = all_animations()
    (folder / "soldier_model.glb").write_bytes(packed(animations))
    (folder / "soldier_states.tres").write_bytes(state_machine(list(animations)).encode())
    print(f"Wrote a model with {len(animations)} animations to {folder}")


if __name__ == "__main__":
    main()
