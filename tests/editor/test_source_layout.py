"""The bytes that saving a script writes. This part of the binding needs no engine."""

import pytest

from godot._editing.layout import as_saved, indent_of

SPACES = 'def f():\n    x = (1,\n         2)\n    s = """\n\ttab\n"""\n'
AS_TABS = 'def f():\n\tx = (1,\n\t\t 2)\n\ts = """\n\ttab\n"""\n'


@pytest.mark.parametrize(
    ("source", "indent"),
    [
        (SPACES, "    "),
        (AS_TABS, "\t"),
        ('"""\n\tText.\n"""\nx = [\n      1]\n   # note\ny = 1 + \\\n 2\nif x:\n  pass', "  "),
        ("x = 1", ""),
    ],
)
def test_only_statements_show_the_indent(source, indent):
    assert indent_of(source) == indent


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_the_editors_conversion_to_tabs_is_undone(encoding, line_end):
    first = "# coding: latin-1\n" if encoding == "latin-1" else ""
    old, new = (
        (first + SPACES + end).replace("\n", line_end).encode(encoding) for end in ("", "    é = 1\n")
    )
    assert as_saved(first + AS_TABS + "\té = 1\n", old, 4) == new


def test_the_user_may_restyle_a_file_or_mend_a_stray_tab():
    assert as_saved(AS_TABS, SPACES.encode(), 4, may_restyle=True) == AS_TABS.encode()
    assert as_saved(SPACES + "    y\n", (SPACES + "\ty\n").encode(), 4) == (SPACES + "    y\n").encode()


def test_a_letter_outside_the_declared_encoding_is_refused():
    with pytest.raises(UnicodeEncodeError):
        as_saved("# coding: latin-1\nx = '→'\n", b"", 4)
