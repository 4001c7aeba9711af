"""Create the demo project on synthetic terrain. Each step is recorded, so an interrupted first start resumes."""

import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from sqlalchemy import exists, select

from headscarp.readers.options import LayerOptions, LayerRole
from headscarp_backend.errors import ConflictError
from headscarp_backend.features.accounts.credentials import ensure_default_administrator
from headscarp_backend.features.layers.service import create_layer_upload
from headscarp_backend.features.projects.service import create_project
from headscarp_backend.features.studies.service import start_study
from headscarp_backend.jobs.service import ACTIVE_STATUSES
from headscarp_backend.resources import Resources
from headscarp_backend.storage.orm import JobRecord, MilestoneRecord, ProjectRecord
from headscarp_backend.storage.schemas.study_settings import StudySettings
lazy from headscarp.synthetic.study_area import write_synthetic_area

_UPLOAD_MILESTONE = "demo uploaded"
_STUDY_MILESTONE = "demo studied"


def is_demo_pending(resources: Resources) -> bool:
    """Return whether the demo's study has yet to be started."""
    with resources.begin_transaction() as session:
        return not session.get(MilestoneRecord, _STUDY_MILESTONE)


def create_demo_project(resources: Resources, wait_until: Callable[[Callable[[], bool]], None]) -> None:
    """Upload the demo's layers and run its study. A deleted demo project is not created again.

    `wait_until` must block until the predicate that it is given returns True.
    """

    def is_idle() -> bool:
        with resources.begin_transaction() as session:
            has_active_job = exists().where(
                JobRecord.project_id == ProjectRecord.id,
                ProjectRecord.is_synthetic,
                JobRecord.status.in_(ACTIVE_STATUSES),
            )
            return not session.scalar(select(has_active_job.where(JobRecord.kind != "analysis")))

    _upload_demo_layers(resources)
    wait_until(is_idle)
    with resources.begin_transaction() as session:
        session.add(MilestoneRecord(name=_STUDY_MILESTONE))
        # A user may already have deleted the project or changed its layers.
        with suppress(ConflictError):
            for project_id in session.scalars(select(ProjectRecord.id).where(ProjectRecord.is_synthetic)).all():
                start_study(session, project_id, StudySettings.model_validate({"models": ["auto", "rf"]}))
    wait_until(is_idle)


def _upload_demo_layers(resources: Resources) -> None:
    with tempfile.TemporaryDirectory() as scratch_directory, resources.begin_transaction() as session:
        if session.get(MilestoneRecord, _UPLOAD_MILESTONE):
            return
        area = write_synthetic_area(Path(scratch_directory), height=520, width=640, cell_size=25, landslide_count=120)
        project = create_project(
            session, ensure_default_administrator(session), "Demo valleys (synthetic)", is_synthetic=True
        )
        uploads: list[tuple[LayerRole, Path]] = [("dem", area.dem), ("inventory", area.inventory)]
        uploads += [("factor", area.factors[name]) for name in ("lithology", "rainfall", "ndvi", "distance_to_roads")]
        for role, path in uploads:
            with path.open("rb") as source:
                create_layer_upload(session, project.id, {path.name: source}, role, LayerOptions())
        session.add(MilestoneRecord(name=_UPLOAD_MILESTONE))
