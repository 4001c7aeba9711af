"""The dependency through which tiles and points, the most frequent requests, obtain their map."""

from typing import Annotated

from fastapi import Depends, Request
from sqlalchemy.orm import joinedload, load_only

from headscarp_backend.features.accounts.authorization import BearerCredentials
from headscarp_backend.features.accounts.batched_reads import BatchedReader
from headscarp_backend.storage.orm import MapRecord

_READER = BatchedReader(
    MapRecord,
    load_only(MapRecord.project_id, MapRecord.grid, MapRecord.class_areas),
    joinedload(MapRecord.susceptibility_file),
)


async def _get_detached_map(run_id: str, request: Request, bearer: BearerCredentials) -> MapRecord:
    return await _READER.get_record(request, bearer, run_id)


DetachedMap = Annotated[MapRecord, Depends(_get_detached_map)]
"""A map that the caller may read, with only its grid, its classes and its susceptibility file."""
