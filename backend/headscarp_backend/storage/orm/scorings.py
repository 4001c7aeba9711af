"""The scores of maps against newer inventories."""

import uuid
from datetime import date

from sqlalchemy.orm import Mapped, relationship

from headscarp_backend.storage.orm.base import Json, cascading_foreign_key
from headscarp_backend.storage.orm.json_columns import nullable_json_column
from headscarp_backend.storage.orm.maps import MapRecord
from headscarp_backend.storage.orm.projects import ProjectScopedRecord
lazy from headscarp_backend.storage.schemas.provenance import VersionReference


class ScoringRecord(ProjectScopedRecord):
    """The result of a scoring job. It has the job's id, and outlives both the job and the inventory."""

    __tablename__ = "scorings"

    map_id: Mapped[uuid.UUID] = cascading_foreign_key("maps")
    inventory = nullable_json_column(lambda: VersionReference)
    """None if release 0.3.0 made the scoring, and its inventory was deleted before the upgrade."""
    surveyed_area = nullable_json_column(lambda: VersionReference)
    since: Mapped[date | None]
    result: Mapped[Json]
    """A `TemporalEvaluation`, whose module the API process does not load."""

    map: Mapped[MapRecord] = relationship(lazy="joined", innerjoin=True)
