"""The backend's exception classes, and the RFC 9457 problem document that represents any exception."""

import errno
import os
from collections.abc import Iterator
from http import HTTPStatus

from pydantic import BaseModel, Field
from sqlalchemy.exc import NoResultFound

from headscarp.errors import HeadscarpError, InputError, LimitError

_DISK_FULL_SQLSTATE = "53100"
_DISK_FULL_MESSAGES = os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "database or disk is full"


class UnauthenticatedError(HeadscarpError):
    """The request has no valid API key or login."""


class ForbiddenError(HeadscarpError):
    """The caller is authenticated, but is not permitted to perform the operation."""


class NotFoundError(HeadscarpError):
    """The resource does not exist, or is not visible to the caller."""


class ConflictError(HeadscarpError):
    """The request is valid, but conflicts with the current state of the resource."""


class GoneError(HeadscarpError):
    """The resource existed, but has been withdrawn."""


class RateLimitError(HeadscarpError):
    """The caller has exceeded a limit. The same request may succeed after `retry_after` seconds."""

    def __init__(self, code: str, detail: str, retry_after: int | None = None) -> None:
        super().__init__(code, detail)
        self.headers = {"Retry-After": str(retry_after)} if retry_after else None


class UnavailableError(HeadscarpError):
    """A required service is not running, or has exhausted a resource."""


class JobFailedError(HeadscarpError):
    """Fails a job with `problem`, a problem document that was recorded earlier."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.code, problem.detail)
        self.problem = problem


_STATUS_BY_ERROR_TYPE = {
    UnauthenticatedError: 401,
    ForbiddenError: 403,
    NotFoundError: 404,
    ConflictError: 409,
    GoneError: 410,
    LimitError: 413,
    InputError: 422,
    RateLimitError: 429,
    UnavailableError: 503,
}


def create_layer_changed_error() -> NotFoundError:
    """Create the error for a layer version that was replaced or deleted during a read."""
    return NotFoundError("layer_changed", "A layer was changed or deleted while it was being read. Try again.")


def iter_exception_chain(error: BaseException | None) -> Iterator[BaseException]:
    """Yield `error`, followed by its chain of causes and contexts."""
    visited_ids = set()
    while error is not None and id(error) not in visited_ids:
        visited_ids.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def is_disk_full(error: BaseException) -> bool:
    """Return True if `error` was caused by a full disk, on this host or on the database's.

    Messages are matched as well as the SQLSTATE, because some libraries report no error number.
    """
    return any(
        getattr(cause, "sqlstate", None) == _DISK_FULL_SQLSTATE
        or any(message in str(cause) for message in _DISK_FULL_MESSAGES)
        for cause in iter_exception_chain(error)
        if not isinstance(cause, HeadscarpError)
    )


class FieldError(BaseModel):
    """One invalid field of a request, in words that a form can show beside it."""

    field: str = Field(description="A dotted path within the body or the query, or empty for the request as a whole.")
    message: str


class Problem(BaseModel):
    """An RFC 9457 problem document. `code` identifies the error for programs, and `detail` explains it to users."""

    type: str = "about:blank"
    title: str
    status: int
    code: str
    detail: str
    errors: list[FieldError] = Field([], exclude_if=lambda errors: not errors, description="The invalid fields.")

    @classmethod
    def from_status(cls, status: int, code: str, detail: str) -> Problem:
        """Create a problem with the HTTP `status`, the error `code` and a sanitised `detail`."""
        # `detail` can quote an uploaded file, and so contain characters that JSON and PostgreSQL cannot store.
        detail = detail.replace("\0", "").encode(errors="replace").decode()
        return cls(title=HTTPStatus(status).phrase, status=status, code=code, detail=detail)

    @classmethod
    def from_exception(cls, error: BaseException) -> Problem:
        """Create the problem that represents `error`.

        Only the type of an unexpected exception is included, because its message may contain paths or SQL.
        """
        if isinstance(error, JobFailedError):
            return error.problem
        if is_disk_full(error):
            return cls.from_status(507, "disk_full", "The server's disk is full. Free some space, then try again.")
        if isinstance(error, HeadscarpError):
            return cls.from_status(_STATUS_BY_ERROR_TYPE.get(type(error), 500), error.code, error.detail)
        if isinstance(error, NoResultFound):
            return cls.from_status(404, "not_found", "Something that this needs was deleted meanwhile.")
        if isinstance(error, MemoryError):
            return cls.from_status(
                503, "out_of_memory", "The server ran out of memory. Map a smaller area, or add memory."
            )
        return cls.from_status(
            500,
            "internal_error",
            f"Headscarp met an unexpected {type(error).__name__}. The server's log has the details; please report it.",
        )
