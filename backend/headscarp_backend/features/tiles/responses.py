"""The request and response of every tile route, and this process's in-memory cache of rendered tiles."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from threading import Lock
from typing import Annotated

from cachetools import LRUCache
from fastapi import Depends, Path, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import Headers

from headscarp.maps.tiles import Tile
from headscarp_backend.errors import NotFoundError
from headscarp_backend.http.response_headers import is_not_modified

TileCacheKey = tuple[object, ...]
"""Its `repr` must identify everything that the image depends on. Its digest is the tile's cache key and ETag."""

_MAX_CACHE_BYTES = 64 * 2**20
_ENTRY_OVERHEAD_BYTES = 500
# Another release may render the same data differently.
_RELEASE = version("headscarp")

_tile_cache = LRUCache[str, bytes](_MAX_CACHE_BYTES, lambda png: len(png) + _ENTRY_OVERHEAD_BYTES)
_tile_cache_lock = Lock()


class PngResponse(Response):
    """A response whose body is a PNG image."""

    media_type = "image/png"


@dataclass(frozen=True)
class TileRequest:
    """An HTTP request for one tile."""

    tile: Tile
    request: Request

    def get_response(self, cache_key: TileCacheKey, render_tile: Callable[[], bytes]) -> PngResponse:
        """Return 304, the cached tile for `cache_key`, or the PNG that `render_tile` returns.

        All users share the cache, so the route must have checked access already.
        """
        if cached_response := self.find_cached_response(cache_key):
            return cached_response
        etag = self._compute_etag(cache_key)
        png = render_tile()
        with _tile_cache_lock:
            _tile_cache[etag] = png
        return PngResponse(png, headers={"ETag": etag})

    async def get_response_async(self, cache_key: TileCacheKey, render_tile: Callable[[], bytes]) -> PngResponse:
        """Return the same response as `get_response`, using a thread only if `render_tile` has to be called."""
        return self.find_cached_response(cache_key) or await run_in_threadpool(
            self.get_response, cache_key, render_tile
        )

    def find_cached_response(self, cache_key: TileCacheKey) -> PngResponse | None:
        """Return 304 or the cached tile for `cache_key`, or None if the tile has to be rendered."""
        etag = self._compute_etag(cache_key)
        if is_not_modified(self.request.scope, Headers({"ETag": etag})):
            return PngResponse(status_code=304, headers={"ETag": etag})
        with _tile_cache_lock:
            png = _tile_cache.get(etag)
        return PngResponse(png, headers={"ETag": etag}) if png else None

    def _compute_etag(self, cache_key: TileCacheKey) -> str:
        return f'"{hashlib.sha256(repr((_RELEASE, self.tile, cache_key)).encode()).hexdigest()[:32]}"'


async def _parse_tile_request(request: Request, z: Annotated[int, Path(ge=0, le=24)], x: int, y: int) -> TileRequest:
    if not (0 <= x < 2**z and 0 <= y < 2**z):
        raise NotFoundError("no_such_tile", f"At zoom {z}, x and y run from 0 to {2**z - 1}.")
    return TileRequest(Tile(z, x, y), request)


RequestedTile = Annotated[TileRequest, Depends(_parse_tile_request)]
