"""The library's public API, on synthetic files."""

import csv
import json
import subprocess
import sys

import numpy as np
import openpyxl
import pytest
import rasterio
import shapely
from affine import Affine
from numpy.testing import assert_array_equal

import headscarp
from headscarp import Design, InputError, Layer, LayerQuestionError, Progress, make_susceptibility_map
from tests.support.arrays import make_random_boxes, make_random_factors
from tests.support.files import (
    DEFAULT_TRANSFORM,
    UTM_CRS,
    make_cell_box,
    write_raster,
    write_text,
    write_vector,
)

ELEVATIONS, RAINFALL = (500 + 300 * factor.raster.read() for factor in make_random_factors(0, 2))
LANDSLIDES = make_random_boxes(0)


@pytest.fixture
def make_map(tmp_path):
    """Return a function that maps a DEM and an inventory with a fast model. Its arguments replace those defaults."""
    defaults = {
        "dem": write_raster(tmp_path / "dem.tif", ELEVATIONS),
        "inventory": str(write_vector(tmp_path / "landslides.shp", LANDSLIDES)),
        "output_directory": tmp_path / "results",
        "model": "fr",
        "terrain": {"factors": ["elevation", "slope"]},
    }
    return lambda **arguments: make_susceptibility_map(**defaults | arguments)


def read_map(result):
    with rasterio.open(result.path) as dataset:
        return dataset.read(1)


def test_importing_the_package_loads_no_other_module():
    script = "import sys; before = set(sys.modules); import headscarp; print(*set(sys.modules) - before)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert [name for name in loaded if name.split(".")[0] not in sys.stdlib_module_names] == ["headscarp"]


def test_every_exported_name_resolves():
    assert [getattr(headscarp, name).__name__ for name in headscarp.__all__] == headscarp.__all__
    assert set(headscarp.__all__) <= set(dir(headscarp))
    assert not hasattr(headscarp, "missing_name")


def test_written_files_match_the_returned_objects(make_map, tmp_path):
    fractions = []
    result = make_map(progress=Progress(lambda fraction, _: fractions.append(fraction)))
    directory = tmp_path / "results"
    names = ["applicability.tif", "model.npz", "result.json", "susceptibility.tif", "tables"]
    assert sorted(path.name for path in directory.iterdir()) == names
    assert result.maps == {name: directory / f"{name}.tif" for name in ("susceptibility", "applicability")}
    assert {path.stem for path in (directory / "tables").iterdir()} == result.tables.keys()
    assert {"scores", "class_areas", "frequency_ratios", "importance", "layer_audits"} <= result.tables.keys()
    with (directory / "tables/scores.csv").open(encoding="utf-8-sig") as file:
        (scores,) = csv.DictReader(file)
    assert float(scores["auc"]) == result.metrics.auc
    assert float(scores["inflated_auc_by_cell_split"]) == result.metrics.cell_split.auc
    assert json.loads((directory / "result.json").read_bytes())["notes"] == result.notes
    # The landslides are random, so the map must be reported as having no skill.
    assert any("cannot be told from chance" in note for note in result.notes)
    assert (np.diff(fractions) > -1e-9).all()
    assert fractions[-1] == 1


def test_skipping_the_analysis_gives_the_same_map_and_xlsx_has_every_table(make_map, tmp_path):
    result = make_map(analyze=False, table_format="xlsx", output_directory=tmp_path / "fast")
    assert openpyxl.load_workbook(tmp_path / "fast/tables.xlsx").sheetnames == list(result.tables)
    assert "importance" not in result.tables
    assert_array_equal(read_map(result), read_map(make_map()))


def test_dem_tiles_give_the_same_map_as_the_whole_dem(make_map, tmp_path):
    tiles = [
        write_raster(tmp_path / "west.tif", ELEVATIONS[:, :120]),
        write_raster(tmp_path / "east.tif", ELEVATIONS[:, 120:], DEFAULT_TRANSFORM @ Affine.translation(120, 0)),
    ]
    expected = read_map(make_map())
    assert_array_equal(read_map(make_map(dem=tiles, output_directory=tmp_path / "list")), expected)
    assert_array_equal(read_map(make_map(dem=Layer(*tiles), output_directory=tmp_path / "layer")), expected)


def test_roles_and_options_determine_the_factors_and_the_mapped_area(make_map, tmp_path):
    halves = [make_cell_box(0, 0, 200, 100), make_cell_box(0, 100, 200, 100)]
    geology = write_vector(tmp_path / "geology.gpkg", halves, rock=["shale", "granite"], age=["old", "young"])
    faults = write_vector(tmp_path / "faults.shp", [shapely.LineString(LANDSLIDES[0].exterior.coords[:3])])
    result = make_map(
        factors=[
            Layer(geology, field="rock"),
            Layer(faults, role="features"),
            Layer(write_raster(tmp_path / "rain.tif", RAINFALL), name="slope"),
        ],
        study_area=write_vector(tmp_path / "area.gpkg", [make_cell_box(0, 0, 180, 200)]),
        surveyed_area=write_vector(tmp_path / "surveyed.gpkg", [make_cell_box(0, 0, 160, 200)]),
        design=Design(validation="landslide"),
    )
    summary = result.study_summary
    assert summary.factors == ["elevation", "slope", "geology", "distance to faults", "slope (2)"]
    assert (summary.mapped_cells, summary.unsurveyed_cells) == (180 * 200, 20 * 200)
    assert {row.label for row in result.run_result.frequency_ratios[2].rows} == {"shale", "granite"}
    assert len(result.metrics.folds) == 1


