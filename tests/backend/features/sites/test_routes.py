"""Checks of a single site: its assessment, reasons and site sheet."""

import numpy as np
import pyogrio.raw
import pytest
import shapely
from pyproj import Transformer

from headscarp_backend.features.sites.schemas import Site
from headscarp_backend.storage.schemas.publications import PublicationSnapshot
from tests.backend.features.publications.helpers import (
    CLASS_NAMES,
    TERMS,
    download_class_codes,
    transform_cells_to_lonlat,
)
from tests.support.projects import assert_problem, execute_sql
from tests.support.publications import extract_pdf_pages


def test_point_assessment_matches_a_brute_force_computation(client, publication, area_dem, area):
    class_codes = download_class_codes(client, publication)
    landslides = shapely.from_wkb(pyogrio.raw.read(area.inventory)[2])
    centroids = shapely.get_coordinates(shapely.centroid(landslides[:5]))
    landslide_columns, landslide_rows = np.floor(~area_dem.transform @ tuple(centroids.T)).astype(int)
    random_cells = np.random.default_rng(0).integers((200, 260), size=(25, 2))

    all_flags = set()
    for row, column in [*random_cells, *zip(landslide_rows, landslide_columns, strict=True)]:
        cell_center = column + 0.5, row + 0.5
        point = transform_cells_to_lonlat(area_dem, shapely.Point(cell_center))
        assessment = client.get_json(f"/publications/{publication['id']}/site?lon={point.x}&lat={point.y}")
        flags = {flag["code"] for flag in assessment["flags"]}
        class_code = class_codes[row, column]
        assert assessment["class"] == [*CLASS_NAMES, None][class_code - 1]

        if runout := assessment["zoning"]["runout"]:
            path = np.array(runout["path"]["coordinates"])
            assert path[-1] == pytest.approx([point.x, point.y], abs=1e-6)
            assert runout["source"]["coordinates"] == path[0].tolist()
            x, y = Transformer.from_crs(4326, area_dem.crs, always_xy=True).transform(*path[0])
            source_column, source_row = map(int, ~area_dem.transform @ (x, y))
            assert area_dem.elevations[source_row, source_column] > area_dem.elevations[row, column]
        assert ("outside_surveyed_area" in flags) == (row >= 150)
        distances = shapely.distance(landslides, shapely.Point(area_dem.transform @ cell_center))
        assert ("on_known_landslide" in flags) == (distances.min() == 0)
        assert (distances < 499).sum() <= assessment["landslides_nearby"] <= (distances < 501).sum()
        assert len(assessment["all_nearby_landslides"]) == assessment["landslides_nearby"]
        if distances.min() == 0:
            assert (assessment["action"], assessment["zoning"]["cause"]["code"]) == ("Do 4.", "known_landslide")
        assert assessment["map"]["number"] == 1
        assert "relative to this area" in assessment["note"]
        all_flags |= flags
    assert all_flags >= {"below_high_ground", "on_known_landslide", "outside_surveyed_area"}


def test_parcel_has_class_fractions_reasons_and_a_one_page_sheet(client, resources, publication, area_dem):
    path = f"/publications/{publication['id']}"
    class_codes = download_class_codes(client, publication)
    row, column = np.argwhere(class_codes[:-10, :-10] == 5)[50]
    parcel = transform_cells_to_lonlat(area_dem, shapely.box(column, row, column + 8, row + 5))
    site = {"geometry": parcel.__geo_interface__}
    assessment = client.request_json("POST", f"{path}/site", site)
    cell_counts = np.bincount(class_codes[row : row + 5, column : column + 8].ravel(), minlength=7)[1:]
    assert [entry["share"] for entry in assessment["shares"]] == pytest.approx(cell_counts / 40, abs=1e-4)
    assert (assessment["class"], assessment["action"]) == ("$E$", "Do 4.")

    lon, lat = assessment["worst_place"]
    reasons = client.get_json(f"{path}/reasons?lon={lon}&lat={lat}")["reasons"]
    assert reasons[0]["effect"] == "raises"
    assert {reason["factor"] for reason in reasons} <= {"elevation", "slope", "aspect", "lithology"}
    assert not execute_sql(resources, "SELECT 1 FROM jobs WHERE title = 'Reasons'")

    sheet = client.post(f"{path}/site.pdf", json=site | {"name": 'Plot *7* #image("a") ' + "W" * 90})
    assert "filename*=UTF-8''Plot%20_7_%20%23image%28_a_%29" in sheet.headers["content-disposition"]
    (text,) = extract_pdf_pages(sheet.content)
    for expected in ("Plot *7* #image(", TERMS["title"], "version 1", *CLASS_NAMES, "Do 4.", "1:25,000"):
        assert expected in text
    assert reasons[0]["text"][:12] in text


@pytest.mark.parametrize(
    ("geometry_type", "coordinates", "code"),
    [
        pytest.param("Point", [26.2, 115.6], "invalid_request", id="swapped coordinates"),
        pytest.param("Polygon", [[[0, 0], [1, 0], [1, 1], [0, 1]]], "bad_geometry", id="unclosed ring"),
        pytest.param("LineString", [[0, i / 1000] for i in range(10_001)], "bad_geometry", id="too many vertices"),
        pytest.param("Polygon", [[[i % 7, i % 11] for i in (*range(300), 0)]], "bad_geometry", id="self-intersecting"),
    ],
)
def test_invalid_geometry_returns_422(client, publication, geometry_type, coordinates, code):
    site = {"geometry": {"type": geometry_type, "coordinates": coordinates}}
    assert_problem(client.post(f"/publications/{publication['id']}/site", json=site), 422, code)


def test_longitudes_are_unwrapped_across_the_antimeridian(publication):
    snapshot = PublicationSnapshot.model_validate(publication | {"bounds": [179, -17, 181, -16]})
    site = Site(geometry={"type": "Polygon", "coordinates": [[[179.9, 0], [-179.9, 0], [-179.9, 1], [179.9, 0]]]})
    assert site.to_geometry(snapshot).bounds == pytest.approx((179.9, 0, 180.1, 1))


def test_point_outside_the_map_is_not_assessed(client, publication):
    path = f"/publications/{publication['id']}"
    for lon, lat in ((0, 0), (-64.4, -26.2), (25.6, 0), (180, 90)):
        assessment = client.get_json(f"{path}/site?lon={lon}&lat={lat}")
        assert (assessment["class"], assessment["action"], assessment["shares"][-1]["share"]) == (None, "Ask.", 1)
    assert_problem(client.get(f"{path}/reasons?lon=0&lat=0"), 422, "not_assessed")
    site = {"geometry": {"type": "Point", "coordinates": [0, 0]}}
    assert "not assessed" in extract_pdf_pages(client.post(f"{path}/site.pdf", json=site).content)[0]
