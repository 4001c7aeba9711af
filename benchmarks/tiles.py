"""Tiles of the county's forest map over HTTP, against titiler on the same COG with the same colours.

Both run under uvicorn on loopback. Headscarp has one process, and checks an API key in the database for each tile.
titiler has one process per core, and no authentication. Each uncached figure comes from an API process that has just
started and has read nothing of the map.
"""

import io
import json
import os
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from itertools import product
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
from PIL import Image

from benchmarks.timing import measure_usage, print_table
from harness.client import Client, Json
from harness.server import Server, wait_until
from harness.tiles import get_tile_indices
from headscarp.execution.threads import get_cpu_count
from headscarp.synthetic.study_area import SyntheticArea

_ZOOM_LEVELS = range(9, 16)
_CONCURRENT_CLIENT_COUNT = 8
_MIN_MATCHING_PIXEL_FRACTION = 0.85
# These are the settings that titiler's documentation recommends. Its other recommendations concern remote files.
_TITILER_ENVIRONMENT = {
    "GDAL_CACHEMAX": "200",
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",
    "GDAL_BAND_BLOCK_CACHE": "HASHSET",
    "VSI_CACHE": "TRUE",
    "VSI_CACHE_SIZE": "5000000",
}

type Tile = tuple[int, int, int]
"""A tile's zoom level, column and row."""


@dataclass(frozen=True)
class TileEndpoint:
    """A tile route on a loopback port. `path_template` has a placeholder for each element of a `Tile`."""

    port: int
    path_template: str
    headers: Mapping[str, str]

    def fetch_tiles(self, tiles: Sequence[Tile], client_count: int = 1) -> tuple[float, list[bytes]]:
        """Fetch `tiles` over `client_count` connections. Return the milliseconds per tile, and the PNGs."""
        pending_tiles = iter(tiles)
        images: dict[Tile, bytes] = {}

        def fetch_pending_tiles(_: int) -> None:
            with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
                for tile in pending_tiles:
                    connection.request("GET", self.path_template.format(*tile), headers=self.headers)
                    response = connection.getresponse()
                    images[tile] = response.read()
                    assert response.status == 200, images[tile]

        with measure_usage() as measurement, ThreadPoolExecutor(client_count) as pool:
            list(pool.map(fetch_pending_tiles, range(client_count)))
        return 1000 * measurement.seconds / len(tiles), [images[tile] for tile in tiles]


def run_benchmark(county: SyntheticArea, scratch_directory: Path) -> None:
    """Time both tile servers on a map of `county`, with all files under `scratch_directory`."""
    print("Tiles of the county's map over HTTP, in milliseconds per tile")
    with Server(scratch_directory / "tiles") as server, server.create_client() as client:
        _compare_with_titiler(server, client, run_forest_study(client, county), scratch_directory)


def run_forest_study(client: Client, area: SyntheticArea) -> Json:
    """Run a random forest on `area` in a new project, and return the study.

    A forest's map has the most detail of any model's, and therefore the largest tiles.
    """
    project_id = client.create_project()
    client.upload_layers(project_id, "dem", area.dem)
    client.upload_layers(project_id, "inventory", area.inventory)
    return client.wait_for_analysis(client.run_study(project_id, models=[{"name": "rf", "trees": 100}]))


def restart_api(server: Server, client: Client) -> None:
    """Restart the API process of `server`, which empties its in-memory caches of tiles and blocks."""
    (api_process,) = server.find_children("headscarp_backend.app")
    api_process.terminate()
    wait_until(lambda: not api_process.is_running(), "the API to stop")
    with Client(server.address, client.key) as new_client:
        new_client.get_json("/health")


def _compare_with_titiler(server: Server, client: Client, study: Json, scratch_directory: Path) -> None:
    run = client.get_json(f"/runs/{study['runs'][0]['id']}")
    map_path = scratch_directory / "tiled.tif"
    map_path.write_bytes(client.download_map(run))
    port = client.base_url.port or 80
    path_template = f"/api/v1/runs/{run['id']}/tiles/{{}}/{{}}/{{}}.png"
    headers = {"Authorization": f"Bearer {client.key}"}
    headscarp = TileEndpoint(port, path_template, headers)
    # This style reads another raster, so the warm-up caches nothing of the timed map.
    warm_up_endpoint = TileEndpoint(port, f"{path_template}?style=applicability", headers)
    viewport_tiles = _list_viewport_tiles(study["bounds"])
    scenarios = (
        ("Viewports", viewport_tiles, 1),
        ("Viewports", viewport_tiles, _CONCURRENT_CLIENT_COUNT),
        ("Scattered", _list_scattered_tiles(study["bounds"]), 1),
    )
    rows = []
    with _start_titiler(map_path, run["class_areas"]) as titiler:
        for label, tiles, client_count in scenarios:
            restart_api(server, client)
            # Both servers start their threads and connections and load their libraries before they are timed.
            for endpoint in (warm_up_endpoint, titiler):
                endpoint.fetch_tiles(viewport_tiles[:48], _CONCURRENT_CLIENT_COUNT)
            uncached_ms, headscarp_images = headscarp.fetch_tiles(tiles, client_count)
            cached_ms = min(headscarp.fetch_tiles(tiles, client_count)[0] for _ in range(2))
            titiler_ms, titiler_images = titiler.fetch_tiles(tiles, client_count)
            titiler_ms = min(titiler_ms, titiler.fetch_tiles(tiles, client_count)[0])
            rows.append(
                {
                    "Tiles": f"{label}, {len(tiles)}",
                    "Clients": client_count,
                    "titiler": titiler_ms,
                    "Uncached": uncached_ms,
                    "Cached": cached_ms,
                    "Uncached speed-up": f"{titiler_ms / uncached_ms:.1f}×",
                    "Cached speed-up": f"{titiler_ms / cached_ms:.1f}×",
                }
            )
            if tiles is viewport_tiles and client_count == 1:
                _verify_images_match(tiles, headscarp_images, titiler_images)
    print_table(rows)


