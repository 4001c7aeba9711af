"""The public study areas, from upload to map. The counts are those of the data's own README."""

import numpy as np
import pyogrio.raw
import pytest
import rasterio
import shapely
from pyproj import Geod
from rasterio.io import MemoryFile

from harness.areas import collect_with_sidecars
from tests.support.files import require_public_data
from tests.support.projects import FAST_MODEL, decode_raster


def upload_with_sidecars(client, project, role, path, **fields):
    return client.upload_layers(project, role, *collect_with_sidecars(path), **fields)


def get_checked_run(client, study, run_index=0):
    run = client.get_json(f"/runs/{study['runs'][run_index]['id']}")
    for column in ("area_share", "landslide_share"):
        assert sum(class_area[column] for class_area in run["class_areas"]) == pytest.approx(1)
    assert np.count_nonzero(~np.isnan(decode_raster(client.download_map(run)))) == study["mapped_cells"]
    return run


def test_ecuador_with_five_bands_and_a_labelled_table(client, project):
    directory = require_public_data("ecuador")
    bands = upload_with_sidecars(client, project, "factor", directory / "ta.tif")
    assert [band["name"] for band in bands] == ["slope", "cplan", "cprof", "elev", "log10_carea"]
    (table,) = upload_with_sidecars(
        client, project, "inventory", directory / "lsl.csv", crs="EPSG:32717", field="lslpts"
    )
    assert (table["counts"]["landslides"], table["counts"]["non_landslides"]) == (175, 175)
    unmasked_study = client.run_study(project, models=["fr"], validation="cell")
    upload_with_sidecars(client, project, "study_area", directory / "study_mask.gpkg")
    study = client.run_study(project, models=["rf", "fr"], non_landslides="only")

    assert study["mapped_cells"] / unmasked_study["mapped_cells"] == pytest.approx(0.61, abs=0.005)
    assert (study["landslides"]["used"], study["landslides"]["dropped"]) == (175, 0)
    # Logistic regression on the same points scores 0.773 in space, by the published figure.
    for run_index in (0, 1):
        assert get_checked_run(client, study, run_index)["metrics"]["auc"] == pytest.approx(0.773, abs=0.06)
    with (
        MemoryFile(client.download_map(study["runs"][0])) as memory,
        memory.open() as actual,
        rasterio.open(directory / "ta.tif") as source,
    ):
        assert (actual.transform, actual.shape, actual.crs) == (source.transform, source.shape, source.crs)


def test_pakistan_with_three_rasters_and_polygons_smaller_than_cells(client, project):
    directory = require_public_data("pakistan")
    layers = [
        upload_with_sidecars(client, project, "factor", directory / f"{name}.tif")[0]
        for name in ("AW3D30", "Geology", "Landcover")
    ]
    assert [layer["kind"] for layer in layers] == ["continuous", "categorical", "categorical"]
    assert (
        upload_with_sidecars(client, project, "inventory", directory / "landslides.shp")[0]["counts"]["landslides"]
        == 3820
    )
    study = client.run_study(project, models=["fr", {"name": "rf", "trees": 100}])

    assert study["landslides"] == {"used": 3813, "dropped": 7, "reasons": {"duplicate": 6, "outside_grid": 1}}
    assert study["mapped_cells"] == 826 * 987
    assert get_checked_run(client, study, 1)["metrics"]["auc"] > 0.65
    geology, cover = (table["rows"] for table in get_checked_run(client, study)["frequency_ratios"][1:])
    # 278,903 is the count in the raster's own attribute table.
    assert {row["label"]: row["area_share"] for row in geology}["Murree"] == pytest.approx(278_903 / 815_262, rel=1e-3)
    assert min(row["area_share"] for row in cover) == pytest.approx(19 / 815_262, rel=1e-3)


def test_pakistan_from_its_dem_its_polygons_and_its_faults(client, project):
    directory = require_public_data("pakistan")
    for role, name in (("dem", "AW3D30.tif"), ("features", "Confirmed_faults.shp"), ("inventory", "landslides.shp")):
        upload_with_sidecars(client, project, role, directory / name)
    upload_with_sidecars(client, project, "factor", directory / "Geology.shp", field="Formation")
    (land_cover,) = upload_with_sidecars(client, project, "factor", directory / "Landcover.shp")
    assert client.update_layer(land_cover, {"field": "LANDCOVE_D"})["status"] == "ready"
    run = get_checked_run(client, client.run_study(project, models=["fr"]))
    tables = {table["factor"]: table["rows"] for table in run["frequency_ratios"]}
    assert len(tables) == 12
    assert {row["label"]: row["area_share"] for row in tables["Geology"]}["Murree Fm"] == pytest.approx(
        0.342, abs=0.005
    )
    # Slope alone scores 0.674.
    assert run["metrics"]["auc"] > 0.72


def test_hungary_wrong_prj_files_are_corrected_from_the_correct_one(client, project):
    directory = require_public_data("hungary")
    roles = {"SRTM31_EG_GF_m": "dem", "SRTM31_EG_GF_Slope_m": "factor", "scarps": "inventory", "fdt100_14k": "factor"}
    for name, role in roles.items():
        upload_with_sidecars(client, project, role, directory / f"{name}.sdat")
    *misplaced_layers, geology = client.get_json(f"/projects/{project}/layers")
    assert geology["status"] == "ready"
    assert [layer["audit"]["question"]["likely"] for layer in misplaced_layers] == [{"crs": "EPSG:23700"}] * 3
    for layer in misplaced_layers:
        client.update_layer(layer)
    study = client.run_study(project, models=[FAST_MODEL])

    assert (study["landslides"]["used"], study["bounds"][1]) == (41, pytest.approx(47.7, abs=0.1))
    rows = get_checked_run(client, study)["frequency_ratios"][0]["rows"]
    assert sum(row["landslide_area_km2"] for row in rows) == pytest.approx(4997 * 31**2 / 1e6, rel=1e-3)


