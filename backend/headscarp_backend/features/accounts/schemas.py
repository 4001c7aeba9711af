"""Request and response bodies of the account routes. The class names are part of the OpenAPI document."""

import uuid
from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import AliasPath, BaseModel, ConfigDict, Field

from headscarp.readers.options import ShortText
from headscarp_backend.features.accounts.passwords import MAX_PASSWORD_LENGTH, MIN_PASSWORD_LENGTH
from headscarp_backend.storage.orm import CredentialRecord, UserRecord
from headscarp_backend.storage.orm.accounts import KeyScope, MemberRole

UserName = Annotated[ShortText, Field(description="The user's name. It is case-insensitive.", examples=["planner"])]
Password = Annotated[str, Field(max_length=MAX_PASSWORD_LENGTH, examples=["four words are plenty"])]
NewPassword = Annotated[Password, Field(min_length=MIN_PASSWORD_LENGTH)]
Role = Annotated[
    MemberRole,
    Field(
        description="A viewer reads and checks parcels. An editor also uploads and runs studies. An owner also shares."
    ),
]
Scope = Annotated[
    KeyScope,
    Field(description="`read` limits the key to a viewer's role and `write` to an editor's. `full` sets no limit."),
]
LifetimeDays = Annotated[
    int,
    Field(ge=1, le=3650, description="The lifetime in days. It is capped by the expiry of the key that creates it."),
]
RevokeKeys = Annotated[
    bool | None,
    Field(description="True revokes the user's keys and map tokens, and false keeps them. Null suspends them."),
]
RelatedUserName = Annotated[str, Field(validation_alias=AliasPath("user", "name"), examples=["planner"])]


class _RequestModel(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _RecordView(BaseModel):
    model_config = ConfigDict(from_attributes=True, validate_by_name=True)

    id: uuid.UUID
    created_at: datetime


class PasswordSignIn(BaseModel):
    """A sign-in with a user name and a password."""

    name: UserName
    password: Password


class TokenSignIn(BaseModel):
    """A sign-in with a sign-in link or an API key."""

    token: str = Field(description="The token of a sign-in link, or a key.", examples=["hs_…"])


class PasswordChange(_RequestModel):
    """A new password for the caller."""

    password: NewPassword
    current_password: Password = Field("", description="Required if the user has a password.")
    revoke_keys: RevokeKeys = None


class PasswordReset(_RequestModel):
    """The options of an administrator's password reset."""

    revoke_keys: RevokeKeys = None


class UserRequest(_RequestModel):
    """A user to create."""

    name: UserName
    password: NewPassword | None = Field(None, description="If it is omitted, the response has a sign-in link.")
    is_administrator: bool = Field(False, description="An administrator manages users, and owns every project.")


class UserChange(_RequestModel):
    """The changes to a user's status."""

    is_administrator: bool | None = Field(None, description="Null leaves the value unchanged.")
    is_disabled: bool | None = Field(None, description="A disabled user's logins, keys and map tokens do not work.")


class UserView(_RecordView):
    """A user's name and status."""

    name: str = Field(examples=["planner"])
    is_administrator: bool
    is_disabled: bool
    has_password: bool
    has_oidc_identity: bool = Field(description="Whether the user is linked to the OpenID Connect provider.")

    @classmethod
    def from_record(cls, user: UserRecord, **extra_fields: Any) -> Self:
        """Create the view of `user`. `extra_fields` supplies the fields that a subclass adds."""
        flags = {"has_password": bool(user.password_hash), "has_oidc_identity": bool(user.oidc_identity)}
        fields = {name: getattr(user, name) for name in UserView.model_fields if name not in flags}
        return cls.model_validate(fields | flags | extra_fields)


class InvitedUser(UserView):
    """A user, with a new sign-in link."""

    link: str | None = Field(description="Signs the user in once, within a day. Null with a password, or if disabled.")


class Me(UserView):
    """The calling user, with the limits of the credential in use."""

    scope: Scope
    project_id: uuid.UUID | None = Field(description="The project to which the key in use is limited.")
    key_id: uuid.UUID | None = Field(description="The key in use, or the one with which this login was created.")


class MemberChange(_RequestModel):
    """A member's new role."""

    role: Role


class MemberRequest(MemberChange):
    """A user to add to a project, and their role."""

    name: UserName


class MemberView(_RecordView):
    """One user's role in one project."""

    user_id: uuid.UUID
    name: RelatedUserName
    role: Role


class MapTokenRequest(_RequestModel):
    """A map token to create."""

    name: ShortText = Field(description="A label for its purpose.", examples=["County web map"])
    days: LifetimeDays = 365


class KeyRequest(_RequestModel):
    """An API key to create."""

    name: ShortText = Field(description="A label for its purpose.", examples=["Nightly parcel check"])
    scope: Scope = "read"
    project_id: uuid.UUID | None = Field(None, description="Limits the key to this project.")
    days: LifetimeDays = 90


class TokenView(_RecordView):
    """An API key or a map token, without its secret."""

    name: str | None = Field(examples=["Nightly parcel check"])
    user_id: uuid.UUID
    user_name: RelatedUserName
    scope: Scope
    project_id: uuid.UUID | None = Field(description="The project to which it is limited.")
    parent_id: uuid.UUID | None = Field(description="The key that created it. Revoking that key revokes this too.")
    expires_at: datetime | None = Field(description="Null for a key from the command line that never expires.")
    is_suspended: bool = Field(description="A suspended key or map token does not work until it is resumed.")


class TokenChange(_RequestModel):
    """The new state of an API key or a map token."""

    is_suspended: bool = Field(description="False resumes it.", examples=[False])


class NewToken(TokenView):
    """A newly created API key or map token, with its secret."""

    token: str = Field(description="The secret. No other response contains it.", examples=["hs_…"])

    @classmethod
    def from_credential(cls, credential: CredentialRecord, token: str) -> Self:
        """Create the view of `credential`, including its secret `token`."""
        return cls(token=token, **dict(TokenView.model_validate(credential)))


class EventView(_RecordView):
    """An audit log entry. Names are recorded at the time of the event, and ids can refer to deleted resources."""

    user_id: uuid.UUID | None
    user_name: str | None = Field(description="Null for a command on the server.", examples=["analyst"])
    key_name: str | None = Field(description="The key that was used, if any.")
    action: str = Field(description="The name of the requested operation.", examples=["upload_layer"])
    subject_id: uuid.UUID | None
    subject: str | None = Field(description="The resource that was created, changed or deleted.", examples=["dem.tif"])
    project_id: uuid.UUID | None
    project_name: str | None
    job_id: uuid.UUID | None = Field(description="The job that it started, which may have failed since.")
