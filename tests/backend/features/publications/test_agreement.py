"""Every output of a publication gives the same level and action at the same random points."""

from types import SimpleNamespace

import numpy as np
import pytest
import shapely

from headscarp.zoning.rules import Cause
from tests.backend.features.publications.helpers import (
    LENIENT_RULES,
    NOT_ASSESSED_CODE,
    create_run,
    download_class_codes,
    download_file,
    read_polygon_values,
    read_table,
    read_tile_colors,
    transform_cells_to_lonlat,
)
from tests.support.files import write_vector
from tests.support.projects import decode_raster
from tests.support.publications import publish_run, run_site_check

POINT_COUNT = 4000


@pytest.fixture(scope="module")
def publication(client, area, area_dem, tmp_path_factory):
    """Publish a map whose surveyed area is the northern 150 of the grid's 200 rows."""
    surveyed_area = shapely.box(*area_dem.transform @ (0, 150), *area_dem.transform @ (260, 0))
    path = write_vector(tmp_path_factory.mktemp("survey") / "north.gpkg", [surveyed_area], area_dem.crs)
    return publish_run(client, create_run(client, area, path), rules=LENIENT_RULES)


@pytest.fixture(scope="module")
def sample(client, publication, area_dem):
    """Draw random points, and read their levels from zoning.tif. They avoid cell edges, which a tile's pixel blurs."""
    rng = np.random.default_rng(0)
    rows, columns = rng.integers((200, 260), size=(POINT_COUNT, 2)).T
    x, y = np.array([columns, rows]) + rng.uniform(0.3, 0.7, (2, POINT_COUNT))
    codes = decode_raster(download_file(client, publication, "zoning.tif"))[rows, columns]
    assert set(codes) == {1, 2, 3, 4}
    levels = publication["zoning"]["levels"]
    return SimpleNamespace(
        cells=(rows, columns),
        map_points=shapely.points(*area_dem.transform @ (x, y)),
        points=transform_cells_to_lonlat(area_dem, shapely.points(x, y)),
        code=codes,
        **{key: np.array([level[key] for level in levels])[codes - 1] for key in levels[0] if key != "code"},
    )


@pytest.fixture(scope="module")
def zones(client, publication, sample, tmp_path_factory):
    directory = tmp_path_factory.mktemp("zones")
    return read_polygon_values(client, publication, "zoning.gpkg", "zones", sample.map_points, directory)


@pytest.fixture(scope="module")
def check_job(client, publication, sample, tmp_path_factory):
    path = write_vector(tmp_path_factory.mktemp("sites") / "sites.gpkg", sample.points, "EPSG:4326")
    return run_site_check(client, publication, path)


@pytest.fixture(scope="module")
def site_rows(client, check_job):
    return read_table(client, f"/jobs/{check_job['id']}/tables/sites.json")


def test_zone_polygons_agree(zones, sample):
    for column, key in (("code", "code"), ("level", "name"), ("action", "action"), ("is_restricted", "is_restricted")):
        assert zones[column].tolist() == getattr(sample, key).tolist()


def test_class_polygons_have_the_action_of_the_level(client, publication, sample, tmp_path):
    values = read_polygon_values(client, publication, "classes.gpkg", "classes", sample.map_points, tmp_path)
    assert values["action"].tolist() == sample.action.tolist()
    assert values["level"].tolist() == sample.name.tolist()
    assert values["number"].tolist() == download_class_codes(client, publication)[sample.cells].tolist()


def test_tiles_agree(client, publication, sample):
    colors = read_tile_colors(client, f"/publications/{publication['id']}/tiles", sample.points, 14)
    assert colors.tolist() == sample.colour.tolist()


def test_reach_stripes_and_runout_cautions_are_only_on_restricted_ground(client, publication, sample):
    colors = read_tile_colors(client, f"/publications/{publication['id']}/tiles", sample.points, 14, "?style=reach")
    assert (colors != "").any()
    assert sample.is_restricted[colors != ""].all()
    cautions = decode_raster(download_file(client, publication, "cautions.tif"))[sample.cells]
    # Only 16, for an ensemble's disagreement, is compatible with unrestricted ground.
    assert not (cautions[~sample.is_restricted] & ~np.uint8(16)).any()


def test_unassessed_and_unsurveyed_ground_has_no_low_class(client, publication, sample):
    class_codes = download_class_codes(client, publication)[sample.cells]
    is_unsurveyed = sample.cells[0] >= 150
    assert set(class_codes[(sample.code == 2) | is_unsurveyed]) <= {4, 5, NOT_ASSESSED_CODE}
    assert sample.is_restricted[is_unsurveyed | (class_codes == NOT_ASSESSED_CODE)].all()


def test_check_of_many_sites_agrees(client, publication, sample, zones, check_job, site_rows):
    causes = decode_raster(download_file(client, publication, "zoning_causes.tif"))[sample.cells]
    expected = zip(sample.name, sample.action, map(str, zones["zone"]), (Cause(c).name for c in causes), strict=True)
    assert [(row["level"], row["action"], row["zones"], row["cause"]) for row in site_rows] == list(expected)
    totals = read_table(client, f"/jobs/{check_job['id']}/tables/totals.json")
    assert [row["sites"] for row in totals] == np.bincount(sample.code)[1:].tolist()
    assert not any(row["confidence"] == "high" for row in site_rows if row["outside_surveyed_area"])
    assert all(row["is_restricted"] for row in site_rows if row["on_known_landslide"] or row["below_high_ground"])


def test_single_site_checks_agree(client, publication, sample, site_rows):
    indices_by_cause = {row["cause"]: index for index, row in enumerate(site_rows)}
    for index in (*range(150), *indices_by_cause.values()):
        point, row = sample.points[index], site_rows[index]
        site = client.get_json(f"/publications/{publication['id']}/site?lon={point.x}&lat={point.y}")
        zoning = site["zoning"]
        assert (site["action"], site["wording"]["colour"]) == (sample.action[index], sample.colour[index])
        assert (zoning["level"]["code"], zoning["zones"]) == (sample.code[index], [int(row["zones"])])
        assert (zoning["cause"]["code"], zoning["cause"]["text"]) == (row["cause"], row["explanation"])
        assert site["landslides_nearby"] == len(site["all_nearby_landslides"]) == row["landslides_nearby"]
        assert bool(zoning["runout"]) == row["below_high_ground"]
        assert zoning["runout"] or row["cause"] not in ("runout", "debris_flow")


def test_level_table_agrees_with_the_raster(client, publication):
    cell_counts = np.bincount(decode_raster(download_file(client, publication, "zoning.tif")).ravel())[1:]
    areas = [level["area_km2"] for level in publication["zoning"]["levels"]]
    # The tolerance allows for the projection's scale factor.
    assert areas == pytest.approx(cell_counts * 625e-6, rel=1e-3)
