"""The access check that concurrent requests for tiles and points share."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.accounts import (
    add_project_member,
    create_key_client,
    create_map_token,
    create_signed_in_user,
    get_status_with_map_token,
)
from tests.support.projects import execute_sql


def test_concurrent_callers_each_get_their_own_status_and_revocation_is_immediate(server, client, user, study, tile):
    member = add_project_member(client, study["project_id"], user.user, "viewer")
    key_client = create_key_client(server, client, "read")
    other_key_client = create_key_client(server, client, project_id=client.create_project())
    callers = client, user, key_client, create_signed_in_user(server, client), other_key_client
    point = f"/runs/{study['runs'][0]['id']}/point?lon=0&lat=0"
    paths = tile, point, f"/projects/{study['project_id']}/hillshade/0/0/0.png"

    def get_statuses():
        requests = [(caller, path) for path in paths * 3 for caller in callers]
        with ThreadPoolExecutor(len(requests)) as pool:
            return list(pool.map(lambda request: request[0].get(request[1]).status_code, requests))

    assert get_statuses() == [200, 200, 200, 404, 404] * 9
    client.request_json("DELETE", f"/members/{member['id']}")
    client.request_json("DELETE", f"/keys/{key_client.made['id']}")
    assert get_statuses() == [200, 404, 401, 404, 404] * 9


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE credentials SET is_suspended = true WHERE user_id = :user_id",
        "UPDATE credentials SET expires_at = now() WHERE user_id = :user_id",
        "UPDATE users SET is_disabled = true WHERE id = :user_id",
    ],
)
def test_login_and_map_token_that_are_not_in_force_get_401(server, client, resources, user, study, tile, statement):
    add_project_member(client, study["project_id"], user.user, "owner")
    token = create_map_token(user, study["project_id"])
    assert (user.get(tile).status_code, get_status_with_map_token(server, token, tile)) == (200, 200)
    execute_sql(resources, statement, user_id=user.user["id"])
    assert (user.get(tile).status_code, get_status_with_map_token(server, token, tile)) == (401, 401)
