"""The FastAPI application, which includes the routers of every feature, and the server that runs it.

`headscarp serve` runs this module with the file descriptor of a bound socket as its only argument.
"""

import gc

# Collections would take a tenth of the start-up time, and find almost nothing. `freeze_objects` enables them again.
if __name__ == "__main__":
    gc.disable()

import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from importlib.metadata import version
from urllib.parse import urlsplit

import uvicorn
from anyio import to_thread
from fastapi import APIRouter, Depends, FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Receive, Scope, Send

from headscarp_backend.errors import Problem
from headscarp_backend.features.accounts import routes as accounts
from headscarp_backend.features.accounts.dependencies import check_idempotency_key
from headscarp_backend.features.exports import routes as exports
from headscarp_backend.features.jobs import routes as jobs
from headscarp_backend.features.layers import routes as layers
from headscarp_backend.features.layers import tile_routes as layer_tiles
from headscarp_backend.features.map_services import routes as map_services
from headscarp_backend.features.maps import discovery_routes as map_discovery
from headscarp_backend.features.maps import routes as maps
from headscarp_backend.features.maps import tile_routes as map_tiles
from headscarp_backend.features.projects import routes as projects
from headscarp_backend.features.publications import routes as publications
from headscarp_backend.features.publications import tile_routes as publication_tiles
from headscarp_backend.features.reference_layers import routes as reference_layers
from headscarp_backend.features.sites import change_routes as version_changes
from headscarp_backend.features.sites import routes as sites
from headscarp_backend.features.studies import density_routes as densities
from headscarp_backend.features.studies import envelope_routes as envelopes
from headscarp_backend.features.studies import factor_map_routes as factor_maps
from headscarp_backend.features.studies import inventory_routes as inventories
from headscarp_backend.features.studies import routes as studies
from headscarp_backend.features.studies import run_routes as runs
from headscarp_backend.features.studies import scoring_routes as scorings
from headscarp_backend.features.studies import table_routes as tables
from headscarp_backend.features.tools import routes as tools
from headscarp_backend.features.uploads import routes as uploads
from headscarp_backend.http import openapi as docs
from headscarp_backend.http.dependencies import reject_unstorable_values
from headscarp_backend.http.error_handlers import register_error_handlers
from headscarp_backend.http.idempotency import IdempotencyMiddleware
from headscarp_backend.http.openapi import API_DESCRIPTION
from headscarp_backend.http.preconditions import PreconditionMiddleware
from headscarp_backend.http.response_headers import ResponseHeadersMiddleware
from headscarp_backend.http.security import SecurityMiddleware
from headscarp_backend.jobs.memory import freeze_objects
from headscarp_backend.jobs.notifications import listen_for_ended_jobs
from headscarp_backend.jobs.sweeper import run_sweeper
from headscarp_backend.observability import health
from headscarp_backend.observability.logs import configure_logging
from headscarp_backend.observability.middleware import instrument_app
from headscarp_backend.resources import Resources
from headscarp_backend.settings import API_ROOT, Settings, get_bundled_directory

_MAX_THREADS = 1000

# A map requests dozens of tiles and points at once, so these are matched early and have only their own access check.
_TILE_ROUTERS = (
    map_tiles.router,
    maps.point_router,
    layer_tiles.router,
    inventories.tile_router,
    publication_tiles.router,
)
_PUBLIC_ROUTERS = (
    docs.router,
    accounts.public_router,
    publications.public_router,
    map_services.router,
    reference_layers.public_router,
    sites.public_router,
    tools.public_router,
    # These check access themselves, because the protocol's OPTIONS request has no credential.
    uploads.router,
)
_PRIVATE_ROUTERS = (
    accounts.router,
    projects.router,
    layers.router,
    studies.router,
    inventories.router,
    runs.router,
    envelopes.router,
    densities.router,
    scorings.router,
    maps.router,
    tables.router,
    jobs.router,
    factor_maps.router,
    map_tiles.legend_router,
    map_discovery.router,
    publications.router,
    reference_layers.router,
    sites.router,
    version_changes.router,
    exports.router,
    tools.router,
)


def create_app() -> FastAPI:
    """Build the application, with its middleware, the REST API and the static frontend."""
    app = FastAPI(
        title="Headscarp",
        version=version("headscarp"),
        description=API_DESCRIPTION,
        lifespan=_manage_lifespan,
        openapi_url=None,
        dependencies=[Depends(reject_unstorable_values)],
        generate_unique_id_function=lambda route: route.name,
        responses={"4XX": {"model": Problem}},
    )
    register_error_handlers(app)
    app.add_middleware(PreconditionMiddleware)
    app.add_middleware(IdempotencyMiddleware)
    app.add_middleware(ResponseHeadersMiddleware)
    instrument_app(app)
    app.add_middleware(SecurityMiddleware)

    # The dependency requires a user, so even a route without an access check rejects unauthenticated requests.
    private_router = APIRouter(dependencies=[Depends(check_idempotency_key)])
    for router in _PRIVATE_ROUTERS:
        private_router.include_router(router)
    for router in (health.router, *_TILE_ROUTERS, *_PUBLIC_ROUTERS, private_router):
        app.include_router(router, prefix=API_ROOT)

    frontend_directory = get_bundled_directory("frontend")
    app.mount("/static", StaticFiles(directory=frontend_directory))
    app.add_api_route("/", lambda: FileResponse(frontend_directory / "index.html"), include_in_schema=False)
    return app


@asynccontextmanager
async def _manage_lifespan(app: FastAPI) -> AsyncIterator[None]:
    # If every thread were waiting for a database connection, the requests that hold the connections would deadlock.
    to_thread.current_default_thread_limiter().total_tokens = _MAX_THREADS
    app.state.resources = Resources(Settings())
    freeze_objects()
    with run_sweeper(app.state.resources), listen_for_ended_jobs(app.state.resources):
        yield


def run_api(settings: Settings, listener: socket.socket) -> None:
    """Serve the application on the bound socket `listener` until the process is stopped."""
    app = create_app()
    config = uvicorn.Config(
        _PublicUrlMiddleware(app, settings.public_url) if settings.public_url else app,
        forwarded_allow_ips=settings.trusted_proxies,
        # The access log would contain query strings, which can contain map tokens.
        access_log=False,
        log_config=None,
        ws="none",
        server_header=False,
        # This exceeds a proxy's idle timeout, so that no connection is closed just as a request is sent on it.
        timeout_keep_alive=130,
        timeout_graceful_shutdown=5,
    )
    uvicorn.Server(config).run([listener])


@dataclass
class _PublicUrlMiddleware:
    """Replace each request's scheme and host with those of `url`.

    Links and cookies then do not depend on the headers that a proxy or a client sends.
    """

    app: ASGIApp
    url: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            url = urlsplit(self.url)
            scope["scheme"] = url.scheme
            MutableHeaders(scope=scope)["host"] = url.netloc
        await self.app(scope, receive, send)


if __name__ == "__main__":
    settings = Settings()
    configure_logging(settings)
    run_api(settings, socket.socket(fileno=int(sys.argv[1])))
