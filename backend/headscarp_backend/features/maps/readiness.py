"""Check that a map has what a request needs, or raise an error that says why it does not."""

from headscarp.results import ClassArea
from headscarp_backend.errors import ConflictError
from headscarp_backend.jobs.service import check_job_ended, is_job_active
from headscarp_backend.storage.orm import JobRecord, MapRecord
from headscarp_backend.storage.schemas.maps import ModelProvenance


def get_class_areas(map: MapRecord) -> list[ClassArea]:
    """Return the classes of `map` from the lowest up, or raise `ConflictError` if it has not been computed."""
    if map.class_areas is None:
        error = map.producer.error if map.producer else None
        reason = f"It failed. {error.detail}" if error else "Its study's job is unfinished, or did not succeed."
        raise ConflictError("run_not_finished", f"This run has no map. {reason}")
    return map.class_areas


def check_map_ready(map: MapRecord) -> None:
    """Raise `ConflictError` if `map` has not been computed."""
    get_class_areas(map)


def get_model_provenance(map: MapRecord) -> ModelProvenance:
    """Return the model that computed `map`, or raise `ConflictError` if no model did."""
    if not map.provenance.model:
        raise ConflictError(
            "no_model",
            f"This request requires a model, and the map “{map.provenance.label}” has none. Use a run's map.",
        )
    return map.provenance.model


def is_map_analyzed(map: MapRecord) -> bool:
    """Return False if an analysis has yet to add its rasters and scores to `map`."""
    return map.producer.is_analysed if map.producer else True


def get_pending_job(map: MapRecord) -> JobRecord | None:
    """Return the active job that will analyse `map`, or that will queue its analysis."""
    if not map.producer or map.producer.is_analysed:
        return None
    return next(filter(is_job_active, map.producer.jobs), None)


def check_analysis_finished(pending_job: JobRecord | None, is_analyzed: bool) -> None:
    """Raise `ConflictError` if `pending_job` is active, or if no job is and `is_analyzed` is False."""
    check_job_ended(pending_job)
    if not is_analyzed:
        raise ConflictError(
            "not_analysed", "This comes from the study's analysis, which did not finish. Start it again."
        )


def check_map_analyzed(map: MapRecord) -> None:
    """Raise `ConflictError` if an analysis has yet to add its rasters and scores to `map`."""
    check_analysis_finished(get_pending_job(map), is_map_analyzed(map))
