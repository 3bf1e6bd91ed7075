"""Targets in texts. Nothing here knows a model or a dictionary."""
