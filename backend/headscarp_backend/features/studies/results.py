"""Convert between the engine's `RunResult` and the columns of a map."""

from collections.abc import Collection
from pathlib import Path

from sqlalchemy.orm import Session

from headscarp.results import RunResult
from headscarp_backend.features.maps.readiness import check_map_ready, get_class_areas, get_model_provenance
from headscarp_backend.features.maps.service import store_map
from headscarp_backend.storage.orm import MapRecord
from headscarp_backend.storage.schemas.maps import ModelScores


def store_run_result(session: Session, map: MapRecord, result: RunResult, paths: Collection[Path]) -> None:
    """Store `result` and the files in `paths` as those of `map`."""
    map.rates = result.rates
    map.scores = ModelScores(**{name: getattr(result, name) for name in ModelScores.model_fields})
    store_map(session, map, paths, result.classing, result.class_areas, result.distribution)


def get_model_scores(map: MapRecord) -> ModelScores:
    """Return the scores of the model of `map`, or raise `ConflictError` if it has no model or is not computed."""
    if not map.provenance.members:
        get_model_provenance(map)
    check_map_ready(map)
    assert map.scores
    return map.scores


def build_run_result(map: MapRecord) -> RunResult:
    """Return the result of the model of `map`, with the map's current classes."""
    return RunResult(
        **dict(get_model_scores(map)),
        rates=map.rates,
        distribution=map.distribution,
        classing=map.classing,
        class_areas=get_class_areas(map),
    )
