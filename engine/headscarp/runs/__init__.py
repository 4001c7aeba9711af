"""Runs: validate one model on a study, predict its map, classify the map and write it."""

from headscarp.runs.pipeline import RunOutcome, run_model, run_pipeline

__all__ = ["RunOutcome", "run_model", "run_pipeline"]
