"""HTTP downloads that resume, and are checked before anything uses them."""

import hashlib
import ssl
import urllib.error
import urllib.request
from collections.abc import Callable
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from pathlib import Path

import truststore

from blocky_planet.errors import BlockyPlanetError

_SILENCE_SECONDS = 60
_BLOCK_BYTES = 1 << 18
_FAILURES = (OSError, HTTPException, ValueError)


def read_text(url: str) -> str:
    """A small text file."""
    try:
        with _open(url) as response:
            return response.read().decode("utf-8", errors="replace")
    except _FAILURES as error:
        raise BlockyPlanetError(f"Could not download {url}: {_cause(error)}.") from error


def download(url: str, target: Path, sha512: str, advance_to: Callable[[float], None]) -> None:
    """Makes `target` the file with this checksum, going on from whatever part of it is there."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.exists():
        if _has_checksum(target, sha512):
            return
        _append_rest(url, target, advance_to)
        if _has_checksum(target, sha512):
            return
        # The old part may have been the damaged one, so the server gets a fresh chance.
        target.unlink()
    _append_rest(url, target, advance_to)
    if not _has_checksum(target, sha512):
        target.unlink()
        raise BlockyPlanetError(f"{url} does not match its published SHA-512 checksum, and was discarded.")


def _append_rest(url: str, target: Path, advance_to: Callable[[float], None]) -> None:
    start = target.stat().st_size if target.exists() else 0
    try:
        with _open(url, start) as response:
            resumed = response.status == HTTPStatus.PARTIAL_CONTENT
            with target.open("ab" if resumed else "wb") as file:
                size = file.tell() + response.length if response.length else None
                while block := response.read(_BLOCK_BYTES):
                    file.write(block)
                    if size:
                        advance_to(file.tell() / size)
                if size and file.tell() < size:
                    raise ConnectionError(f"the connection closed after {file.tell():,} of {size:,} bytes")
    except _FAILURES as error:
        if start and getattr(error, "code", None) == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # Nothing is left to add; the checksum decides.
        raise BlockyPlanetError(
            f"Could not download {url}: {_cause(error)}. Run this again to resume."
        ) from error


def _open(url: str, start: int = 0) -> HTTPResponse:
    request = urllib.request.Request(url, headers={"Range": f"bytes={start}-"} if start else {})
    # The system's certificates: Python's own installer for macOS sets up none.
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    response = urllib.request.urlopen(request, timeout=_SILENCE_SECONDS, context=context)
    if not isinstance(response, HTTPResponse):
        response.close()
        raise ValueError("only http and https addresses are supported")
    return response


def _has_checksum(path: Path, sha512: str) -> bool:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha512").hexdigest() == sha512.lower()


def _cause(error: Exception) -> str:
    return str(error.reason if type(error) is urllib.error.URLError else error)
