"""Create, reimport and delete layers, and keep the georeferencing questions of a project's layers up to date."""

import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import IO, Literal, cast

from pydantic import BaseModel, Field
from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import Session

from headscarp.errors import InputError
from headscarp.readers.audit import Audit, Choice, Question
from headscarp.readers.georeferencing_checks import LayerExtent, check_georeferencing
from headscarp.readers.options import AREA_ROLES, INVENTORY_ROLES, LayerOptions, LayerRole
from headscarp_backend.errors import ConflictError
from headscarp_backend.features.layers.versions import is_same_data
from headscarp_backend.jobs.payloads import ImportPayload
from headscarp_backend.jobs.service import ACTIVE_STATUSES, cancel_jobs
from headscarp_backend.storage.files import save_file
from headscarp_backend.storage.orm import FileRecord, JobRecord, Json, LayerRecord, LayerVersionRecord, UploadRecord
from headscarp_backend.storage.projects import delete_unreferenced_records, lock_project

LayerStatus = Literal["importing", "needs_input", "ready"]

# Building this frequent query takes longer than running it.
_PROJECT_LAYERS_QUERY = select(LayerRecord).where(LayerRecord.project_id == bindparam("project_id"))


def list_project_layers(session: Session, project_id: uuid.UUID) -> list[LayerRecord]:
    """Return the layers of `project_id` in order of upload."""
    return _sort_by_upload(session.scalars(_PROJECT_LAYERS_QUERY, {"project_id": project_id}))


def _sort_by_upload(layers: Iterable[LayerRecord]) -> list[LayerRecord]:
    return sorted(layers, key=lambda layer: (layer.upload.sequence, layer.position, layer.created_at))


def list_ready_versions(session: Session, project_id: uuid.UUID) -> list[LayerVersionRecord]:
    """Return `select_ready_versions` of the layers of `project_id`."""
    return select_ready_versions(list_project_layers(session, project_id))


def select_ready_versions(layers: Iterable[LayerRecord]) -> list[LayerVersionRecord]:
    """Return the current version of each of `layers` that is readable and is not for scenarios, by upload."""
    return [
        layer.version
        for layer in _sort_by_upload(layers)
        if layer.version and not (_get_read_question(layer) or layer.is_scenario_only)
    ]


def get_layer_status(layer: LayerRecord) -> LayerStatus:
    """Return whether `layer` is being imported, has an open question, or is ready."""
    if layer.job.status in ACTIVE_STATUSES:
        return "importing"
    return "needs_input" if get_layer_audit(layer).question else "ready"


def get_layer_role(layer: LayerRecord) -> LayerRole:
    """Return the role of the current version of `layer`, or that of its first import if it has no version."""
    return cast(LayerRole, layer.version.role if layer.version else ImportPayload.from_job(layer.job).role)


def get_layer_options(layer: LayerRecord) -> LayerOptions:
    """Return the options of the current version of `layer`, or those of its first import if it has no version."""
    return layer.version.options if layer.version else ImportPayload.from_job(layer.job).options


def get_layer_audit(layer: LayerRecord) -> Audit:
    """Return the audit of `layer`, with any question about its files, its location or a layer that it resembles."""
    audit = layer.version.audit if layer.version else Audit()
    return audit.model_copy(update={"question": _get_read_question(layer) or get_copy_question(layer)})


def get_copy_question(layer: LayerRecord) -> Question | None:
    """Return the question of whether `layer` replaces a layer that it nearly copies, if it is unanswered."""
    other = layer.similar_layer if layer.similar_layer_id else None
    if not other or other.is_scenario_only or layer.is_scenario_only:
        return None
    choices = [
        Choice(label=f"Replace the earlier “{other.name}”", answer={"replaces": str(other.id)}),
        Choice(label="Add it, and use both", answer={"keep_both": True}),
    ]
    if get_layer_role(layer) not in (*INVENTORY_ROLES, *AREA_ROLES):
        choices.append(Choice(label="Keep it for scenarios", answer={"scenario_only": True}))
    text = f"“{layer.name}” looks like another version of “{other.name}”. Should it replace that layer, or add to it?"
    return Question(code="near_copy", text=text, options=["replaces", "keep_both"], choices=choices)


def _get_read_question(layer: LayerRecord) -> Question | None:
    """Return the question that keeps the data of `layer` from being used at all, if there is one."""
    if layer.version:
        return layer.placement_question or layer.version.audit.question
    if not layer.job.error:
        return None
    text = f"Its files are stored, but could not be imported. {layer.job.error.detail}"
    retry_choice = Choice(label="Import them again", answer={})
    return Question(code="not_imported", text=text, options=[], choices=[retry_choice], likely=retry_choice.answer)


def get_ready_version(session: Session, project_id: uuid.UUID, layer_id: uuid.UUID, *roles: str) -> LayerVersionRecord:
    """Return the current version of `layer_id`, which must be ready, belong to `project_id` and have one of `roles`."""
    layer = session.get(LayerRecord, layer_id)
    if not layer or layer.project_id != project_id or get_layer_role(layer) not in roles:
        raise InputError("unknown_layer", f"This project has no layer {layer_id} with the role {' or '.join(roles)}.")
    return require_ready_version(layer)


