"""Tests that GDAL, OWSLib and PySTAC can read a map through its TileJSON, WMTS and STAC documents."""

import hashlib
import io
import json
import math
from importlib.resources import files

import httpx
import numpy as np
import pystac
import pytest
import rasterio
import rasterio.warp
import shapely
from owslib.wmts import WebMapTileService
from pystac.validation import JsonSchemaSTACValidator
from rasterio.windows import from_bounds

from harness.tiles import get_tile_path
from headscarp_backend.features.maps.stac import compute_footprint
from tests.support.projects import decode_raster, get_study_center

MERCATOR_HALF_WIDTH = math.pi * 6378137


@pytest.fixture(scope="module")
def run_path(study):
    return f"/runs/{study['runs'][2]['id']}"


@pytest.fixture(scope="module")
def build_url(client, run_path):
    return lambda name: f"{client.base_url}{run_path[1:]}/{name}"


@pytest.fixture
def gdal_environment(client):
    with rasterio.Env(GDAL_HTTP_HEADERS=f"Authorization: Bearer {client.key}", GDAL_ENABLE_WMS_CACHE="NO"):
        yield


def get_center_tile(study, zoom):
    return [int(part) for part in get_tile_path(**get_study_center(study), z=zoom).removesuffix(".png").split("/")[1:]]


def test_gdal_reads_geotiff_window_over_http(client, study, build_url, gdal_environment):
    with rasterio.open(f"/vsicurl/{build_url('susceptibility.tif')}") as remote:
        window = remote.read(1, window=((20, 60), (100, 180)))
    np.testing.assert_array_equal(window, decode_raster(client.download_map(study["runs"][2]))[20:60, 100:180])


def test_tilejson_url_template_returns_map_tiles(client, study, run_path):
    tilejson = client.get_json(f"{run_path}/tilejson.json?style=index")
    # At 26° a pixel of zoom 13 is 17 m wide, and the cells are 25 m.
    assert (tilejson["bounds"], tilejson["maxzoom"]) == (study["bounds"], 14)
    z, x, y = get_center_tile(study, 13)
    tile = client.get(tilejson["tiles"][0].format(z=z, x=x, y=y))
    assert tile.content == client.get(f"{run_path}/tiles/{z}/{x}/{y}.png?style=index").raise_for_status().content
    assert client.get(f"{run_path}/tilejson.json?style=uncertainty").json()["code"] == "no_such_map"


def test_owslib_reads_wmts_capabilities_and_tiles(client, study, run_path, build_url):
    service = WebMapTileService(build_url("wmts.xml"), headers={"Authorization": f"Bearer {client.key}"})
    ((name, layer),) = service.contents.items()
    assert list(layer.boundingBoxWGS84) == study["bounds"]
    assert list(layer.styles) == ["classes", "index", "applicability"]
    z, x, y = get_center_tile(study, 13)
    for style in ("classes", "index"):
        tile = service.gettile(layer=name, style=style, tilematrix=str(z), column=x, row=y).read()
        assert tile == client.get(f"{run_path}/tiles/{z}/{x}/{y}.png?style={style}").raise_for_status().content


def test_gdal_wmts_pixels_align_with_tiles(client, study, run_path, build_url, gdal_environment):
    z, x, y = get_center_tile(study, 14)
    tile_width = 2 * MERCATOR_HALF_WIDTH / 2**z
    west, north = x * tile_width - MERCATOR_HALF_WIDTH, MERCATOR_HALF_WIDTH - y * tile_width
    with rasterio.open(f"WMTS:{build_url('wmts.xml')},style=classes") as service:
        assert service.crs.to_epsg() == 3857
        window = from_bounds(west, north - tile_width, west + tile_width, north, service.transform)
        assert window.flatten() == pytest.approx(np.round(window.flatten()), abs=1e-3)
        pixels = service.read(window=rasterio.windows.Window(*np.round(window.flatten())))
    np.testing.assert_array_equal(pixels, decode_raster(client.get(f"{run_path}/tiles/{z}/{x}/{y}.png").content))
    assert len(np.unique(pixels[0])) == 5


def test_stac_item_is_valid_and_describes_its_assets(client, run_path):
    item = pystac.Item.from_dict(client.get_json(f"{run_path}/stac.json"))
    validator = JsonSchemaSTACValidator()
    for uri in item.stac_extensions:
        name, version = uri.split("/")[-3:-1]
        schema_path = files("pystac.extensions") / "json-schema" / name / f"{version}.json"
        validator.schema_cache[uri] = json.loads(schema_path.read_text())
    assert len(item.validate(validator)) == 3
    assert list(item.assets) == client.get_json(run_path)["maps"]
    for asset in item.assets.values():
        content = client.get(asset.href).content
        assert asset.ext.file.checksum == f"1220{hashlib.sha256(content).hexdigest()}"
        with rasterio.open(io.BytesIO(content)) as file:
            projection = item.ext.proj.code, item.ext.proj.shape, item.ext.proj.transform
            assert projection == (file.crs.to_string(), list(file.shape), list(file.transform)[:6])
            assert item.bbox == pytest.approx(rasterio.warp.transform_bounds(file.crs, 4326, *file.bounds))


def test_map_token_is_copied_into_urls_and_api_key_is_not(client, study, run_path, build_url):
    token = client.request_json("POST", f"/projects/{study['project_id']}/map-tokens", {"name": "GIS"})["token"]
    z, x, y = get_center_tile(study, 13)
    tile = client.get(f"{run_path}/tiles/{z}/{x}/{y}.png").content
    with httpx.Client(trust_env=False) as anonymous_client:
        item = anonymous_client.get(build_url(f"stac.json?token={token}")).json()
        links = {link["rel"]: link["href"] for link in item["links"]}
        assert (
            anonymous_client.get(
                anonymous_client.get(links["tilejson"]).json()["tiles"][0].format(z=z, x=x, y=y)
            ).content
            == tile
        )
    service = WebMapTileService(links["wmts"])
    assert service.gettile(layer=item["id"], tilematrix=str(z), column=x, row=y).read() == tile
    with rasterio.Env(GDAL_ENABLE_WMS_CACHE="NO"), rasterio.open(f"WMTS:{links['wmts']},style=index") as wmts_dataset:
        assert wmts_dataset.read(4).any()
    with rasterio.open(f"/vsicurl/{item['assets']['susceptibility']['href']}") as remote:
        np.testing.assert_array_equal(remote.read(1), decode_raster(client.download_map(study["runs"][2])))
    for name in ("stac.json", "tilejson.json", "wmts.xml"):
        assert "hs_" not in client.get(f"{run_path}/{name}", params={"token": client.key}).raise_for_status().text


def test_footprint_is_split_at_antimeridian():
    bbox, geometry = compute_footprint((179, -17, 182, -16))
    assert bbox == (179, -17, -178, -16)
    assert [part.bounds for part in shapely.geometry.shape(geometry).geoms] == [
        (179, -17, 180, -16),
        (-180, -17, -178, -16),
    ]
