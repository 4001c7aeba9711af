"""The services of a publication agree with its files, and the current address follows the versions."""

import hashlib
import html
import io

import httpx
import numpy as np
import pyogrio.raw
import pystac
import pytest
import shapely
from owslib.ogcapi.features import Features
from owslib.wmts import WebMapTileService
from PIL import Image
from pyproj import Transformer

from harness.tiles import get_tile_path
from tests.backend.features.publications.helpers import create_run, download_file
from tests.support.accounts import create_map_token
from tests.support.projects import assert_problem, decode_raster, get_study_center
from tests.support.publications import publish_run


@pytest.fixture(scope="module")
def token(client, publication):
    return create_map_token(client, publication["project_id"])["token"]


@pytest.fixture(scope="module")
def build_url(client, publication, token):
    return lambda name: f"{client.base_url}publications/{publication['id']}/{name}?token={token}"


@pytest.fixture
def visitor():
    with httpx.Client(trust_env=False, follow_redirects=True, timeout=60) as visitor:
        yield visitor


@pytest.fixture(scope="module")
def zones(client, publication, area_dem, tmp_path_factory):
    """Read the polygons of `zoning.gpkg` in longitude and latitude, by zone number."""
    path = tmp_path_factory.mktemp("zones") / "zoning.gpkg"
    path.write_bytes(download_file(client, publication, "zoning.gpkg"))
    _, _, wkb, (numbers,) = pyogrio.raw.read(path, layer="zones", columns=["zone"])
    transform = Transformer.from_crs(area_dem.crs, 4326, always_xy=True).transform
    polygons = shapely.transform(shapely.segmentize(shapely.from_wkb(wkb), 25), transform, interleaved=False)
    return dict(zip(numbers.tolist(), polygons, strict=True))


def get_center_tile(study):
    return [int(part) for part in get_tile_path(**get_study_center(study), z=13).removesuffix(".png").split("/")[1:]]


def list_colors(png):
    return {f"#{bytes(color).hex()}" for _, color in Image.open(io.BytesIO(png)).convert("RGB").getcolors(2**24)}


def test_wmts_feature_info_and_legend_agree_with_the_tiles(published_study, publication, build_url, visitor):
    service = WebMapTileService(build_url("wmts.xml"))
    layer = service[publication["id"]]
    levels = {level["colour"]: level for level in publication["zoning"]["levels"]}
    assert [name for name, style in layer.styles.items() if style["isDefault"]] == ["zoning"]
    assert list_colors(visitor.get(layer.styles["zoning"]["legend"]).content) >= set(levels)
    class_colors = {item["colour"] for item in publication["classes"]}
    assert list_colors(visitor.get(layer.styles["classes"]["legend"]).content) >= class_colors

    z, x, y = get_center_tile(published_study)
    pixels = decode_raster(service.gettile(layer=publication["id"], tilematrix=str(z), column=x, row=y).read())
    (template,) = (item["template"] for item in layer.resourceURLs if item["format"] == "application/json")
    rows, columns = np.nonzero(pixels[3])
    actual_levels = set()
    for index in np.random.default_rng(0).choice(len(rows), 25):
        url = template.format(TileMatrix=z, TileCol=x, TileRow=y, I=columns[index], J=rows[index])
        properties = visitor.get(url).json()["features"][0]["properties"]
        level = levels["#" + pixels[:3, rows[index], columns[index]].tobytes().hex()]
        assert (properties["level"], properties["action"]) == (level["name"], level["action"])
        actual_levels.add(level["name"])
    assert len(actual_levels) > 1
    table = visitor.get(url.replace("format=json", "format=html")).text
    assert f"<td>{html.escape(properties['action'])}</td>" in table


