"""The ORM classes, one for each database table."""

from headscarp_backend.storage.orm.accounts import (
    CredentialRecord,
    EventRecord,
    IdempotentRequestRecord,
    MemberRecord,
    PasswordAttemptRecord,
    UserRecord,
)
from headscarp_backend.storage.orm.base import BaseRecord, Json
from headscarp_backend.storage.orm.files import FileChunkRecord, FileRecord, UploadRecord
from headscarp_backend.storage.orm.jobs import JobRecord
from headscarp_backend.storage.orm.layers import (
    FeatureRecord,
    LayerInputRecord,
    LayerRecord,
    LayerVersionRecord,
    RasterTileRecord,
)
from headscarp_backend.storage.orm.maps import MapInputRecord, MapRecord
from headscarp_backend.storage.orm.projects import MilestoneRecord, ProjectRecord, ProjectScopedRecord
from headscarp_backend.storage.orm.public_layers import PublicLayerVersionRecord
from headscarp_backend.storage.orm.publications import PublicationRecord
from headscarp_backend.storage.orm.resumable_uploads import ResumableUploadChunkRecord, ResumableUploadRecord
from headscarp_backend.storage.orm.scorings import ScoringRecord
from headscarp_backend.storage.orm.studies import (
    RunRecord,
    ScenarioRecord,
    StudyInputRecord,
    StudyOrScenario,
    StudyRecord,
)
from headscarp_backend.storage.orm.tasks import CheckpointRecord

__all__ = [
    "BaseRecord",
    "CheckpointRecord",
    "CredentialRecord",
    "EventRecord",
    "FeatureRecord",
    "FileChunkRecord",
    "FileRecord",
    "IdempotentRequestRecord",
    "JobRecord",
    "Json",
    "LayerInputRecord",
    "LayerRecord",
    "LayerVersionRecord",
    "MapInputRecord",
    "MapRecord",
    "MemberRecord",
    "MilestoneRecord",
    "PasswordAttemptRecord",
    "ProjectRecord",
    "ProjectScopedRecord",
    "PublicLayerVersionRecord",
    "PublicationRecord",
    "RasterTileRecord",
    "ResumableUploadChunkRecord",
    "ResumableUploadRecord",
    "RunRecord",
    "ScenarioRecord",
    "ScoringRecord",
    "StudyInputRecord",
    "StudyOrScenario",
    "StudyRecord",
    "UploadRecord",
    "UserRecord",
]
