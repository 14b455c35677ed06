"""The files that structures are kept in."""
