"""Time the REST API from a DEM to a published zoning, and the features that build on a study or a publication."""

from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyogrio.raw
import rasterio
import shapely

from benchmarks.sites import check_sites
from benchmarks.width_areas import StepTimer
from harness.areas import PUBLIC_DATA_DIRECTORY
from harness.client import Client, Json
from harness.tiles import get_tile_path
from headscarp.arrays import Geometries
from headscarp.grids.crs import LONLAT_CRS, transform_geometries

_PARCEL_COUNT = 10_000
_ROAD_COUNT = 200
_LATER_LANDSLIDE_COUNT = 50
_DISTRICTS_PER_SIDE = 4
_TUS_CHUNK_BYTES = 2**20


class PlanningFiles(NamedTuple):
    """A public area's DEM and inventory, and synthetic features that are scattered over its mapped cells."""

    dem: Path
    inventory: Path
    later_inventory: Path
    parcels: Path
    roads: Path
    districts: Path
    site: shapely.Polygon
    """One of the parcels, in longitude and latitude."""


def write_planning_files(area_name: str, scratch_directory: Path) -> PlanningFiles:
    """Write the synthetic features for the public area `area_name`, whose CRS is in metres, to `scratch_directory`."""
    directory = PUBLIC_DATA_DIRECTORY / area_name
    rng = np.random.default_rng(0)
    with rasterio.open(directory / "dem.tif") as dem:
        crs = dem.crs.to_wkt()
        corners = np.linspace(dem.bounds[:2], dem.bounds[2:], _DISTRICTS_PER_SIDE + 1)
        cells = rng.choice(np.argwhere(dem.read_masks(1)), _PARCEL_COUNT)
        centers = np.column_stack(dem.xy(*cells.T))

    def write_layer(name: str, geometries: Geometries) -> Path:
        path = scratch_directory / f"{area_name} {name}.gpkg"
        names = np.array([f"{name} {index}" for index in range(len(geometries))], object)
        geometry_type = geometries[0].geom_type
        pyogrio.raw.write(path, shapely.to_wkb(geometries), [names], ["name"], geometry_type=geometry_type, crs=crs)
        return path

    parcels = shapely.buffer(shapely.points(centers), rng.uniform(10, 100, _PARCEL_COUNT), quad_segs=2)
    roads = shapely.linestrings(centers[:_ROAD_COUNT, None] + rng.normal(0, 100, (_ROAD_COUNT, 50, 2)).cumsum(axis=1))
    (west, south), (east, north) = corners[:-1].T, corners[1:].T
    return PlanningFiles(
        dem=directory / "dem.tif",
        inventory=directory / "landslides.tif",
        later_inventory=write_layer("later landslide", parcels[-_LATER_LANDSLIDE_COUNT:]),
        parcels=write_layer("parcel", parcels),
        roads=write_layer("road", roads),
        districts=write_layer("district", shapely.box(west[:, None], south, east[:, None], north).ravel()),
        site=transform_geometries(parcels[:1], crs, LONLAT_CRS)[0],
    )


