"""Name the files that are downloaded from a map or a study, so that each says where it came from."""

import re
from urllib.parse import quote

from sqlalchemy.orm import Session
lazy from fastapi.responses import FileResponse

from headscarp.results import COG_MEDIA_TYPE
from headscarp_backend.features.maps.files import get_map_file
from headscarp_backend.resources import Resources
from headscarp_backend.storage.orm import MapRecord, ScenarioRecord, StudyOrScenario, StudyRecord
lazy from headscarp_backend.http.responses import create_file_response

_MAX_STEM_BYTES = 160


def find_map_study(session: Session, map: MapRecord) -> StudyOrScenario | None:
    """Return the study or scenario whose model computed `map`, or None if no model did."""
    if not (model := map.provenance.model):
        return None
    return session.get(ScenarioRecord if map.provenance.kind == "scenario" else StudyRecord, model.study_id)  # type: ignore[return-value]


def build_study_stem(study: StudyOrScenario) -> str:
    """Return the start of the names of the files of `study`, such as "study-3-rockfall"."""
    if isinstance(study, StudyRecord):
        return _slugify(f"study {study.number} {study.name or ''}")
    words = [f"scenario {study.number}"]
    if origin := study.origin:
        words += [f"of study {origin.study_number}", "with", *(change.layer_name for change in origin.changes)]
    return _slugify(" ".join(words))


def build_map_stem(session: Session, map: MapRecord) -> str:
    """Return the start of the names of the files of `map`, such as "study-3-rockfall-rf-8"."""
    study = find_map_study(session, map)
    if not study or not (model := map.provenance.model):
        return _slugify(map.provenance.label)
    return f"{build_study_stem(study)}-{_slugify(map.provenance.label, _MAX_STEM_BYTES // 4)}-{model.intervals}"


def create_map_file_response(session: Session, resources: Resources, map: MapRecord, name: str) -> FileResponse:
    """Create the response that downloads the GeoTIFF `name` of `map`, under a name that identifies the map."""
    response = create_file_response(session, resources, get_map_file(session, map, name), COG_MEDIA_TYPE)
    response.headers.update(build_download_headers(build_map_stem(session, map), name))
    return response


def build_download_headers(stem: str, file_name: str) -> dict[str, str]:
    """Return the header that saves a response as `file_name`, prefixed with `stem`."""
    name = f"{stem}-{file_name}" if stem else file_name
    parameter = f'filename="{name}"' if quote(name) == name else f"filename*=utf-8''{quote(name)}"
    return {"Content-Disposition": f"attachment; {parameter}"}


def _slugify(text: str, max_bytes: int = _MAX_STEM_BYTES) -> str:
    slug = "-".join(re.findall(r"\w+", text.lower()))
    return slug.encode()[:max_bytes].decode(errors="ignore").rstrip("-") or "map"
