"""Senses, word forms and dictionaries. Nothing here knows a model."""
