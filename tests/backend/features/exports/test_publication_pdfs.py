"""A publication's report and site sheets say what its zoning says."""

import io

import numpy as np
import pytest
import shapely
from pypdf import PdfReader

from tests.backend.features.publications.helpers import (
    LENIENT_RULES,
    create_run,
    download_file,
    transform_cells_to_lonlat,
)
from tests.support.map_sheets import PageContent
from tests.support.projects import decode_raster
from tests.support.publications import extract_pdf_pages, publish_run

SECTION = {"heading": "Geology = *here*", "text": "First #paragraph.\n\nSecond $one$."}
RUNOUT_CAUSE = 8


@pytest.fixture(scope="module")
def amended(client, area, area_dem):
    """Publish a run with a section of text, and amend it with an override."""
    run = create_run(client, area)
    first = publish_run(client, run, rules=LENIENT_RULES, sections=[SECTION], nearby_metres=3000)
    override = {
        "geometry": transform_cells_to_lonlat(area_dem, shapely.box(100, 100, 130, 130)).__geo_interface__,
        "level": 4,
        "reason": "Open <cracks>",
        "author": "Ann",
        "date": "2026-05-01",
    }
    body = {"overrides": [override], "author": "Cy", "reviewer": "Bo"}
    result = client.get_job_result(
        client.request_json("POST", f"/publications/{first['id']}/amendments", body)["job_id"]
    )
    return client.get_json(f"/publications/{result['publication_id']}")


def test_first_page_of_the_report_summarizes_the_zoning(client, amended):
    summary = extract_pdf_pages(download_file(client, amended, "report.pdf"))[0]
    codes = decode_raster(download_file(client, amended, "zoning.tif"))
    for level in amended["zoning"]["levels"]:
        area_km2 = np.count_nonzero(codes == level["code"]) * 25**2 / 1e6
        assert f"{level['name']} {level['action']} {area_km2:.1f}" in summary
    for expected in ("Version 2", "amends version 1", "Prepared by Cy", "Reviewed by Bo", f"{amended['auc']:.2f}"):
        assert expected in summary


def test_report_has_the_text_overrides_and_changes_and_no_action_of_a_class(client, amended):
    text = " ".join(extract_pdf_pages(download_file(client, amended, "report.pdf"))[1:])
    for expected in (
        "Geology = *here* First #paragraph. Second $one$.",
        "high Open <cracks> Ann, 2026-05-01",
        "Changes since version 1",
        f"has {amended['landslides']} known landslides",
    ):
        assert expected in text
    assert amended["classes"][0]["action"] not in text


def request_site_sheet(client, publication, area_dem, row, column):
    point = transform_cells_to_lonlat(area_dem, shapely.Point(column + 0.5, row + 0.5))
    site = {"name": "Plot 12", "geometry": point.__geo_interface__}
    path = f"/publications/{publication['id']}/site"
    return client.request_json("POST", path, site), client.post(f"{path}.pdf", json=site).raise_for_status().content


def test_site_sheet_has_only_the_action_of_the_level_in_the_zoning_raster(client, amended, area_dem):
    codes = decode_raster(download_file(client, amended, "zoning.tif"))
    levels = amended["zoning"]["levels"]
    for level in levels:
        assessment, sheet = request_site_sheet(client, amended, area_dem, *np.argwhere(codes == level["code"])[7])
        (text,) = extract_pdf_pages(sheet)
        assert [other["code"] for other in levels if other["action"] in text] == [level["code"]]
        assert f"Governing cause: {assessment['zoning']['cause']['text']}" in text
        assert text.startswith("Plot 12")


def test_site_sheet_draws_the_runout_and_every_nearby_landslide(client, amended, area_dem):
    causes = decode_raster(download_file(client, amended, "zoning_causes.tif"))
    cells = np.argwhere(causes == RUNOUT_CAUSE)
    assessment, sheet = request_site_sheet(client, amended, area_dem, *cells[len(cells) // 2])
    (text,) = extract_pdf_pages(sheet)
    assert assessment["zoning"]["runout"]["text"] in text
    assert "Source of a possible landslide" in text

    content = PageContent(PdfReader(io.BytesIO(sheet)).pages[0])
    _, to_page = max(content.images, key=lambda image: abs(image[1].determinant))
    map_box = shapely.box(*to_page @ (0, 0), *to_page @ (1, 1)).buffer(-0.5)
    shape_count = sum(map_box.intersects(shapely.multipoints(path)) for path in content.paths)
    assert shape_count >= assessment["landslides_nearby"] > 40
