"""`regress`: how scores depend on several predictors at once."""
