"""Restore the backup that each release wrote, and compare today's results and interface with that release's.

`make release-fixture` records a release. Never record one again to make a test pass: users' data cannot be recorded
again, so a failure here needs a migration or a reader for the earlier format.
"""

import copy
import gzip
import json

import httpx
import pytest

from harness.server import HEADSCARP_COMMAND, Server
from tests.releases.interface import describe_interface, find_incompatible_changes
from tests.releases.probes import (
    BACKUP_NAME,
    INTERFACE_NAME,
    RECORDING_NAME,
    RELEASES_DIRECTORY,
    find_differences,
    read_job_output,
    read_run,
    run_probe,
)

# Stored values are exact. Those derived on reading, such as bounds, are float64 and can differ in the last digits
# between versions of PROJ and NumPy.
STORED_TOLERANCE = 1e-9
# Models predict in float32, with about 7 digits, and the order of their sums depends on the processor's SIMD width.
COMPUTED_TOLERANCE = 1e-5

RELEASE_DIRECTORIES = sorted(path.parent for path in RELEASES_DIRECTORY.glob(f"*/{BACKUP_NAME}"))


def upgrade_record(record):
    """Apply the changelog's upgrade steps to `record`, which is any object of a recording."""
    # The key of the project's hillshade has eight digits for each DEM, and a scenario's DEM no longer counts.
    if isinstance(record.get("hillshade"), str):
        record["hillshade"] = record["hillshade"][:8]
    if {"method", "baseline", "contributions"} <= record.keys() and "intercept" not in record:
        record["contributions"].sort(key=lambda contribution: contribution["factor"])
        if record["method"] != "shapley":
            record["intercept"] = record.pop("baseline")
            for contribution in record["contributions"]:
                contribution["term"] = contribution.pop("contribution")
    return record


@pytest.fixture(scope="module", params=RELEASE_DIRECTORIES, ids=lambda directory: directory.name)
def release_directory(request):
    return request.param


@pytest.fixture(scope="module")
def recording(release_directory):
    return json.loads(gzip.decompress((release_directory / RECORDING_NAME).read_bytes()), object_hook=upgrade_record)


@pytest.fixture(scope="module")
def restored_server(release_directory, tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("release") / "data")
    process = server.run_command("restore", str(release_directory / BACKUP_NAME))
    assert process.returncode == 0, process.stderr
    server.run_command("key", "resume", "--restored", check=True)
    with server:
        yield server


@pytest.fixture(scope="module")
def restored_client(restored_server, recording):
    with restored_server.create_client(recording["accounts"]["administrator_key"]) as client:
        yield client


@pytest.fixture(scope="module")
def stored_differences(restored_client, recording):
    """The differences in each group of stored results. Tests that add jobs depend on this, so that it is read first."""
    return {
        group: compare_probes(restored_client, probes, STORED_TOLERANCE)
        for group, probes in recording["stored"].items()
    }


@pytest.fixture(scope="module")
def current_interface(restored_client):
    return describe_interface(restored_client, HEADSCARP_COMMAND[0])


@pytest.fixture
def anonymous_client(restored_client):
    headers = {"X-Requested-With": "test"}
    with httpx.Client(base_url=restored_client.base_url, headers=headers, timeout=300, trust_env=False) as client:
        yield client


def compare_probes(client, probes, tolerance):
    assert probes
    return [
        difference
        for probe in probes
        for difference in find_differences(probe["expected"], run_probe(client, probe), tolerance, f"{probe['path']} ")
    ]


def test_release_fixtures_are_present():
    assert RELEASES_DIRECTORY / "0.3.0" in RELEASE_DIRECTORIES


@pytest.mark.parametrize("group", ["responses", "files", "tiles", "points"])
def test_stored_results_match_recording(stored_differences, group):
    assert stored_differences[group] == []


@pytest.mark.usefixtures("stored_differences")
@pytest.mark.parametrize("group", ["explanations", "applications", "sites"])
def test_saved_models_and_publication_compute_recorded_values(restored_client, recording, group):
    assert compare_probes(restored_client, recording["computed"][group], COMPUTED_TOLERANCE) == []


