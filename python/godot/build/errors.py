class BuildError(Exception):
    """Set-up cannot go on. The message says why, and what to do."""
