"""Reading of vector formats, and of their labels, dates and factor values."""

import json

import numpy as np
import pytest
import shapely
from numpy.testing import assert_allclose

from harness.areas import collect_with_sidecars
from headscarp.errors import InputError
from headscarp.grids.crs import get_crs_code
from tests.engine.readers.reading import get_coordinates, read_layer, read_question
from tests.support.files import UTM_CRS, make_cell_box, make_cell_center, write_text, write_vector, write_zip

COORDINATES = [[15.25, 45.5], [15.75, 45.125], [15.5, 45.25]]
POINTS = list(shapely.points(COORDINATES))
SQUARES = [make_cell_box(0, 0, 2, 2), make_cell_box(5, 5, 2, 2), make_cell_box(9, 0, 2, 2)]


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("suffix", ["shp", "gpkg", "geojson", "kml"])
def test_each_format_yields_coordinates_and_labels(tmp_path, suffix, zipped):
    path = write_vector(tmp_path / f"a.{suffix}", POINTS, "EPSG:4326", label=[1, 0, 1])
    if zipped and suffix == "kml":
        path = write_zip(tmp_path / "b.kmz", {"doc.kml": path, "files/icon.png": "x"})
    elif zipped:
        path = write_zip(
            tmp_path / "b.zip",
            {f"in/a folder/{file_path.name}": file_path for file_path in collect_with_sidecars(path)},
        )
    layer = read_layer(path, "inventory")
    assert_allclose(get_coordinates(layer), COORDINATES)
    assert layer.data.values.tolist() == [1, 0, 1]


def test_multilayer_geodatabase_requires_source_option(tmp_path):
    geodatabase = tmp_path / "Survey.gdb"
    write_vector(geodatabase, SQUARES[:1], layer="parcels", options={"driver": "OpenFileGDB"})
    write_vector(geodatabase, SQUARES[1:], layer="landslides", options={"driver": "OpenFileGDB", "append": True})
    path = write_zip(
        tmp_path / "a.zip", {f"Survey.gdb/{file_path.name}": file_path for file_path in geodatabase.iterdir()}
    )
    question = read_question(path, "inventory")
    assert shapely.equals(read_layer(path, "inventory", **question.likely).data.geometries, SQUARES[1:]).all()
    assert len(read_layer(path, "inventory", source="parcels").data) == 1
    assert len(read_layer(path, "inventory", source="*", field="none").data) == 3


def test_projected_geojson_requires_declared_crs(tmp_path):
    path = write_vector(tmp_path / "a.geojson", SQUARES)
    assert get_crs_code(read_layer(path, "inventory").crs) == UTM_CRS
    document = json.loads(path.read_text())
    del document["crs"]
    assert read_question(write_text(path, json.dumps(document), "utf-8-sig"), "inventory").code == "no_crs"


@pytest.mark.parametrize("suffix", ["shp", "gpkg"])
@pytest.mark.filterwarnings("ignore:'crs' was not provided")
def test_file_without_crs_requires_crs_option(tmp_path, suffix):
    path = write_vector(tmp_path / f"a.{suffix}", SQUARES, None)
    assert read_question(path, "inventory").code == "no_crs"
    assert get_crs_code(read_layer(path, "inventory", crs=UTM_CRS).crs) == UTM_CRS


def test_geojson_null_point_is_retained_and_malformed_geometry_is_reported(tmp_path):
    def write_collection(*geometries):
        members = [
            {"type": "Feature", "geometry": {"type": geometry_type, "coordinates": coordinates}}
            for geometry_type, coordinates in geometries
        ]
        return write_text(tmp_path / "a.geojson", json.dumps({"type": "FeatureCollection", "features": members}))

    layer = read_layer(write_collection(("POINT", [15, 45]), ("Point", [None, None])), "inventory")
    assert (get_coordinates(layer), len(layer.data)) == ([[15, 45]], 2)
    with pytest.raises(InputError, match=r"feature 2 has the geometry .*Polygon"):
        read_layer(write_collection(("Point", [15, 45]), ("Polygon", [15, 45])), "inventory")


def test_out_of_range_latitudes_suggest_swap_xy(tmp_path):
    path = write_vector(tmp_path / "a.geojson", [shapely.Point(27.5, 115.5)], "EPSG:4326")
    assert get_coordinates(read_layer(path, "inventory", **read_question(path, "inventory").likely)) == [[115.5, 27.5]]


