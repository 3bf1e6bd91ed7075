"""Scales, ratings and built spaces as files: reading them, and writing them."""
