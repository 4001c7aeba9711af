"""Studies, their runs, and scenarios that apply a run's model to changed layers."""

import uuid

from sqlalchemy import ForeignKey, text
from sqlalchemy.exc import NoResultFound
from sqlalchemy.orm import Mapped, mapped_column, relationship

from headscarp_backend.storage.orm.base import cascading_foreign_key
from headscarp_backend.storage.orm.jobs import JobRecord
from headscarp_backend.storage.orm.json_columns import json_column, nullable_json_column
from headscarp_backend.storage.orm.layers import LayerInputRecord
from headscarp_backend.storage.orm.maps import MapInputRecord, MapRecord
from headscarp_backend.storage.orm.projects import ProjectScopedRecord
lazy from headscarp.models.registry import AnyModelSettings
lazy from headscarp.results import RunDetails, StudySummary
lazy from headscarp_backend.errors import Problem
lazy from headscarp_backend.storage.schemas.grids import GridRecord
lazy from headscarp_backend.storage.schemas.provenance import ExistingMapResult, OmittedLayer, ScenarioOrigin
lazy from headscarp_backend.storage.schemas.study_settings import StudySettings


class StudyInputRecord(LayerInputRecord):
    """A layer version that a study reads."""

    __tablename__ = "study_inputs"

    study_id: Mapped[uuid.UUID] = cascading_foreign_key("studies", primary_key=True, sort_order=-1)


class StudyRecord(ProjectScopedRecord):
    """A set of runs that share layers, samples and folds."""

    __tablename__ = "studies"

    job_id: Mapped[uuid.UUID] = cascading_foreign_key("jobs")
    number: Mapped[int]
    """Unique among the project's studies and scenarios. It never changes."""
    name: Mapped[str | None]
    omitted_layers = json_column(lambda: list[OmittedLayer], server_default=text("'[]'"))
    existing_maps = json_column(lambda: list[ExistingMapResult], server_default=text("'[]'"))
    settings = json_column(lambda: StudySettings)
    grid = json_column(lambda: GridRecord)
    summary = nullable_json_column(lambda: StudySummary)
    inventory_statuses: Mapped[bytes | None] = mapped_column("fates", deferred=True)
    """One `InventoryStatus` for each feature of the inventories, in their order."""
    analysis_job_id: Mapped[uuid.UUID | None] = mapped_column(ForeignKey("jobs.id", ondelete="SET NULL"), index=True)
    kappas = nullable_json_column(lambda: dict[str, dict[str, float | None]], deferred=True)
    """Cohen's kappa, by the ids of two runs. None from when a run's classes change until the next analysis."""

    job: Mapped[JobRecord] = relationship(lazy="joined", innerjoin=True, foreign_keys="StudyRecord.job_id")
    analysis_job: Mapped[JobRecord | None] = relationship(lazy="joined", foreign_keys="StudyRecord.analysis_job_id")
    runs: Mapped[list[RunRecord]] = relationship(order_by="RunRecord.position", passive_deletes="all")
    inputs: Mapped[list[StudyInputRecord]] = relationship(order_by=StudyInputRecord.position, passive_deletes="all")


class RunRecord(ProjectScopedRecord):
    """One model with one interval count, trained by a study. It has the same id as its map."""

    __tablename__ = "runs"

    id: Mapped[uuid.UUID] = cascading_foreign_key("maps", primary_key=True, sort_order=-2)
    study_id: Mapped[uuid.UUID] = cascading_foreign_key("studies")
    position: Mapped[int]
    model = json_column(lambda: AnyModelSettings)
    intervals: Mapped[int]
    details = nullable_json_column(lambda: RunDetails, deferred=True)
    error = nullable_json_column(lambda: Problem)
    is_analysed: Mapped[bool] = mapped_column(server_default=text("false"))

    map: Mapped[MapRecord] = relationship()
    study: Mapped[StudyRecord] = relationship(viewonly=True)

    @property
    def jobs(self) -> tuple[JobRecord | None, ...]:
        """The study's job and its latest analysis job."""
        # A read-only request has no transaction, so the study may have been deleted since this run was loaded.
        if self.study is None:
            raise NoResultFound
        return self.study.job, self.study.analysis_job


class ScenarioRecord(ProjectScopedRecord):
    """A trained model applied to changed layers, which are the inputs of the scenario's map.

    It has copies of all that it needs from its source, so it stays usable after the source has been deleted.
    """

    __tablename__ = "scenarios"

    job_id: Mapped[uuid.UUID] = cascading_foreign_key("jobs")
    number: Mapped[int]
    name: Mapped[str | None]
    origin = nullable_json_column(lambda: ScenarioOrigin)
    """None if release 0.3.0 made the scenario, and its source was deleted before the upgrade."""
    map_id: Mapped[uuid.UUID] = cascading_foreign_key("maps")
    source_map_id: Mapped[uuid.UUID]
    """The map, of a run or of another scenario, whose model is applied."""
    settings = json_column(lambda: StudySettings)
    """The settings that the model was trained with."""
    summary = nullable_json_column(lambda: StudySummary)
    inventory_statuses: Mapped[bytes | None] = mapped_column(deferred=True)
    """One `InventoryStatus` for each feature of the inventories, in their order."""

    job: Mapped[JobRecord] = relationship(lazy="joined", innerjoin=True)
    map: Mapped[MapRecord] = relationship(lazy="joined", innerjoin=True)

    @property
    def grid(self) -> GridRecord:
        """The grid of the scenario's map."""
        return self.map.grid

    @property
    def inputs(self) -> list[MapInputRecord]:
        """The layer versions that the model is applied to."""
        return self.map.inputs


type StudyOrScenario = StudyRecord | ScenarioRecord
"""What the REST API serves under `/studies`."""