def test_z_is_dropped_and_self_intersection_is_repaired(tmp_path):
    corners = shapely.get_coordinates(make_cell_box(0, 0, 2, 2))
    bow_tie = shapely.force_3d(shapely.Polygon(corners[[0, 2, 1, 3, 0]]), 700)
    layer = read_layer(write_vector(tmp_path / "a.shp", [bow_tie, shapely.force_3d(SQUARES[1], 700)]), "inventory")
    assert shapely.area(layer.data.geometries).tolist() == [200, 400]
    assert not shapely.has_z(layer.data.geometries).any()
    assert layer.audit.repaired == ["Repaired 1 invalid shape."]


def test_merged_inventory_is_split_but_two_part_landslide_is_not(tmp_path):
    assert len(read_layer(write_vector(tmp_path / "a.gpkg", [shapely.MultiPolygon(SQUARES)]), "inventory").data) == 3
    multipolygons = [shapely.MultiPolygon(SQUARES[:2]), shapely.MultiPolygon(SQUARES[2:])]
    assert len(read_layer(write_vector(tmp_path / "b.gpkg", multipolygons), "inventory").data) == 2


def test_shapefile_without_cpg_is_read_as_utf_8_or_raises_question(tmp_path):
    names = ["Grès", "Löss", "Tuf"]
    for encoding in ("UTF-8", "cp1252"):
        path = write_vector(tmp_path / f"{encoding}.shp", SQUARES, options={"encoding": encoding}, rock=names)
        assert list(read_layer(path).labels.values()) == names
        path.with_suffix(".cpg").unlink()
    assert list(read_layer(tmp_path / "UTF-8.shp").labels.values()) == names
    question = read_question(path)
    assert question.likely is None
    (choice, *_) = (choice for choice in question.choices if choice.preview == "Grès, Löss")
    assert list(read_layer(path, **choice.answer).labels.values()) == names


@pytest.mark.parametrize(
    "labels", [[True, False, True], [1.0, 0.0, 1.0], ["Yes", "no ", "YES"], ["Landslide", "Non-landslide", "landslide"]]
)
def test_common_label_spellings_are_recognized(tmp_path, labels):
    path = write_vector(tmp_path / "a.gpkg", SQUARES, Status=labels)
    assert read_question(path, "inventory").code == "possible_label"
    assert read_layer(path, "inventory", field="status").data.values.tolist() == [1, 0, 1]
    assert read_layer(path, "inventory", field="none").data.values.tolist() == [1, 1, 1]


def test_unknown_label_or_field_raises_question(tmp_path):
    path = write_vector(tmp_path / "a.gpkg", SQUARES, code=[2, 1, 2])
    assert read_question(path, "inventory", field="kode").code == "unknown_field"
    assert read_question(path, "inventory", field="code").code == "unknown_label"
    assert read_layer(path, "inventory", field="code", landslide_value="2").data.values.tolist() == [1, 0, 1]


def test_non_landslide_layer_has_zero_labels(tmp_path):
    assert read_layer(write_vector(tmp_path / "a.gpkg", SQUARES), "non_landslides").data.values.tolist() == [0, 0, 0]


def test_filter_selects_records_and_unknown_value_raises_question(tmp_path):
    path = write_vector(tmp_path / "a.gpkg", SQUARES, type=["Flow", "fall", "flow"])
    layer = read_layer(path, "inventory", filter_field="type", filter_values=["flow"])
    assert shapely.equals(layer.data.geometries, SQUARES[::2]).all()
    assert "1 record" in layer.audit.dropped[0]
    assert read_question(path, "inventory", filter_field="type", filter_values=["flow", "fal"]).options == [
        "filter_values"
    ]


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        (["2024-02-01", "2015-04-25T11:56:00", ""], ["2024-02-01", "2015-04-25", "NaT"]),
        (
            ["2024-02-01 23:30+08:00", "2015-04-25T00:10:00.5Z", "2001-03-04 1:05 PM"],
            ["2024-02-01", "2015-04-25", "2001-03-04"],
        ),
        (["01/02/2024", "25/04/2015", "3.3.2001"], ["2024-02-01", "2015-04-25", "2001-03-03"]),
        (["01/02/2024", "04/25/2015", "NA"], ["2024-01-02", "2015-04-25", "NaT"]),
        ([45323, 42119.5, np.nan], ["2024-02-01", "2015-04-25", "NaT"]),
        ([2005, 0, 20150425], ["2005-01-01", "NaT", "2015-04-25"]),
        (["1 Feb 2024", "April 2015", "2001/03/04"], ["2024-02-01", "2015-04-01", "2001-03-04"]),
    ],
)
def test_common_date_formats_are_parsed(tmp_path, dates, expected):
    path = write_vector(tmp_path / "a.gpkg", SQUARES, Event_Date=dates)
    assert read_layer(path, "inventory").data.dates.astype(str).tolist() == expected


