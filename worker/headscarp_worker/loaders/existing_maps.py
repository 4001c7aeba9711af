"""Score a study's existing maps, and store their scores and their differences from its runs."""

import uuid
from collections.abc import Mapping

from headscarp.analysis.existing_maps import ExistingMapEvaluator
from headscarp.grids.rasters import ComputedRaster
from headscarp.progress import Progress
from headscarp.runs.cross_validation import CrossValidator, FoldModels
from headscarp.study import Study
from headscarp_backend.features.layers.selection import filter_by_role
from headscarp_backend.features.layers.versions import build_version_reference
from headscarp_backend.jobs.leases import JobLease
from headscarp_backend.storage.orm import LayerVersionRecord, StudyRecord
from headscarp_backend.storage.schemas.provenance import ExistingMapResult, RunDifference
from headscarp_worker.loaders.study import StoredStudy

type Evaluators = Mapping[uuid.UUID, ExistingMapEvaluator]
"""The evaluator of each existing map, by the id of its layer version."""


def list_existing_maps(stored: StoredStudy) -> list[LayerVersionRecord]:
    """Return the existing maps among the inputs of `stored`."""
    return filter_by_role(stored.layers.versions, "existing_map")


def is_run_compared(stored: StoredStudy, run_id: uuid.UUID) -> bool:
    """Return True if every existing map of `stored` has been scored, and compared with `run_id` if it has a score."""
    results = stored.record.existing_maps
    return len(results) == len(list_existing_maps(stored)) and all(
        result.auc is None or any(difference.run_id == run_id for difference in result.differences)
        for result in results
    )


def score_existing_maps(lease: JobLease, stored: StoredStudy, study: Study, progress: Progress) -> Evaluators:
    """Return an evaluator for each existing map of `stored`, and store the scores of those that have none."""
    versions = list_existing_maps(stored)
    scored_ids = {result.version_id for result in stored.record.existing_maps}
    evaluators = {}
    for index, version in enumerate(versions):
        raster = stored.layers.load_layer_raster(version, progress.begin_step(index, len(versions)))
        if version.contents.is_reversed:
            raster = ComputedRaster(raster.grid, lambda window, source=raster: -source.read(window))  # type: ignore[misc]
        evaluator = ExistingMapEvaluator(study, raster, has_one_class=len(version.contents.labels) == 1)
        evaluators[version.id] = evaluator
        if version.id not in scored_ids:
            result = _build_result(version, evaluator)
            with lease.begin_write_transaction() as session:
                record = session.get_one(StudyRecord, stored.record.id)
                record.existing_maps = [*record.existing_maps, result]
    return evaluators


def _build_result(version: LayerVersionRecord, evaluator: ExistingMapEvaluator) -> ExistingMapResult:
    score = evaluator.compute_score()
    return ExistingMapResult(
        **dict(build_version_reference(version)),
        auc=score.auc if score else None,
        auc_interval=score.auc_interval if score else None,
        landslide_coverage=evaluator.landslide_coverage,
        area_coverage=evaluator.area_coverage,
        gaps_as_lowest=evaluator.compute_score_with_gaps(),
        notes=evaluator.get_warnings(score),
    )


def store_run_differences(
    lease: JobLease,
    study_id: uuid.UUID,
    run_id: uuid.UUID,
    evaluators: Evaluators,
    validator: CrossValidator,
    models: FoldModels,
) -> None:
    """Compare the fold `models` of `run_id` with each of `evaluators`, and store the differences in `study_id`."""
    if not evaluators:
        return
    predictions = validator.predict_held_out(models)
    differences = {version_id: evaluator.compare_with_run(predictions) for version_id, evaluator in evaluators.items()}
    with lease.begin_write_transaction() as session:
        record = session.get_one(StudyRecord, study_id)
        results = [result.model_copy() for result in record.existing_maps]
        for result in results:
            if difference := differences.get(result.version_id):
                other_runs = [item for item in result.differences if item.run_id != run_id]
                result.differences = [*other_runs, RunDifference(run_id=run_id, **difference._asdict())]
        record.existing_maps = results
