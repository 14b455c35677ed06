"""What NPCs see, hear and remember."""
