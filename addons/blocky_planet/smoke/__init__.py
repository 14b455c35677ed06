"""`GAME --headless -- --smoke-test`: a check, in every exported game, that it works on this computer."""

from godot import OS


def is_requested() -> bool:
    return "--smoke-test" in OS.get_cmdline_user_args()
