"""What an NpcNavigator does in play. The steering itself is in the core."""