def require_ready_version(layer: LayerRecord) -> LayerVersionRecord:
    """Return the current version of `layer`, or raise `ConflictError` if it is being imported or cannot be read."""
    if layer.job.status in ACTIVE_STATUSES:
        raise _create_importing_error(layer)
    if question := _get_read_question(layer):
        raise create_question_error(layer, question)
    if not layer.version:
        raise _create_importing_error(layer)
    return layer.version


def create_question_error(layer: LayerRecord, question: Question) -> ConflictError:
    """Create the error for a request that needs the answer to the `question` of `layer`."""
    detail = f"The layer “{layer.name}” ({layer.id}) needs an answer, or to be deleted. {question.text}"
    return ConflictError("layer_not_ready", detail)


def _create_importing_error(layer: LayerRecord) -> ConflictError:
    detail = f"The layer “{layer.name}” ({layer.id}) is being imported. Wait for job {layer.job_id}."
    return ConflictError("layer_not_ready", detail)


class LayerUse(BaseModel):
    """How a layer relates to the project's other layers and studies. Null leaves a setting unchanged."""

    replaces: uuid.UUID | None = Field(None, description="The id of a layer, of which this becomes the next version.")
    keep_both: bool | None = Field(None, description="Whether it adds to a layer that it nearly copies.")
    scenario_only: bool | None = Field(None, description="Whether studies leave it out unless they name it.")


def create_layer_upload(
    session: Session,
    project_id: uuid.UUID,
    files: Mapping[str, IO[bytes]],
    role: LayerRole | None,
    options: LayerOptions,
    use: LayerUse | None = None,
) -> JobRecord:
    """Store `files` in `project_id`, and queue their import with `role` and `options`.

    The layer is created at once, so that a study cannot start without it while it is being imported. If `use` names a
    layer to replace, that layer supplies the defaults of `role` and `options`, and is unchanged until the import ends.
    """
    use = use or LayerUse()
    if use.replaces:
        replaced = _get_replaced_layer(session, project_id, use.replaces)
        role = role or get_layer_role(replaced)
        options = _inherit_options(session, replaced, files.keys(), role, options)
    assert role
    upload = UploadRecord(project_id=project_id)
    session.add(upload)
    session.flush()
    stored_files = [save_file(session, source, name, project_id, upload_id=upload.id) for name, source in files.items()]
    layer = LayerRecord(id=uuid.uuid4(), project_id=project_id, upload_id=upload.id)
    _set_layer_use(layer, use)
    title = options.name or max(stored_files, key=lambda file: file.size).name
    _queue_import(session, layer, title, role, options)
    session.add(layer)
    return layer.job


def reimport_layer(
    session: Session, layer: LayerRecord, role: LayerRole | None, changes: Json, use: LayerUse
) -> JobRecord:
    """Queue another import of the files of `layer`, with `use`, `changes` to its options, and `role` if it is given.

    If the import fails, the layer keeps its current version.
    """
    lock_project(session, layer.project_id)
    if get_layer_status(layer) == "importing":
        raise _create_importing_error(layer)
    if use.replaces == layer.id:
        raise InputError("invalid_request", "replaces must be the id of another layer, got the layer's own.")
    if use.replaces:
        changes = {"name": _get_replaced_layer(session, layer.project_id, use.replaces).name} | changes
    if (question := _get_read_question(layer)) and changes.keys() & set(question.options):
        earlier_questions = [earlier for earlier in layer.answered_questions if earlier.options != question.options]
        layer.answered_questions = [*earlier_questions, question]
    _set_layer_use(layer, use)
    options = get_layer_options(layer).model_copy(update=changes)
    _queue_import(session, layer, layer.name, role or get_layer_role(layer), options)
    return layer.job


def _set_layer_use(layer: LayerRecord, use: LayerUse) -> None:
    layer.replaces_id = use.replaces or layer.replaces_id
    if use.keep_both is not None:
        layer.is_distinct = use.keep_both
    if use.scenario_only is not None:
        layer.is_scenario_only = use.scenario_only


def _get_replaced_layer(session: Session, project_id: uuid.UUID, layer_id: uuid.UUID) -> LayerRecord:
    layer = session.get(LayerRecord, layer_id)
    if not layer or layer.project_id != project_id:
        raise InputError("unknown_layer", f"replaces must be the id of one of this project's layers, got {layer_id}.")
    if get_layer_status(layer) == "importing":
        raise _create_importing_error(layer)
    return layer


