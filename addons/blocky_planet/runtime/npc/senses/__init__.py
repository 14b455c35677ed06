"""NpcPerception in play."""
