"""Compute the map of a scenario, by applying a trained model to changed layers. The job's kind is `application`."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy.exc import NoResultFound

from headscarp.features import Features
from headscarp.inventory.study_domain import StudyDomain
from headscarp.readers.options import INVENTORY_ROLES
from headscarp.results import MODEL_FILE, StudySummary, Usage
from headscarp.runs.transfer import apply_model
from headscarp.study.warnings import get_coverage_warnings
from headscarp_backend.errors import NotFoundError
from headscarp_backend.features.studies.results import build_run_result, store_run_result
from headscarp_backend.jobs.leases import JobLease
from headscarp_backend.jobs.payloads import ScenarioPayload
from headscarp_backend.storage.orm import ScenarioRecord
from headscarp_worker.loaders.cell_arrays import collect_cell_array
from headscarp_worker.loaders.layers import LayerLoader
from headscarp_worker.loaders.map import StoredMap
from headscarp_worker.runtime.executor import JobExecutor

_ORIGIN_NOTE_PREFIX = "This map is a "


def run_application_job(lease: JobLease) -> None:
    """Compute and store the map of the scenario that the job of `lease` names."""
    progress = lease.progress
    with lease.resources.begin_transaction() as session:
        scenario = session.get_one(ScenarioRecord, ScenarioPayload.from_job(lease.job).scenario_id)
        layers = LayerLoader.from_study(lease.resources, scenario)
    try:
        source = StoredMap(lease.resources, scenario.source_map_id)
    except NoResultFound:
        raise NotFoundError("not_found", "The run whose model was to be applied has been deleted.") from None

    with tempfile.TemporaryDirectory() as directory_name:
        output_directory = Path(directory_name)
        factors = layers.load_factors(progress.begin_stage(0, 0.3))
        areas = layers.load_features("study_area")
        domain = StudyDomain(
            factors.factors,
            layers.load_features(*INVENTORY_ROLES),
            areas,
            layers.load_features("surveyed_area"),
            scenario.settings.requires_dates,
            progress.begin_stage(0.3, 0.4),
            unit_labels=source.load_unit_labels(output_directory),
        ).with_unsurveyed(source.load_unsurveyed(output_directory))
        artifact = source.load_model_artifact(factors, output_directory, domain.cells)
        executor = JobExecutor(lease, scenario.map_id)
        source_result = build_run_result(source.record)
        with collect_cell_array(lease, "members", scenario.map_id, domain.cells) as members:
            result = apply_model(
                artifact,
                factors.factors,
                domain,
                source_result,
                output_directory,
                progress.begin_stage(0.4, 1),
                executor,
                extra_tags=scenario.map.provenance.geotiff_tags,
                members=members,
            )
        if origin := scenario.origin:
            result.notes = [
                f"{_ORIGIN_NOTE_PREFIX}{origin.description}.",
                *(note for note in result.notes if not note.startswith(_ORIGIN_NOTE_PREFIX)),
            ]
        artifact.save(output_directory / MODEL_FILE)

        assert scenario.summary
        summary = _update_summary(scenario.summary, domain, areas)
        statuses, summary = layers.restore_filtered_records(domain.inventory.statuses, summary)
        paths = [output_directory / MODEL_FILE, *output_directory.glob("*.tif")]
        with lease.begin_write_transaction() as session:
            record = session.get_one(ScenarioRecord, scenario.id)
            record.summary = summary
            record.inventory_statuses = statuses
            store_run_result(session, record.map, result, paths)
            executor.finish(session)
            lease.complete_job(session, {"study_id": str(scenario.id), "run_ids": [str(scenario.map_id)]})


def _update_summary(source_summary: StudySummary, domain: StudyDomain, areas: Sequence[Features]) -> StudySummary:
    """Return a copy of `source_summary` with the counts and coverage warnings of `domain`."""
    notes = list(source_summary.notes)
    if (fraction := domain.cells.count / source_summary.mapped_cells) < 1:
        notes.append(f"The changed layers have gaps, so this map has {fraction:.1%} of the original's cells.")
    changes = {
        "mapped_cells": domain.cells.count,
        "landslides": Usage.from_status_counts(domain.inventory.count_by_status(landslides=True)),
        "notes": list(dict.fromkeys(notes + get_coverage_warnings(domain.cells, areas))),
    }
    return source_summary.model_copy(update=changes)
