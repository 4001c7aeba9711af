"""The additive models, whose index is a sum of one table look-up for each factor."""
