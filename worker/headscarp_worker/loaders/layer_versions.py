"""Load the layer versions that a job's payload names."""

import uuid
from collections.abc import Iterable

from headscarp_backend.errors import create_layer_changed_error
from headscarp_backend.resources import Resources
from headscarp_backend.storage.orm import LayerVersionRecord


def load_layer_versions(resources: Resources, version_ids: Iterable[uuid.UUID]) -> list[LayerVersionRecord]:
    """Return the versions with `version_ids`, or raise if one is deleted. A job does not keep them from deletion."""
    with resources.begin_transaction() as session:
        versions = [session.get(LayerVersionRecord, version_id) for version_id in version_ids]
    if None in versions:
        raise create_layer_changed_error()
    return [version for version in versions if version]
