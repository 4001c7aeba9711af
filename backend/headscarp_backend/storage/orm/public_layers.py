"""The layer versions that visitors of a project's public maps may see."""

import uuid

from sqlalchemy.orm import Mapped

from headscarp_backend.storage.orm.base import BaseRecord, cascading_foreign_key


class PublicLayerVersionRecord(BaseRecord):
    """A layer version that an owner has made public.

    The row names a version, not a layer, so another file or naming column is private until an owner has approved it.
    """

    __tablename__ = "public_layer_versions"

    version_id: Mapped[uuid.UUID] = cascading_foreign_key("layer_versions", primary_key=True)
