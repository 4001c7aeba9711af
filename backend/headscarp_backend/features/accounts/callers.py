"""The authenticated caller of a request, and the cookies that identify a browser."""

import uuid
from dataclasses import dataclass
from typing import Self, get_args

lazy from fastapi import Request

from headscarp_backend.storage.orm import CredentialRecord, UserRecord
from headscarp_backend.storage.orm.accounts import CredentialKind, KeyScope, MemberRole

ROLES_BY_RANK: tuple[MemberRole, ...] = get_args(MemberRole)
_MAX_ROLE_BY_SCOPE: dict[KeyScope, MemberRole] = {"read": "viewer", "write": "editor", "full": "owner"}


@dataclass(frozen=True)
class Caller:
    """A user together with the limits of the credential that the request used.

    The fields are copied from the records, because the request may delete those rows.
    """

    user: UserRecord
    user_id: uuid.UUID
    name: str
    is_administrator: bool
    kind: CredentialKind
    scope: KeyScope
    project_id: uuid.UUID | None
    key_id: uuid.UUID | None
    """The API key that the request sent, or from which its login or map token was created."""
    key_name: str | None

    @classmethod
    def from_credential(cls, credential: CredentialRecord) -> Self:
        """Create the caller that `credential` authenticates."""
        return cls(
            user=credential.user,
            user_id=credential.user_id,
            name=credential.user.name,
            is_administrator=credential.user.is_administrator,
            kind=credential.kind,
            scope=credential.scope,
            project_id=credential.project_id,
            key_id=credential.id if credential.kind == "key" else credential.parent_id,
            key_name=credential.name,
        )

    @property
    def has_full_access(self) -> bool:
        """Whether the credential has all of its user's permissions."""
        return self.scope == "full" and not self.project_id

    def get_effective_role(self, membership: MemberRole | None) -> MemberRole:
        """Return the caller's role in a visible project, given the user's `membership` role there.

        An administrator is an owner of every project. The credential's scope caps the result.
        """
        user_role: MemberRole = "owner" if self.is_administrator else membership or "viewer"
        return min(user_role, _MAX_ROLE_BY_SCOPE[self.scope], key=ROLES_BY_RANK.index)


def get_cookie_name(request: Request, kind: CredentialKind) -> str:
    """Return the name of the cookie for credentials of `kind`.

    The name includes the port of `request`, because browsers share cookies between the ports of a host.
    """
    return f"headscarp_{kind}_{request.url.port or ''}"


def get_cookie(request: Request, kind: CredentialKind) -> str:
    """Return the token of `kind` from the cookies of `request`, or an empty string."""
    return request.cookies.get(get_cookie_name(request, kind), "")
