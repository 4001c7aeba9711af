"""Explanations of a model: permutation importance, response tables and the contributions at one cell."""
