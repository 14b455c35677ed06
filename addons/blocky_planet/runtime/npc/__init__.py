"""NPCs in play. Each CoverMap has one crowd, which steps all of its NPCs together."""
