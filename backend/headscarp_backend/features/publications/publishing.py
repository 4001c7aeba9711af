"""Queue the jobs that publish, amend or preview a zoning. `headscarp_worker.handlers.publication` runs them."""

import uuid

from sqlalchemy import select
from sqlalchemy.orm import Session

from headscarp.errors import InputError
from headscarp.readers.options import INVENTORY_ROLES
from headscarp.results import APPLICABILITY_FILE
from headscarp_backend.errors import ConflictError
from headscarp_backend.features.layers.selection import filter_by_role
from headscarp_backend.features.layers.service import (
    get_layer_role,
    get_ready_version,
    list_project_layers,
    list_ready_versions,
    require_ready_version,
)
from headscarp_backend.features.maps.files import get_map_file
from headscarp_backend.features.maps.readiness import check_map_analyzed, get_class_areas
from headscarp_backend.features.maps.service import match_classes_jobs
from headscarp_backend.features.publications.schemas import Amendment
from headscarp_backend.features.publications.service import (
    get_current_publication,
    get_latest_version_number,
    get_snapshot,
)
from headscarp_backend.features.publications.terms import apply_default_terms
from headscarp_backend.features.studies.schemas import RunView
from headscarp_backend.features.studies.views import load_run_view
from headscarp_backend.jobs.payloads import PublicationPayload, ZoningPreviewPayload
from headscarp_backend.jobs.service import ACTIVE_STATUSES, check_job_ended
from headscarp_backend.storage.orm import JobRecord, MapRecord, PublicationRecord
from headscarp_backend.storage.projects import lock_project
from headscarp_backend.storage.schemas.publications import PublicationSnapshot, Terms, check_override_limits


def start_publication(
    session: Session, map: MapRecord, terms: Terms, user_name: str, *, is_preview: bool = False
) -> JobRecord:
    """Queue a job that publishes `map` with `terms` for the user `user_name`, or only previews its zoning.

    The map must have been analysed, because its applicability raster and some of its warnings come from the analysis.
    """
    lock_project(session, map.project_id)
    terms = apply_default_terms(session, map, terms, user_name)
    if not is_preview:
        check_overrides_retained(session, map.project_id, terms)
    for layer_id in terms.exposure_layers or ():
        get_ready_version(session, map.project_id, layer_id, "zones", "features")
    if terms.district_layer:
        get_ready_version(session, map.project_id, terms.district_layer, "zones")
    check_map_analyzed(map)
    if map.provenance.model:
        # This raises if the file is missing.
        get_map_file(session, map, APPLICABILITY_FILE)
    if not (is_preview or terms.accept_no_skill or has_skill(find_run(session, map))):
        raise ConflictError(
            "no_skill",
            "Validation does not show that this map is better than chance, so its low level is no evidence of safe "
            "ground. Improve the map, or set accept_no_skill to publish it regardless.",
        )
    reclassification_query = select(JobRecord).where(match_classes_jobs(map), JobRecord.status.in_(ACTIVE_STATUSES))
    check_job_ended(session.scalar(reclassification_query))
    return _enqueue_job(session, map, terms, None, is_preview=is_preview)


def start_amendment(
    session: Session, publication: PublicationRecord, amendment: Amendment, user_name: str, *, is_preview: bool = False
) -> JobRecord:
    """Queue a job that publishes `amendment` of `publication` for the user `user_name`, or only previews it."""
    lock_project(session, publication.project_id)
    snapshot = get_snapshot(publication)
    if not snapshot.zoning:
        raise ConflictError("no_zoning", f"Version {publication.number} has no zoning to amend. Publish its run again.")
    check_current(session, publication)
    try:
        check_override_limits([*snapshot.zoning.overrides, *amendment.overrides])
    except ValueError as error:
        raise InputError("invalid_request", f"overrides: {error}.") from None
    terms = Terms.model_validate(dict(amendment) | {"title": snapshot.title, "author": amendment.author or user_name})
    map = session.get_one(MapRecord, publication.map_id)
    return _enqueue_job(session, map, terms, publication.id, is_preview=is_preview)


def check_current(session: Session, publication: PublicationRecord) -> None:
    """Raise `ConflictError` unless `publication` is current. Amending another would discard the later changes."""
    if (latest_number := get_latest_version_number(session, publication.project_id)) != publication.number:
        raise ConflictError(
            "not_current", f"Version {publication.number} is no longer current. Amend version {latest_number} instead."
        )


def check_overrides_retained(session: Session, project_id: uuid.UUID, terms: Terms) -> None:
    """Raise `ConflictError` if `terms` lack a current override that was added after `terms.previous_number`."""
    current = get_current_publication(session, project_id)
    if not current or not current.snapshot.zoning:
        return
    query = select(PublicationRecord).filter_by(project_id=project_id, number=terms.previous_number)
    previous = session.scalar(query)
    previous_overrides = previous.snapshot.zoning.overrides if previous and previous.snapshot.zoning else []
    known_overrides = [*previous_overrides, *(terms.overrides or ())]
    if any(override not in known_overrides for override in current.snapshot.zoning.overrides):
        raise ConflictError(
            "not_current",
            f"Version {current.number} was published meanwhile, with overrides that these terms would drop. Load the "
            "terms again, review them, and publish again.",
        )


def check_inventories_retained(session: Session, project_id: uuid.UUID, snapshot: PublicationSnapshot) -> None:
    """Raise `ConflictError` if `snapshot` lacks an inventory that both the project and its current version have."""
    if not (current := get_current_publication(session, project_id)):
        return
    ready_ids = {version.id for version in list_ready_versions(session, project_id)}
    missing_ids = ready_ids - {inventory.version_id for inventory in snapshot.inventories}
    if any(inventory.version_id in missing_ids for inventory in current.snapshot.inventories):
        raise ConflictError(
            "not_current",
            f"Version {current.number} was published meanwhile, with landslides that this one lacks. Publish again.",
        )


def find_run(session: Session, map: MapRecord) -> RunView | None:
    """Return the validation results of `map`, or None if it was not made by this installation's models."""
    return None if map.provenance.kind == "external" else load_run_view(session, map)


def has_skill(run: RunView | None) -> bool:
    """Return whether validation shows that the map of `run` is better than chance."""
    return bool(run and run.metrics and run.metrics.has_skill)


def _check_inventories_ready(session: Session, project_id: uuid.UUID) -> None:
    """Raise `ConflictError` if an inventory is being imported or cannot be read, since its landslides would be lost."""
    for layer in list_project_layers(session, project_id):
        if get_layer_role(layer) == "inventory" and not layer.is_scenario_only:
            require_ready_version(layer)


def _enqueue_job(
    session: Session, map: MapRecord, terms: Terms, amended_id: uuid.UUID | None, *, is_preview: bool
) -> JobRecord:
    if not is_preview:
        _check_inventories_ready(session, map.project_id)
    inventories = filter_by_role(list_ready_versions(session, map.project_id), *INVENTORY_ROLES)
    payload = (ZoningPreviewPayload if is_preview else PublicationPayload)(
        map_id=map.id,
        study_id=map.provenance.study_id,
        terms=terms,
        edges=[] if amended_id else [area.upper for area in get_class_areas(map)],
        version_ids=[version.id for version in inventories],
        publication_id=amended_id,
    )
    verb = "Previewing" if is_preview else "Amending" if amended_id else "Publishing"
    return payload.enqueue(session, map.project_id, f"{verb} “{terms.title}”")
