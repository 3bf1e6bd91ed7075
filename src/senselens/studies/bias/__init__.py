"""How a group word sways a model's own predictions."""
