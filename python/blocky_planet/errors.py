"""The one exception that users need to catch."""


class BlockyPlanetError(Exception):
    """Something that the user can mend went wrong; the message names the cause."""
