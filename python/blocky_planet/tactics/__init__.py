"""Walking, paths and cover for NPCs, under any gravity. Nothing here assumes that Y is up."""
