"""Builds the addon's soldier: its skinned model, its animations and their state machine."""
