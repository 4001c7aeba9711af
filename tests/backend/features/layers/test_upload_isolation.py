"""No upload makes the server read another file or open a connection."""

import json
import sqlite3
from contextlib import closing

import pytest
import rasterio

from harness.areas import collect_with_sidecars
from tests.support.files import make_cell_box, make_ramp, write_raster, write_text, write_vector


@pytest.fixture(params=["file", "address"])
def external_sources(request, tmp_path, listener):
    """Yield the paths or URLs of a raster and a vector file that are outside the upload."""
    (tmp_path / "other").mkdir()
    files = (
        write_raster(tmp_path / "other/a.tif", make_ramp() + 5000),
        write_vector(tmp_path / "other/a.gpkg", [make_cell_box(9, 9)]),
    )
    yield files if request.param == "file" else [f"/vsicurl/{listener.url}/{path.name}" for path in files]
    assert not listener.connections


def build_raster_vrt(source):
    return f"""<VRTDataset rasterXSize="30" rasterYSize="20"><SRS>EPSG:32633</SRS>
        <GeoTransform>500000,10,0,5000000,0,-10</GeoTransform><VRTRasterBand dataType="Float32" band="1">
        <SimpleSource><SourceFilename>{source}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"""


def build_vector_vrt(source):
    layer = f'<OGRVRTLayer name="a"><SrcDataSource>{source}</SrcDataSource></OGRVRTLayer>'
    return f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>"


def get_import_error_code(client, project, role, *paths):
    return client.wait_for_job(client.post_layer_files(project, role, *paths).json()["job_id"])["error"]["code"]


def test_vrt_with_any_extension_is_rejected(client, project, tmp_path, external_sources):
    for name in ("a.tif", "a.asc", "a.img"):
        path = write_text(tmp_path / name, build_raster_vrt(external_sources[0]))
        assert get_import_error_code(client, project, "factor", path) == "unreadable_file"
    sidecars = collect_with_sidecars(write_vector(tmp_path / "b.shp", [make_cell_box(0, 0)]))[1:]
    for name in ("b.shp", "b.gpkg", "b.kml", "b.geojson"):
        path = write_text(tmp_path / name, build_vector_vrt(external_sources[1]))
        assert get_import_error_code(client, project, "inventory", path, *sidecars) == "unreadable_file"
    nested_vrt = write_text(tmp_path / "c.kml", f"<kml>{build_vector_vrt(external_sources[1])}</kml>")
    assert get_import_error_code(client, project, "inventory", nested_vrt) == "unreadable_file"


def test_overviews_and_masks_cannot_refer_to_external_sources(client, project, tmp_path, external_sources):
    path = write_raster(tmp_path / "a.tif", make_ramp())
    (layer,) = client.upload_layers(
        project, "factor", path, write_text(tmp_path / "a.tif.ovr", build_raster_vrt(external_sources[0]))
    )
    assert "from 100.25 to 699.25" in " ".join(layer["audit"]["read"])
    mask = write_text(tmp_path / "a.tif.msk", build_raster_vrt(external_sources[0]))
    assert get_import_error_code(client, project, "factor", path, mask) == "unreadable_file"

    item = f'<Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">{external_sources[0]}</MDI></Metadata>'
    sidecar = write_text(tmp_path / "a.tif.aux.xml", f"<PAMDataset>{item}</PAMDataset>")
    assert get_import_error_code(client, project, "factor", path, sidecar) == "unreadable_file"
    with rasterio.open(write_raster(tmp_path / "b.tif", make_ramp()), "r+") as file:
        file.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=str(external_sources[0]))
    assert get_import_error_code(client, project, "factor", tmp_path / "b.tif") == "unreadable_file"


def test_urls_in_a_crs_or_kml_are_not_fetched(client, project, tmp_path, listener):
    link = {"type": "link", "properties": {"href": f"{listener.url}/crs", "type": "proj4"}}
    document = json.dumps({"type": "Feature", "crs": link, "geometry": {"type": "Point", "coordinates": [15, 45]}})
    (layer,) = client.upload_layers(project, "inventory", write_text(tmp_path / "a.geojson", document))
    assert layer["audit"]["question"]["code"] == "no_crs"

    sidecar = write_text(tmp_path / "b.tif.aux.xml", f"<PAMDataset><SRS>{listener.url}/crs</SRS></PAMDataset>")
    response = client.post_layer_files(project, "factor", write_raster(tmp_path / "b.tif", make_ramp()), sidecar)
    job = client.wait_for_job(response.json()["job_id"])
    # GDAL rejects the sidecar or ignores it, depending on its version.
    assert job["status"] == "successful" or job["error"]["code"] == "unreadable_file"

    kml = f"""<kml xmlns="http://www.opengis.net/kml/2.2"><Document>
        <NetworkLink><Link><href>{listener.url}/more.kml</href></Link></NetworkLink>
        <Placemark><styleUrl>{listener.url}/styles.kml#a</styleUrl><Point><coordinates>15,45</coordinates></Point>
        </Placemark></Document></kml>"""
    layers = client.upload_layers(project, "inventory", write_text(tmp_path / "c.kml", kml))
    assert layers[0]["counts"]["landslides"] == 1
    assert not listener.connections


def test_geopackage_with_a_virtual_table_is_rejected(client, project, tmp_path):
    external_path = write_text(tmp_path / "secret.csv", "word\nhidden\n")
    path = write_vector(tmp_path / "a.gpkg", [make_cell_box(0, 0)])
    with closing(sqlite3.connect(path)) as database:
        database.executescript(f"""
            PRAGMA writable_schema = ON;
            INSERT INTO sqlite_master VALUES ('table', 'outside', 'outside', 0, 'CREATE VIRTUAL TABLE outside
                USING VirtualText(''{external_path}'', ''UTF-8'', 1, POINT, DOUBLEQUOTE, '','')');
            CREATE VIEW b AS SELECT fid, geom, word FROM a, outside;
            UPDATE gpkg_contents SET table_name = 'b';
            UPDATE gpkg_geometry_columns SET table_name = 'b';""")
    assert get_import_error_code(client, project, "factor", path) == "unreadable_file"
