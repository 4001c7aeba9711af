"""Tests that a map's classes, points and tiles agree with its GeoTIFF."""

import numpy as np
import pytest
import rasterio
from pyproj import Transformer
from rasterio.io import MemoryFile

from tests.support.projects import assert_problem, decode_raster, get_tile_color


@pytest.fixture(scope="module", params=[0, 2], ids=["rf", "fr"])
def run(request, client, study):
    return client.get_json(f"/runs/{study['runs'][request.param]['id']}")


@pytest.fixture(scope="module")
def samples(client, run):
    """Return the longitude, the latitude and the GeoTIFF's value at the centres of 12 random cells."""
    with MemoryFile(client.download_map(run)) as memory, memory.open() as file:
        rows, columns = np.random.default_rng(0).integers(0, file.shape, (12, 2)).T
        coordinates = Transformer.from_crs(file.crs, 4326, always_xy=True).transform(*file.xy(rows, columns))
        return list(zip(*coordinates, file.read(1)[rows, columns].tolist(), strict=True))


def find_class(run, value):
    return next(area for area in run["class_areas"] if value <= area["upper"])


def test_class_areas_match_geotiff_cell_counts(client, run):
    susceptibility = decode_raster(client.download_map(run)).astype(float)
    assert [area["name"] for area in run["class_areas"]] == ["very low", "low", "moderate", "high", "very high"]
    fractions = np.diff([0, *((susceptibility <= area["upper"]).mean() for area in run["class_areas"])])
    assert [area["area_share"] for area in run["class_areas"]] == pytest.approx(fractions, abs=1e-4)
    assert sum(area["area_km2"] for area in run["class_areas"]) == pytest.approx(200 * 260 * 25**2 / 1e6, rel=1e-3)
    assert sum(area["landslide_share"] for area in run["class_areas"]) == pytest.approx(1)
    assert run["class_areas"][-1]["landslide_share"] > run["class_areas"][-1]["area_share"]


def test_points_and_tiles_match_geotiff_values(client, run, samples):
    for lon, lat, value in samples:
        expected = find_class(run, value)
        point = client.get_json(f"/runs/{run['id']}/point?lon={lon}&lat={lat}")
        assert point == {"susceptibility": value, "class": expected["name"]}
        assert get_tile_color(client, f"/runs/{run['id']}/tiles", lon, lat) == [
            *bytes.fromhex(expected["colour"][1:]),
            255,
        ]


def test_index_style_darkens_with_susceptibility(client, run, samples):
    sorted_samples = sorted(samples, key=lambda sample: sample[2])
    path = f"/runs/{run['id']}/tiles"
    brightness = [sum(get_tile_color(client, path, lon, lat, query="?style=index")) for lon, lat, _ in sorted_samples]
    assert brightness == sorted(brightness, reverse=True)
    assert brightness[0] > brightness[-1]


def test_location_outside_map_has_null_value_and_transparent_tile(client, run, samples):
    lon, lat, _ = samples[0]
    for location in ((lon + 0.2, lat), (lon - 180, -lat), (0, 90)):
        assert client.get_json(f"/runs/{run['id']}/point?lon={location[0]}&lat={location[1]}") == {
            "susceptibility": None,
            "class": None,
        }
    for zoom in (0, 9, 16, 24):
        assert get_tile_color(client, f"/runs/{run['id']}/tiles", lon + 3, lat, zoom)[-1] == 0
    assert_problem(client.get(f"/runs/{run['id']}/point?lon=nan&lat=0"), 422, "invalid_request")
    assert_problem(client.get(f"/runs/{run['id']}/tiles/2/4/0.png"), 404, "no_such_tile")


def test_layer_tiles_match_legend_and_hillshade_varies(client, study, area, samples):
    lithology_layer = client.get_json(f"/projects/{study['project_id']}/layers")[2]
    colors = {entry["label"]: entry["colour"] for entry in lithology_layer["legend"]}
    gray_levels = set()
    with rasterio.open(area.factors["lithology"]) as file:
        for lon, lat, _ in samples:
            (class_code,) = next(file.sample([Transformer.from_crs(4326, file.crs).transform(lat, lon)]))
            color = get_tile_color(client, f"/layers/{lithology_layer['id']}/tiles", lon, lat)
            assert bytes(color[:3]).hex() == colors[str(class_code)][1:]
            gray_levels.add(get_tile_color(client, f"/projects/{study['project_id']}/hillshade", lon, lat)[0])
    assert len(gray_levels) > 6


def test_geotiff_range_request_returns_206(client, run):
    response = client.get(f"/runs/{run['id']}/susceptibility.tif", headers={"Range": "bytes=100-199"})
    assert (response.status_code, response.content) == (206, client.download_map(run)[100:200])


def test_batch_point_query_matches_single_queries_in_order(client, run, samples):
    points = [{"lon": lon + 0.2 * (index % 4 == 1), "lat": lat} for index, (lon, lat, _) in enumerate(samples)]
    points += [{"lon": -165, "lat": 90}, points[0]]
    path = f"/runs/{run['id']}/point"
    for trust in (False, True):
        single_responses = [client.get(path, params=point | {"trust": trust}).json() for point in points]
        assert client.request_json("POST", f"{path}s", {"points": points, "trust": trust}) == {
            "points": single_responses
        }
    assert [response["susceptibility"] for response in single_responses[:3]] == [samples[0][2], None, samples[2][2]]
    assert "applicability" in single_responses[0]
    assert client.request_json("POST", f"{path}s", {"points": []}) == {"points": []}
    assert len(client.request_json("POST", f"{path}s", {"points": points[:1] * 10_000})["points"]) == 10_000
    assert_problem(client.post(f"{path}s", json={"points": points[:1] * 10_001}), 422, "invalid_request", "10000")
