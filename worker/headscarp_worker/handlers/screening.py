"""Screen a project's factors for redundancy."""

from headscarp.analysis.screening import screen_factors
from headscarp.design import Design
from headscarp_backend.features.layers.selection import assign_factor_names
from headscarp_backend.jobs.leases import JobLease
from headscarp_backend.jobs.payloads import ScreeningPayload
from headscarp_worker.loaders.layer_versions import load_layer_versions
from headscarp_worker.loaders.layers import LayerLoader


def run_screening_job(lease: JobLease) -> None:
    """Complete the job of `lease` with the screening of the layers that it names."""
    payload = ScreeningPayload.from_job(lease.job)
    settings = payload.settings
    inputs = assign_factor_names(load_layer_versions(lease.resources, payload.version_ids), settings.terrain)
    layers = LayerLoader(lease.resources, lease.job.project_id, inputs, payload.grid.to_grid(), settings.terrain)
    study = layers.build_study(Design(validation="cell", seed=settings.seed), lease.progress.begin_stage(0, 0.8))
    lease.progress.begin_stage(0.8, 1, "Comparing the factors")
    lease.complete_job_without_lock(screen_factors(study, settings.intervals).model_dump())
