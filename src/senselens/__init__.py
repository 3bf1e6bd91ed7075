"""What a language model makes of a word in its context."""