def test_stac_item_links_to_the_files_and_to_tilejson(client, published_study, publication, build_url, visitor):
    item = pystac.Item.from_dict(visitor.get(build_url("stac.json")).json())
    assert len(item.assets) == len(publication["files"])
    for asset in item.assets.values():
        assert asset.ext.file.checksum == f"1220{hashlib.sha256(visitor.get(asset.href).content).hexdigest()}"
    assert visitor.get(item.get_single_link("latest-version").href).json()["id"] == publication["id"]
    z, x, y = get_center_tile(published_study)
    (template,) = visitor.get(item.get_single_link("tilejson").href).json()["tiles"]
    expected_tile = client.get(f"/publications/{publication['id']}/tiles/{z}/{x}/{y}.png").raise_for_status().content
    assert visitor.get(template.format(z=z, x=x, y=y)).content == expected_tile
    for name in ("stac.json", "tilejson.json", "wmts.xml", "features", "features/collections/zones/items"):
        response = client.get(f"/publications/{publication['id']}/{name}", params={"token": client.key})
        assert "hs_" not in response.raise_for_status().text


def test_pages_of_features_hold_each_zone_once(zones, build_url, visitor):
    url, features = build_url("features/collections/zones/items") + f"&limit={len(zones) // 3 + 1}", []
    while url:
        page = visitor.get(url).raise_for_status().json()
        assert page["numberMatched"] == len(zones)
        features += page["features"]
        url = next((link["href"] for link in page["links"] if link["rel"] == "next"), None)
    assert sorted(feature["id"] for feature in features) == sorted(zones)
    for feature in features:
        # Coordinates are rounded to 1e-7 degrees, and a long edge is curved by less than 1e-6.
        assert shapely.hausdorff_distance(shapely.geometry.shape(feature["geometry"]), zones[feature["id"]]) < 1e-6
    first_feature = visitor.get(build_url(f"features/collections/zones/items/{features[0]['id']}")).json()
    assert first_feature["properties"] == features[0]["properties"]


def test_bbox_selects_the_zones_that_it_intersects(client, publication, zones):
    service = Features(
        f"{client.base_url}publications/{publication['id']}/features", headers={"Authorization": f"Bearer {client.key}"}
    )
    assert service.feature_collections() == ["zones"]
    west, south, east, north = publication["bounds"]
    rng = np.random.default_rng(0)
    boxes = [np.sort(rng.uniform((west, south), (east, north), (2, 2)), axis=0).ravel().tolist() for _ in range(4)]
    for box in (*boxes, [-180, -90, 180, 90], [0, 0, 1, 1], boxes[0][:2] * 2):
        area = shapely.make_valid(shapely.box(*box))
        actual = {feature["id"] for feature in service.collection_items("zones", bbox=box, limit=5000)["features"]}
        assert actual == {number for number, polygon in zones.items() if polygon.intersects(area)}, box


@pytest.mark.parametrize("query", ["bbox=1,2,3", "bbox=0,5,1,4", "bbox=nan,0,1,1", "level=high"])
def test_invalid_filter_returns_400(client, publication, query):
    assert client.get(f"/publications/{publication['id']}/features/collections/zones/items?{query}").status_code == 400


def test_current_address_follows_versions_and_their_visibility(client, area, visitor):
    run = create_run(client, area)
    project_id = client.get_json(f"/studies/{run['study_id']}")["project_id"]
    path = f"/projects/{project_id}/publications/current"
    url = f"{client.base_url}{path[1:]}"
    token = create_map_token(client, project_id)["token"]
    assert_problem(client.get(path), 404, "no_publication")
    first = publish_run(client, run)
    client.request_json("PATCH", f"/publications/{first['id']}", {"is_public": True})
    assert visitor.get(url).json()["id"] == first["id"]
    assert visitor.get(f"{url}/files/zoning.tif").content == download_file(client, first, "zoning.tif")
    capabilities = visitor.get(f"{url}/wmts.xml").raise_for_status().text
    assert first["id"] not in capabilities

    publish_run(client, run)
    for resource in ("", "/wmts.xml", "/tilejson.json"):
        assert_problem(visitor.get(url + resource), 401, "not_signed_in")
    page = visitor.get(f"{url}/features/collections/zones/items?limit=1&token={token}").json()
    assert [feature["properties"]["map_version"] for feature in page["features"]] == [2]
    assert visitor.get(f"{url}/wmts.xml?token={token}").status_code == 200

    client.request_json("DELETE", client.get(path).headers["location"])
    assert visitor.get(f"{url}/wmts.xml").text == capabilities
