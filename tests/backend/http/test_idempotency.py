"""The `Idempotency-Key` header."""

import asyncio
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from itertools import pairwise

import httpx
import numpy as np
import pytest
from sqlalchemy import text

from harness.server import wait_until
from headscarp_backend.http.idempotency import RequestFingerprint
from tests.support.files import make_ramp, write_raster
from tests.support.projects import assert_problem, count_project_rows, execute_sql


@pytest.fixture
def key_header():
    return {"Idempotency-Key": str(uuid.uuid4())}


@pytest.fixture
def large_raster(tmp_path):
    """Return a GeoTIFF that exceeds the body limit of routes other than uploads."""
    return write_raster(tmp_path / "a.tif", np.random.default_rng(0).random((600, 600), np.float32)).read_bytes()


def post_upload(client, project, content, headers, name="a.tif", role="factor"):
    return client.post(
        f"/projects/{project}/layers", data={"role": role}, files={"files": (name, content)}, headers=headers
    )


def find_project_ids(client, name):
    return [project["id"] for project in client.get_json("/projects") if project["name"] == name]


def test_repeated_request_replays_the_response_and_creates_nothing(client, key_header):
    body = {"name": key_header["Idempotency-Key"]}
    first, second = (client.post("/projects", json=body, headers=key_header) for _ in range(2))
    assert (first.status_code, second.status_code, second.json()) == (201, 201, first.json())
    assert [response.headers.get("idempotent-replayed") for response in (first, second)] == [None, "true"]
    assert first.headers["location"] == second.headers["location"] == f"/api/v1/projects/{first.json()['id']}"
    assert find_project_ids(client, body["name"]) == [first.json()["id"]]
    assert_problem(client.post("/projects", json={"name": "Other"}, headers=key_header), 422, "idempotency_key_reused")
    assert_problem(client.post("/projects", json=body, headers={"Idempotency-Key": "k" * 256}), 422, "invalid_request")


def test_upload_is_replayed_only_for_identical_files_fields_and_project(
    client, resources, project, large_raster, key_header
):
    first = post_upload(client, project, large_raster, key_header)
    assert first.headers["location"] == f"/api/v1/jobs/{first.json()['job_id']}"
    assert post_upload(client, project, large_raster, key_header).json() == first.json()
    for response in (
        post_upload(client, project, large_raster[:-1] + bytes([large_raster[-1] ^ 1]), key_header),
        post_upload(client, project, large_raster, key_header, name="b.tif"),
        post_upload(client, project, large_raster, key_header, role="dem"),
        post_upload(client, client.create_project(), large_raster, key_header),
    ):
        assert_problem(response, 422, "idempotency_key_reused")
    assert len(client.get_job_result(first.json()["job_id"])["layer_ids"]) == 1
    assert count_project_rows(resources, project) == {"layers": 1, "layer_versions": 1, "uploads": 1, "files": 1}


def send_concurrently(resources, send_request, request_count=4):
    """Block `request_count` requests before they can store a response, release them, and return the one job id."""
    blocked_count_query = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
    with ThreadPoolExecutor(request_count) as pool:
        with resources.begin_transaction() as session:
            session.execute(text("LOCK answered_requests IN SHARE MODE"))
            futures = [pool.submit(send_request) for _ in range(request_count)]
            wait_until(
                lambda: execute_sql(resources, blocked_count_query)[0][0] >= request_count, "the requests to block"
            )
        responses = [future.result() for future in futures]
    assert [response.status_code for response in responses] == [202] * request_count
    assert sum("idempotent-replayed" in response.headers for response in responses) == request_count - 1
    (job_id,) = {response.json()["job_id"] for response in responses}
    return job_id


def test_concurrent_requests_with_one_key_take_effect_once(client, resources, project, tmp_path, key_header):
    content = write_raster(tmp_path / "a.tif", make_ramp()).read_bytes()
    (layer,) = client.get_job_result(
        send_concurrently(resources, lambda: post_upload(client, project, content, key_header))
    )["layer_ids"]
    assert count_project_rows(resources, project)["uploads"] == 1
    # Without the key, the repeats would be rejected, because the first request starts an import of the layer.
    second_key_header = {"Idempotency-Key": str(uuid.uuid4())}
    client.get_job_result(
        send_concurrently(
            resources, lambda: client.patch(f"/layers/{layer}", json={"name": "b"}, headers=second_key_header)
        )
    )
    assert len(client.get_json(f"/projects/{project}/jobs")) == 2


