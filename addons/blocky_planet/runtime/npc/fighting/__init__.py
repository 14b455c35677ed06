"""NpcCoverBehavior and NpcSquad in play."""
