"""Project members and their roles."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

from tests.support.accounts import (
    add_project_member,
    create_key_client,
    create_map_token,
    create_signed_in_user,
    get_status_with_map_token,
    make_unique_name,
)
from tests.support.projects import assert_problem, get_study_center


def test_project_is_private_until_shared_and_roles_are_cumulative(server, client, user, area):
    owner = create_signed_in_user(server, client)
    path = f"/projects/{(project := owner.create_project())}"
    assert (user.get_json("/projects"), user.get(path).status_code) == ([], 404)
    member = f"/members/{add_project_member(owner, project, user.user, 'viewer')['id']}"
    assert [row["role"] for row in user.get_json("/projects")] == ["viewer"]
    assert_problem(user.post_layer_files(project, "inventory", area.inventory), 403, "role_too_low", "editor")

    owner.request_json("PATCH", member, {"role": "editor"})
    user.request_json("DELETE", f"/layers/{user.upload_layers(project, 'inventory', area.inventory)[0]['id']}")
    for method, target in (("DELETE", path), ("POST", f"{path}/members"), ("PATCH", member), ("DELETE", member)):
        assert_problem(user.request(method, target, json={"role": "owner"}), 403, "role_too_low", "owner")

    owner.request_json("PATCH", member, {"role": "owner"})
    user.request_json("DELETE", path)
    assert owner.get_json("/projects") == []


def test_adding_unknown_user_or_existing_member_is_rejected(user):
    path = f"/projects/{user.create_project()}/members"
    assert_problem(user.post(path, json={"name": make_unique_name("no one"), "role": "viewer"}), 422, "no_such_user")
    assert_problem(user.post(path, json={"name": user.user["name"].upper(), "role": "viewer"}), 409, "already_member")


def test_project_keeps_an_owner_when_two_are_removed_concurrently(server, client, user):
    project = user.create_project()
    (first,) = user.get_json(f"/projects/{project}/members")
    assert_problem(user.patch(f"/members/{first['id']}", json={"role": "editor"}), 409, "last_owner")
    assert_problem(client.delete(f"/users/{user.user['id']}"), 409, "last_owner", "A project")
    second = add_project_member(user, project, create_signed_in_user(server, client).user, "owner")
    with ThreadPoolExecutor(2) as pool:
        statuses = pool.map(lambda member: client.delete(f"/members/{member['id']}").status_code, (first, second))
    assert sorted(statuses) == [204, 409]
    (remaining_member,) = client.get_json(f"/projects/{project}/members")
    assert client.get_json(f"/projects/{project}")["owner_id"] == remaining_member["user_id"]


def test_removed_member_loses_access_and_project_tokens_stay_revoked(server, client, user, study, tile):
    project = study["project_id"]
    member = add_project_member(client, project, user.user, "editor")
    key, project_key = create_key_client(server, user), create_key_client(server, user, project_id=project)
    token = create_map_token(user, project)

    def get_statuses():
        return [
            *(caller.get(tile).status_code for caller in (user, key, project_key)),
            get_status_with_map_token(server, token, tile),
        ]

    assert get_statuses() == [200, 200, 200, 200]
    client.request_json("DELETE", f"/members/{member['id']}")
    assert get_statuses() == [404, 404, 401, 401]
    add_project_member(client, project, user.user, "viewer")
    assert get_statuses() == [200, 200, 401, 401]


def test_upload_is_discarded_if_member_is_removed_before_it_completes(server, client, user, project):
    member, key = add_project_member(client, project, user.user, "editor"), create_key_client(server, user)
    files = {"files": ("a.gpkg", b"contents")}
    upload = key.build_request("POST", f"/projects/{project}/layers", data={"role": "inventory"}, files=files)
    with closing(HTTPConnection(upload.url.host, upload.url.port, timeout=120)) as connection:
        connection.request("POST", upload.url.path, headers={**upload.headers, "Expect": "100-continue"})
        # The server requests the body only after it has authorised the caller.
        assert connection.sock.recv(100).startswith(b"HTTP/1.1 100")
        client.request_json("DELETE", f"/members/{member['id']}")
        connection.send(upload.read())
        assert connection.getresponse().status == 404
    assert client.get_json(f"/projects/{project}/layers") == []


def test_viewer_can_cancel_only_their_own_jobs(client, user, study):
    add_project_member(client, study["project_id"], user.user, "viewer")
    path = f"/runs/{study['runs'][0]['id']}/explanations"
    viewer_job_id, other_job_id = (
        caller.request_json("POST", path, get_study_center(study))["job_id"] for caller in (user, client)
    )
    assert user.delete(f"/jobs/{viewer_job_id}").status_code == 200
    assert_problem(user.delete(f"/jobs/{other_job_id}"), 403, "role_too_low")
    client.wait_for_job(other_job_id)


def test_projects_are_paginated_and_filtered_by_name(user):
    for name in ("North valley", "100% south", "Far NORTH"):
        user.create_project(name)

    def list_names(**params):
        return [row["name"] for row in user.get("/projects", params=params).json()]

    assert (list_names(name="north"), list_names(name="%")) == (["Far NORTH", "North valley"], ["100% south"])
    assert list_names(limit=1, offset=1) == ["100% south"]
    assert user.get("/projects?name=north&limit=1").headers["x-total-count"] == "2"
