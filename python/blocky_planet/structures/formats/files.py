"""Picks the reader for a file, and gets its bytes to and from the disk."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from blocky_planet.errors import BlockyPlanetError
from blocky_planet.structures.formats.contents import MAX_BYTES, Contents, check_frame
from blocky_planet.structures.formats.litematic import read_litematic
from blocky_planet.structures.formats.mcedit import read_mcedit
from blocky_planet.structures.formats.nbt import COMPOUND_MAGIC, GZIP_MAGIC, Compound, read_nbt
from blocky_planet.structures.formats.schem import read_schem, write_schem
from blocky_planet.structures.formats.structure_block import read_structure_block
from blocky_planet.structures.formats.vox import read_vox
from blocky_planet.structures.formats.vox_chunks import VOX_MAGIC, is_slab6
from blocky_planet.util import disk

FilePath = str | os.PathLike[str]

EXTENSIONS = (".vox", ".schem", ".schematic", ".litematic", ".nbt")
EXTENSIONS_IN_WORDS = f"{', '.join(EXTENSIONS[:-1])} or {EXTENSIONS[-1]}"

_NBT_MAGIC = GZIP_MAGIC, COMPOUND_MAGIC + b"\0"
# People rename these files freely, so a tag that only one format has decides which it is.
_NBT_READERS = {
    "Regions": read_litematic,
    "size": read_structure_block,
    "Version": read_schem,
    "Materials": read_mcedit,
    "Blocks": read_mcedit,
    "Palette": read_schem,
}
_LOOKS = {
    VOX_MAGIC: "a MagicaVoxel file, which should end in .vox",
    GZIP_MAGIC: "gzip data, such as a .schem file",
    b"PK\x03\x04": "a zip archive, which must be unpacked first",
    b"\x89PNG": "a PNG picture",
    b"version https": "a Git LFS pointer, whose file was not fetched",
}


@contextmanager
def _trying_to(verb: str, path: FilePath) -> Iterator[Path]:
    """Puts the file's name in front of whatever goes wrong."""
    text = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(text, str) or "\0" in text:
        raise BlockyPlanetError(f"expected the path of a file, not {path!r}")
    try:
        yield disk.of_any_length(Path(text))
    except (BlockyPlanetError, OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise BlockyPlanetError(f"cannot {verb} '{text}': {cause}") from None


def check_file(name: FilePath, size: int) -> None:
    """Refuses what need not even be read."""
    with _trying_to("load", name) as file:
        if file.suffix.lower() not in EXTENSIONS:
            kind = f"{file.suffix} files are" if file.suffix else "a file with no extension is"
            raise BlockyPlanetError(f"{kind} not supported, only {EXTENSIONS_IN_WORDS}")
        if size > MAX_BYTES:
            raise BlockyPlanetError(f"it is larger than the limit of {MAX_BYTES >> 20} MiB")
        if size == 0:
            raise BlockyPlanetError("it is empty")


def read_file(path: FilePath) -> bytes:
    with _trying_to("load", path) as file:
        status = file.stat()
        if not stat.S_ISREG(status.st_mode):
            raise BlockyPlanetError("it is a folder" if file.is_dir() else "it is not an ordinary file")
    check_file(path, status.st_size)
    with _trying_to("load", path) as file:
        return file.read_bytes()


def parse(data: bytes, name: FilePath, frame: int) -> tuple[Contents, int]:
    """Returns one frame of a file, and how many it has."""
    check_file(name, len(data))
    with _trying_to("load", name) as file:
        suffix = file.suffix.lower()
        magics = (VOX_MAGIC,) if suffix == ".vox" else _NBT_MAGIC
        if suffix == ".vox" and is_slab6(data):
            raise BlockyPlanetError("it is a .vox file of Slab6, a variant that is not supported")
        if not any(magic.startswith(data[: len(magic)]) for magic in magics):
            look = next((look for magic, look in _LOOKS.items() if data.startswith(magic)), "something else")
            raise BlockyPlanetError(f"it is not a {suffix} file, but {look}")
        if suffix == ".vox":
            return read_vox(data, frame)
        check_frame(frame, 1)
        return _read_minecraft(read_nbt(data)), 1


def _read_minecraft(root: Compound) -> Contents:
    root = root.get("Schematic", Compound) or root
    for telltale, read in _NBT_READERS.items():
        if telltale in root:
            return read(root)
    raise BlockyPlanetError("it holds Minecraft's NBT, but not a schematic or a structure")


def write_file(path: FilePath, contents: Contents) -> None:
    """The file is replaced only once its successor is whole and on the disk."""
    with _trying_to("save", path) as file:
        if file.suffix.lower() != ".schem":
            raise BlockyPlanetError("structures are saved as Sponge schematics, so end the name in .schem")
        data, file = write_schem(contents), disk.resolve(file)
        draft = disk.of_any_length(file.with_name(f".{secrets.token_hex(8)}.part"))
        try:
            with draft.open("xb") as stream:
                stream.write(data)
            disk.replace(draft, file)
        finally:
            with suppress(OSError):
                draft.unlink()
