"""Explain a map's index at one cell."""

import tempfile
from pathlib import Path

from headscarp.analysis.explanation.point import explain_point
from headscarp_backend.jobs.leases import JobLease
from headscarp_backend.jobs.payloads import ExplanationPayload
from headscarp_worker.loaders.map import StoredMap


def run_explanation_job(lease: JobLease) -> None:
    """Complete the job of `lease` with each factor's contribution at the cell that it names."""
    payload = ExplanationPayload.from_job(lease.job)
    stored = StoredMap(lease.resources, payload.map_id)
    assert stored.settings
    factors = stored.layers.load_factors(lease.progress.begin_stage(0, 0.6))
    with tempfile.TemporaryDirectory() as directory_name:
        artifact = stored.load_model_artifact(factors, Path(directory_name))
    lease.progress.begin_stage(0.6, 1, "Weighing the factors")
    explanation = explain_point(artifact, payload.row, payload.column, stored.settings.groups)
    lease.complete_job_without_lock(explanation.model_dump())
