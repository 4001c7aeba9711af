"""Less usual formats, encodings and geometries, and the attributes that every layer keeps."""

import json
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import shapely
import xlwt
from numpy.testing import assert_allclose

from headscarp.errors import InputError
from headscarp.grids.crs import get_crs_code
from headscarp.grids.grid import Grid
from headscarp.grids.rasterization import find_covered_cells
from tests.engine.readers.reading import get_coordinates, read_layer, read_question
from tests.engine.readers.samples import make_lonlat_points, write_table
from tests.support.files import DEFAULT_TRANSFORM, UTM_CRS, make_cell_box, write_text, write_vector, write_zip

POINTS = make_lonlat_points(40)
SHAPES = list(shapely.points(POINTS))


def write_xls(path):
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("Data")
    for row_index, row in enumerate([("lon", "lat"), *POINTS.tolist()]):
        for column_index, value in enumerate(row):
            sheet.write(row_index, column_index, value)
    workbook.save(path)
    return path


def write_ods(path):
    header = "".join(
        f'<table:table-cell office:value-type="string"><text:p>{name}</text:p></table:table-cell>'
        for name in ("lon", "lat")
    )
    rows = [
        header,
        *(
            "".join(f'<table:table-cell office:value-type="float" office:value="{value}"/>' for value in point)
            for point in POINTS
        ),
    ]
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    content = f'<office:document-content><table:table table:name="Data">{table}</table:table></office:document-content>'
    mimetype = "application/vnd.oasis.opendocument.spreadsheet"
    return write_zip(path, {"mimetype": mimetype, "content.xml": content, "META-INF/manifest.xml": "<manifest/>"})