def test_ambiguous_date_order_requires_day_first_option(tmp_path):
    path = write_vector(tmp_path / "a.gpkg", SQUARES[:1], date=["01/02/2024"])
    assert np.isnat(read_layer(path, "inventory").data.dates).all()
    assert read_question(path, "inventory", date_field="date").options == ["day_first"]
    assert str(read_layer(path, "inventory", day_first=True).data.dates[0]) == "2024-02-01"


def test_polygon_attribute_yields_categorical_or_continuous_factor(tmp_path):
    path = write_vector(tmp_path / "a.gpkg", SQUARES, rock=["slate", "marl", "slate"], depth=[1.5, np.nan, 0.25])
    assert [choice.preview for choice in read_question(path).choices] == [
        "Such as “marl”, “slate”",
        "Such as “0.25”, “1.5”",
    ]
    rocks = read_layer(path, field="rock")
    depths = read_layer(path, field="depth")
    assert (rocks.kind, [rocks.labels[value] for value in rocks.data.values]) == (
        "categorical",
        ["slate", "marl", "slate"],
    )
    assert (depths.kind, depths.data.values.tolist()) == ("continuous", [1.5, 0.25])
    with pytest.raises(InputError, match="holds text"):
        read_layer(path, field="rock", kind="continuous")


def test_line_factor_suggests_features_role(tmp_path):
    path = write_vector(tmp_path / "a.gpkg", [shapely.LineString([make_cell_center(0, 0), make_cell_center(5, 5)])])
    assert read_question(path).likely == {"role": "features"}
    assert read_layer(path, "features").kind == "continuous"


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("class", ["LS", "NLS", "LS"]),
        ("kind", ["Landslide", "Non-Landslide point", "Landslide"]),
        ("status", ["unstable", "stable", "unstable"]),
        ("type", ["rockfall", "Stable", "debris flow"]),
        ("类别", ["滑坡", "非滑坡", "滑坡"]),
        ("clase", ["deslizamiento", "no deslizamiento", "deslizamiento"]),
    ],
)
def test_common_label_schemes_separate_landslides_from_non_landslides(tmp_path, name, labels):
    path = write_vector(tmp_path / "a.gpkg", SQUARES, **{name: labels})
    assert read_layer(path, "inventory", **read_question(path, "inventory").choices[0].answer).data.values.tolist() == [
        1,
        0,
        1,
    ]
    non_landslides = read_layer(path, "non_landslides", **read_question(path, "non_landslides").choices[0].answer)
    assert non_landslides.data.geometries.tolist() == [SQUARES[1]]


def test_likely_answers_do_not_confuse_landslides_with_non_landslides(tmp_path):
    active = write_vector(tmp_path / "a.gpkg", SQUARES, slide_active=["Y", "N", "Y"], trees=["absent", "few", "many"])
    assert read_question(active, "inventory").likely is None
    archive = write_zip(tmp_path / "b.zip", dict.fromkeys(["Non_landslide.csv", "landslide.csv"], "lon,lat\n15,45\n"))
    assert read_question(archive, "inventory").likely == {"source": "b/landslide.csv"}
    assert read_question(archive, "non_landslides").likely == {"source": "b/Non_landslide.csv"}


def test_class_named_na_is_not_missing_value(tmp_path):
    path = write_vector(tmp_path / "a.gpkg", SQUARES, unit=["Na", "Nb", "Q"])
    assert list(read_layer(path).labels.values()) == ["Na", "Nb", "Q"]


def test_geojson_accepts_inconsistent_z_and_m_values(tmp_path):
    line = {"type": "LineString", "coordinates": [COORDINATES[0], [*COORDINATES[1], None], [*COORDINATES[2], 700, 3]]}
    assert get_coordinates(read_layer(write_text(tmp_path / "a.geojson", json.dumps(line)), "features")) == COORDINATES


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("status", ["landslide", "non-landslide", "unknown"]),
        ("type", ["landslide", "control", "no data"]),
        ("class", [1, 0, 255]),
    ],
)
def test_unknown_label_is_dropped_and_label_field_is_still_detected(tmp_path, name, labels):
    path = write_vector(tmp_path / "a.gpkg", SQUARES, **{name: labels})
    assert read_layer(path, "inventory", **read_question(path, "inventory").choices[0].answer).data.values.tolist() == [
        1,
        0,
    ]
    flagged = write_vector(tmp_path / "b.gpkg", SQUARES, ls_flag=[1, 0, -9999])
    assert read_layer(flagged, "inventory").data.values.tolist() == [1, 0]
