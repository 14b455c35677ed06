"""The arithmetic of NPCs, for many at a time: steering, senses and squads."""
