"""The access queries of every request. They are cached, because building one takes longer than running it."""

import uuid
from functools import cache
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached
from sqlalchemy import (
    ARRAY,
    Select,
    SQLColumnExpression,
    Text,
    Uuid,
    and_,
    bindparam,
    exists,
    func,
    literal,
    or_,
    select,
)
from sqlalchemy.orm import aliased, contains_eager

from headscarp_backend.features.accounts.callers import Caller
from headscarp_backend.storage.orm import CredentialRecord, MemberRecord, ProjectRecord, PublicationRecord, UserRecord
from headscarp_backend.storage.orm.accounts import CredentialKind, MemberRole

IS_UNEXPIRED = or_(CredentialRecord.expires_at.is_(None), CredentialRecord.expires_at > func.now())
PUBLIC_PUBLICATION_QUERY = select(PublicationRecord).where(
    PublicationRecord.id == bindparam("id"), PublicationRecord.is_public
)

_IS_IN_FORCE = and_(IS_UNEXPIRED, ~CredentialRecord.is_suspended, ~UserRecord.is_disabled)
_Membership = aliased(MemberRecord)


@cache
def select_valid_credential(*kinds: CredentialKind) -> Select[CredentialRecord]:
    """Select a credential in force, of one of `kinds`, whose user is enabled, by the bind parameter `token_hash`."""
    query = select(CredentialRecord).join(UserRecord).options(contains_eager(CredentialRecord.user))
    has_kind = or_(*(CredentialRecord.kind == kind for kind in kinds))
    return query.where(CredentialRecord.token_hash == bindparam("token_hash"), has_kind, _IS_IN_FORCE)


def _build_query_cache_key(caller: Caller, *arguments: object) -> tuple[object, ...]:
    """Return a key with every attribute of `caller` that `match_visible_project` reads."""
    return caller.user_id, caller.is_administrator, caller.project_id, *arguments


@cached(LRUCache(1000), _build_query_cache_key, Lock())
def match_visible_project(
    caller: Caller, project_id: SQLColumnExpression[uuid.UUID] = ProjectRecord.id
) -> SQLColumnExpression[bool]:
    """Return the condition that `caller` may read the project `project_id`."""
    return _match_access(
        project_id, literal(caller.user_id), literal(caller.is_administrator), literal(caller.project_id, Uuid)
    )


def _match_access(
    project_id: SQLColumnExpression[uuid.UUID],
    user_id: SQLColumnExpression[uuid.UUID],
    is_administrator: SQLColumnExpression[bool],
    credential_project_id: SQLColumnExpression[uuid.UUID | None],
) -> SQLColumnExpression[bool]:
    # Without an alias, this would capture the columns of an outer query that selects members.
    member = aliased(MemberRecord)
    is_member = exists().where(member.project_id == project_id, member.user_id == user_id)
    is_in_scope = project_id == func.coalesce(credential_project_id, project_id)
    return and_(or_(is_administrator, is_member.correlate_except(member)), is_in_scope)


def _get_project_column(table: type[Any]) -> SQLColumnExpression[uuid.UUID]:
    return table.id if issubclass(table, ProjectRecord) else table.project_id


@cached(LRUCache(1000), _build_query_cache_key, Lock())
def select_visible_record(caller: Caller, table: type[Any]) -> Select[Any, MemberRole]:
    """Select a record of `table` that `caller` may read, by the bind parameter `id`, with the caller's member role.

    The role is null for an administrator who is not a member.
    """
    project_id = _get_project_column(table)
    return (
        select(table, _Membership.role)
        .outerjoin(_Membership, and_(_Membership.project_id == project_id, _Membership.user_id == caller.user_id))
        .where(table.id == bindparam("id"), match_visible_project(caller, project_id))
    )


def select_records_by_credential(table: type[Any]) -> Select[int, Any]:
    """Select records of `table` by the parallel array parameters `kinds`, `token_hashes` and `record_ids`.

    Each entry whose credential is in force has a row with its position, from 1, and its record. That is null unless
    the credential may read it.
    """
    arrays = [bindparam(name, type_=ARRAY(Text)) for name in ("kinds", "token_hashes")]
    lookups = (
        func.unnest(*arrays, bindparam("record_ids", type_=ARRAY(Uuid)))
        .table_valued("kind", "token_hash", "record_id", with_ordinality="position")
        .render_derived()
    )
    is_credential = and_(CredentialRecord.token_hash == lookups.c.token_hash, CredentialRecord.kind == lookups.c.kind)
    is_visible = _match_access(
        _get_project_column(table), UserRecord.id, UserRecord.is_administrator, CredentialRecord.project_id
    )
    return (
        select(lookups.c.position, table)
        .select_from(lookups)
        .join(CredentialRecord, is_credential)
        .join(UserRecord, UserRecord.id == CredentialRecord.user_id)
        .outerjoin(table, and_(table.id == lookups.c.record_id, is_visible))
        .where(_IS_IN_FORCE)
    )
