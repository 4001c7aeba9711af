"""Reading and inference of batch plans."""

import tomllib

import pytest

from headscarp.errors import InputError
from headscarp_backend.client.errors import InputRequiredError
from headscarp_backend.client.plan import list_entry_files, read_plan
from headscarp_backend.client.plan_inference import infer_plan
from tests.support.files import require_public_data

DEM_TOML = '[[layers]]\nfile = "dem.tif"\nrole = "dem"\n'


def create_empty_files(path, *names):
    for name in names:
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).touch()
    return path


def test_unambiguous_directory_is_inferred_and_earlier_results_are_skipped(tmp_path):
    names = "dem.tif", "dem.tfw", "Slides.shp", "slides.DBF", "rain.tif", "._rain.tif", "notes.md", "LICENSE.txt"
    plan = infer_plan(create_empty_files(tmp_path, *names, "out/study.json", "out/1-fr-8/susceptibility.tif"))
    assert [(entry.role, [file.name for file in list_entry_files(entry, tmp_path)]) for entry in plan.layers] == [
        ("dem", ["dem.tif", "dem.tfw"]),
        ("factor", ["rain.tif"]),
        ("inventory", ["Slides.shp", "slides.DBF"]),
    ]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("points.csv", "Its name gives no role"),
        ("DEM.asc", "It may hold the same data as dem.tif"),
        ("srtm.tif", "It would be joined with dem.tif"),
        ("rain.hdf", "Headscarp does not read it"),
        ("old/rain.tif", "It is in a subdirectory"),
    ],
)
def test_ambiguity_error_names_file_and_cause_and_suggests_toml(tmp_path, name, cause):
    with pytest.raises(InputRequiredError, match=f"{name}: {cause}") as raised:
        infer_plan(create_empty_files(tmp_path, "dem.tif", 'a "quoted" slide.gpkg', name))
    suggested_plan = tomllib.loads(raised.value.detail.partition("run again.\n")[2])
    assert {entry["file"] for entry in suggested_plan["layers"]} == {"dem.tif", 'a "quoted" slide.gpkg', name}


def test_pakistan_layers_in_two_formats_are_ambiguous():
    with pytest.raises(InputRequiredError) as raised:
        infer_plan(require_public_data("pakistan"))
    ambiguous_files = [line.split(":")[0].strip() for line in raised.value.detail.splitlines() if line.startswith("  ")]
    assert ambiguous_files == ["Geology.shp", "Geology.tif", "Landcover.shp", "Landcover.tif"]


def test_plan_with_bom_crlf_dates_and_numbers_is_read(tmp_path):
    text = f'{DEM_TOML}crs = 32717\n[study]\nvalidation = "date"\nsplit_date = 2020-01-31\ngrid_layer = "dem.tif"\n'
    (path := create_empty_files(tmp_path, "dem.tif") / "a.toml").write_text(text, "utf-8-sig", newline="\r\n")
    plan = read_plan(path)
    assert (plan.layers[0].crs, plan.study["split_date"]) == ("32717", "2020-01-31")


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("", "layers: Field required"),
        (DEM_TOML.replace('"dem"', "dem"), "line 3"),
        (DEM_TOML.replace("dem.tif", "data\\\\dem.tif"), "There is no file"),
        (DEM_TOML + DEM_TOML.replace('"dem"', '""'), r"layers \(number 2\).role: Input should be 'dem'"),
        (DEM_TOML + DEM_TOML, "listed twice"),
        (f"{DEM_TOML}seed = 1", r"layers \(number 1\).seed"),
        (f"seed = 1\n{DEM_TOML}", "seed"),
        (f'{DEM_TOML}[study]\nmodels = ["magic"]', "study.models.*'rf'"),
        (f'{DEM_TOML}[study]\nfactors = ["dem.tif"]', "Remove those"),
        (f'{DEM_TOML}[study]\ngrid_layer = "other.tif"', "one of the"),
        (f'name = "Caf\udce9"\n{DEM_TOML}', "not UTF-8"),
    ],
)
def test_invalid_plan_error_gives_location_and_reason(tmp_path, text, expected_message):
    (path := create_empty_files(tmp_path, "dem.tif") / "a.toml").write_text(text, errors="surrogateescape")
    with pytest.raises(InputError, match=rf"a\.toml: .*{expected_message}"):
        read_plan(path)
