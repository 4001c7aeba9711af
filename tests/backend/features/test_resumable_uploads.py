"""The tus protocol, with an independent client."""

import hashlib
import socket
from base64 import b64encode

import httpx
import pytest
from tusclient.client import TusClient

from harness.server import wait_until
from headscarp.limits import MAX_UPLOAD_BYTES
from headscarp_backend.jobs.retention import delete_expired_records
from tests.support.accounts import add_project_member, create_cookie_client, create_signed_in_user
from tests.support.projects import assert_problem, execute_sql

TUS = {"Tus-Resumable": "1.0.0"}
PATCH_HEADERS = TUS | {"Content-Type": "application/offset+octet-stream"}


def post_upload(client, project, size, name="dem.tif"):
    headers = {"Upload-Length": str(size), "Upload-Metadata": f"filename {b64encode(name.encode()).decode()}".strip()}
    return client.post(f"/projects/{project}/uploads", headers=TUS | headers)


def create_upload(client, project, size):
    return post_upload(client, project, size).raise_for_status().headers["location"].removeprefix("/api/v1")


def send_bytes(client, path, offset, data):
    return client.patch(path, headers=PATCH_HEADERS | {"Upload-Offset": str(offset)}, content=data)


def get_offset(client, path):
    return int(client.head(path, headers=TUS).headers["upload-offset"])


def post_layer(client, project, *uploads):
    return client.post(f"/projects/{project}/layers", data={"role": "dem", "uploads": list(uploads)})


def test_independent_client_resumes_and_the_layer_has_the_same_bytes(server, client, resources, project, area):
    tus_client = TusClient(
        f"{server.address}/api/v1/projects/{project}/uploads", {"Authorization": f"Bearer {client.key}"}
    )
    first_attempt = tus_client.uploader(str(area.dem), chunk_size=7001, metadata={"filename": "高程.tif"})
    first_attempt.upload(stop_at=14002)
    assert_problem(post_layer(client, project, first_attempt.url), 422, "upload_incomplete", "14,002")
    second_attempt = tus_client.uploader(str(area.dem), chunk_size=50_000, url=first_attempt.url)
    assert second_attempt.offset == 14002
    second_attempt.upload()

    assert client.get_job_result(post_layer(client, project, first_attempt.url).json()["job_id"])["layer_ids"]
    files = execute_sql(resources, "SELECT name, sha256 FROM files WHERE project_id = :id", id=project)
    assert files == [("高程.tif", hashlib.sha256(area.dem.read_bytes()).hexdigest())]
    assert client.head(first_attempt.url, headers=TUS).status_code == 404


def test_bytes_before_a_dropped_connection_are_kept(server, client, project):
    path = create_upload(client, project, 9 * 2**20)
    address = httpx.URL(server.address)
    headers = PATCH_HEADERS | {"Host": "localhost", "Authorization": f"Bearer {client.key}", "Upload-Offset": 0}
    lines = [f"PATCH /api/v1{path} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items())]
    with socket.create_connection((address.host, address.port)) as connection:
        connection.sendall("\r\n".join([*lines, f"Content-Length: {9 * 2**20}", "", ""]).encode() + bytes(5 * 2**20))
        wait_until(lambda: get_offset(client, path), "the first chunk")
    offset = wait_until(lambda: (offset := get_offset(client, path)) > 4 * 2**20 and offset, "the rest")
    assert offset <= 5 * 2**20
    assert send_bytes(client, path, offset, bytes(9 * 2**20 - offset)).headers["upload-offset"] == str(9 * 2**20)


def test_invalid_requests_store_nothing(client, project):
    path = create_upload(client, project, 10)
    assert_problem(send_bytes(client, path, 3, b"abc"), 409, "wrong_offset")
    assert_problem(send_bytes(client, path, 0, bytes(11)), 413, "past_limit")
    assert client.patch(path, headers=TUS | {"Upload-Offset": "0"}, content=b"abc").status_code == 415
    unversioned = client.head(path)
    assert (unversioned.status_code, unversioned.headers["tus-version"]) == (412, "1.0.0")
    assert_problem(post_upload(client, project, MAX_UPLOAD_BYTES + 1), 413, "past_limit")
    assert_problem(post_upload(client, project, 1, name=""), 422, "invalid_request", "filename")
    assert get_offset(client, path) == 0


def test_rejected_form_keeps_its_upload(client, project):
    path = create_upload(client, project, 3)
    send_bytes(client, path, 0, b"abc")
    assert client.post(f"/projects/{project}/layers", data={"role": "unknown", "uploads": path}).status_code == 422
    assert_problem(post_layer(client, project, path, path), 422, "repeated_file")
    assert get_offset(client, path) == 3


def test_upload_needs_an_editor_and_belongs_to_its_sender(server, client, project):
    user = create_signed_in_user(server, client)
    assert post_upload(create_cookie_client(server), project, 1).status_code == 401
    assert post_upload(user, project, 1).status_code == 404
    member = add_project_member(client, project, user.user, "editor")
    path = create_upload(user, project, 1)
    assert send_bytes(client, path, 0, b"a").status_code == post_layer(client, project, path).status_code == 404
    client.request_json("PATCH", f"/members/{member['id']}", {"role": "viewer"})
    assert post_upload(user, project, 1).status_code == send_bytes(user, path, 0, b"a").status_code == 403


@pytest.mark.parametrize("ending", ["termination", "expiration"])
def test_ended_upload_leaves_no_bytes(client, resources, project, ending):
    assert ending in client.options(f"/projects/{project}/uploads").headers["tus-extension"]
    path = create_upload(client, project, 10)
    send_bytes(client, path, 0, b"abc")
    upload_id = path.rpartition("/")[2]
    if ending == "termination":
        assert client.delete(path, headers=TUS).status_code == 204
    else:
        execute_sql(resources, "UPDATE resumable_uploads SET expires_at = now() WHERE id = :id", id=upload_id)
        delete_expired_records(resources)
    assert not execute_sql(resources, "SELECT 1 FROM resumable_upload_chunks WHERE upload_id = :id", id=upload_id)
