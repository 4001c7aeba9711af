"""The access check of the most frequent reads, such as tiles, of which a map requests dozens at once.

Concurrent requests share one query, whoever sent them. It checks each request's credential and membership afresh.
"""

import uuid
from typing import Any, NamedTuple

from fastapi import Request
from sqlalchemy import Row
from sqlalchemy.orm import Session
from sqlalchemy.sql.base import ExecutableOption

from headscarp_backend.features.accounts.authorization import (
    BearerCredentials,
    create_not_found_error,
    create_unauthenticated_error,
    parse_uuid,
    select_request_token,
)
from headscarp_backend.features.accounts.credentials import hash_token
from headscarp_backend.features.accounts.queries import select_records_by_credential
from headscarp_backend.http.batching import BatchLoader
from headscarp_backend.storage.orm import ProjectRecord, ProjectScopedRecord
from headscarp_backend.storage.orm.accounts import CredentialKind


class _Lookup(NamedTuple):
    kind: CredentialKind
    token_hash: str
    record_id: uuid.UUID | None


class BatchedReader[Record: ProjectScopedRecord | ProjectRecord]:
    """Loads records of `table` with `load_options`, for requests that need only the role viewer.

    The records belong to no session, so only the attributes that `load_options` selects can be read.
    """

    def __init__(self, table: type[Record], *load_options: ExecutableOption) -> None:
        self._table = table
        self._query = select_records_by_credential(table).options(*load_options)
        self._loader = BatchLoader(self._load_rows)

    async def get_record(self, request: Request, bearer: BearerCredentials, record_id: str) -> Record:
        """Return the record `record_id`, or raise the same errors as `Authorizer.get_record_and_role`."""
        bearer_token = bearer.credentials if bearer else None
        kind, token = select_request_token(request, bearer_token)
        lookup = _Lookup(kind, hash_token(token), parse_uuid(record_id))
        if not token or not (row := await self._loader.load_value(request.app.state.resources, lookup)):
            raise create_unauthenticated_error(request, bearer_token)
        if not (record := row[1]):
            raise create_not_found_error(self._table)
        return record

    def _load_rows(self, session: Session, lookups: list[_Lookup]) -> dict[_Lookup, Row[int, Any]]:
        kinds, token_hashes, record_ids = map(list, zip(*lookups, strict=True))
        rows = session.execute(self._query, {"kinds": kinds, "token_hashes": token_hashes, "record_ids": record_ids})
        return {lookups[row[0] - 1]: row for row in rows.unique()}
