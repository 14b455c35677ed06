"""python -m godot.build.cross ENGINE SYSTEM PROCESSOR CACHE: the host for any platform. Prints its path."""

import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path

from godot.build import compiler
from godot.build.errors import BuildError
from godot.build.sources import HOST_SOURCES


def cross_compile(engine: Path, system: str, processor: str, cache: Path) -> Path:
    """Compiles it only if the cache has none from this source and this engine's interface."""
    hosts = cache.resolve() / "host"
    hosts.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=hosts) as temporary:
        command = [str(engine), "--headless", "--dump-gdextension-interface"]
        done = subprocess.run(command, cwd=temporary, capture_output=True, text=True, errors="replace")
        interface = Path(temporary, "gdextension_interface.h")
        if not interface.is_file():
            raise BuildError(f"{engine} did not describe its interface. {done.stderr}")
        inputs = [interface, Path(compiler.__file__), *sorted(HOST_SOURCES.glob("*.[ch]"))]
        digest = hashlib.sha256(b"".join(map(Path.read_bytes, inputs))).hexdigest()[:16]
        library = hosts / f"{system}-{processor}-{digest}" / compiler.PLATFORMS[system][2]
        if not library.is_file():
            library.parent.mkdir(exist_ok=True)
            compiler.compile_host(Path(temporary), system, processor).replace(library)
    return library


if __name__ == "__main__":
    try:
        print(cross_compile(Path(sys.argv[1]), sys.argv[2], sys.argv[3], Path(sys.argv[4])))
    except (BuildError, OSError) as error:
        sys.exit(str(error))