@pytest.mark.slow
def test_raigarh_with_five_grids_and_zipped_points(client, project):
    directory = require_public_data("raigarh")
    for path in sorted(directory.glob("*.tif")):
        assert upload_with_sidecars(client, project, "factor", path)[0]["kind"] == "categorical"
    (landslides,) = upload_with_sidecars(client, project, "inventory", directory / "Landslide point.zip")
    (stable,) = upload_with_sidecars(client, project, "non_landslides", directory / "Non_Landslide_Points.zip")
    assert (landslides["counts"]["landslides"], stable["counts"]["non_landslides"]) == (176, 180)
    study = client.run_study(project, models=[FAST_MODEL])

    assert study["landslides"] == {"used": 161, "dropped": 15, "reasons": {"duplicate": 14, "on_nodata": 1}}
    assert study["mapped_cells"] == pytest.approx(7.6e6, rel=0.02)
    for table in get_checked_run(client, study)["frequency_ratios"]:
        assert {row["label"] for row in table["rows"]} <= set("12345")


def test_nepal_with_undeclared_fills_and_grid_in_degrees(client, project):
    directory = require_public_data("nepal")
    (cover,) = upload_with_sidecars(client, project, "factor", directory / "Sindhupalchok_LULC_30m.tif")
    assert cover["audit"]["question"]["likely"] == {"nodata": 0}
    client.update_layer(cover)
    assert (
        upload_with_sidecars(client, project, "inventory", directory / "sindhupalchowk_landslides.csv")[0]["counts"][
            "landslides"
        ]
        == 1434
    )
    study = client.run_study(project, models=["fr"])
    assert study["landslides"]["used"] + study["landslides"]["reasons"].get("duplicate", 0) == 1430
    (boundary,) = shapely.from_wkb(pyogrio.raw.read(directory / "sindhupalchok_boundary.shp")[2])
    true_km2 = abs(Geod(ellps="WGS84").geometry_area_perimeter(boundary)[0]) / 1e6
    assert sum(class_area["area_km2"] for class_area in get_checked_run(client, study)["class_areas"]) == pytest.approx(
        true_km2, rel=0.005
    )

    upload_with_sidecars(client, project, "factor", directory / "Sindhupalchok_Rainfall_Raster.tif")
    upload_with_sidecars(client, project, "study_area", directory / "sindhupalchok_boundary.shp")
    assert get_checked_run(client, client.run_study(project, models=[FAST_MODEL]))["metrics"]["auc"] > 0.5


@pytest.mark.slow
def test_italy_with_152_million_cells(client, project):
    directory = require_public_data("italy")
    (layer,) = upload_with_sidecars(client, project, "factor", next(directory.glob("*.tif")))
    assert (layer["counts"]["cells"], round(layer["counts"]["valid_cells"], -5)) == (10_645 * 14_319, 36_900_000)
    assert (
        upload_with_sidecars(client, project, "inventory", directory / "landslide_locations.shp")[0]["counts"][
            "landslides"
        ]
        == 6133
    )
    study = client.run_study(project, models=["fr"], validation="cell")
    features = client.get_json(f"/studies/{study['id']}/inventory.geojson")["features"]
    used = {str(feature["geometry"]) for feature in features if feature["properties"]["fate"] == "used"}
    assert sum(str(feature["geometry"]) in used for feature in features) == 6009


@pytest.mark.parametrize(
    ("pattern", "role", "has_question", "fields", "counts"),
    [
        ("*.kml", "inventory", True, {}, {"landslides": 5}),
        ("*.gpkg", "inventory", False, {}, {"landslides": 132}),
        ("*.shp", "inventory", False, {}, {"landslides": 767}),
        ("*.asc", "dem", True, {}, {"valid_cells": 468 * 648}),
        ("rotated.tif", "factor", False, {"crs": "EPSG:3857"}, {"valid_cells": 150}),
        ("float_nan.tif", "factor", False, {"crs": "EPSG:3857"}, {"valid_cells": 5}),
        ("float_raster_with_extra_nodata.tif", "factor", False, {}, {"cells": 22 * 28}),
        ("test_esri_wkt.tif", "factor", False, {}, {"valid_cells": 4}),
        ("rgb-byte-tenth.tif", "factor", False, {}, {"cells": 71 * 79}),
    ],
)
def test_unusual_formats_import_and_have_previews(client, project, pattern, role, has_question, fields, counts):
    layer = upload_with_sidecars(client, project, role, next(require_public_data("formats").glob(pattern)), **fields)[0]
    if has_question:
        question = layer["audit"]["question"]
        layer = client.update_layer(layer, question["likely"] or question["choices"][0]["answer"])
    assert layer["status"] == "ready"
    assert counts.items() <= layer["counts"].items()
    preview = {"tiles": "tiles/0/0/0.png", "features": "features.geojson"}[layer["preview"]]
    assert client.get(f"/layers/{layer['id']}/{preview}").status_code == 200


def test_all_nodata_raster_is_rejected(client, project):
    response = client.post_layer_files(project, "factor", require_public_data("formats") / "all-nodata.tif")
    assert client.wait_for_job(response.json()["job_id"])["error"]["code"] == "empty_layer"
