"""Ready NPCs, as scenes to drop into a level."""
