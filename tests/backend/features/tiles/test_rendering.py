"""Tiles of map differences, factor maps, inventories and vector layers have their legends' colours."""

import numpy as np
import pytest
import rasterio
import shapely
from pyproj import Transformer
from rasterio.io import MemoryFile

from tests.support.files import UTM_CRS, make_cell_box, make_cell_center, make_ramp, write_raster, write_vector
from tests.support.projects import (
    assert_problem,
    count_project_rows,
    create_populated_project,
    decode_raster,
    get_tile_color,
)


def parse_entry_color(entry):
    return list(bytes.fromhex(entry["colour"][1:]))


def to_lonlat(point, crs=UTM_CRS):
    return Transformer.from_crs(crs, 4326, always_xy=True).transform(point.x, point.y)


@pytest.fixture(scope="module")
def legends(client):
    return {
        name: {entry["label"]: parse_entry_color(entry) for entry in entries}
        for name, entries in client.get_json("/legends").items()
    }


def compute_class_indices(client, run):
    edges = [area["upper"] for area in client.get_json(f"/runs/{run['id']}")["class_areas"][:-1]]
    return np.digitize(decode_raster(client.download_map(run)).astype(float), edges, right=True)


def test_difference_tile_shows_the_class_difference_of_two_maps(client, study, legends):
    first, second = study["runs"][0], study["runs"][3]
    class_differences = (compute_class_indices(client, first) - compute_class_indices(client, second)).clip(-2, 2)
    labels = {2: "two or more classes higher", 1: "one class higher", 0: "the same class", -1: "one class lower"}
    with MemoryFile(client.download_map(first)) as memory, memory.open() as file:
        for difference, label in (labels | {-2: "two or more classes lower"}).items():
            location = to_lonlat(shapely.Point(file.xy(*np.argwhere(class_differences == difference)[0])), file.crs)
            actual = get_tile_color(
                client, f"/runs/{first['id']}/differences", *location, query=f"?against={second['id']}"
            )
            assert actual == [*legends["differences"][label], 255]


def test_difference_tile_marks_gaps_and_rejects_incomparable_maps(client, study, tmp_path, legends):
    project = client.create_project()
    values_with_gap = make_ramp()
    values_with_gap[:3, :3] = np.nan
    layers = {
        name: client.upload_layers(project, "factor", write_raster(tmp_path / f"{name}.tif", values))[0]["id"]
        for name, values in (("whole", make_ramp()), ("holed", values_with_gap), ("wider", make_ramp(20, 31)))
    }
    landslides = [make_cell_center(row, column) for row in range(12, 20) for column in range(row % 3, 30, 6)]
    client.upload_layers(project, "inventory", write_vector(tmp_path / "slides.gpkg", landslides))

    def run_model(factor, grid="whole", **settings):
        base_settings = {
            "models": ["fr"],
            "validation": "cell",
            "factors": [layers[factor]],
            "grid_layer": layers[grid],
        }
        return client.run_study(project, **base_settings, **({"classes": {"count": 2}} | settings))["runs"][0]["id"]

    path = f"/runs/{run_model('whole')}/differences"
    gap_color = get_tile_color(client, path, *to_lonlat(make_cell_center(1, 1)), query=f"?against={run_model('holed')}")
    assert gap_color == [*legends["differences"]["mapped by only one"], 255]
    for other_run_id, status, code in (
        (run_model("whole", classes={"count": 3, "method": "equal"}), 409, "unlike_classes"),
        (run_model("wider", "wider"), 409, "unlike_grids"),
        (study["runs"][0]["id"], 404, "not_found"),
    ):
        assert_problem(client.get(f"{path}/0/0/0.png?against={other_run_id}"), status, code)


