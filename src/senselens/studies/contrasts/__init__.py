"""How groups differ on scales, and whether the difference is robust."""
