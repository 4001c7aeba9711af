"""Every error response is a problem document with a stable code."""

import http.client
import json
import uuid

import pytest

from tests.support.files import make_ramp, write_raster
from tests.support.projects import assert_problem, count_project_rows


@pytest.mark.parametrize(
    "body", [{}, {"name": " "}, {"name": "a\0b"}, {"name": "\ud800"}, {"name": 5}, {"name": "a", "b": 1}]
)
def test_invalid_project_returns_422(client, body):
    response = client.post("/projects", content=json.dumps(body), headers={"Content-Type": "application/json"})
    assert_problem(response, 422, "invalid_request")


@pytest.mark.parametrize(
    ("settings", "expected_detail"),
    [
        ({"models": ["magic"]}, "'rf', "),
        ({"models": [{"name": "rf", "tree": 5}]}, "tree"),
        ({"intervals": [1]}, "greater than or equal to 2"),
        ({"intervals": [65]}, "less than or equal to 64"),
        ({"validation": "none"}, "'spatial', 'landslide', 'cell' or 'date'"),
        ({"validation": "paper"}, "needs a preset"),
        ({"preset": "ruijing"}, "'ruijin'"),
        ({"split_date": "2020-01-01"}, "needs the validation date"),
        ({"models": ["ahp_icm"]}, "an expert's"),
        ({"ahp": {"factors": ["a"], "matrix": [[1]]}}, "ahp_icm is not among the models"),
        ({"models": [{"name": "fr", "encoding": "none"}]}, "encoding"),
        ({"models": [{"name": "rf", "sweep": {"trees": 5}}]}, "a list of values"),
        ({"models": [{"name": "rf", "sweep": {"trees": list(range(1, 202))}}], "intervals": [4, 8]}, "402 runs"),
        ({"edges": {"slope": [5, 5]}}, "greater than the one before"),
        ({"classes": {"edges": [0.5]}}, "with the method edges"),
        ({"classes": {"method": "landslide_shares", "landslide_shares": [50, 80]}}, "between 0 and 1"),
        ({"models": [{"name": "svm", "c": 1000, "training_cells": 30_000}]}, "c times training_cells"),
        ({"sampling": {"ratio": 0}}, "ratio"),
        ({"seed": -1}, "seed"),
        ({"model": ["fr"]}, "model"),
    ],
)
def test_invalid_study_settings_error_names_the_field(client, project, settings, expected_detail):
    assert_problem(client.post(f"/projects/{project}/studies", json=settings), 422, "invalid_request", expected_detail)


@pytest.mark.parametrize(
    "fields",
    [{"crs": "EPSG:0"}, {"band": 0}, {"nodata": "nan?"}, {"encoding": "hex"}, {"kind": "x"}, {"colour": "red"}],
)
def test_invalid_upload_fields_return_422_and_store_nothing(client, resources, project, tmp_path, fields):
    response = client.post_layer_files(project, "factor", write_raster(tmp_path / "a.tif", make_ramp()), **fields)
    assert_problem(response, 422, "invalid_request", next(iter(fields)))
    assert count_project_rows(resources, project) == {}


def test_routing_parsing_and_size_errors_are_problem_documents(client, project):
    assert_problem(client.get("/nothing"), 404, "not_found")
    assert_problem(client.get(f"/runs/{uuid.uuid4()}"), 404, "not_found")
    assert_problem(client.get("/runs/7"), 404, "not_found")
    assert_problem(client.put("/projects"), 405, "method_not_allowed")
    assert_problem(
        client.post("/projects", content="{", headers={"Content-Type": "application/json"}), 422, "invalid_request"
    )
    assert_problem(client.post_layer_files(project, "factor"), 422, "no_files")
    assert_problem(client.post("/projects", json={"name": "a" * 2**21}), 413, "past_limit")


@pytest.mark.parametrize(("is_authenticated", "size", "status"), [(True, 21 * 2**30, 413), (False, 2**30, 401)])
def test_oversized_or_unauthenticated_upload_is_rejected_before_its_body(
    server, client, project, is_authenticated, size, status
):
    connection = http.client.HTTPConnection(server.address.removeprefix("http://"), timeout=10)
    headers = {"Content-Length": str(size), "Content-Type": "multipart/form-data; boundary=x"}
    if is_authenticated:
        headers["Authorization"] = f"Bearer {client.key}"
    connection.request("POST", f"/api/v1/projects/{project}/layers", headers=headers)
    assert connection.getresponse().status == status
    connection.close()