def test_resource_and_response_are_stored_in_one_transaction(client, resources, key_header):
    project = client.post("/projects", json={"name": "One"}, headers=key_header).json()["id"]
    same_transaction_query = "SELECT 1 FROM answered_requests a JOIN projects p ON a.xmin = p.xmin WHERE p.id = :id"
    assert len(execute_sql(resources, same_transaction_query, id=project)) == 1


def test_rejected_request_does_not_consume_its_key(client, project, key_header):
    assert client.post(f"/projects/{project}/studies", headers=key_header).status_code == 409
    assert_problem(client.post("/projects", json={}, headers=key_header), 422, "invalid_request")
    assert client.post("/projects", json={"name": "Corrected"}, headers=key_header).status_code == 201


def test_idempotency_keys_are_scoped_to_a_user(client, key_header):
    name, password = key_header["Idempotency-Key"], "a long enough password"
    client.request_json("POST", "/users", {"name": name, "password": password})
    first = client.post("/projects", json={"name": "Same"}, headers=key_header)
    with httpx.Client(base_url=client.base_url, headers={"X-Requested-With": "test"}, trust_env=False) as other_user:
        assert other_user.post("/projects", json={"name": "Same"}, headers=key_header).status_code == 401
        other_user.post("/sign-in", json={"name": name, "password": password}, headers=key_header).raise_for_status()
        second = other_user.post("/projects", json={"name": "Same"}, headers=key_header)
    assert (second.status_code, second.json()["id"] == first.json()["id"]) == (201, False)


def test_secret_response_is_neither_stored_nor_created_twice(client, resources, key_header):
    body = {"name": key_header["Idempotency-Key"]}
    token = client.post("/keys", json=body, headers=key_header).json()["token"]
    assert not any(
        token.encode() in (body or b"") for (body,) in execute_sql(resources, "SELECT body FROM answered_requests")
    )
    assert_problem(client.post("/keys", json=body, headers=key_header), 409, "secret_not_kept")
    assert [key["name"] for key in client.get_json("/keys")].count(body["name"]) == 1


def test_stored_responses_expire_after_a_day(client, resources, key_header):
    first = client.post("/projects", json={"name": "Old"}, headers=key_header).json()
    execute_sql(resources, "UPDATE answered_requests SET created_at = now() - interval '25 hours'")
    client.post("/projects", json={"name": "New"}, headers={"Idempotency-Key": str(uuid.uuid4())})
    assert client.post("/projects", json={"name": "Old"}, headers=key_header).json()["id"] != first["id"]


def test_fingerprint_is_independent_of_boundary_and_chunking():
    rng = np.random.default_rng(0)

    def compute_fingerprint(parts):
        boundary = rng.bytes(rng.integers(4, 30)).hex().encode()
        body = boundary.join(parts)
        offsets = [0, *sorted(rng.integers(0, len(body), 40)), len(body)]
        chunks = [body[start:stop] for start, stop in pairwise(offsets)]

        async def receive_chunk():
            return {"type": "http.request", "body": chunks.pop(0), "more_body": bool(chunks)}

        headers = [(b"content-type", b"multipart/form-data; boundary=" + boundary)]
        scope = {"method": "POST", "path": "/", "query_string": b"", "headers": headers}
        return asyncio.run(RequestFingerprint(scope, receive_chunk, "key").compute_digest())

    bodies = [b"--", b"ab", b"c" * 90, b"--"], [b"--", b"a", b"b" + b"c" * 90, b"--"], [b"--", b"ab", b"c" * 90, b"-x"]
    digests_by_body = [{compute_fingerprint(parts) for _ in range(30)} for parts in bodies]
    assert [len(digests) for digests in digests_by_body] == [1, 1, 1]
    assert len(set.union(*digests_by_body)) == 3


def test_request_whose_body_never_arrives_times_out_without_effect(server, client, study, key_header):
    path = f"/studies/{study['id']}"
    headers = key_header | {
        "Authorization": f"Bearer {client.key}",
        "Content-Type": "text/plain",
        "Content-Length": "2",
    }
    with closing(HTTPConnection(server.address.removeprefix("http://"), timeout=60)) as connection:
        connection.request("POST", f"/api/v1{path}/analysis", headers=headers)
        assert connection.getresponse().status == 422
    assert client.get_json(path)["analysis_job_id"] == study["analysis_job_id"]
