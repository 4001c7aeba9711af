"""Reading of inventories from delimited text and workbooks."""

import openpyxl
import pytest
from numpy.testing import assert_allclose

from headscarp.errors import InputError
from headscarp.grids.crs import get_crs_code
from tests.engine.readers.reading import get_coordinates, read_layer, read_question
from tests.support.files import UTM_CRS, write_text

COORDINATES = [[15.25, -45.5], [15.755, -45.125]]
TABLES = {
    "clean": "lon,lat\n15.25,-45.5\n15.755,-45.125\n",
    "BOM, CRLF, other order and case": "\ufeffLATITUDE,id,Longitude\r\n-45.5,a,15.25\r\n-45.125,b,15.755",
    "old Mac line ends": "lon,lat\r15.25,-45.5\r15.755,-45.125\r",
    "semicolons and decimal commas": "sep=;\nLong;Lat;note\n15,25;-45,5;a, b\n15,755;-45,125;c\n",
    "quoted decimal commas": 'lng,lat\n"15,250","-45,500"\n"15,755","-45,125"\n',
    "tabs and units": "Lon (°)\tLat [deg]\n15.25\t−45.5\n1.5755e1\t-45.125\n",
    "full-width digits": "经度,纬度\n１５．２５,－４５．５\n15.755,-45.125\n",
    "hemispheres in the names": "Long_E,Lat_N\n15.25,-45.5\n15.755,-45.125\n",
    "records that look like notes": "size,lon,lat\nAverage,15.25,-45.5\nAverage,15.755,-45.125\n",
    "numbered with a hash": "id,lon,lat\n# 1,15.25,-45.5\n# 2,15.755,-45.125\n",
    "degrees south": "Longitude (E),Latitude (S)\n15.25,45.5\n15.755,45.125\n",
    "statistics at the foot": "id,lon,lat\n1,15.25,-45.5\n2,15.755,-45.125\nMin,15.25,-45.5\nStd,0.25,0.19\n",
    "a geometry that is not WKT": 'lon,lat,geometry\n15.25,-45.5,"c(15.25, -45.5)"\n15.755,-45.125,\n',
    "years in a note": 'lon,lat,note\n15.25,-45.5,"km 12\n2019, 2020, 2021"\n15.755,-45.125,\n',
    "spaces": "lon    lat\n15.25  -45.5\n15.755 -45.125\n",
    "bars and padding": " lon_dd | lat_dd \n 15.25 | -45.5 \n 15.755 | -45.125 \n",
    "titles and gaps": "Survey, 2024\n,\n\nlon,lat\n\n15.25,-45.5\n,\n15.755,-45.125\n",
    "headings and notes": "lon,lat\n15.25,-45.5\nlon,lat\n15.755,-45.125\nTotal,2\nSource: a survey\n",
    "a row of units": "lon,lat\ndegrees,degrees\n15.25,-45.5\n15.755,-45.125\n",
    "a note over two lines": 'note,lon,lat\n"one\ntwo, ""three""",15.25,-45.5\n,15.755,-45.125,,\n',
    "degrees and minutes": "lon;lat\n15°15'E;45°30'00\"S\nE 15° 45′ 18″;-45°7.5'\n",
    "degrees beside metres": "x,y,lon,lat\n1,2,15.25,-45.5\n3,4,15.755,-45.125\n",
}


@pytest.mark.parametrize("variant", TABLES)
def test_table_variants_yield_same_coordinates(tmp_path, variant):
    layer = read_layer(write_text(tmp_path / "a.csv", TABLES[variant]), "inventory")
    assert_allclose(get_coordinates(layer), COORDINATES)
    assert (len(layer.data), get_crs_code(layer.crs)) == (2, "EPSG:4326")


@pytest.mark.parametrize(
    "row",
    [
        "500105.5;4999905",
        "500.105,5;4.999.905",
        "500,105.5;4,999,905",
        "500 105,5;4\xa0999\xa0905",
        "500'105.5;4'999'905",
    ],
)
def test_projected_coordinates_require_crs_and_accept_thousands_separators(tmp_path, row):
    path = write_text(tmp_path / "a.csv", f"Easting;Northing\n{row}\n")
    assert read_question(path, "inventory").code == "no_crs"
    assert get_coordinates(read_layer(path, "inventory", crs=UTM_CRS)) == [[500_105.5, 4_999_905]]


@pytest.mark.parametrize("mark", ".,")
def test_ambiguous_decimal_mark_raises_question_except_for_degrees(tmp_path, mark):
    path = write_text(tmp_path / "a.csv", f"x;y\n600{mark}105;250{mark}905\n")
    assert read_question(path, "inventory", crs="EPSG:23700").options == ["decimal"]
    other_mark = ".,".replace(mark, "")
    assert get_coordinates(read_layer(path, "inventory", crs="EPSG:23700", decimal=other_mark)) == [[600_105, 250_905]]
    lonlat_path = write_text(tmp_path / "b.csv", "x,y\n15.255,45.125\n")
    assert get_coordinates(read_layer(lonlat_path, "inventory", crs="EPSG:4326")) == [[15.255, 45.125]]