@pytest.mark.parametrize("suffix", ["xls", "ods", "gpx", "tab", "mif", "dxf"])
def test_each_format_yields_the_points(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    if suffix in ("xls", "ods"):
        {"xls": write_xls, "ods": write_ods}[suffix](path)
    else:
        write_vector(path, SHAPES, "EPSG:4326", **({} if suffix == "dxf" else {"name": list(map(str, range(40)))}))
    layer = read_layer(path, "inventory", **({"crs": "EPSG:4326"} if suffix == "dxf" else {}))
    # A MapInfo table stores coordinates as integers of a millionth of a degree.
    assert_allclose(get_coordinates(layer), POINTS, rtol=0, atol=1e-6)
    assert layer.counts["landslides"] == 40


@pytest.mark.parametrize("name", ["a.gpx", "a.dxf", "a.map", "a.dat", "a.mif", "a.xls"])
def test_truncated_file_is_rejected(tmp_path, name):
    path = tmp_path / ("a.tab" if name in ("a.map", "a.dat") else name)
    if name == "a.xls":
        write_xls(path)
    else:
        write_vector(path, SHAPES, "EPSG:4326", **({} if name == "a.dxf" else {"name": list(map(str, range(40)))}))
    data = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(data[: len(data) * 2 // 3])
    with pytest.raises(InputError, match="cannot be read"):
        read_layer(path, "inventory", crs="EPSG:4326")


@pytest.mark.parametrize(
    ("suffix", "start"), [("gpx", ""), ("dxf", "999\n"), ("mif", "version 300\n"), ("tab", "!table\n")]
)
def test_virtual_dataset_under_another_suffix_is_rejected(tmp_path, suffix, start):
    other_path = write_vector(tmp_path / "other.gpkg", SHAPES, "EPSG:4326")
    path = write_vector(tmp_path / f"a.{suffix}", SHAPES, "EPSG:4326")
    source = f"<OGRVRTLayer name='other'><SrcDataSource>{other_path}</SrcDataSource></OGRVRTLayer>"
    write_text(path, f"{start}<OGRVRTDataSource>{source}</OGRVRTDataSource>\n0\nEOF")
    with pytest.raises(InputError, match="cannot be read"):
        read_layer(path, "inventory")


def test_mapinfo_view_is_rejected(tmp_path):
    path = write_vector(tmp_path / "a.tab", SHAPES, "EPSG:4326")
    write_text(path, f'!table\n!version 100\nOpen Table "{tmp_path / "other"}" Hide\nCreate View a As\n')
    with pytest.raises(InputError, match="refers to other tables"):
        read_layer(path, "inventory")


def test_esri_json_keeps_holes_and_dates(tmp_path):
    rings = [shapely.get_coordinates(box).tolist() for box in (make_cell_box(0, 0, 3, 3), make_cell_box(1, 1))]
    document = {
        "spatialReference": {"wkid": 32633},
        "fields": [{"name": "date", "type": "esriFieldTypeDate"}],
        "features": [{"attributes": {"date": 1429920000000}, "geometry": {"rings": rings}}],
    }
    layer = read_layer(write_text(tmp_path / "a.json", json.dumps(document)), "inventory")
    assert (layer.data.geometries[0].area, str(layer.data.dates[0])) == (800, "2015-04-25")
    assert get_crs_code(layer.crs) == UTM_CRS


def test_rows_in_write_ahead_log_are_read_and_originals_are_unchanged(tmp_path):
    source = write_vector(tmp_path / "source.gpkg", SHAPES, "EPSG:4326", options={"SPATIAL_INDEX": "NO"})
    with closing(sqlite3.connect(source)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("INSERT INTO source (geom) SELECT geom FROM source")
        database.commit()
        paths = [shutil.copy(f"{source}{suffix}", tmp_path / f"a.gpkg{suffix}") for suffix in ("", "-wal")]
    contents = [path.read_bytes() for path in paths]
    assert len(read_layer(paths, "inventory").data) == 80
    assert [path.read_bytes() for path in paths] == contents


def test_geojson_column_and_long_wkt_cell_are_read(tmp_path):
    rows = [[index, int(index < 20), shapely.to_geojson(shape)] for index, shape in enumerate(SHAPES)]
    layer = read_layer(write_table(tmp_path / "a.csv", rows, ("system:index", "landslide", ".geo")), "inventory")
    assert (get_coordinates(layer), layer.counts["landslides"]) == (POINTS.tolist(), 20)
    wkt = shapely.Point(500_000, 5_000_000).buffer(1000, quad_segs=2000).wkt
    area = read_layer(write_table(tmp_path / "b.csv", [[wkt]], ["forma"]), "study_area", crs=UTM_CRS)
    assert (len(wkt) > 2**17, area.data.geometries[0].area) == (True, pytest.approx(np.pi * 1e6))


def test_byte_order_mark_is_honoured_and_other_encodings_are_previewed(tmp_path):
    columns = {"label": ["滑坡"] * 20 + ["非滑坡"] * 20}
    unicode_path = write_table(tmp_path / "a.txt", POINTS, encoding="utf-16", **columns)
    assert read_layer(unicode_path, "inventory").counts["non_landslides"] == 20
    path = write_table(tmp_path / "b.csv", POINTS, encoding="gbk", **columns)
    question = read_question(path, "inventory")
    (choice,) = (choice for choice in question.choices if choice.preview == "滑坡, 非滑坡")
    assert (question.likely, read_layer(path, "inventory", **choice.answer).counts["non_landslides"]) == (None, 20)


@pytest.mark.parametrize("declaration", ["ANSI 936", "936", "GBK", "windows-936\r\n", "System"])
def test_code_page_is_understood_or_asked_for(tmp_path, declaration):
    path = write_vector(tmp_path / "a.shp", SHAPES[:2], "EPSG:4326", options={"encoding": "gbk"}, name=["滑坡", "村"])
    write_text(path.with_suffix(".cpg"), declaration)
    options = {}
    if declaration == "System":
        (options,) = (
            choice.answer for choice in read_question(path, "features").choices if choice.preview == "滑坡, 村"
        )
    assert read_layer(path, "features", **options).data.names == ["滑坡", "村"]


@pytest.mark.parametrize("role", ["inventory", "study_area", "zones"])
def test_closed_lines_become_polygons(tmp_path, role):
    boxes = [make_cell_box(0, 0, 2, 2), make_cell_box(5, 5, 3, 3)]
    path = write_vector(tmp_path / "a.gpkg", [box.boundary for box in boxes])
    assert shapely.equals(read_layer(path, role).data.geometries, boxes).all()
    assert shapely.area(read_layer(path, "features").data.geometries).sum() == 0


def test_placemark_with_polygon_and_track_keeps_both(tmp_path):
    polygon, track = shapely.box(0, 0, 2, 2), shapely.LineString([(3.5, 0.5), (5.5, 0.5)])
    path = write_vector(tmp_path / "a.kml", [shapely.GeometryCollection([polygon, track])], "EPSG:4326")
    geometries = read_layer(path, "inventory").data.geometries
    indices, rows, columns = find_covered_cells(geometries, Grid(UTM_CRS, DEFAULT_TRANSFORM, 9, 9))
    assert (indices.tolist(), rows.tolist(), columns.tolist()) == ([0] * 7, [0] * 5 + [1] * 2, [0, 1, 3, 4, 5, 0, 1])
    assert shapely.length(read_layer(path, "features").data.geometries).tolist() == [10]
    assert shapely.equals(read_layer(path, "zones").data.geometries, [polygon, track]).all()


def test_attributes_are_unchanged_and_a_parcel_is_not_named_after_its_owner(tmp_path):
    columns = {"OWNER_NAME": ["Ann", "Bo", "Cy"], "APN": ["007", "0080", "9"], "use": ["N/A", "-", "1.50 "]}
    sites = read_layer(write_table(tmp_path / "a.csv", POINTS[:3], **columns), "zones").data
    assert {name: sites.attributes[name].tolist() for name in columns} == columns
    assert sites.names == columns["APN"]


def test_each_layer_of_an_upload_is_previewed(tmp_path):
    paths = [
        write_table(tmp_path / "a.csv", POINTS, name=range(40)),
        write_vector(tmp_path / "b.gpkg", [make_cell_box(0, 0)]),
        write_table(tmp_path / "c.csv", POINTS, encoding="gbk", name=["村"] * 40),
    ]
    assert [choice.preview for choice in read_question(paths, "inventory").choices] == [
        "40 points, with “name”",
        "1 polygon, with no attributes",
        f"From a text table of {paths[2].stat().st_size:,} bytes",
        "The records of 3 layers",
    ]


@pytest.mark.parametrize(
    ("words", "signs"), [(("O", "S"), (-1, -1)), ((" O", " N"), (1, 1)), (("З", " ю.ш."), (-1, -1))]
)
def test_hemisphere_in_another_language_raises_question(tmp_path, words, signs):
    path = write_table(tmp_path / "a.csv", [[f"75°36'18\"{words[0]}", f"6°12'36\"{words[1]}"]])
    options = {}
    for axis, word in enumerate(words):
        if word.strip() not in "NS":
            question = read_question(path, "inventory", **options)
            assert (question.code, question.likely) == ("unknown_hemisphere", None)
            options |= question.choices[int(signs[axis] > 0)].answer
    assert_allclose(get_coordinates(read_layer(path, "inventory", **options)), [np.multiply(signs, (75.605, 6.21))])


def test_angle_columns_are_offered_when_names_are_ambiguous(tmp_path):
    header = ["Lat_G", "Lat_M", "Lat_S", "Lon_G", "Lon_M", "Lon_S"]
    path = write_table(tmp_path / "a.csv", [[6, 12, 36.0, 75, 36, 18.0]], header)
    answer = {"x_field": "Lon_G", "y_field": "Lat_G"}
    assert answer in [choice.answer for choice in read_question(path, "inventory").choices]
    assert_allclose(get_coordinates(read_layer(path, "inventory", **answer)), [[75.605, 6.21]])


@pytest.mark.parametrize("date", ["25/04/2015", "2015年4月25日"])
def test_audit_names_dates_that_were_not_read(tmp_path, date):
    path = write_table(tmp_path / "a.csv", POINTS, tarih=[date] * 40)
    assert read_layer(path, "inventory").audit.dropped == ["No dates were read. To use “tarih”, set date_field."]
    assert str(read_layer(path, "inventory", date_field="tarih").data.dates[0]) == "2015-04-25"


@pytest.mark.parametrize("newline", ["\n", "\r"])
def test_seamless_mapinfo_table_is_rejected(tmp_path, newline):
    write_vector(tmp_path / "other.tab", SHAPES, "EPSG:4326")
    path = write_vector(
        tmp_path / "a.tab", [shapely.box(0, 0, 1, 1)], "EPSG:4326", Table=[f"../../../..{tmp_path}/other.tab"]
    )
    text = f'{path.read_text()}begin_metadata\n"\\IsSeamless" = "TRUE"\nend_metadata\n'
    with pytest.raises(InputError, match="refers to other tables"):
        read_layer(write_text(path, text.replace("\n", newline)), "inventory")
