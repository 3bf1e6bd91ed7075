"""How results look: in a terminal, as charts and as pages."""
