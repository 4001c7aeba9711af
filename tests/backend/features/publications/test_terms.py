"""The default terms of a publication."""

import numpy as np
import pytest

from headscarp_backend.features.publications.terms import choose_largest_scale
from tests.support.projects import decode_raster


@pytest.mark.parametrize(("cell_size_meters", "expected"), [(0.05, 100), (10, 10_000), (30, 25_000), (32, 50_000)])
def test_largest_scale_prints_a_cell_about_one_millimeter_wide(cell_size_meters, expected):
    assert choose_largest_scale(cell_size_meters) == expected


def test_class_terms_become_the_wording_and_runout_of_the_zoning(publication):
    zoning = publication["zoning"]
    assert [level["action"] for level in zoning["levels"]] == ["Do 0.", "Ask.", "Do 2.", "Do 4."]
    assert zoning["runout"]["distal_angle"] == 25


def test_no_class_is_zoned_below_the_action_that_its_terms_give(client, published_run, publication):
    edges = [class_area["upper"] for class_area in client.get_json(f"/runs/{published_run['id']}")["class_areas"]]
    moderate_threshold, high_threshold = publication["zoning"]["index_thresholds"]
    assert moderate_threshold <= edges[0]
    assert high_threshold <= edges[2]


def test_run_with_cell_validation_is_zoned_by_the_curve_of_spatial_validation(client, project, area):
    client.upload_layers(project, "dem", area.dem)
    client.upload_layers(project, "inventory", area.inventory)
    settings = {
        "models": [{"name": "rf", "trees": 50}],
        "terrain": {"factors": ["elevation", "slope", "aspect", "relief"]},
    }
    runs, high_fractions = {}, {}
    for validation in "spatial", "cell":
        (runs[validation],) = client.wait_for_analysis(client.run_study(project, validation=validation, **settings))[
            "runs"
        ]
        rates = client.get_json(f"/runs/{runs[validation]['id']}")["rates"]
        high_fractions[validation] = np.interp(0.6, rates["prediction_rate"], rates["area_share"])
    assert high_fractions["cell"] < 0.8 * high_fractions["spatial"]

    job_id = client.request_json("POST", f"/runs/{runs['cell']['id']}/zoning-previews", {})["job_id"]
    _, threshold = client.get_job_result(job_id)["index_thresholds"]
    index = decode_raster(client.get(f"/runs/{runs['cell']['id']}/susceptibility.tif").raise_for_status().content)
    assert (index > threshold).mean() == pytest.approx(high_fractions["spatial"], abs=0.02)
