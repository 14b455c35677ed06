"""What a PlanetScatter does: it streams tiles, and shows them as scenes or multimeshes."""
