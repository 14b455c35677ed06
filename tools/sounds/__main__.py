"""Write every sound as a WAV file: `python -m tools.sounds [FOLDER]`."""

import argparse
import wave
from pathlib import Path

from .catalogue import synthesise_all
from .synth import RATE

DEMO_SOUNDS = Path(__file__).resolve().parents[2] / "scenes" / "demo" / "sounds"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.sounds", description="Make the demo's sounds.")
    parser.add_argument("folder", nargs="?", type=Path, default=DEMO_SOUNDS, help="default: the demo's")
    folder: Path = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    sounds = synthesise_all()
    for name, samples in sounds.items():
        with wave.open(str(folder / f"{name}.wav"), "wb") as file:
            file.setnchannels(1)
            file.setsampwidth(2)
            file.setframerate(RATE)
            file.writeframes((samples * 32767).round().astype("<i2").tobytes())
    print(f"Wrote {len(sounds)} sounds to {folder}")


if __name__ == "__main__":
    main()
