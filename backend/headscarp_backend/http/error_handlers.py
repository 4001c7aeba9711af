"""Exception handlers that convert every error to a problem document."""

import psycopg
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from sqlalchemy.exc import IntegrityError, NoResultFound, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from sqlalchemy.orm.exc import ObjectDeletedError, StaleDataError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Match

from headscarp.errors import HeadscarpError
from headscarp_backend.errors import Problem
from headscarp_backend.http.field_errors import describe_field_errors

_CONCURRENT_DELETION_ERRORS = (IntegrityError, ObjectDeletedError, StaleDataError, psycopg.IntegrityError)
_DATABASE_UNAVAILABLE_ERRORS = (OperationalError, psycopg.OperationalError, PoolTimeoutError)
_REQUEST_ERRORS = (HeadscarpError, RequestValidationError, HTTPException, ClientDisconnect, NoResultFound)
EXPECTED_ERRORS = (*_REQUEST_ERRORS, *_CONCURRENT_DELETION_ERRORS, *_DATABASE_UNAVAILABLE_ERRORS)
# Programs test these codes, so they are not derived from `http.HTTPStatus`, whose names change between Python releases.
_HTTP_ERROR_CODES = {
    400: "bad_request",
    401: "unauthorized",
    404: "not_found",
    405: "method_not_allowed",
    412: "precondition_failed",
    415: "unsupported_media_type",
    416: "requested_range_not_satisfiable",
}


def register_error_handlers(app: FastAPI) -> None:
    """Make `app` respond to every exception with a problem document."""

    async def handle_error(request: Request, error: Exception) -> JSONResponse:
        response = create_problem_response(error)
        if response.status_code == 405:
            response.headers["Allow"] = ", ".join(list_allowed_methods(app, request.scope["path"]))
        return response

    for error_type in (*EXPECTED_ERRORS, Exception):
        app.add_exception_handler(error_type, handle_error)


def list_allowed_methods(app: FastAPI, path: str) -> list[str]:
    """List the methods that `app` serves at `path`. The router's own 405 names only those of its first match."""
    if path.startswith("/static/"):
        return ["GET", "HEAD"]
    return [
        method
        for method in ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
        if any(route.matches({"type": "http", "method": method, "path": path})[0] == Match.FULL for route in app.routes)
    ]


def create_problem_response(error: Exception) -> JSONResponse:
    """Create the `application/problem+json` response for `error`, with any headers that its status requires."""
    problem = _convert_to_problem(error)
    headers = {"WWW-Authenticate": "Bearer"} if problem.status == 401 else getattr(error, "headers", None)
    return JSONResponse(problem.model_dump(), problem.status, headers, "application/problem+json")


def _convert_to_problem(error: Exception) -> Problem:
    # FastAPI wraps any exception that is raised while it reads the body in an HTTPException.
    if isinstance(error, HTTPException) and isinstance(error.__cause__, HeadscarpError):
        error = error.__cause__
    if isinstance(error, RequestValidationError):
        messages = (f"{'.'.join(map(str, issue['loc']))}: {issue['msg']}" for issue in error.errors()[:5])
        problem = Problem.from_status(422, "invalid_request", "; ".join(messages).replace("Value error, ", ""))
        return problem.model_copy(update={"errors": describe_field_errors(error.errors())})
    if isinstance(error, HTTPException):
        return Problem.from_status(
            error.status_code, _HTTP_ERROR_CODES.get(error.status_code, "http_error"), error.detail
        )
    if isinstance(error, ClientDisconnect):
        return Problem.from_status(
            400, "cut_short", "The request was cut short, and nothing was stored. Send it again."
        )
    if isinstance(error, _CONCURRENT_DELETION_ERRORS):
        return Problem.from_status(409, "changed_meanwhile", "Another request deleted something that this one needs.")
    problem = Problem.from_exception(error)
    if isinstance(error, _DATABASE_UNAVAILABLE_ERRORS) and problem.code == "internal_error":
        return Problem.from_status(503, "database_unavailable", "The database is not answering. Try again shortly.")
    return problem
