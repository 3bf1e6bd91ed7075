"""How the senses of words differ between groups or periods."""
