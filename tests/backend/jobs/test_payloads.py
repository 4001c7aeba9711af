"""Job payloads keep the keys that earlier releases stored."""

import json
import uuid
from pathlib import Path
from typing import get_args
from zipfile import ZipFile

import pytest

from headscarp_backend.broker import JobKind
from headscarp_backend.jobs import payloads
from headscarp_backend.storage.orm import JobRecord
from tests.releases.probes import find_differences

BACKUP_PATH = Path(__file__).parents[2] / "releases/0.3.0/backup.zip"
PAYLOAD_TYPES = {
    value.kind: value
    for value in vars(payloads).values()
    if isinstance(value, type) and issubclass(value, payloads.JobPayload) and hasattr(value, "kind")
}


def read_recorded_jobs():
    with ZipFile(BACKUP_PATH) as archive:
        columns = json.loads(archive.read("manifest.json"))["tables"]["jobs"]["columns"]
        lines = archive.read("tables/jobs.tsv").decode().splitlines()
    rows = [dict(zip(columns, line.split("\t"), strict=True)) for line in lines]
    # COPY text doubles each backslash.
    return [JobRecord(kind=row["kind"], arguments=json.loads(row["arguments"].replace("\\\\", "\\"))) for row in rows]


def test_every_job_kind_has_a_payload():
    assert set(get_args(JobKind)) == set(PAYLOAD_TYPES)


def test_recorded_arguments_are_serialized_unchanged():
    jobs = read_recorded_jobs()
    assert len({job.kind for job in jobs}) == 12
    for job in jobs:
        # Every recorded key must keep its value. Fields that were added since have defaults.
        arguments = PAYLOAD_TYPES[job.kind].from_job(job).model_dump(mode="json")
        assert find_differences(job.arguments, arguments, 0) == []


def test_payload_of_another_kind_raises_type_error():
    job = JobRecord(kind="analysis", arguments={"study_id": str(uuid.uuid4())})
    with pytest.raises(TypeError, match="kind 'study', got 'analysis'"):
        payloads.StudyPayload.from_job(job)
