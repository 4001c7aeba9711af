"""Analyses of finished runs: explanation, comparison, factor screening and scoring against a later inventory."""
