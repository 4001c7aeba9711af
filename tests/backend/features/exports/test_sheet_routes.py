"""Map sheets and figures, from the request to the file."""

import io
import uuid

import numpy as np
import pytest
import shapely
from PIL import Image, ImageColor
from pyproj import Transformer

from tests.backend.features.publications.helpers import LENIENT_RULES, create_run, download_file
from tests.support.files import write_vector
from tests.support.map_sheets import read_sheets
from tests.support.projects import assert_problem, decode_raster
from tests.support.publications import extract_pdf_pages, publish_run

SERIES = {"paper": "A4", "scale": 20_000, "orientation": "landscape"}


def run_file_job(client, path, body):
    job_id = client.request_json("POST", path, body)["job_id"]
    client.get_job_result(job_id)
    return job_id, client.get(f"/jobs/{job_id}/file").raise_for_status()


@pytest.fixture(scope="module")
def run(client, area):
    return create_run(client, area)


@pytest.fixture(scope="module")
def zoned(client, run, area_dem, tmp_path_factory):
    """Publish `run` in a project that has one named road and one named settlement."""
    publication = publish_run(client, run, rules=LENIENT_RULES, title="Valley #read(1)", author="Ann", reviewer="Bo")
    directory = tmp_path_factory.mktemp("references")
    road = shapely.LineString([area_dem.transform @ (10, 30), area_dem.transform @ (120, 40)])
    village = shapely.Point(area_dem.transform @ (60, 70))
    for name, geometry, label in (("Roads", road, "*Mill* road"), ("Places", village, "Upper <Ford>")):
        path = write_vector(directory / f"{name}.gpkg", [geometry], area_dem.crs, name=[label])
        client.upload_layers(publication["project_id"], "zones", path)
    return publication


@pytest.fixture(scope="module")
def series(client, zoned):
    return run_file_job(client, f"/publications/{zoned['id']}/sheets", SERIES)


def test_each_sheet_has_the_title_block_and_every_action(zoned, series):
    pages = extract_pdf_pages(series[1].content)
    # The area is 6.5 × 5 km, and a sheet shows about 3.6 km each way.
    assert len(pages) == 4
    actions = [level["action"] for level in zoned["zoning"]["levels"]]
    for number, (name, text) in enumerate(zip(["A1", "A2", "B1", "B2"], pages, strict=True), 1):
        for expected in (f"Sheet {name} ({number} of 4)", "Valley #read(1)", "Version 1", "Ann", "Bo", *actions):
            assert expected in text
        assert "Enlarged from 1:25,000" in text
    for label in ("*Mill* road", "Upper <Ford>", "Roads", "Places"):
        assert label in pages[0]
        assert label not in pages[3]


def test_sheets_show_the_level_of_the_zoning_raster_at_random_cells(client, zoned, series, area_dem):
    codes = decode_raster(download_file(client, zoned, "zoning.tif"))
    rows, columns = np.random.default_rng(0).integers(codes.shape, size=(3000, 2)).T
    to_lonlat = Transformer.from_crs(area_dem.crs, 4326, always_xy=True)
    lonlat = to_lonlat.transform(*area_dem.transform @ (columns + 0.5, rows + 0.5))
    colors = np.array([ImageColor.getrgb(level["colour"]) for level in zoned["zoning"]["levels"]]) * 0.75 + 255 * 0.25
    printed_codes = np.zeros(len(rows), int)
    for sheet in read_sheets(series[1].content):
        x, y = sheet.from_lonlat(*lonlat)
        is_on_sheet = shapely.contains_xy(shapely.box(*sheet.box), x, y)
        pixels = sheet.read_background(x[is_on_sheet], y[is_on_sheet]).astype(float)
        # Shading multiplies the three channels by one factor, which leaves the direction of the colour unchanged.
        printed_codes[is_on_sheet] = 1 + (pixels @ (colors / np.linalg.norm(colors, axis=1)[:, None]).T).argmax(axis=1)
    assert set(codes[rows, columns]) >= {1, 3, 4}
    assert np.array_equal(printed_codes, codes[rows, columns])


def test_sheets_are_listed_and_a_repeated_request_returns_the_same_job(client, zoned, series):
    path = f"/publications/{zoned['id']}/sheets"
    assert client.request_json("POST", path, SERIES)["job_id"] == series[0]
    (listed,) = client.get_json(path)
    assert listed.items() >= (SERIES | {"job_id": series[0], "status": "successful", "sheet_count": 4}).items()


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        ({"paper": "A4", "scale": 1000}, 413, "past_limit"),
        ({"paper": "B5"}, 422, "invalid_request"),
        ({"bounds": [10, 10, 9, 11]}, 422, "invalid_request"),
        ({"bounds": [10, 10, 11, 11]}, 422, "bounds_off_the_map"),
        ({"layers": [str(uuid.UUID(int=1))]}, 404, "no_such_layer"),
    ],
)
def test_invalid_sheets_are_refused_without_a_job(client, zoned, body, status, code):
    assert_problem(client.post(f"/publications/{zoned['id']}/sheets", json=body), status, code)


def test_withdrawing_a_publication_deletes_its_sheets(client, run, zoned):
    publication = publish_run(client, run)
    job_id, response = run_file_job(client, f"/publications/{publication['id']}/sheets", {"paper": "A4", "layers": []})
    (text,) = extract_pdf_pages(response.content)
    assert "Upper" not in text
    client.delete(f"/publications/{publication['id']}").raise_for_status()
    assert_problem(client.get(f"/jobs/{job_id}/file"), 410, "source_deleted")


def test_figures_have_a_lettered_panel_for_each_factor_and_count_the_landslides(client, published_study):
    path = f"/studies/{published_study['id']}/figures"
    (run,) = published_study["runs"]
    expected_texts = {
        "inventory": [f"Landslides ({published_study['landslides']['used']})", "Landslides not used"],
        "factors": ["(a) Elevation (m)", "(b) Slope (°)", "(d) lithology"],
        "maps": [f"AUC {run['metrics']['auc']:.3f}", "very high", "not assessed"],
    }
    for subject, texts in expected_texts.items():
        (page,) = extract_pdf_pages(run_file_job(client, path, {"subject": subject})[1].content)
        assert [text for text in texts if text not in page] == []
    assert [figure["subject"] for figure in client.get_json(path)][:3] == ["maps", "factors", "inventory"]


def test_png_figure_has_300_pixels_to_the_inch(client, run):
    body = {"subject": "factors", "factors": ["slope"], "format": "png"}
    _, response = run_file_job(client, f"/studies/{run['study_id']}/figures", body)
    assert response.headers["content-type"] == "image/png"
    assert Image.open(io.BytesIO(response.content)).width == round(180 / 25.4 * 300)


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"subject": "factors", "factors": ["rainfall"]}, 422),
        ({"subject": "inventory", "factors": ["slope"]}, 422),
        ({"subject": "maps", "runs": [str(uuid.UUID(int=1))]}, 404),
    ],
)
def test_invalid_figure_is_refused(client, run, body, status):
    assert client.post(f"/studies/{run['study_id']}/figures", json=body).status_code == status
