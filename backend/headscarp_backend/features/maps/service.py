"""Create, store and delete maps, and queue the jobs that need only a map."""

import uuid
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session

from headscarp.design import Classing
from headscarp.errors import InputError
from headscarp.results import ClassArea, Distribution
from headscarp_backend.errors import ConflictError
from headscarp_backend.features.layers.selection import LayerInput
from headscarp_backend.features.layers.service import get_ready_version
from headscarp_backend.features.maps.files import save_map_files
from headscarp_backend.features.maps.readiness import check_map_ready
from headscarp_backend.features.maps.schemas import NewerInventory
from headscarp_backend.jobs.payloads import ClassesPayload, ScoringPayload
from headscarp_backend.jobs.service import cancel_jobs, match_job_argument
from headscarp_backend.storage.orm import JobRecord, MapInputRecord, MapRecord, PublicationRecord
from headscarp_backend.storage.orm.json_columns import as_plain_json
from headscarp_backend.storage.projects import lock_project
from headscarp_backend.storage.schemas.grids import GridRecord
from headscarp_backend.storage.schemas.maps import MapProvenance


def create_map(session: Session, project_id: uuid.UUID, grid: GridRecord, provenance: MapProvenance) -> MapRecord:
    """Add a map to `project_id`. It serves nothing until `store_map` has stored its raster and classes."""
    map = MapRecord(id=uuid.uuid4(), project_id=project_id, grid=grid, provenance=provenance, classing=Classing())
    session.add(map)
    return map


def set_map_inputs(map: MapRecord, inputs: Iterable[LayerInput]) -> None:
    """Record that `map` comes from the layer versions in `inputs`, which are then kept for as long as it is.

    Reclassification and scoring read the inventories among them.
    """
    map.inputs = [
        MapInputRecord(
            position=position,
            version_id=layer.version.id,
            factor_name=layer.factor_name,
            class_labels=layer.class_labels,
        )
        for position, layer in enumerate(inputs)
        if layer.version.role != "existing_map"
    ]


def store_map(
    session: Session,
    map: MapRecord,
    paths: Collection[Path],
    classing: Classing,
    class_areas: list[ClassArea],
    distribution: Distribution | None,
) -> None:
    """Store the files in `paths` and the classes of `map`, replacing earlier ones.

    `paths` must include `susceptibility.tif`, a COG on the map's grid. Its tags carry the class edges, so the file and
    the classes always change in one transaction.
    """
    map.classing = classing
    map.class_areas = class_areas
    map.distribution = distribution
    save_map_files(session, map, paths)


def check_not_published(session: Session, project_id: uuid.UUID, *conditions: ColumnElement[bool]) -> None:
    """Raise `ConflictError` if a map of `project_id` that meets `conditions` is published. Lock the project first."""
    query = select(PublicationRecord.number).join(MapRecord).where(MapRecord.project_id == project_id, *conditions)
    if version_numbers := session.scalars(query.order_by(PublicationRecord.number)).all():
        version_list = " and ".join(str(version_number) for version_number in version_numbers)
        raise ConflictError(
            "published",
            f"The published map depends on this, as version {version_list}. "
            "The project's owner would have to withdraw that first.",
        )


def delete_maps(session: Session, project_id: uuid.UUID, condition: ColumnElement[bool]) -> None:
    """Delete the maps of `project_id` that meet `condition`, unless one is published or in an envelope.

    Lock the project first.
    """
    check_not_published(session, project_id, condition)
    map_ids = set(session.scalars(select(MapRecord.id).where(MapRecord.project_id == project_id, condition)))
    for provenance in session.scalars(select(MapRecord.provenance).where(match_envelopes(project_id))):
        if any(member.run_id in map_ids for member in provenance.members):
            raise ConflictError("in_envelope", f"The envelope “{provenance.label}” depends on this. Delete that first.")
    session.execute(delete(MapRecord).where(MapRecord.project_id == project_id, condition))


def match_envelopes(project_id: uuid.UUID) -> ColumnElement[bool]:
    """Return the condition that a map is an envelope of `project_id`."""
    return (MapRecord.project_id == project_id) & (as_plain_json(MapRecord.provenance)["kind"].astext == "envelope")


def match_classes_jobs(map: MapRecord) -> ColumnElement[bool]:
    """Return the condition that a job reclassifies `map`."""
    return (JobRecord.kind == ClassesPayload.kind) & match_job_argument("run_id", map.id)


def start_reclassification(session: Session, map: MapRecord, classing: Classing) -> JobRecord:
    """Queue a job that reclassifies `map` by `classing`. Earlier ones are cancelled, so the last request wins."""
    check_map_ready(map)
    if map.provenance.members:
        raise ConflictError("envelope_classes", "An envelope has its members' classes. Change those, and make another.")
    _check_edges_in_range(map, classing.edges)
    cancel_jobs(session, map.project_id, match_classes_jobs(map))
    payload = ClassesPayload(map_id=map.id, study_id=map.provenance.study_id, classing=classing)
    return payload.enqueue(session, map.project_id, "New classes")


def _check_edges_in_range(map: MapRecord, edges: Sequence[float]) -> None:
    """Raise `InputError` unless `edges` lie from 0 to 1 for an index within those, and otherwise in its own range."""
    if not map.distribution:
        return
    low, *_, high = map.distribution.histogram_edges
    if outside_edges := [edge for edge in edges if not low <= edge < high]:
        raise InputError(
            "edges_outside_index",
            f"The index runs from {map.distribution.minimum:.4g} to {map.distribution.maximum:.4g}, so the edges "
            f"{outside_edges} separate no ground. Choose edges within that range.",
        )


def start_scoring(session: Session, map: MapRecord, request: NewerInventory) -> JobRecord:
    """Queue a job that scores `map` against the inventory that `request` names."""
    check_map_ready(map)
    version_ids = [get_ready_version(session, map.project_id, request.inventory, "inventory").id]
    if request.surveyed_area:
        version_ids.append(get_ready_version(session, map.project_id, request.surveyed_area, "surveyed_area").id)
    # Locking expires `map`, so no job is queued for a map that has just been deleted.
    lock_project(session, map.project_id)
    payload = ScoringPayload(
        map_id=map.id, study_id=map.provenance.study_id, version_ids=version_ids, since=request.since
    )
    return payload.enqueue(session, map.project_id, "Score against a newer inventory")
