"""Select the reference layers that a caller may see."""

import re
import uuid
from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from headscarp_backend.errors import NotFoundError
from headscarp_backend.features.layers.service import get_layer_audit, list_project_layers
from headscarp_backend.storage.orm import LayerRecord, LayerVersionRecord
from headscarp_backend.storage.orm.public_layers import PublicLayerVersionRecord

_REFERENCE_ROLES = ("zones", "features")
# The importer gives this name to a record that has none.
_PLACEHOLDER_NAME_PATTERN = re.compile(r"record \d+")


def list_reference_layers(session: Session, project_id: uuid.UUID, *, is_member: bool) -> list[LayerRecord]:
    """Return the ready vector layers of `project_id` with the role `zones` or `features`, in order of upload.

    Unless `is_member` is true, only public layers are returned.
    """
    layers = [
        layer
        for layer in list_project_layers(session, project_id)
        if (version := layer.version)
        and version.role in _REFERENCE_ROLES
        and version.contents.is_vector
        and not get_layer_audit(layer).question
    ]
    if is_member:
        return layers
    public_version_ids = find_public_version_ids(session, layers)
    return [layer for layer in layers if layer.version_id in public_version_ids]


def get_reference_version(layers: Sequence[LayerRecord], version_id: uuid.UUID) -> LayerVersionRecord:
    """Return `version_id` if it is the current version of one of `layers`, or raise `NotFoundError`."""
    for layer in layers:
        if layer.version and layer.version.id == version_id:
            return layer.version
    raise NotFoundError("no_such_layer", "That layer has been changed, or is no longer shown. Search again.")


def find_public_version_ids(session: Session, layers: Sequence[LayerRecord]) -> set[uuid.UUID]:
    """Return the ids of those current versions of `layers` that are public."""
    column = PublicLayerVersionRecord.version_id
    return set(session.scalars(select(column).where(column.in_([layer.version_id for layer in layers]))))


def set_version_visibility(session: Session, version_id: uuid.UUID, *, is_public: bool) -> None:
    """Make the layer version `version_id` public or private."""
    if is_public:
        session.execute(insert(PublicLayerVersionRecord).values(version_id=version_id).on_conflict_do_nothing())
    else:
        session.execute(delete(PublicLayerVersionRecord).where(PublicLayerVersionRecord.version_id == version_id))


def is_label(name: str | None) -> bool:
    """Return True if `name` came from the layer's file, and so is worth printing on a map."""
    return bool(name) and not _PLACEHOLDER_NAME_PATTERN.fullmatch(name or "")
