"""Folds, sampling and metrics: which cells train a model, which cells test it, and how it is scored."""
