"""Queue the explanation of a map's index at one point."""

import numpy as np
from sqlalchemy.orm import Session

from headscarp.errors import InputError
from headscarp.results import MODEL_FILE
from headscarp_backend.features.maps.files import get_map_file
from headscarp_backend.features.maps.points import sample_map
from headscarp_backend.features.maps.readiness import get_model_provenance
from headscarp_backend.features.maps.schemas import Place
from headscarp_backend.features.studies.envelopes import get_explaining_map
from headscarp_backend.jobs.payloads import ExplanationPayload
from headscarp_backend.storage.cache import DiskCache
from headscarp_backend.storage.orm import JobRecord, MapRecord


def start_explanation(session: Session, cache: DiskCache, map: MapRecord, point: Place) -> JobRecord:
    """Queue a job that computes each factor's contribution to the index of `map` at `point`."""
    map = get_explaining_map(session, cache, map, point)
    study_id = get_model_provenance(map).study_id
    get_map_file(session, map, MODEL_FILE)
    values, (_, rows, columns) = sample_map(session, cache, map, [point])
    if np.isnan(values[0]):
        raise InputError("not_mapped", "The map has no value at that place. Check that lon and lat are not swapped.")
    # The project is not locked, so that a click does not wait while a map is being stored.
    payload = ExplanationPayload(map_id=map.id, study_id=study_id, row=rows.item(), column=columns.item())
    return payload.enqueue(session, map.project_id, "Explanation")