def test_coarse_grid_gives_a_warning_and_grid_layer_overrides_it(make_map, tmp_path):
    coarse = write_raster(tmp_path / "rain.tif", RAINFALL[::4, ::4], DEFAULT_TRANSFORM @ Affine.scale(4))
    arguments = {"dem": None, "factors": [coarse, tmp_path / "dem.tif"]}
    result = make_map(**arguments)
    assert read_map(result).shape == (50, 50)
    assert any("“dem” has cells of 10 m" in note for note in result.notes)
    assert read_map(make_map(**arguments, grid_layer="dem", output_directory=tmp_path / "fine")).shape == (200, 200)


def test_layer_without_crs_raises_a_question_whose_suggested_answer_works(make_map, tmp_path):
    points = shapely.get_coordinates(shapely.centroid(LANDSLIDES))
    table = write_text(tmp_path / "points.csv", "x,y\n" + "".join(f"{x},{y}\n" for x, y in points))
    with pytest.raises(LayerQuestionError) as raised:
        make_map(inventory=table)
    assert (raised.value.code, raised.value.question.likely) == ("no_crs", {"crs": UTM_CRS})
    assert f"Layer({str(table)!r}, crs={UTM_CRS!r})" in str(raised.value)
    assert make_map(inventory=Layer(table, crs=UTM_CRS)).study_summary.landslides.used == 60


def test_misplaced_layer_raises_a_question(make_map, tmp_path):
    misplaced = write_raster(tmp_path / "rain.tif", RAINFALL, crs="EPSG:32635")
    with pytest.raises(LayerQuestionError, match=r"“rain” lies at .* km from “dem”") as raised:
        make_map(factors=misplaced)
    assert (raised.value.code, raised.value.layer.paths) == ("misplaced", (misplaced,))


def test_dem_with_several_bands_raises_a_question(make_map, tmp_path):
    with pytest.raises(LayerQuestionError, match="band=2") as raised:
        make_map(dem=write_raster(tmp_path / "bands.tif", [RAINFALL, ELEVATIONS]))
    assert raised.value.code == "several_bands"


@pytest.mark.parametrize(
    ("arguments", "code", "expected_text"),
    [
        ({"factors": "absent.tif"}, "missing_file", "absent.tif"),
        ({"factors": Layer("dem.tif", role="inventory")}, "invalid_request", "factors takes layers with the role"),
        ({"factors": Layer("dem.tif", "copy/dem.tif")}, "invalid_request", "different names"),
        ({"inventory": []}, "no_inventory", "inventory must include"),
        ({"dem": None}, "no_factors", "Pass factors"),
        ({"dem": ["dem.tif", "copy/dem.tif"]}, "several_dems", "overlap"),
        ({"dem": None, "factors": Layer("landslides.shp", role="features")}, "no_grid", "raster"),
        ({"grid_layer": "rain"}, "unknown_layer", "“dem”, got 'rain'"),
        ({"model": "magic"}, "invalid_request", "'rf'"),
        ({"model": {"name": "rf", "tree": 5}}, "invalid_request", "model.rf.tree"),
        ({"intervals": 1}, "invalid_request", "intervals"),
        ({"table_format": "pdf"}, "invalid_request", "table_format"),
        ({"design": {"sed": 1}}, "invalid_request", "design.sed"),
        ({"design": {"groups": {"rain": "climate"}}}, "unknown_factor", "groups names “rain”"),
        ({"output_directory": "."}, "output_in_use", "new or empty"),
    ],
)
def test_invalid_argument_raises_input_error(make_map, tmp_path, monkeypatch, arguments, code, expected_text):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "copy").mkdir()
    write_raster(tmp_path / "copy/dem.tif", ELEVATIONS)
    with pytest.raises(InputError, match=expected_text) as raised:
        make_map(**arguments)
    assert raised.value.code == code


def test_unknown_layer_option_raises_input_error():
    with pytest.raises(InputError, match="feild"):
        Layer("geology.shp", feild="rock")


def test_cancelled_call_leaves_no_files(make_map, tmp_path):
    def cancel_during_analysis(fraction, message):
        if fraction > 0.7:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        make_map(progress=Progress(cancel_during_analysis))
    assert list((tmp_path / "results").iterdir()) == []
