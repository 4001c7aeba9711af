"""Score a map against a newer inventory."""

import tempfile
from dataclasses import replace
from pathlib import Path

from headscarp.analysis.temporal_evaluation import evaluate_on_new_inventory
from headscarp_backend.features.layers.selection import LayerInput, filter_by_role
from headscarp_backend.features.layers.versions import build_version_reference
from headscarp_backend.features.maps.readiness import get_class_areas
from headscarp_backend.jobs.leases import JobLease
from headscarp_backend.jobs.payloads import ScoringPayload
from headscarp_backend.storage.orm import ScoringRecord
from headscarp_worker.loaders.layer_versions import load_layer_versions
from headscarp_worker.loaders.map import StoredMap


def run_scoring_job(lease: JobLease) -> None:
    """Complete the job of `lease` with the scores of its map on the inventory that it names."""
    payload = ScoringPayload.from_job(lease.job)
    stored = StoredMap(lease.resources, payload.map_id)
    progress = lease.progress
    versions = load_layer_versions(lease.resources, payload.version_ids)
    inventory, *surveyed_areas = map(build_version_reference, versions)
    if not surveyed_areas:
        versions += filter_by_role(stored.layers.versions, "surveyed_area")
    newer_layers = replace(stored.layers, inputs=[LayerInput(version) for version in versions])
    # The map of one type of landslide is scored on that type, where the newer inventory records it.
    if (type_filter := newer_layers.inventory_filter) and type_filter.field not in versions[0].contents.categories:
        newer_layers = replace(newer_layers, inventory_filter=None)
    with tempfile.TemporaryDirectory() as directory_name:
        susceptibility = stored.load_susceptibility(Path(directory_name), progress.begin_stage(0, 0.4))
    known_domain = stored.layers.build_study_domain(susceptibility, False, progress.begin_stage(0.4, 0.6))
    newer_domain = newer_layers.build_study_domain(susceptibility, bool(payload.since), progress.begin_stage(0.6, 0.8))
    classes = get_class_areas(stored.record)
    evaluation = evaluate_on_new_inventory(susceptibility, classes, known_domain, newer_domain, payload.since)
    with lease.begin_write_transaction() as session:
        scoring = ScoringRecord(
            id=lease.job.id,
            project_id=lease.job.project_id,
            map_id=payload.map_id,
            inventory=inventory,
            surveyed_area=next(iter(surveyed_areas), None),
            since=payload.since,
            result=evaluation.model_dump(mode="json"),
        )
        session.add(scoring)
        lease.complete_job(session, scoring.result)
