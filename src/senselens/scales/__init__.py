"""Scales between opposite senses: what they are, how a model embeds them, and their arithmetic."""
