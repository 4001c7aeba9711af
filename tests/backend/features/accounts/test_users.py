"""Administration of users."""

from tests.support.accounts import (
    PASSWORD,
    add_project_member,
    create_cookie_client,
    create_key_client,
    create_map_token,
    create_signed_in_user,
    get_status_with_map_token,
)
from tests.support.projects import assert_problem


def test_disabled_user_loses_access_and_enabling_restores_keys_but_not_logins(server, client, user, study, tile):
    add_project_member(client, study["project_id"], user.user, "editor")
    user.request_json("PUT", "/me/password", {"password": PASSWORD})
    key, token = create_key_client(server, user), create_map_token(user, study["project_id"])

    def set_disabled_and_get_statuses(is_disabled):
        client.request_json("PATCH", f"/users/{user.user['id']}", {"is_disabled": is_disabled})
        sign_in_response = create_cookie_client(server).post(
            "/sign-in", json={"name": user.user["name"], "password": PASSWORD}
        )
        responses = user.get(tile), key.get(tile), sign_in_response
        return [response.status_code for response in responses], get_status_with_map_token(server, token, tile)

    assert set_disabled_and_get_statuses(True) == ([401, 401, 401], 401)
    assert set_disabled_and_get_statuses(False) == ([401, 200, 204], 200)


def test_demoted_administrator_loses_access_to_other_projects(server, client, project):
    administrator = create_signed_in_user(server, client, is_administrator=True)
    token, hillshade = create_map_token(administrator, project), f"/projects/{project}/hillshade/0/0/0.png"
    assert administrator.get_json(f"/projects/{project}")["role"] == "owner"
    assert get_status_with_map_token(server, token, hillshade) == 409
    client.request_json("PATCH", f"/users/{administrator.user['id']}", {"is_administrator": False})
    assert [administrator.get(path).status_code for path in (f"/projects/{project}", "/users")] == [404, 403]
    assert get_status_with_map_token(server, token, hillshade) == 401


def test_deleted_users_project_passes_to_its_other_owner(server, client, user):
    project, other_owner = user.create_project(), create_signed_in_user(server, client)
    add_project_member(user, project, other_owner.user, "owner")
    client.request_json("DELETE", f"/users/{user.user['id']}")
    assert user.get("/me").status_code == 401
    assert other_owner.get_json(f"/projects/{project}")["owner_id"] == other_owner.user["id"]


def test_administrator_can_reset_or_delete_themselves(server, client):
    reset_user, deleted_user = (create_signed_in_user(server, client, is_administrator=True) for _ in range(2))
    assert reset_user.request_json("POST", f"/users/{reset_user.user['id']}/password-reset", {"revoke_keys": True})[
        "link"
    ]
    deleted_user.request_json("DELETE", f"/users/{deleted_user.user['id']}")
    assert [caller.get("/me").status_code for caller in (reset_user, deleted_user)] == [401, 401]


def test_default_administrator_cannot_be_disabled_demoted_or_deleted(client):
    path = f"/users/{client.get_json('/me')['id']}"
    for method, body in (("PATCH", {"is_disabled": True}), ("PATCH", {"is_administrator": False}), ("DELETE", None)):
        assert_problem(client.request(method, path, json=body), 409, "first_user")


def test_user_names_are_unique_case_insensitively(client):
    assert_problem(client.post("/users", json={"name": " Administrator "}), 409, "name_taken")


def test_administrator_can_list_and_revoke_any_key(server, client, user):
    key = create_key_client(server, user)
    (listed_key,) = client.get_json(f"/keys?user_id={user.user['id']}")
    client.request_json("DELETE", f"/keys/{listed_key['id']}")
    assert key.get("/me").status_code == 401