def _list_viewport_tiles(bounds: Sequence[float]) -> list[Tile]:
    """List the tiles that a viewport of 6 × 4 tiles requests while it zooms in on the centre of `bounds`."""
    west, south, east, north = bounds
    tiles = []
    for zoom in _ZOOM_LEVELS:
        x, y = get_tile_indices((west + east) / 2, (south + north) / 2, zoom)
        left, top = get_tile_indices(west, north, zoom)
        right, bottom = get_tile_indices(east, south, zoom)
        rows = range(max(y - 2, top), min(y + 2, bottom + 1))
        columns = range(max(x - 3, left), min(x + 3, right + 1))
        tiles += [(zoom, column, row) for row, column in product(rows, columns)]
    return tiles


def _list_scattered_tiles(bounds: Sequence[float]) -> list[Tile]:
    """List tiles so far apart that no two share a block of the file, which is the worst case for Headscarp."""
    coordinates = np.linspace(bounds[:2], bounds[2:], 11)[1::2]
    return [(15, *get_tile_indices(lon, lat, 15)) for lon, lat in product(*coordinates.T)]


def _verify_images_match(
    tiles: Sequence[Tile], headscarp_images: Sequence[bytes], titiler_images: Sequence[bytes]
) -> None:
    """Check that both servers render nearly the same pixels, so that their times are comparable.

    GDAL positions pixels only to an eighth of a cell, so some differ, and more so where pixels are larger.
    """
    for zoom in _ZOOM_LEVELS:
        pairs = [pair for tile, *pair in zip(tiles, headscarp_images, titiler_images, strict=True) if tile[0] == zoom]
        actual = np.array([Image.open(io.BytesIO(image)) for image, _ in pairs])
        expected = np.array([Image.open(io.BytesIO(image)) for _, image in pairs])
        is_visible = (actual[..., 3] | expected[..., 3]) > 0
        matching_fraction = (actual == expected).all(axis=-1)[is_visible].mean()
        headscarp_kb, titiler_kb = np.mean([list(map(len, pair)) for pair in pairs], axis=0) / 1000
        sizes = f"{headscarp_kb:.0f} kB per tile, against {titiler_kb:.0f} kB"
        print(f"  Zoom {zoom}: {matching_fraction:.1%} of the pixels match; {sizes}")
        if matching_fraction < _MIN_MATCHING_PIXEL_FRACTION:
            raise AssertionError(
                f"At zoom {zoom}, {matching_fraction:.1%} of the pixels match, but comparable times need at least "
                f"{_MIN_MATCHING_PIXEL_FRACTION:.0%}."
            )


@contextmanager
def _start_titiler(map_path: Path, class_areas: Sequence[Json]) -> Iterator[TileEndpoint]:
    # titiler's intervals include their lower edges, whereas Headscarp's classes include their upper edges.
    inner_edges = [float(np.nextafter(np.float32(row["upper"]), np.inf)) for row in class_areas[:-1]]
    edges = [-1e9, *inner_edges, 1e9]
    colormap = [[edges[index : index + 2], row["colour"]] for index, row in enumerate(class_areas)]
    query = urlencode({"url": map_path, "colormap": json.dumps(colormap)})
    path_template = f"/tiles/WebMercatorQuad/{{}}/{{}}/{{}}.png?{query}"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        command = [sys.executable, "-m", "uvicorn", "benchmarks.titiler_app:app", "--fd", str(listener.fileno())]
        command += ["--workers", str(get_cpu_count()), "--log-level", "warning"]
        with subprocess.Popen(command, pass_fds=[listener.fileno()], env=os.environ | _TITILER_ENVIRONMENT) as process:
            try:
                yield TileEndpoint(listener.getsockname()[1], path_template, {})
            finally:
                process.terminate()
