"""Set-up steps and assertions that the API's tests share."""

import math

import numpy as np
from rasterio.io import MemoryFile
from sqlalchemy import text

FAST_MODEL = {"name": "rf", "trees": 20}
# This model trains for long enough that a test can observe its job while it is running.
SLOW_MODEL = {"name": "rf", "trees": 4000}


def create_populated_project(client, area, factors=("elevation", "slope", "lithology")):
    project = client.create_project()
    for name in factors:
        client.upload_layers(project, "factor", area.factors[name])
    client.upload_layers(project, "inventory", area.inventory)
    return project


def decode_raster(data):
    with MemoryFile(data) as memory, memory.open() as file:
        return np.squeeze(file.read())


def execute_sql(resources, statement, **values):
    with resources.begin_transaction() as session:
        result = session.execute(text(statement), values)
        return result.all() if result.returns_rows else None


def count_project_rows(resources, project):
    """Count the rows of `project` in each table that holds its data, omitting tables with none."""
    tables = ("layers", "layer_versions", "uploads", "files", "studies", "runs")
    counts = {
        table: execute_sql(resources, f"SELECT count(*) FROM {table} WHERE project_id = :id", id=project)
        for table in tables
    }
    return {table: rows[0][0] for table, rows in counts.items() if rows[0][0]}


def assert_problem(response, status, code, expected_detail=""):
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert (response.json()["status"], response.json()["code"]) == (status, code)
    assert expected_detail in response.json()["detail"]


def classify_mapped_cells(client, run):
    """Compute the class of each mapped cell from the GeoTIFF and the class edges of `run`."""
    index = decode_raster(client.download_map(run)).astype(float)
    edges = [class_area["upper"] for class_area in client.get_json(f"/runs/{run['id']}")["class_areas"][:-1]]
    return np.digitize(index[~np.isnan(index)], edges, right=True)


def get_study_center(study):
    west, south, east, north = study["bounds"]
    return {"lon": (west + east) / 2, "lat": (south + north) / 2}


def get_tile_color(client, path, lon, lat, zoom=16, query=""):
    x, y = (lon / 360 + 0.5) * 2**zoom, (1 - math.asinh(math.tan(math.radians(lat))) / math.pi) / 2 * 2**zoom
    tile = decode_raster(client.get(f"{path}/{zoom}/{int(x)}/{int(y)}.png{query}").raise_for_status().content)
    assert tile.shape[1:] == (256, 256)
    return tile[:, int(y % 1 * 256), int(x % 1 * 256)].tolist()
