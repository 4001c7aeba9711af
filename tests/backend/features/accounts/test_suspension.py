"""The account changes that suspend keys and map tokens, and their resumption."""

import pytest

from tests.support.accounts import (
    PASSWORD,
    add_project_member,
    create_cookie_client,
    create_key_client,
    create_map_token,
    extract_link_token,
    get_status_with_map_token,
)
from tests.support.projects import assert_problem

RESUME = {"is_suspended": False}


@pytest.fixture
def member(client, user, study):
    return add_project_member(client, study["project_id"], user.user, "editor")


@pytest.mark.parametrize(
    ("body", "expected_status", "expected_states"),
    [(None, 401, [True]), ({"revoke_keys": False}, 200, [False]), ({"revoke_keys": True}, 401, [])],
)
def test_password_reset_suspends_keys_and_tokens_by_default(
    server, client, user, member, study, tile, body, expected_status, expected_states
):
    key, token = create_key_client(server, user), create_map_token(user, study["project_id"])
    client.request_json("POST", f"/users/{user.user['id']}/password-reset", body)
    assert key.get(tile).status_code == get_status_with_map_token(server, token, tile) == expected_status
    assert [key["is_suspended"] for key in client.get_json(f"/keys?user_id={user.user['id']}")] == expected_states


def test_suspended_key_cannot_sign_in_or_resume_itself_but_its_user_can_resume_it(server, client, user):
    key = create_key_client(server, user)
    path = f"/keys/{key.made['id']}"
    link = client.request_json("POST", f"/users/{user.user['id']}/password-reset")["link"]
    assert_problem(key.patch(path, json=RESUME), 401, "not_signed_in", "suspended")
    assert_problem(create_cookie_client(server).post("/sign-in", json={"token": key.key}), 401, "bad_credentials")
    user.request_json("POST", "/sign-in", {"token": extract_link_token(link)})
    user.request_json("PATCH", path, RESUME)
    user.request_json("PUT", "/me/password", {"password": PASSWORD})
    assert key.get("/me").status_code == 200


def test_suspending_a_key_stops_everything_that_was_created_with_it(server, user):
    key = create_key_client(server, user)
    child_key, login = create_key_client(server, key), create_cookie_client(server)
    login.request_json("POST", "/sign-in", {"token": child_key.key})
    user.request_json("PATCH", f"/keys/{key.made['id']}", {"is_suspended": True})
    assert [caller.get("/me").status_code for caller in (key, child_key, login, user)] == [401, 401, 401, 200]


def test_demotion_to_viewer_suspends_map_tokens_until_an_owner_resumes_them(server, client, user, member, study, tile):
    token = create_map_token(user, study["project_id"])
    statuses = []
    for role in ("owner", "editor", "viewer"):
        client.request_json("PATCH", f"/members/{member['id']}", {"role": role})
        statuses.append(get_status_with_map_token(server, token, tile))
    assert statuses == [200, 200, 401]
    assert_problem(user.patch(f"/map-tokens/{token['id']}", json=RESUME), 403, "role_too_low")
    client.request_json("PATCH", f"/map-tokens/{token['id']}", RESUME)
    assert get_status_with_map_token(server, token, tile) == 200


def test_resetting_a_disabled_user_removes_the_password_and_offers_no_link(client, user):
    user.request_json("PUT", "/me/password", {"password": PASSWORD})
    client.request_json("PATCH", f"/users/{user.user['id']}", {"is_disabled": True})
    reset_user = client.request_json("POST", f"/users/{user.user['id']}/password-reset")
    assert (reset_user["link"], reset_user["has_password"]) == (None, False)