def test_factor_map_is_computed_once_matches_its_legend_and_is_deleted_with_its_study(client, resources, area):
    project = create_populated_project(client, area, ["lithology"])
    client.upload_layers(project, "dem", area.dem)
    row_counts = count_project_rows(resources, project)
    study = client.run_study(project, models=["fr"], terrain={"factors": ["slope"]})
    path = f"/studies/{study['id']}/factor-maps"
    assert_problem(client.get(f"{path}/0/0/0.png?factor=slope"), 409, "not_ready")
    assert_problem(client.post(path, json={"factor": "twi"}), 422, "unknown_factor")
    job = client.request_json("POST", path, {"factor": "slope"})
    legend = client.get_job_result(job["job_id"])["legend"]
    assert client.request_json("POST", path, {"factor": "slope"}) == job

    with rasterio.open(area.dem) as file:
        slope = np.hypot(*np.gradient(file.read(1), 25))[5:-5, 5:-5]
        assert float(legend[-1]["label"]) == pytest.approx(np.degrees(np.arctan(np.quantile(slope, 0.99))), abs=2)
        steepest = np.add(np.unravel_index(slope.argmax(), slope.shape), 5)
        location = to_lonlat(shapely.Point(file.xy(*steepest)), file.crs)
    assert get_tile_color(client, path, *location, query="?factor=slope") == [*parse_entry_color(legend[-1]), 255]

    rocks = client.get_job_result(client.request_json("POST", path, {"factor": "lithology"})["job_id"])["legend"]
    with rasterio.open(area.factors["lithology"]) as file:
        (entry,) = (entry for entry in rocks if entry["label"] == str(file.read(1)[tuple(steepest)]))
    assert get_tile_color(client, path, *location, query="?factor=lithology") == [*parse_entry_color(entry), 255]
    client.request_json("DELETE", f"/studies/{study['id']}")
    assert count_project_rows(resources, project) == row_counts


def test_inventory_tile_distinguishes_dropped_features_and_preserves_holes(client, project, tmp_path, legends):
    client.upload_layers(project, "factor", write_raster(tmp_path / "rain.tif", make_ramp()))
    ring = make_cell_box(2, 2, 9, 9).difference(make_cell_box(5, 5, 3, 3))
    client.upload_layers(
        project, "inventory", write_vector(tmp_path / "large.gpkg", [ring, make_cell_box(14, 2, 3, 3)])
    )
    client.upload_layers(
        project,
        "inventory",
        write_vector(tmp_path / "small.gpkg", [make_cell_center(15, 20), make_cell_center(15, 40)]),
    )
    path = f"/studies/{client.run_study(project, models=['fr'], validation='cell')['id']}/inventory"

    def get_cell_color(row, column):
        return get_tile_color(client, path, *to_lonlat(make_cell_center(row, column)), zoom=18)

    assert get_cell_color(15, 20) == [*legends["inventory"]["landslide"], 255]
    assert get_cell_color(15, 40) == [*legends["inventory"]["dropped"], 255]
    assert get_cell_color(3, 3)[:3] == legends["inventory"]["landslide"]
    assert 0 < get_cell_color(3, 3)[3] < 255
    assert get_cell_color(6, 6)[3] == get_cell_color(15, 12)[3] == 0


def test_points_of_a_large_layer_are_drawn_at_every_zoom(client, project, tmp_path):
    coordinates = np.random.default_rng(0).uniform((500_000, 5_000_000), (520_000, 5_020_000), (20_000, 2))
    points = shapely.points(coordinates)
    (layer,) = client.upload_layers(project, "inventory", write_vector(tmp_path / "many.gpkg", list(points)))
    for zoom, point in zip((0, 6, 9, 11, 13, 16, 20), points, strict=False):
        assert get_tile_color(client, f"/layers/{layer['id']}/features", *to_lonlat(point), zoom)[3] > 100


def test_factor_polygons_match_the_legend_and_raster_features_return_409(client, project, tmp_path, study):
    island = make_cell_box(5, 5, 3, 3)
    rocks = write_vector(
        tmp_path / "rocks.gpkg", [island, make_cell_box(0, 0, 20, 20) - island], rock=["chalk", "shale"]
    )
    (layer,) = client.upload_layers(project, "factor", rocks)
    colors = {entry["label"]: parse_entry_color(entry) for entry in layer["legend"]}
    for point, name in ((make_cell_center(6, 6), "chalk"), (make_cell_center(15, 15), "shale")):
        assert get_tile_color(client, f"/layers/{layer['id']}/features", *to_lonlat(point)) == [*colors[name], 255]
    raster = client.get_json(f"/projects/{study['project_id']}/layers")[0]
    assert_problem(client.get(f"/layers/{raster['id']}/features/0/0/0.png"), 409, "no_features")


def test_lines_are_drawn_only_along_their_length(client, project, tmp_path):
    line = shapely.LineString([make_cell_center(0, 0), make_cell_center(0, 200), make_cell_center(200, 200)])
    (layer,) = client.upload_layers(project, "features", write_vector(tmp_path / "roads.gpkg", [line]))
    for point, is_on_line in (
        (make_cell_center(0, 90), True),
        (make_cell_center(110, 200), True),
        (make_cell_center(100, 100), False),
    ):
        assert (get_tile_color(client, f"/layers/{layer['id']}/features", *to_lonlat(point))[3] > 200) == is_on_line
