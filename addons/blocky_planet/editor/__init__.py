"""What the addon adds to the editor. None of it is public, and none of it runs in a game."""
