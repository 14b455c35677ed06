"""The command line: set-up, play, edit, test and the rest."""
