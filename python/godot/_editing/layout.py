"""Keeps a file's indentation, line ends and encoding, all of which Godot's editor would change on saving."""

import io
import re
import tokenize
from collections import Counter
from difflib import SequenceMatcher

from godot._editing.lexer import lines_of

DEFAULT_INDENT = "    "
_LINE_END = re.compile(r"\r\n|\r|\n")


def margin_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def indent_of(source: str) -> str:
    """One level of the source's indentation, or nothing if it has none."""
    margins = (margin_of(line.text) for line in lines_of(source) if line.is_statement)
    margin = next(filter(None, margins), "")
    return "\t" if "\t" in margin else margin


def as_saved(source: str, old_file: bytes, tab_width: int | None, may_restyle: bool = False) -> bytes:
    """The bytes to write over a file. Lines that were not edited stay exactly as they are there.

    `tab_width` is how many spaces the editor swaps for a tab, or None if no editor has touched the source.
    Unless `may_restyle`, a change between tabs and spaces is taken to be the editor's doing, and undone.
    """
    old_encoding = _encoding_of(old_file)
    old_text = old_file.decode(old_encoding, errors="replace")
    ends = Counter(_LINE_END.findall(old_text)).most_common(1)
    source = _LINE_END.sub("\n", source)
    if tab_width:
        source = _with_old_margins(source, _LINE_END.sub("\n", old_text), tab_width, may_restyle)
    encoding = _encoding_of(source.encode())
    if (old_encoding, encoding) == ("utf-8-sig", "utf-8"):
        encoding = old_encoding
    return source.replace("\n", ends[0][0] if ends else "\n").encode(encoding)


def _encoding_of(content: bytes) -> str:
    try:
        return tokenize.detect_encoding(io.BytesIO(content).readline)[0]
    except SyntaxError:
        return "utf-8"


def _with_old_margins(source: str, old_source: str, tab_width: int, may_restyle: bool) -> str:
    old_indent = indent_of(old_source) or DEFAULT_INDENT
    if may_restyle and indent_of(source) not in ("", old_indent):
        return source

    def in_spaces(text: str) -> str:
        return margin_of(text).replace("\t", " " * tab_width) + text.lstrip(" \t")

    old, new = list(lines_of(old_source)), list(lines_of(source))
    old_keys, new_keys = (
        [line.text if line.starts_in_string else in_spaces(line.text) for line in lines]
        for lines in (old, new)
    )
    texts = [line.text for line in new] if old_indent == "\t" else list(new_keys)
    for old_start, new_start, count in SequenceMatcher(None, old_keys, new_keys).get_matching_blocks():
        for offset, line in enumerate(old[old_start : old_start + count]):
            # A statement in the wrong style is a TabError, and the user may be mending just that.
            is_stray = line.is_statement and margin_of(line.text).strip(old_indent)
            if not is_stray:
                texts[new_start + offset] = line.text
    return "\n".join(texts)
