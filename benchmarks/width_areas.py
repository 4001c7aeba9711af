"""Time a project's whole workflow through the REST API, from uploading a public area to publishing its map."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio.raw
import shapely

from benchmarks.sites import check_sites
from harness.areas import PUBLIC_DATA_DIRECTORY, collect_with_sidecars
from harness.client import Client, Json

type StepTimer = Callable[[str], AbstractContextManager[object]]
"""A function that takes a label and returns a context manager, which records its block's time under that label."""
type _Upload = tuple[str, Path, dict[str, Any]]

_ZONES_PER_SIDE = 10


def import_area(client: Client, area_name: str) -> tuple[str, list[Json]]:
    """Import the public area `area_name` into a new project, and return the project's id and its layers."""
    project_id = client.create_project(area_name)
    layers = []
    for role, path, options in _list_uploads(area_name):
        layers += client.upload_layers(project_id, role, *collect_with_sidecars(path), **options)
    return project_id, layers


def time_project_workflow(
    client: Client, area_name: str, model: str, scratch_directory: Path, time_step: StepTimer
) -> None:
    """Take the public area `area_name` through every feature with `model`, and record each time with `time_step`."""

    def time_job(label: str, method: str, path: str, body: Json | None = None) -> Json:
        with time_step(label):
            return client.get_job_result(client.request_json(method, path, body)["job_id"])

    def time_download(label: str, path: str) -> None:
        with time_step(label):
            client.get(path).raise_for_status()

    with time_step("Import every layer"):
        project_id, (first_factor, *_) = import_area(client, area_name)
    time_job("Screen the factors, which also aligns them", "POST", f"/projects/{project_id}/screenings")
    with time_step("Run a study, up to its map"):
        study = client.run_study(project_id, models=[model])
    with time_step("Analyse the study"):
        client.wait_for_analysis(study)
    study_path = f"/studies/{study['id']}"
    run_path = f"/runs/{study['runs'][0]['id']}"
    time_download("Download the map", f"{run_path}/susceptibility.tif")
    time_download("Download every table as a workbook", f"{run_path}/tables.xlsx")

    landslides = client.get_json(f"{study_path}/inventory.geojson")["features"]
    points = [_get_first_vertex(feature) for feature in landslides if feature["properties"]["fate"] == "used"]
    with time_step("Query the values at every landslide"):
        client.request_json("POST", f"{run_path}/points", {"points": points})
    time_job("Explain a point", "POST", f"{run_path}/explanations", points[0])
    time_job("Explain another point", "POST", f"{run_path}/explanations", points[-1])
    time_job("Reclassify the map", "PUT", f"{run_path}/classes", {"method": "quantile"})
    time_job("Create a factor's map", "POST", f"{study_path}/factor-maps", {"factor": study["factors"][0]})
    for name in ("classes.qml", "classes.tif", "classes.gpkg", "report.pdf"):
        with time_step(f"Export `{name}`"):
            job_id = client.request_json("POST", f"{run_path}/exports", {"name": name})["job_id"]
            client.get_job_result(job_id)
            client.get(f"/jobs/{job_id}/file").raise_for_status()
    replacements = {first_factor["name"]: first_factor["id"]}
    time_job("Apply the model to changed layers", "POST", f"{run_path}/applications", {"replace": replacements})
    # Not every area's factors give a map that is better than chance.
    terms = {"accept_no_skill": True}
    publication_id = time_job("Publish", "POST", f"{run_path}/publications", terms)["publication_id"]
    zones_path = scratch_directory / f"{area_name} zones.gpkg"
    _write_zones(study["bounds"], zones_path)
    with time_step(f"Check {_ZONES_PER_SIDE**2} zones that cover the whole area"):
        check_sites(client, f"/publications/{publication_id}", zones_path)


def _list_uploads(area_name: str) -> list[_Upload]:
    """List the role, path and options of each of the area's files, with the factors first and the inventory last."""
    directory = PUBLIC_DATA_DIRECTORY / area_name
    factors: list[_Upload] = [("factor", path, {}) for path in sorted(directory.glob("*.tif"))]
    if area_name == "ecuador":
        return [*factors, ("inventory", directory / "lsl.csv", {"crs": "EPSG:32717", "field": "lslpts"})]
    if area_name == "raigarh":
        non_landslides: _Upload = ("non_landslides", directory / "Non_Landslide_Points.zip", {})
        return [*factors, non_landslides, ("inventory", directory / "Landslide point.zip", {})]
    return [*factors, ("inventory", directory / "landslide_locations.shp", {})]


def _get_first_vertex(feature: Json) -> Json:
    lon, lat = shapely.get_coordinates(shapely.geometry.shape(feature["geometry"]))[0]
    return {"lon": lon, "lat": lat}


def _write_zones(bounds: list[float], output_path: Path) -> None:
    corners = np.linspace(bounds[:2], bounds[2:], _ZONES_PER_SIDE + 1)
    west, south = corners[:-1].T
    east, north = corners[1:].T
    boxes = shapely.box(west[:, None], south, east[:, None], north).ravel()
    pyogrio.raw.write(output_path, shapely.to_wkb(boxes), [], [], geometry_type="Polygon", crs="EPSG:4326")