def test_workbook_sheet_with_numeric_or_text_coordinates_is_selected(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me first"])
    sheet = workbook.create_sheet("Data")
    for row in (
        ["Survey"],
        [],
        [None, "Lon", "Lat", "Landslide"],
        [None, *COORDINATES[0], True],
        [],
        [None, "15.755", " -45.125", 0],
    ):
        sheet.append(row)
    workbook.save(tmp_path / "a.xlsx")
    layer = read_layer(tmp_path / "a.xlsx", "inventory")
    assert (get_coordinates(layer), layer.data.values.tolist()) == (COORDINATES, [1, 0])


def test_wkt_column_is_parsed(tmp_path):
    path = write_text(tmp_path / "a.csv", 'WKT,id\n"POLYGON ((0 0, 4 0, 4 3, 0 0))",1\n')
    assert read_layer(path, "inventory", crs=UTM_CRS).data.geometries[0].area == 6


def test_rows_without_coordinates_are_retained_and_audited(tmp_path):
    layer = read_layer(write_text(tmp_path / "a.csv", "id,lon,lat\n1,15.25,45.5\n2,,\n3,NA,45\nL4,,\n"), "inventory")
    assert [geometry is None for geometry in layer.data.geometries] == [False, True, True, True]
    assert "3 records with no location" in layer.audit.dropped[0]


@pytest.mark.parametrize("encoding", ["cp1252", "cp1254"])
def test_non_utf_8_text_requires_encoding_option(tmp_path, encoding):
    path = write_text(tmp_path / "a.csv", "lieu,lon,lat\nIsère,15.25,-45.5\n", encoding)
    assert {"encoding": encoding} in [choice.answer for choice in read_question(path, "inventory").choices]
    for choice in read_question(path, "inventory").choices:
        assert get_coordinates(read_layer(path, "inventory", **choice.answer)) == COORDINATES[:1]


def test_unrecognized_column_names_raise_question(tmp_path):
    path = write_text(tmp_path / "a.csv", "across;up\n15,25;-45,5\n")
    assert "“across”, “up”" in read_question(path, "inventory").text
    assert get_coordinates(read_layer(path, "inventory", x_field="across", y_field="up", crs="4326")) == COORDINATES[:1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lon,lat\n15.25,45.5\n15.2x,45.5\n", "Row 3 has “15.2x”"),
        ("lon;lat\n15.25;45.5\n15,25;45,5\n", "Row 3 has “15,25”"),
        ("lon,lat\n15,25,45,5\n", "Row 2 .* has 4 cells"),
        ('lon,lat,note\n15.25,45.5,"open\n15.3,45.6,b\n', "quotation mark is never closed"),
        ('lon,lat,note\n15.2,45.5,"big\n15.3,45.6,b\n15.4,45.7,near "Mill"\n', "stray quotation mark in row 2"),
        ('lon,lat,note\n15.2,45.5,a\n15.3,45.6,"\n15.4,45.7,"\n', "stray quotation mark in row 3"),
        ("lon,lat\n", "No record"),
        ("", "is empty"),
    ],
)
def test_malformed_table_error_names_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_layer(write_text(tmp_path / "a.csv", text), "inventory")


@pytest.mark.parametrize("header", ["Rechtswert;Hochwert;Länge;Breite", "X;Y;lon;lat", "E;N;length;width"])
def test_projected_crs_selects_easting_and_northing_columns(tmp_path, header):
    path = write_text(tmp_path / "a.csv", f"{header}\n500105;4999905;15;45\n")
    assert get_coordinates(read_layer(path, "inventory", crs=UTM_CRS)) == [[500_105, 4_999_905]]


def test_second_sheet_with_unrecognized_coordinate_columns_raises_question(tmp_path):
    workbook = openpyxl.Workbook()
    for sheet, header in ((workbook.active, ["lon", "lat"]), (workbook.create_sheet("2019"), ["across", "up"])):
        sheet.append(header)
        sheet.append(COORDINATES[1])
    workbook.save(tmp_path / "a.xlsx")
    assert read_question(tmp_path / "a.xlsx", "inventory").code == "several_layers"


def test_single_outlier_does_not_affect_bounds(tmp_path):
    path = write_text(tmp_path / "a.csv", "lon,lat\n" + "15.25,45.5\n" * 9 + "15.25,455\n")
    assert read_layer(path, "inventory").bounds == (15.25, 45.5, 15.25, 45.5)
