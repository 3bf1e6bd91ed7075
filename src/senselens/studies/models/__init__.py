"""How well models can be read, and how far they agree."""
