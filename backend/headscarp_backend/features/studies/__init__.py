"""Studies, whose runs share layers, samples and folds, and scenarios that apply a run's model to changed layers."""
