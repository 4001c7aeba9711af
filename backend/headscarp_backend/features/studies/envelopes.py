"""Create, describe and delete envelopes, which are the worst class of several runs' maps."""

import uuid
from collections.abc import Sequence

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from headscarp.errors import InputError
from headscarp.formatting import format_quoted_names
from headscarp.readers.options import INVENTORY_ROLES
from headscarp_backend.errors import ConflictError
from headscarp_backend.features.layers.selection import LayerInput, list_layer_inputs
from headscarp_backend.features.maps.colors import build_governing_legend
from headscarp_backend.features.maps.points import read_governing_members
from headscarp_backend.features.maps.readiness import check_map_analyzed, get_class_areas, get_model_provenance
from headscarp_backend.features.maps.schemas import Place
from headscarp_backend.features.maps.service import create_map, delete_maps, match_envelopes, set_map_inputs
from headscarp_backend.features.studies.queries import get_map_owner
from headscarp_backend.features.studies.schemas import EnvelopeRequest, EnvelopeView
from headscarp_backend.jobs.payloads import EnvelopePayload
from headscarp_backend.jobs.service import cancel_jobs, match_job_argument
from headscarp_backend.storage.cache import DiskCache
from headscarp_backend.storage.orm import JobRecord, MapRecord
from headscarp_backend.storage.projects import delete_unreferenced_records, lock_project
from headscarp_backend.storage.schemas.maps import EnvelopeMember, MapProvenance


def start_envelope(session: Session, project_id: uuid.UUID, request: EnvelopeRequest) -> tuple[MapRecord, JobRecord]:
    """Create the envelope that `request` describes, with its members' present classes, and queue its job."""
    lock_project(session, project_id)
    maps = [_get_member_map(session, project_id, run_id) for run_id in request.runs]
    if len({map.grid.to_grid() for map in maps}) > 1:
        raise ConflictError("unlike_grids", "The maps have different cells. Run their studies on one grid_layer.")
    if len(class_counts := {len(get_class_areas(map)) for map in maps}) > 1:
        raise ConflictError(
            "unlike_classes", f"The maps have {sorted(class_counts)} classes. Give them the same number first."
        )
    members = _build_members(session, maps, request.labels)
    label = request.name or f"Worst class of {format_quoted_names(member.label for member in members)}"
    envelope = create_map(
        session, project_id, maps[0].grid, MapProvenance(kind="envelope", label=label, members=members)
    )
    set_map_inputs(envelope, _merge_inputs(maps))
    job = EnvelopePayload(map_id=envelope.id, study_id=None).enqueue(session, project_id, label)
    return envelope, job


def _get_member_map(session: Session, project_id: uuid.UUID, map_id: uuid.UUID) -> MapRecord:
    map = session.get(MapRecord, map_id)
    if not map or map.project_id != project_id:
        raise InputError("unknown_run", f"runs must hold ids of this project's runs, got {map_id}.")
    get_model_provenance(map)
    get_class_areas(map)
    # The analysis adds the applicability map, without which a zoning would clear unfamiliar ground.
    check_map_analyzed(map)
    return map


def _build_members(session: Session, maps: Sequence[MapRecord], labels: Sequence[str]) -> list[EnvelopeMember]:
    """Describe each of `maps`. Its default label is its type of landslide or its study's name, if those differ."""
    studies = [get_map_owner(session, map) for map in maps]
    if not labels:
        labels = [
            (study.settings.filter and ", ".join(study.settings.filter.values)) or study.name or f"study {study.number}"
            for study in studies
        ]
        if len(set(labels)) < len(labels):
            labels = [
                f"{map.provenance.description} of study {study.number}"
                for map, study in zip(maps, studies, strict=True)
            ]
    members = []
    for map, study, label in zip(maps, studies, labels, strict=True):
        assert map.metrics and study.summary
        classes = get_class_areas(map)
        members.append(
            EnvelopeMember(
                run_id=map.id,
                label=label,
                run_label=map.provenance.description,
                study_id=study.id,
                study_number=study.number,
                auc=map.metrics.auc,
                landslides=study.summary.landslides.used,
                class_limits=[classes[0].lower, *(area.upper for area in classes)],
            )
        )
    return members


def _merge_inputs(maps: Sequence[MapRecord]) -> list[LayerInput]:
    """Return the inputs of the first of `maps` that has a DEM, or else of the first, and every map's inventories."""
    map_inputs = [list_layer_inputs(map.inputs) for map in maps]
    base = next((inputs for inputs in map_inputs if any(item.version.role == "dem" for item in inputs)), map_inputs[0])
    inventories = {
        item.version.id: item for inputs in map_inputs for item in inputs if item.version.role in INVENTORY_ROLES
    }
    return [*(item for item in base if item.version.role not in INVENTORY_ROLES), *inventories.values()]


def check_is_envelope(map: MapRecord) -> None:
    """Raise `ConflictError` unless `map` is an envelope."""
    if not map.provenance.members:
        raise ConflictError("not_an_envelope", "That is the id of a run, and not of an envelope.")


def list_envelopes(session: Session, project_id: uuid.UUID) -> Sequence[MapRecord]:
    """Return the envelopes of `project_id`, newest first."""
    return session.scalars(
        select(MapRecord).where(match_envelopes(project_id)).order_by(MapRecord.created_at.desc())
    ).all()


def load_envelope_view(session: Session, envelope: MapRecord) -> EnvelopeView:
    """Describe `envelope`, with the state of its job if it is not ready."""
    job = None if envelope.is_ready else session.scalar(select(JobRecord).where(*_match_job(envelope)))
    members = envelope.provenance.members
    return EnvelopeView(
        id=envelope.id,
        name=envelope.provenance.label,
        status="successful" if envelope.is_ready else job.status if job else "failed",
        job_id=job.id if job else None,
        error=job.error if job else None,
        members=members,
        legend=build_governing_legend([member.label for member in members]),
        created_at=envelope.created_at,
    )


def delete_envelope(session: Session, envelope: MapRecord) -> None:
    """Delete `envelope` and cancel its jobs. Raise `ConflictError` if it is published."""
    project_id, map_id = envelope.project_id, envelope.id
    cancel_jobs(session, project_id, match_job_argument("run_id", map_id))
    delete_maps(session, project_id, MapRecord.id == map_id)
    delete_unreferenced_records(session, project_id)


def get_explaining_map(session: Session, cache: DiskCache, map: MapRecord, point: Place) -> MapRecord:
    """Return `map` or, if it is an envelope, the first member that governs at `point`."""
    if not map.provenance.members:
        return map
    (members,) = read_governing_members(session, cache, map, [point])
    return session.get_one(MapRecord, (members or map.provenance.members)[0].run_id)


def _match_job(envelope: MapRecord) -> list[ColumnElement[bool]]:
    return [
        JobRecord.project_id == envelope.project_id,
        JobRecord.kind == EnvelopePayload.kind,
        match_job_argument("run_id", envelope.id),
    ]
