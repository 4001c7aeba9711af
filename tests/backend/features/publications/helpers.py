"""The terms of the `publication` fixture, and the helpers that tests of publications, sites and exports share."""

import numpy as np
import pyogrio.raw
import shapely
from pyproj import Transformer

from tests.support.projects import decode_raster

# The names and the title contain Typst, spreadsheet and HTML markup, which every output must treat as plain text.
CLASS_NAMES = ["*A* #b", "=B", "<i>C</i>", "Δ & Ж", "$E$"]
CLASSES = [{"name": name, "action": f"Do {rank}.", "is_high": rank > 2} for rank, name in enumerate(CLASS_NAMES)]
TERMS = {"title": 'Valley #read("x") @ref', "classes": CLASSES, "special_action": "Ask.", "reach_angle": 25}
# The synthetic area is so steep that the default rules would leave little of it unrestricted.
LENIENT_RULES = {"landslide_shares": [0.2, 0.5], "steep_slopes": [45, 60]}
NOT_ASSESSED_CODE = len(CLASSES) + 1


def create_run(client, area, surveyed_area_path=None):
    """Return an analysed run in a new project."""
    project = client.create_project()
    client.upload_layers(project, "dem", area.dem)
    client.upload_layers(project, "inventory", area.inventory)
    if surveyed_area_path:
        client.upload_layers(project, "surveyed_area", surveyed_area_path)
    study = client.run_study(project, models=["lr"], terrain={"factors": ["elevation", "slope"]})
    return client.wait_for_analysis(study)["runs"][0]


def download_file(client, publication, name):
    return client.get(f"/publications/{publication['id']}/files/{name}").raise_for_status().content


def download_class_codes(client, publication):
    return decode_raster(download_file(client, publication, "classes.tif"))


def export_file(client, run, name):
    job_id = client.request_json("POST", f"/runs/{run['id']}/exports", {"name": name})["job_id"]
    client.get_job_result(job_id)
    return client.get(f"/jobs/{job_id}/file").raise_for_status().content


def transform_cells_to_lonlat(dem, geometry):
    """Transform `geometry`, whose x and y are columns and rows of `dem`, to longitude and latitude."""
    transformer = Transformer.from_crs(dem.crs, 4326, always_xy=True)
    return shapely.transform(
        geometry, lambda points: np.column_stack(transformer.transform(*dem.transform @ tuple(points.T)))
    )


def read_polygon_values(client, publication, name, layer, points, directory):
    """Return the attributes, by column, of the polygon that contains each of `points` in the GeoPackage `name`."""
    path = directory / name
    path.write_bytes(download_file(client, publication, name))
    metadata, _, geometries, columns = pyogrio.raw.read(path, layer=layer)
    polygons, feature_indices = shapely.get_parts(shapely.from_wkb(geometries), return_index=True)
    polygon_indices, point_indices = shapely.STRtree(points).query(polygons, "contains")
    assert sorted(point_indices) == list(range(len(points)))
    rows = feature_indices[polygon_indices[np.argsort(point_indices)]]
    return {field: column[rows] for field, column in zip(metadata["fields"], columns, strict=True)}


def read_tile_colors(client, tiles_path, points, zoom, query=""):
    """Return the colour, as `#rrggbb`, of each of `points` in the tiles under `tiles_path`, or "" if it has none."""
    longitudes, latitudes = shapely.get_coordinates(points).T
    fractions = longitudes / 360 + 0.5, (1 - np.arcsinh(np.tan(np.radians(latitudes))) / np.pi) / 2
    tile_indices, pixel_indices = np.divmod((np.column_stack(fractions) * 256 * 2**zoom).astype(int), 256)
    tiles = {
        (x, y): decode_raster(client.get(f"{tiles_path}/{zoom}/{x}/{y}.png{query}").raise_for_status().content)
        for x, y in np.unique(tile_indices, axis=0).tolist()
    }
    pixels = (tiles[*tile][:, row, column] for tile, (column, row) in zip(tile_indices, pixel_indices, strict=True))
    return np.array(["#" + pixel[:3].tobytes().hex() if pixel[3] else "" for pixel in pixels])


def read_table(client, path):
    table = client.get_json(path)
    return [dict(zip(table["columns"], row, strict=True)) for row in table["rows"]]
