"""Middleware that assigns each request an id, logs it and records its metrics."""

import logging
import random
import re
import time
from dataclasses import dataclass
from http import HTTPMethod

from fastapi import FastAPI
from prometheus_client import disable_created_metrics
from starlette.middleware.errors import ServerErrorMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from headscarp_backend.observability import metrics
from headscarp_backend.observability.logs import REQUEST_ID

logger = logging.getLogger(__name__)

_POLLED_ROUTES = ("/health", "/metrics")
_UUID_OR_INTEGER_PATTERN = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9]{1,8}")


def instrument_app(app: FastAPI) -> None:
    """Add request logging, request metrics and the `/metrics` route to `app`."""
    # FastAPI's own instance is outside all other middleware, so its 500 responses would lack their headers.
    app.add_middleware(ServerErrorMiddleware, handler=app.exception_handlers[Exception])
    app.add_middleware(_InstrumentationMiddleware)
    app.include_router(metrics.router)
    disable_created_metrics()  # type: ignore[no-untyped-call]


@dataclass
class _InstrumentationMiddleware:
    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request_id = f"{random.getrandbits(128):032x}"
        status = 500
        start_time = time.perf_counter()

        async def send_with_request_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", request_id.encode())]
            await send(message)

        context_token = REQUEST_ID.set(request_id)
        failure = None
        try:
            with metrics.REQUESTS_IN_PROGRESS.track_inprogress():
                await self.app(scope, receive, send_with_request_id)
        except Exception as error:
            failure = error
        finally:
            _record_request(scope, status, time.perf_counter() - start_time, failure)
            REQUEST_ID.reset(context_token)
        return None


def _record_request(scope: Scope, status: int, seconds: float, failure: Exception | None) -> None:
    """Log and count a request.

    The only client input that is recorded is UUIDs and integers in the path, so a secret that was sent in the wrong
    field is never logged.
    """
    method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
    # A mounted directory has no route, and its prefix is in `root_path`.
    route = path = str(getattr(scope.get("route"), "path_format", scope.get("root_path") or "other"))
    for name, value in scope.get("path_params", {}).items():
        if _UUID_OR_INTEGER_PATTERN.fullmatch(str(value)):
            path = path.replace(f"{{{name}}}", str(value))
    metrics.REQUEST_COUNT.labels(method, route, status).inc()
    metrics.REQUEST_SECONDS.labels(method, route).observe(seconds)
    level = logging.DEBUG if route in _POLLED_ROUTES and status == 200 else logging.INFO
    client_address = scope["client"][0] if scope.get("client") else None
    fields = {"route": route, "status": status, "seconds": round(seconds, 4), "client": client_address}
    logger.log(logging.ERROR if failure else level, "%s %s", method, path, exc_info=failure, extra={"fields": fields})