@dataclass
class PlanningWorkflow:
    """The requests of one project of `files`, whose times `time_step` records."""

    client: Client
    files: PlanningFiles
    time_step: StepTimer

    def time_features(self) -> tuple[Json, str]:
        """Time every feature, and return the project's study and the id of its current publication."""
        client, files = self.client, self.files
        project_id = client.create_project()
        with self.time_step("Upload the DEM with tus, and import it"):
            self._upload_dem_in_chunks(project_id)
        with self.time_step("Import the inventory"):
            client.upload_layers(project_id, "inventory", files.inventory)
        with self.time_step("Run `auto` and `fr`, up to their maps"):
            study = client.run_study(project_id, models=["auto", "fr"])
        with self.time_step("Analyse that study"):
            study = client.wait_for_analysis(study)
        self._time_study_features(study)
        publication_id = self._time_publishing(study)
        self._time_publication_requests(f"/publications/{publication_id}")
        return study, self._time_amendment(study, publication_id)

    def _upload_dem_in_chunks(self, project_id: str) -> None:
        data = self.files.dem.read_bytes()
        version = {"Tus-Resumable": "1.0.0"}
        headers = {"Upload-Length": str(len(data)), "Upload-Metadata": f"filename {b64encode(b'dem.tif').decode()}"}
        response = self.client.post(f"/projects/{project_id}/uploads", headers=version | headers).raise_for_status()
        url = response.url.join(response.headers["location"])
        for offset in range(0, len(data), _TUS_CHUNK_BYTES):
            headers = {"Upload-Offset": str(offset), "Content-Type": "application/offset+octet-stream"}
            chunk = data[offset : offset + _TUS_CHUNK_BYTES]
            self.client.patch(url, content=chunk, headers=version | headers).raise_for_status()
        fields = {"role": (None, "dem"), "uploads": (None, str(url))}
        response = self.client.post(f"/projects/{project_id}/layers", files=fields).raise_for_status()
        self.client.get_job_result(response.json()["job_id"])

    def _time_study_features(self, study: Json) -> None:
        project_id = study["project_id"]
        study_path = f"/studies/{study['id']}"
        run_ids = [run["id"] for run in study["runs"]]
        with self.time_step("Run `fr` on slope units, and analyse it"):
            self.client.wait_for_analysis(self.client.run_study(project_id, models=["fr"], units="slope_units"))
        self._time_job("Build an envelope of two runs", f"/projects/{project_id}/envelopes", {"runs": run_ids})
        self._time_job("Map the landslide density", f"{study_path}/density-maps", {})
        for subject in ("inventory", "factors", "maps"):
            self._time_job(f"Draw the figure of the {subject}", f"{study_path}/figures", {"subject": subject})
        (dem,) = self.client.upload_layers(project_id, "dem", self.files.dem, scenario_only=True, keep_both=True)
        self._time_job("Run a scenario with another DEM", f"/runs/{run_ids[0]}/applications", {"dem": [dem["id"]]})

    def _time_publishing(self, study: Json) -> str:
        client, files = self.client, self.files
        run_path = f"/runs/{study['runs'][0]['id']}"
        with self.time_step(f"Import {_PARCEL_COUNT:,} parcels, {_ROAD_COUNT} roads and districts"):
            parcels, roads, districts = (
                client.upload_layers(study["project_id"], "zones", path)[0]["id"]
                for path in (files.parcels, files.roads, files.districts)
            )
        self._time_job("Preview the zoning", f"{run_path}/zoning-previews", {})
        self._time_job("Preview it with another scale", f"{run_path}/zoning-previews", {"rules": {"scale": 50_000}})
        terms = {"exposure_layers": [parcels, roads], "district_layer": districts}
        return self._time_job("Publish, with the exposure of those layers", f"{run_path}/publications", terms)[
            "publication_id"
        ]

    def _time_publication_requests(self, path: str) -> None:
        lon, lat = self.files.site.centroid.coords[0]
        tile_path = f"{path}/{get_tile_path(lon, lat, 13)}"
        version_id = self.client.get_json(f"{path}/reference-layers")[0]["version_id"]
        viewport = f"west={lon - 0.05}&south={lat - 0.05}&east={lon + 0.05}&north={lat + 0.05}"
        paths_by_label = {
            "Get a tile of the zoning": tile_path,
            "Assess a point": f"{path}/site?lon={lon}&lat={lat}",
            "Get its reasons": f"{path}/reasons?lon={lon}&lat={lat}",
            "Search the reference layers": f"{path}/search?q=parcel 77",
            "Get the parcels in a view": f"{path}/reference-features?version_id={version_id}&{viewport}",
            "Get the WMTS capabilities": f"{path}/wmts.xml",
            "Get a pixel's feature info": f"{tile_path.removesuffix('.png')}/info?i=128&j=128",
            "Get 1,000 zones from OGC API Features": f"{path}/features/collections/zones/items?limit=1000",
        }
        for label, request_path in paths_by_label.items():
            with self.time_step(label):
                self.client.get(request_path).raise_for_status()
        with self.time_step("Get a parcel's PDF"):
            self.client.post(
                f"{path}/site.pdf", json={"geometry": self.files.site.__geo_interface__}
            ).raise_for_status()
        for name, sites_path in (("parcels", self.files.parcels), ("roads", self.files.roads)):
            with self.time_step(f"Check the {name}, from upload to CSV"):
                check_sites(self.client, path, sites_path)
        self._time_job("Print an A1 sheet of the whole area", f"{path}/sheets", {"paper": "A1"})

    def _time_amendment(self, study: Json, publication_id: str) -> str:
        path = f"/publications/{publication_id}"
        (inventory,) = self.client.upload_layers(study["project_id"], "inventory", self.files.later_inventory)
        scoring_path = f"/runs/{study['runs'][0]['id']}/scorings"
        self._time_job(f"Score {_LATER_LANDSLIDE_COUNT} later landslides", scoring_path, {"inventory": inventory["id"]})
        self._time_job("Preview an amendment for them", f"{path}/zoning-previews", {})
        amended_id = self._time_job("Publish the amendment", f"{path}/amendments", {})["publication_id"]
        self._time_job("Compare the two versions", f"/publications/{amended_id}/changes", {"since": publication_id})
        return amended_id

    def _time_job(self, label: str, path: str, body: Json) -> Json:
        with self.time_step(label):
            return self.client.get_job_result(self.client.request_json("POST", path, body)["job_id"])