def _inherit_options(
    session: Session, replaced: LayerRecord, file_names: Collection[str], role: LayerRole, options: LayerOptions
) -> LayerOptions:
    """Complete `options` with the name of `replaced` and, for the same role and file types, its other options.

    A corrected file may carry its own CRS and axis order, so those two options must not override it.
    """
    earlier_names = set(session.scalars(select(FileRecord.name).where(FileRecord.upload_id == replaced.upload_id)))
    inherited: Json = {"name": replaced.name}
    earlier_suffixes, suffixes = (
        {PurePath(name).suffix.lower() for name in names} for names in (earlier_names, file_names)
    )
    if role == get_layer_role(replaced) and (suffixes <= earlier_suffixes or earlier_suffixes <= suffixes):
        excluded_names = {"name", "crs", "swap_xy"} | (set() if earlier_names == set(file_names) else {"source"})
        inherited |= get_layer_options(replaced).model_dump(exclude_none=True, exclude=excluded_names)
    return LayerOptions.model_validate(inherited | options.model_dump(exclude_none=True))


def finish_import(session: Session, layer: LayerRecord, version_ids: Sequence[uuid.UUID]) -> list[LayerRecord]:
    """Assign the first of `version_ids` to `layer`, create a layer for each of the others, and return them all.

    If `layer` replaces another and has no question, that other layer takes its place. The project must be locked.
    """
    if layer.replaces_id and len(version_ids) > 1:
        raise InputError(
            "several_layers",
            f"The files hold {len(version_ids)} layers, and replaces takes one. Select it with band, source or index.",
        )
    _set_current_version(layer, session.get_one(LayerVersionRecord, version_ids[0]))
    layers = [layer]
    for offset, version_id in enumerate(version_ids[1:], 1):
        additional_layer = LayerRecord(
            id=uuid.uuid4(),
            project_id=layer.project_id,
            upload_id=layer.upload_id,
            position=layer.position + offset,
            job_id=layer.job_id,
            is_scenario_only=layer.is_scenario_only,
            is_distinct=layer.is_distinct,
        )
        _set_current_version(additional_layer, session.get_one(LayerVersionRecord, version_id))
        session.add(additional_layer)
        layers.append(additional_layer)
    _reconcile_layers(session, layer.project_id)
    if layer.replaces_id and not _get_read_question(layer):
        return [_move_to_replaced_layer(session, layer)]
    return layers


def _set_current_version(layer: LayerRecord, version: LayerVersionRecord) -> None:
    previous = layer.version
    version.layer_id = layer.id
    version.number = 1
    if previous:
        is_unchanged = previous.audit.question or layer.placement_question or is_same_data(previous, version)
        version.number = previous.number + (not is_unchanged)
    layer.version = version


def _move_to_replaced_layer(session: Session, layer: LayerRecord) -> LayerRecord:
    """Give the files and version of `layer` to the layer that it replaces, delete `layer`, and return the other."""
    replaced = session.get_one(LayerRecord, layer.replaces_id)
    project_id = layer.project_id
    earlier_job_id = replaced.job_id
    assert layer.version
    # Studies may have read the versions that `layer` had as a layer of its own.
    session.execute(
        update(LayerVersionRecord).where(LayerVersionRecord.layer_id == layer.id).values(layer_id=replaced.id)
    )
    # The order of the layers decides the grid and the suffixes of factor names, so it must not change.
    layer.upload.sequence = replaced.upload.sequence
    _set_current_version(replaced, layer.version)
    replaced.upload = layer.upload
    replaced.job = layer.job
    replaced.answered_questions = layer.answered_questions
    session.delete(layer)
    session.flush()
    cancel_jobs(session, project_id, JobRecord.id == earlier_job_id)
    _reconcile_layers(session, project_id)
    return replaced


def delete_layer(session: Session, layer: LayerRecord) -> None:
    """Delete `layer` and cancel its import. Versions that a study or a map uses are kept."""
    project_id = layer.project_id
    lock_project(session, project_id)
    job_id = layer.job_id
    session.delete(layer)
    cancel_jobs(session, project_id, JobRecord.id == job_id)
    _reconcile_layers(session, project_id)


def _queue_import(session: Session, layer: LayerRecord, title: str, role: LayerRole, options: LayerOptions) -> None:
    layer.job = ImportPayload(layer_id=layer.id, role=role, options=options).enqueue(session, layer.project_id, title)


def _reconcile_layers(session: Session, project_id: uuid.UUID) -> None:
    """Recompute the placement question of every layer of `project_id`, and delete unreferenced records."""
    session.flush()
    session.expire_all()
    extents = {}
    layers = list_project_layers(session, project_id)
    # A layer that is being replaced may be the misplaced one, so its replacement is not judged by it.
    replaced_ids = {layer.replaces_id for layer in layers if layer.version}
    for layer in layers:
        if layer.id in replaced_ids:
            continue
        layer.placement_question = None
        if not (version := layer.version):
            continue
        contents = version.contents
        question = version.audit.question
        if contents.bounds and (contents.crs or (question and question.code == "no_crs")):
            extents[layer] = LayerExtent(
                version.name, get_layer_role(layer), version.options, contents.bounds, contents.crs, contents.is_vector
            )
    for layer, question in zip(extents, check_georeferencing(list(extents.values())), strict=True):
        layer.placement_question = question
    delete_unreferenced_records(session, project_id)
