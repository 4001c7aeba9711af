"""Store the partial results of active jobs. Each checkpoint is an `.npz` file, in chunks."""

import tempfile
import uuid
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from typing import IO
from zipfile import BadZipFile, ZipFile

import numpy as np
from sqlalchemy import delete, exists, select, tuple_
from sqlalchemy.orm import Session

from headscarp_backend.storage.database import open_binary_cursor
from headscarp_backend.storage.files import CHUNK_BYTES
from headscarp_backend.storage.orm import CheckpointRecord, JobRecord

_MAX_BYTES_IN_MEMORY = 2**25


def list_checkpoint_names(session: Session, job_id: uuid.UUID, prefix: str) -> set[str]:
    """Return the names of the complete checkpoints of `job_id` that start with `prefix`."""
    first_chunks = select(CheckpointRecord.name).where(CheckpointRecord.job_id == job_id, CheckpointRecord.number == 0)
    return set(session.scalars(first_chunks.where(CheckpointRecord.name.startswith(prefix))))


def save_checkpoint(session: Session, job_id: uuid.UUID, name: str, arrays: Mapping[str, np.ndarray]) -> None:
    """Store `arrays` as the checkpoint `name` of `job_id`, holding one array in memory at a time.

    It needs no transaction, because the first chunk is written last and marks the checkpoint as complete. It is
    idempotent, because a commit may succeed without its response arriving.
    """
    statement = "INSERT INTO checkpoints (job_id, name, number, data) VALUES (%s, %s, %s, %b) ON CONFLICT DO NOTHING"
    with _create_spool() as spool:
        with ZipFile(spool, "w") as archive:
            for key, array in arrays.items():
                with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)
        for chunk_index, start in reversed(list(enumerate(range(0, spool.tell(), CHUNK_BYTES)))):
            spool.seek(start)
            open_binary_cursor(session).execute(statement, (job_id, name, chunk_index, spool.read(CHUNK_BYTES)))


def load_checkpoint(session: Session, job_id: uuid.UUID, name: str) -> Mapping[str, np.ndarray] | None:
    """Return the checkpoint `name` of `job_id`, or None unless it is complete. Each array is read on access."""
    query = "SELECT data FROM checkpoints WHERE job_id = %s AND name = %s AND number = %s"
    spool = _create_spool()
    for chunk_index in count():
        row = open_binary_cursor(session).execute(query, (job_id, name, chunk_index)).fetchone()
        if not row or spool.write(row[0]) < CHUNK_BYTES:
            break
    # It may have been deleted meanwhile, or have chunks from a different kind of worker that died while saving it.
    with suppress(BadZipFile):
        if ZipFile(spool).testzip() is None:
            return np.lib.npyio.NpzFile(spool, own_fid=True, allow_pickle=False)
    spool.close()
    return None


def delete_checkpoints(session: Session, job_id: uuid.UUID, prefix: str = "") -> None:
    """Delete the checkpoints of `job_id` whose names start with `prefix`."""
    session.execute(
        delete(CheckpointRecord).where(CheckpointRecord.job_id == job_id, CheckpointRecord.name.startswith(prefix))
    )


def delete_orphaned_checkpoints(session: Session) -> None:
    """Delete the checkpoints that tasks saved after their jobs had ended."""
    is_active = exists().where(JobRecord.id == CheckpointRecord.job_id, JobRecord.status.in_(("accepted", "running")))
    key = CheckpointRecord.job_id, CheckpointRecord.name, CheckpointRecord.number
    orphans = select(*key).where(~is_active).with_for_update(skip_locked=True).correlate(None)
    session.execute(
        delete(CheckpointRecord).where(tuple_(*key).in_(orphans)), execution_options={"synchronize_session": False}
    )


def _create_spool() -> IO[bytes]:
    return tempfile.SpooledTemporaryFile(_MAX_BYTES_IN_MEMORY)
