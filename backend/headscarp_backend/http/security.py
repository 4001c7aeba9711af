"""Request size limits, security headers and the rules for cross-origin access to maps."""

import re
from dataclasses import dataclass

from fastapi import Request
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from headscarp.limits import check_limit

_MAP_ROUTES = re.compile(
    r"/runs/\{run_id\}/(tiles/.*|[^/]*\.tif|tilejson\.json|wmts\.xml|stac\.json)$"
    r"|/projects/\{project_id\}/(hillshade|publications/current)/"
    r"|/publications/\{publication_id\}/((tiles|hillshade|files)/|features\b|(tilejson|stac)\.json|wmts\.xml|legend\.png)"
)


# The external basemaps that a user can select. The front end sends them no request until one is selected.
BASEMAP_HOSTS = ("https://tile.openstreetmap.org", "https://server.arcgisonline.com")


DEFAULT_MAX_BODY_BYTES = 2**20
_CONTENT_SECURITY_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "font-src 'self'",
    "connect-src 'self'",
    f"img-src 'self' data: blob: {' '.join(BASEMAP_HOSTS)}",
    "form-action 'self'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
)
_DEFAULT_HEADERS = {
    "Content-Security-Policy": "; ".join(_CONTENT_SECURITY_POLICY),
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "no-referrer",
    "Permissions-Policy": "camera=(), microphone=(), geolocation=(self)",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}
_TLS_HEADERS = {"Strict-Transport-Security": "max-age=31536000"}
# With the origin `*`, a browser does not expose the response to a script if the request carried cookies.
_CROSS_ORIGIN_HEADERS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Expose-Headers": "Accept-Ranges, Content-Range, ETag",
    "Cross-Origin-Resource-Policy": "cross-origin",
}


def accepts_map_token(method: str, route_path: str) -> bool:
    """Return True if a map token can authenticate `method` on the route template `route_path`."""
    return method.upper() in ("GET", "HEAD") and bool(_MAP_ROUTES.search(route_path))


def set_body_limit(request: Request, byte_count: int) -> None:
    """Allow the body of `request` to have up to `byte_count` bytes. Call this only after authentication."""
    request.scope["body_limit"] = byte_count


def add_response_headers(request: Request, headers: dict[str, str]) -> None:
    """Send `headers` with the response to `request`, even if that is an error."""
    request.scope["response_headers"] = headers


def allow_cross_origin(request: Request) -> None:
    """Let a page from any origin read the response to `request`, if its method is GET or HEAD.

    Call this only when access does not depend on cookies.
    """
    request.scope["any_origin"] = request.method in ("GET", "HEAD")


@dataclass
class SecurityMiddleware:
    """Limits the size of each request body, and adds the security headers to each response."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        declared_bytes = int(Headers(scope=scope).get("content-length", 0))
        received_bytes = 0

        def check_body_size(byte_count: int) -> None:
            check_limit(
                byte_count,
                scope.get("body_limit", DEFAULT_MAX_BODY_BYTES),
                "bytes in the request",
                "Send less at once.",
            )

        async def receive_within_limit() -> Message:
            nonlocal received_bytes
            check_body_size(declared_bytes)
            message = await receive()
            received_bytes += len(message.get("body", b""))
            check_body_size(received_bytes)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                tls_headers = _TLS_HEADERS if scope["scheme"] == "https" else {}
                cross_origin_headers = _CROSS_ORIGIN_HEADERS if scope.get("any_origin") else {}
                headers = _DEFAULT_HEADERS | tls_headers | cross_origin_headers | scope.get("response_headers", {})
                _add_missing_headers(message, headers)
            await send(message)

        return await self.app(scope, receive_within_limit, send_with_headers)


def _add_missing_headers(message: Message, headers: dict[str, str]) -> None:
    """Add those of `headers` that the start `message` lacks. `MutableHeaders` would scan the list for each one."""
    missing_headers = {name.lower().encode(): value.encode("latin-1") for name, value in headers.items()}
    for name, _ in message.setdefault("headers", []):
        missing_headers.pop(name, None)
    message["headers"] = [*message["headers"], *missing_headers.items()]
