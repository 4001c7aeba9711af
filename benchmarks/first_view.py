"""The time from opening a run's URL in Chromium to its rendered map, with empty server and browser caches.

It also times the tiles of an inventory of 100,000 polygons, at every zoom level from the whole county to a hillside.
"""

import shutil
import statistics
from pathlib import Path

import numpy as np
import pyogrio.raw
import rasterio
import shapely
from playwright.sync_api import Browser, sync_playwright

from benchmarks.tiles import restart_api, run_forest_study
from benchmarks.timing import measure_usage, print_timing
from harness.browser import launch_browser
from harness.client import Client, Json
from harness.server import Server
from harness.tiles import get_tile_indices
from headscarp.synthetic.study_area import SyntheticArea, write_synthetic_area

_REPEAT_COUNT = 5
_POLYGON_COUNT = 100_000
# Each layer's label, and a substring that identifies the URLs of its tiles.
_LAYERS = {
    "The map": "style=classes",
    "The map and the landslides": "/inventory/",
    "Those and the uncached shaded relief": "/hillshade/",
}
# Returns the seconds since navigation began once every tile of a layer has loaded, and a false value until then.
_LOAD_TIME_SCRIPT = """(source) => {
    const tiles = [...document.querySelectorAll(`img.leaflet-tile[src*="${source}"]`)];
    return tiles.length && tiles.every((tile) => tile.matches(".leaflet-tile-loaded")) && performance.now() / 1000;
}"""


def run_benchmark(county: SyntheticArea, scratch_directory: Path) -> None:
    """Time the first view of a forest map of `county`, on a server with its data under `scratch_directory`."""
    print("The first view of the county's map")
    with (
        Server(scratch_directory / "first_view") as server,
        server.create_client() as client,
        sync_playwright() as playwright,
    ):
        study = run_forest_study(client, county)
        browser = launch_browser(playwright)
        village = write_synthetic_area(scratch_directory / "village", 200, 260, cell_size=25, landslide_count=60)
        village_study = run_forest_study(client, village)
        load_times = []
        for repeat_index in range(_REPEAT_COUNT):
            # The restart empties the API's in-memory caches. In later repeats it first serves another project's map.
            restart_api(server, client)
            if repeat_index:
                _time_layer_loading(browser, client, village_study)
            shutil.rmtree(server.data_dir / "cache", ignore_errors=True)
            load_times.append(_time_layer_loading(browser, client, study))
        for label, seconds in zip(_LAYERS, np.maximum.accumulate(load_times, axis=1).T, strict=True):
            print_timing(
                label, statistics.median(seconds), f"median of {_REPEAT_COUNT}; the first took {seconds[0]:.2f} s"
            )
        _time_inventory_tiles(client, county, scratch_directory)


def _time_layer_loading(browser: Browser, client: Client, study: Json) -> list[float]:
    with browser.new_context(viewport={"width": 1500, "height": 900}) as context:
        context.request.post(f"{client.base_url}sign-in", data={"token": client.key})
        page = context.new_page()
        run_path = f"/#/projects/{study['project_id']}/runs/{study['runs'][0]['id']}"
        page.goto(str(client.base_url.join(run_path)), wait_until="commit")
        return [
            page.wait_for_function(_LOAD_TIME_SCRIPT, arg=source, timeout=120_000).json_value()
            for source in _LAYERS.values()
        ]


def _time_inventory_tiles(client: Client, county: SyntheticArea, scratch_directory: Path) -> None:
    rng = np.random.default_rng(0)
    path = scratch_directory / "large_inventory.gpkg"
    with rasterio.open(county.dem) as dem:
        centers = shapely.points(rng.uniform(dem.bounds[:2], dem.bounds[2:], (_POLYGON_COUNT, 2)))
        polygons = shapely.buffer(centers, rng.lognormal(3.4, 0.6, _POLYGON_COUNT), quad_segs=5)
        pyogrio.raw.write(path, shapely.to_wkb(polygons), [], [], crs=dem.crs.to_wkt(), geometry_type="Polygon")
    (layer,) = client.upload_layers(client.create_project(), "inventory", path)
    west, south, east, north = layer["bounds"]
    durations = []
    for zoom in range(7, 17):
        x, y = get_tile_indices((west + east) / 2, (south + north) / 2, zoom)
        with measure_usage() as measurement:
            client.get(f"/layers/{layer['id']}/features/{zoom}/{x}/{y}.png").raise_for_status()
        durations.append(measurement.seconds)
    first_duration, *later_durations = durations
    print_timing(f"The first tile of {_POLYGON_COUNT:,} polygons", first_duration)
    remark = f"median; the slowest took {max(later_durations):.3f} s"
    print_timing("Each later tile, at zoom levels 8 to 16", statistics.median(later_durations), remark)
