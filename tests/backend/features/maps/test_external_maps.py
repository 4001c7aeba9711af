"""A map that has no run is served by the same routes and jobs as the map of a run."""

import uuid
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from headscarp.design import Classing
from headscarp.grids.crs import LONLAT_CRS, transform_points
from headscarp.grids.rasters import ArrayRaster
from headscarp.maps.cog import write_cog
from headscarp.results import SUSCEPTIBILITY_FILE, ClassArea
from headscarp_backend.features.layers.selection import LayerInput
from headscarp_backend.features.layers.service import get_ready_version
from headscarp_backend.features.maps.colors import CLASS_COLORS, DIFFERENCE_COLORS
from headscarp_backend.features.maps.service import create_map, set_map_inputs, store_map
from headscarp_backend.storage.schemas.grids import GridRecord
from headscarp_backend.storage.schemas.maps import MapProvenance
from tests.support.files import UTM_CRS, make_cell_center, write_raster, write_vector
from tests.support.projects import assert_problem, count_project_rows, decode_raster, get_tile_color

# The index rises from west to east. Multiples of 1/64 are exact in float32.
SUSCEPTIBILITY = np.tile(np.arange(64, dtype=np.float32) / 64, (64, 1))


def get_cell_location(row, column):
    center = make_cell_center(row, column)
    longitudes, latitudes = transform_points(np.array([center.x]), np.array([center.y]), UTM_CRS, LONLAT_CRS)
    return {"lon": longitudes.item(), "lat": latitudes.item()}


def parse_opaque_color(color):
    return [*bytes.fromhex(color[1:]), 255]


def upload_inventory(client, project, path, cells):
    (layer,) = client.upload_layers(
        project, "inventory", write_vector(path, [make_cell_center(*cell) for cell in cells])
    )
    return layer["id"]


@pytest.fixture
def external_map(client, resources, project, tmp_path):
    """A map with the classes low and high, which is inserted through the service."""
    (raster_layer,) = client.upload_layers(project, "factor", write_raster(tmp_path / "grid.tif", SUSCEPTIBILITY))
    inventory_id = upload_inventory(client, project, tmp_path / "known.gpkg", [(row, 40) for row in range(0, 64, 4)])
    grid = GridRecord(**raster_layer["grid"])
    write_cog(ArrayRaster(grid.to_grid(), SUSCEPTIBILITY), tmp_path / SUSCEPTIBILITY_FILE)
    classes = [
        ClassArea(name="low", lower=0, upper=31 / 64, area_km2=0.2048, area_share=0.5, landslide_share=0),
        ClassArea(name="high", lower=31 / 64, upper=63 / 64, area_km2=0.2048, area_share=0.5, landslide_share=1),
    ]
    project_id = uuid.UUID(project)
    with resources.begin_transaction() as session:
        inventory = get_ready_version(session, project_id, uuid.UUID(inventory_id), "inventory")
        record = create_map(session, project_id, grid, MapProvenance(kind="external", label="County map"))
        set_map_inputs(record, [LayerInput(inventory)])
        classing = Classing(method="edges", edges=(31 / 64,))
        store_map(session, record, [tmp_path / SUSCEPTIBILITY_FILE], classing, classes, None)
    return SimpleNamespace(id=str(record.id), url=f"/runs/{record.id}", inventory_id=inventory_id)


def test_map_without_run_serves_geotiff_points_and_tiles(client, resources, project, external_map):
    assert "runs" not in count_project_rows(resources, project)
    assert_array_equal(decode_raster(client.get(f"{external_map.url}/susceptibility.tif").content), SUSCEPTIBILITY)
    for column, class_name in ((31, "low"), (32, "high")):
        location = get_cell_location(20, column)
        point = client.get(f"{external_map.url}/point", params=location).json()
        assert point == {"susceptibility": column / 64, "class": class_name}
        tile_color = get_tile_color(client, f"{external_map.url}/tiles", **location, zoom=20)
        assert tile_color == parse_opaque_color(CLASS_COLORS[class_name])
    difference_color = get_tile_color(
        client, f"{external_map.url}/differences", **location, query=f"?against={external_map.id}"
    )
    assert difference_color == parse_opaque_color(DIFFERENCE_COLORS["the same class"])


def test_map_without_run_has_discovery_documents(client, external_map):
    assert client.get_json(f"{external_map.url}/tilejson.json")["name"].endswith("(County map)")
    assert f"{external_map.url}/tiles/" in client.get(f"{external_map.url}/wmts.xml").text
    item = client.get_json(f"{external_map.url}/stac.json")
    assert list(item["assets"]) == ["susceptibility"]
    assert [name for name in item["properties"] if name.startswith("headscarp:")] == ["headscarp:classes"]


def test_map_without_run_is_reclassified_after_its_inventory_layer_is_deleted(client, external_map):
    client.request_json("DELETE", f"/layers/{external_map.inventory_id}")
    accepted = client.request_json("PUT", f"{external_map.url}/classes", {"method": "edges", "edges": [47 / 64]})
    low, high = client.get_job_result(accepted["job_id"])["class_areas"]
    assert (low["area_share"], low["landslide_share"]) == pytest.approx((0.75, 1), abs=1e-4)
    assert high["lower"] == 47 / 64
    assert client.get(f"{external_map.url}/point", params=get_cell_location(20, 40)).json()["class"] == "low"


def test_map_without_run_is_scored(client, project, external_map, tmp_path):
    inventory_id = upload_inventory(client, project, tmp_path / "newer.gpkg", [(row, 63) for row in range(0, 64, 4)])
    accepted = client.request_json("POST", f"{external_map.url}/scorings", {"inventory": inventory_id})
    scores = client.get_job_result(accepted["job_id"])
    assert [area["landslide_share"] for area in scores["classes"]] == [0, 1]
    # Only the 48 other cells of the last column tie with the landslides.
    assert scores["auc"] == pytest.approx(1 - 0.5 * 48 / (64 * 64 - 32), abs=1e-4)


def test_requests_that_need_a_model_return_409(client, external_map):
    url = external_map.url
    responses = [
        client.get(url),
        client.get(f"{url}/tables"),
        client.post(f"{url}/explanations", json=get_cell_location(20, 20)),
        client.post(f"{url}/applications", json={"dem": [external_map.inventory_id]}),
        client.post(f"{url}/exports", json={"name": "report.pdf"}),
    ]
    for response in responses:
        assert_problem(response, 409, "no_model", "County map")
    assert_problem(client.post(f"{url}/publications"), 409, "no_skill")
    assert_problem(client.get(f"{url}/applicability.tif"), 404, "no_such_map", "County map")