def test_queued_jobs_finish_with_recorded_results(restored_client, recording):
    queue = recording["queue"]
    expected = {job["kind"]: job["expected"] for job in queue["jobs"]} | {"reclassed_run": queue["reclassed_run"]}
    actual = {job["kind"]: read_job_output(restored_client, job["id"], queue["points"]) for job in queue["jobs"]}
    # A publication now has a zoning's files besides those that it had.
    files = actual["publication"]["publication"]["files"]
    assert "zoning.tif" in files
    files[:] = [name for name in files if name in expected["publication"]["publication"]["files"]]
    # An audit now also says where its layer lies.
    audit_lines = actual["sites"]["result"]["audit"]["read"]
    expected_lines = expected["sites"]["result"]["audit"]["read"]
    audit_lines[:] = [line for line in audit_lines if "°" not in line or line in expected_lines]
    actual["reclassed_run"] = read_run(restored_client, queue["reclassed_run"]["id"], queue["points"])
    assert find_differences(expected, actual, COMPUTED_TOLERANCE) == []


@pytest.mark.usefixtures("stored_differences")
def test_only_publication_without_zoning_advises_a_new_version_and_compares_with_it(
    release_directory, restored_client, recording
):
    (old,) = restored_client.get_json(f"/projects/{recording['accounts']['project_id']}/publications")
    if release_directory.name != "0.3.0":
        assert (old["has_zoning"], old["upgrade_notice"]) == (True, None)
        return
    assert "A new version is safer" in old["upgrade_notice"]
    assert restored_client.post(f"/publications/{old['id']}/amendments").json()["code"] == "no_zoning"

    queued_job = next(job for job in recording["queue"]["jobs"] if job["kind"] == "publication")
    new = restored_client.get_json(
        f"/publications/{restored_client.get_job_result(queued_job['id'])['publication_id']}"
    )
    *_, old = restored_client.get_json(f"/projects/{new['project_id']}/publications")
    assert (old["has_zoning"], new["upgrade_notice"]) == (False, None)
    accepted = restored_client.request_json("POST", f"/publications/{new['id']}/changes", {"since": old["id"]})
    table = restored_client.get_job_result(accepted["job_id"])["table"]
    assert table == new["zoning"]["changes"]["table"]
    assert any(new_code > old_code == 1 for old_code, new_code, *_ in table["rows"])


def test_passwords_sign_in_with_recorded_member_roles(anonymous_client, recording):
    accounts = recording["accounts"]
    for user in accounts["users"]:
        anonymous_client.cookies.clear()
        anonymous_client.post("/sign-in", json={"name": user["name"], "password": user["password"]}).raise_for_status()
        projects = anonymous_client.get("/projects").raise_for_status().json()
        assert [(project["id"], project["role"]) for project in projects] == [(accounts["project_id"], user["role"])]


def test_keys_keep_their_user_scope_and_project(restored_server, recording):
    for key in recording["accounts"]["keys"]:
        with restored_server.create_client(key["token"]) as client:
            assert find_differences(key["me"], client.get_json("/me"), 0) == []


def test_revoked_key_returns_401(restored_server, recording):
    with restored_server.create_client(recording["accounts"]["revoked_key"]) as client:
        assert client.get("/me").status_code == 401


def test_map_token_downloads_map(anonymous_client, restored_client, recording):
    path, token = recording["accounts"]["map_path"], recording["accounts"]["map_token"]
    assert anonymous_client.get(path).status_code == 401
    response = anonymous_client.get(path, params={"token": token}).raise_for_status()
    assert response.content == restored_client.get(path).content


def test_interface_is_compatible_with_release(release_directory, current_interface):
    recorded = json.loads((release_directory / INTERFACE_NAME).read_text())
    assert find_incompatible_changes(recorded, current_interface) == []


def test_interface_comparison_reports_renames_and_required_inputs_but_not_additions(current_interface):
    changed = copy.deepcopy(current_interface)
    changed["operation read_run"] = changed.pop("operation get_run")
    changed["command headscarp serve"]["option --listen"] = changed["command headscarp serve"].pop("option --host")
    changed["schema Changes"] |= {"field dem": True, "field reason": True, "field comment": False}
    assert sorted(find_incompatible_changes(current_interface, changed)) == [
        "command headscarp serve: option --host is missing",
        "operation get_run is missing",
        "schema Changes: field dem became required",
        "schema Changes: field reason became required",
    ]


def test_response_comparison_reports_changed_and_missing_values_but_not_additions():
    expected = {"auc": 0.8, "share": 0.5, "name": "low", "rows": [1, 2], "edges": [0.25]}
    actual = {"auc": 0.8000001, "share": 0.5001, "rows": [1], "edges": [None], "added": 1}
    assert find_differences(expected, actual, COMPUTED_TOLERANCE) == [
        "/name is missing",
        "/share: expected 0.5, got 0.5001",
        "/rows: expected 2 items, got 1",
        "/edges/0: expected 0.25, got None",
    ]
