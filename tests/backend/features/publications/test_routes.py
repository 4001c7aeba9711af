"""Publishing, immutability and withdrawal."""

import hashlib

import pytest

from tests.backend.features.publications.helpers import CLASSES, download_file
from tests.support.projects import assert_problem, get_study_center
from tests.support.publications import extract_pdf_pages, publish_run


@pytest.mark.parametrize(
    ("classes", "code"),
    [
        pytest.param(CLASSES[1:], "wrong_classes", id="too few"),
        pytest.param([terms | {"is_high": False} for terms in CLASSES], "invalid_request", id="none high"),
        pytest.param([*CLASSES[:4], CLASSES[3]], "invalid_request", id="duplicate name"),
    ],
)
def test_invalid_classes_return_422(client, published_run, classes, code):
    assert_problem(client.post(f"/runs/{published_run['id']}/publications", json={"classes": classes}), 422, code)


def test_publication_is_immutable_and_blocks_deletion_until_withdrawn(client, area):
    project = client.create_project()
    layers = client.upload_layers(project, "factor", area.factors["slope"])
    layers += client.upload_layers(project, "inventory", area.inventory)
    study = client.wait_for_analysis(client.run_study(project, models=["fr"]))
    (run,) = study["runs"]
    first = publish_run(client, run)
    first_path = f"/publications/{first['id']}"
    query = "?lon={lon}&lat={lat}".format(**get_study_center(study))

    def fetch_responses():
        return {
            # `map` holds the latest version number, which is expected to change.
            "site": client.get_json(f"{first_path}/site{query}") | {"map": None},
            "reasons": client.get_json(f"{first_path}/reasons{query}"),
            "files": [download_file(client, first, name) for name in first["files"]],
        }

    original_responses = fetch_responses()
    assert original_responses["site"]["flags"][-1]["code"] == "reach_not_checked"

    # Reclassifying the run and deleting its layers does not affect the first version.
    reclassification = client.request_json("PUT", f"/runs/{run['id']}/classes", {"method": "equal", "count": 2})
    client.get_job_result(reclassification["job_id"])
    for layer in layers:
        client.request_json("DELETE", f"/layers/{layer['id']}")
    second = publish_run(client, run)
    assert second["number"] == 2
    assert [published_class["is_high"] for published_class in second["classes"]] == [False, True]
    report_text = "".join(extract_pdf_pages(download_file(client, second, "report.pdf")))
    assert hashlib.sha256(area.inventory.read_bytes()).hexdigest() in report_text.replace(" ", "")
    assert fetch_responses() == original_responses
    assert client.get_json(first_path) == first | {"latest_number": 2, "current_id": second["id"]}
    protected_paths = f"/studies/{study['id']}", f"/projects/{project}"
    for path in protected_paths:
        assert_problem(client.delete(path), 409, "published", "version 1 and 2")

    # A withdrawn version returns 410, and its number is not reused.
    client.request_json("DELETE", f"/publications/{second['id']}")
    assert_problem(client.get(f"/publications/{second['id']}/site{query}"), 410, "withdrawn", "Version 2")
    assert client.get_json(first_path)["latest_number"] == 1
    assert client.get_json(f"/publications/{second['id']}/status")["current_id"] == first["id"]
    assert publish_run(client, run)["number"] == 3

    for publication in client.get_json(f"/projects/{project}/publications"):
        client.request_json("DELETE", f"/publications/{publication['id']}")
    for path in protected_paths:
        client.request_json("DELETE", path)
