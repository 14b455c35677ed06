"""Write every texture as a PNG: `python -m tools.textures [FOLDER]`."""

import argparse
from pathlib import Path

from PIL import Image

from .catalogue import paint_all

ADDON_TEXTURES = Path(__file__).resolve().parents[2] / "addons" / "blocky_planet" / "textures"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.textures", description="Paint the block textures.")
    parser.add_argument("folder", nargs="?", type=Path, default=ADDON_TEXTURES, help="default: the addon's")
    folder: Path = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    textures = paint_all()
    for name, pixels in textures.items():
        Image.fromarray(pixels).save(folder / f"{name}.png", optimize=True)
    print(f"Wrote {len(textures)} textures to {folder}")


if __name__ == "__main__":
    main()
