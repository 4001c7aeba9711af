"""Site assessments on the county's published map, which `auto` makes from the DEM."""

from pathlib import Path

import numpy as np
import pyogrio.raw
import rasterio
import shapely
from rasterio.features import geometry_mask, geometry_window

from benchmarks.timing import measure_usage, print_timing
from harness.client import Client, Json
from harness.server import Server
from headscarp.arrays import Geometries
from headscarp.grids.crs import LONLAT_CRS, transform_geometries
from headscarp.synthetic.study_area import SyntheticArea

_PARCEL_COUNT = 10_000
_SINGLE_REQUEST_COUNT = 100
_EXPLANATION_COUNT = 20


def run_benchmark(county: SyntheticArea, scratch_directory: Path) -> None:
    """Publish a map of `county`, and time assessments of random parcels, both singly and as one batch."""
    print("Sites on the county's published map")
    with rasterio.open(county.dem) as dem:
        crs = dem.crs.to_wkt()
        bounds = dem.bounds
    rng = np.random.default_rng(0)
    centers = shapely.points(rng.uniform(bounds[:2], bounds[2:], (_PARCEL_COUNT, 2)))
    parcels = shapely.buffer(centers, np.exp(rng.uniform(np.log(10), np.log(200), _PARCEL_COUNT)), quad_segs=3)
    parcels_path = scratch_directory / "parcels.gpkg"
    classes_path = scratch_directory / "classes.tif"
    pyogrio.raw.write(parcels_path, shapely.to_wkb(parcels), [], [], geometry_type="Polygon", crs=crs)

    with Server(scratch_directory / "sites") as server, server.create_client() as client:
        project_id = client.create_project()
        client.upload_layers(project_id, "dem", county.dem)
        client.upload_layers(project_id, "inventory", county.inventory)
        (run,) = client.wait_for_analysis(client.run_study(project_id))["runs"]
        with measure_usage(*server.find_children("headscarp.short")) as publishing:
            job_id = client.request_json("POST", f"/runs/{run['id']}/publications")["job_id"]
            publication_id = client.get_job_result(job_id)["publication_id"]
        print_timing("publishing, with every download", publishing.seconds, f"worker {publishing.peak_gb:.2f} GB")
        publication_path = f"/publications/{publication_id}"
        lonlat_parcels = transform_geometries(parcels[:_SINGLE_REQUEST_COUNT], crs, LONLAT_CRS)
        _time_single_sites(client, publication_path, lonlat_parcels)

        with measure_usage() as batch:
            check_sites(client, publication_path, parcels_path)
        classes_path.write_bytes(client.get(f"{publication_path}/files/classes.tif").content)
    with measure_usage() as baseline:
        _count_cells_by_class(parcels_path, classes_path)
    remark = f"{baseline.seconds / batch.seconds:.1f}× the script"
    print_timing(f"{_PARCEL_COUNT:,} parcels, from upload to CSV", batch.seconds, remark)
    print_timing("a script that counts their cells by class", baseline.seconds)


def check_sites(client: Client, publication_path: str, sites_path: Path) -> None:
    """Check the sites in the file `sites_path` against the publication at `publication_path`, and download the CSV."""
    files = {"files": (sites_path.name, sites_path.read_bytes())}
    job_id = client.post(f"{publication_path}/checks", files=files).json()["job_id"]
    client.get_job_result(job_id)
    client.get(f"/jobs/{job_id}/tables/sites.csv").raise_for_status()


def _time_single_sites(client: Client, publication_path: str, parcels: Geometries) -> None:
    def time_requests(label: str, method: str, requests: list[tuple[str, Json | None]]) -> None:
        durations = []
        for path, body in requests:
            with measure_usage() as measurement:
                client.request(method, publication_path + path, json=body).raise_for_status()
            durations.append(measurement.seconds)
        remark = f"p95 {np.quantile(durations, 0.95):.3f} s; first {durations[0]:.3f} s"
        print_timing(f"{label}, median", float(np.median(durations)), remark)

    queries = [f"?lon={lon}&lat={lat}" for lon, lat in shapely.get_coordinates(shapely.centroid(parcels))]
    bodies = [{"geometry": parcel.__geo_interface__} for parcel in parcels]
    time_requests("a point", "GET", [(f"/site{query}", None) for query in queries])
    time_requests("a parcel", "POST", [("/site", body) for body in bodies])
    mapped_queries = [query for query in queries if client.get_json(f"{publication_path}/site{query}")["class"]]
    time_requests(
        "a point's reasons", "GET", [(f"/reasons{query}", None) for query in mapped_queries[:_EXPLANATION_COUNT]]
    )
    time_requests("a parcel's PDF", "POST", [("/site.pdf", body) for body in bodies[:_EXPLANATION_COUNT]])


def _count_cells_by_class(parcels_path: Path, classes_path: Path) -> list[np.ndarray]:
    """Run the baseline, which counts only whole cells and reports neither flags nor landslides."""
    counts = []
    with rasterio.open(classes_path) as raster:
        classes = raster.read(1)
        for parcel in shapely.from_wkb(pyogrio.raw.read(parcels_path)[2]):
            window = geometry_window(raster, [parcel])
            transform = raster.window_transform(window)
            is_inside = ~geometry_mask([parcel], (window.height, window.width), transform, all_touched=True)
            counts.append(np.bincount(classes[window.toslices()][is_inside]))
    return counts
