"""`If-Match` on changing requests, and `Allow` with 405."""

import http.client
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.support.accounts import add_project_member, create_cookie_client, create_signed_in_user
from tests.support.projects import assert_problem


@pytest.fixture
def member_path(server, client, project):
    member = add_project_member(client, project, create_signed_in_user(server, client).user, "viewer")
    return f"/members/{member['id']}"


def test_stale_etag_changes_nothing(client, member_path):
    condition = {"If-Match": client.get(member_path).headers["etag"]}
    assert client.patch(member_path, json={"role": "editor"}, headers=condition).status_code == 200
    assert_problem(client.patch(member_path, json={"role": "owner"}, headers=condition), 412, "precondition_failed")
    assert_problem(client.delete(member_path, headers=condition), 412, "precondition_failed")
    current = client.get(member_path)
    assert current.json()["role"] == "editor"
    assert client.delete(member_path, headers={"If-Match": f'"other", {current.headers["etag"]}'}).status_code == 204


def test_only_one_of_concurrent_changes_with_one_etag_succeeds(client, member_path):
    condition = {"If-Match": client.get(member_path).headers["etag"]}
    with ThreadPoolExecutor(6) as pool:
        responses = pool.map(lambda _: client.patch(member_path, json={"role": "editor"}, headers=condition), range(6))
    assert sorted(response.status_code for response in responses) == [200, *[412] * 5]


def test_request_whose_body_is_slow_does_not_block_other_changes(server, client, member_path):
    with closing(http.client.HTTPConnection(server.address.removeprefix("http://"))) as connection:
        body = b'{"role": "viewer"}'
        headers = {"Authorization": f"Bearer {client.key}", "If-Match": client.get(member_path).headers["etag"]}
        body_headers = {"Content-Type": "application/json", "Content-Length": str(len(body))}
        connection.request("PATCH", f"/api/v1{member_path}", body[:1], headers | body_headers)
        # These reads give the server time to handle the start of that request.
        for _ in range(10):
            client.get(member_path)
        assert client.patch(member_path, json={"role": "editor"}, headers=headers).status_code == 200
        connection.send(body[1:])
        assert connection.getresponse().status == 412


def test_access_is_checked_before_the_precondition(server, client, member_path):
    for caller, status in ((create_cookie_client(server), 401), (create_signed_in_user(server, client), 404)):
        assert caller.delete(member_path, headers={"If-Match": '"stale"'}).status_code == status
    assert client.delete(member_path, headers={"If-Match": "*"}).status_code == 204


def test_path_without_a_representation_is_compared_with_its_parent(client, study):
    path = f"/runs/{study['runs'][0]['id']}"
    for etag, status in (('"stale"', 412), (client.get(path).headers["etag"], 422)):
        assert client.put(f"{path}/classes", json={"count": 0}, headers={"If-Match": etag}).status_code == status


def test_repeated_request_with_an_idempotency_key_is_replayed(server, client, project):
    path = f"/projects/{project}/members"
    body = {"name": create_signed_in_user(server, client).user["name"], "role": "viewer"}
    headers = {"If-Match": client.get(path).headers["etag"], "Idempotency-Key": project}
    first, second = (client.post(path, json=body, headers=headers) for _ in range(2))
    assert (first.status_code, second.status_code, second.json()) == (201, 201, first.json())


def test_allow_lists_every_documented_method_of_a_path(server, client):
    for path, operations in client.get_json("/openapi.json")["paths"].items():
        response = client.request("TRACE", server.address + re.sub(r"\{[^}]+\}", "0", path))
        assert response.status_code == 405, path
        assert set(response.headers["allow"].split(", ")) - {"HEAD"} == set(map(str.upper, operations)) - {"HEAD"}, path
