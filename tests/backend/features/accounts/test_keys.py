"""API keys and map tokens."""

import re
from datetime import UTC, datetime, timedelta

from fastapi import Request
from sqlalchemy.event import listen

from headscarp_backend.features.accounts.audit_log import AuditRecorder
from headscarp_backend.features.accounts.authorization import Authorizer
from headscarp_backend.storage.orm import RunRecord
from tests.support.accounts import (
    PASSWORD,
    add_project_member,
    create_cookie_client,
    create_key_client,
    create_map_token,
    create_signed_in_user,
    get_status_with_map_token,
)
from tests.support.projects import assert_problem, execute_sql


def get_days_until_expiry(token):
    return round((datetime.fromisoformat(token["expires_at"]) - datetime.now(UTC)) / timedelta(days=1))


def log_in_with_key(server, key):
    (login := create_cookie_client(server)).request_json("POST", "/sign-in", {"token": key.key})
    return login


def test_key_create_prints_only_an_administrator_key_and_stores_its_hash(server, resources):
    output = server.run_command("key", "create", check=True).stdout
    assert re.fullmatch(r"\S{40,}\n", output)
    assert server.create_client(output.strip()).get_json("/me")["is_administrator"]
    assert output.strip() not in str(execute_sql(resources, "SELECT * FROM credentials"))


def test_new_key_defaults_to_read_scope_and_90_days_and_is_shown_once(user):
    response = user.post("/keys", json={"name": "Nightly"})
    created_key = response.json()
    assert (created_key["scope"], get_days_until_expiry(created_key), response.headers["cache-control"]) == (
        "read",
        90,
        "no-store",
    )
    del created_key["token"]
    assert (
        user.get_json("/keys") == [created_key] == [user.get_json(response.headers["location"].removeprefix("/api/v1"))]
    )
    for days in (0, 3651, 10**30, None):
        assert_problem(user.post("/keys", json={"name": "Endless", "days": days}), 422, "invalid_request")


def test_expired_or_revoked_key_returns_401(server, resources, user):
    expired, revoked, valid = (create_key_client(server, user) for _ in range(3))
    execute_sql(resources, "UPDATE credentials SET expires_at = now() WHERE id = :id", id=expired.made["id"])
    revoked.request_json("DELETE", f"/keys/{revoked.made['id']}")
    assert [key.get("/me").status_code for key in (expired, revoked, valid)] == [401, 401, 200]
    assert [key["id"] for key in user.get_json("/keys")] == [valid.made["id"]]


def test_write_key_is_limited_to_editor_role(server, user, area):
    key = create_key_client(server, user, "write")
    project = key.create_project()
    assert key.upload_layers(project, "inventory", area.inventory)[0]["status"] == "ready"
    assert [caller.get_json(f"/projects/{project}")["role"] for caller in (user, key)] == ["owner", "editor"]
    for method, path in (
        ("DELETE", f"/projects/{project}"),
        ("POST", f"/projects/{project}/members"),
        ("POST", "/keys"),
    ):
        assert_problem(key.request(method, path, json={}), 403, "scope_too_narrow", "full")


def test_key_for_invisible_project_returns_404(user, project):
    assert_problem(user.post("/keys", json={"name": "Other project", "project_id": project}), 404, "not_found")


def test_login_from_key_inherits_its_limits(server, user):
    project, _ = user.create_project(), user.create_project()
    login = log_in_with_key(server, create_key_client(server, user, "read", project_id=project))
    assert [(row["id"], row["role"]) for row in login.get_json("/projects")] == [(project, "viewer")]
    for path in ("/keys", f"/projects/{project}/map-tokens"):
        assert_problem(login.post(path, json={"name": "More"}), 403, "scope_too_narrow")


def test_derived_credentials_expire_and_are_revoked_with_their_parent_key(server, client, resources, user, study, tile):
    add_project_member(client, study["project_id"], user.user, "editor")
    first = create_key_client(server, user, days=2)
    login = log_in_with_key(server, first)
    child = create_key_client(server, login, days=3650)
    grandchild = create_key_client(server, child, days=3650)
    token = create_map_token(grandchild, study["project_id"], days=3650)
    expiry_query = "SELECT DISTINCT expires_at FROM credentials WHERE user_id = :id AND parent_id IS NOT NULL"
    assert execute_sql(resources, expiry_query, id=user.user["id"]) == [
        (datetime.fromisoformat(first.made["expires_at"]),)
    ]
    assert get_status_with_map_token(server, token, tile) == 200

    user.request_json("DELETE", f"/keys/{first.made['id']}")
    assert [caller.get("/me").status_code for caller in (login, child, grandchild, user)] == [401, 401, 401, 200]
    assert get_status_with_map_token(server, token, tile) == 401


def test_expiring_key_cannot_create_permanent_access(server, client, user):
    key = create_key_client(server, create_signed_in_user(server, client, is_administrator=True), days=1)
    requests = [
        ("PUT", "/me/password", {"password": PASSWORD}),
        ("POST", "/users", {"name": "Back door", "password": PASSWORD}),
        ("POST", f"/users/{user.user['id']}/password-reset", {}),
        ("PATCH", f"/users/{user.user['id']}", {"is_administrator": True}),
    ]
    for caller in (key, log_in_with_key(server, key)):
        assert caller.get("/users").status_code == 200
        for method, path, body in requests:
            assert_problem(caller.request(method, path, json=body), 403, "scope_too_narrow", "no expiry")


def test_map_token_works_until_expired_or_revoked_by_creator_or_owner(server, client, resources, user, study, tile):
    project, colleague = study["project_id"], create_signed_in_user(server, client)
    for caller in (user, colleague):
        add_project_member(client, project, caller.user, "editor")
    tokens = [create_map_token(user, project) for _ in range(4)]
    assert get_days_until_expiry(tokens[0]) == 365
    assert colleague.get_json(f"/projects/{project}/map-tokens") == []
    assert_problem(colleague.delete(f"/map-tokens/{tokens[0]['id']}"), 403, "role_too_low")
    user.request_json("DELETE", f"/map-tokens/{tokens[1]['id']}")
    client.request_json("DELETE", f"/map-tokens/{tokens[2]['id']}")
    execute_sql(resources, "UPDATE credentials SET expires_at = now() WHERE id = :id", id=tokens[3]["id"])
    assert [get_status_with_map_token(server, token, tile) for token in tokens] == [200, 401, 401, 401]
    # A revoked token is rejected even with its creator's login cookie, so the creator sees what others see.
    assert user.get(tile, params={"token": tokens[1]["token"]}).status_code == 401


def test_authorizing_a_tile_request_takes_two_queries(resources, client, study):
    statements = []
    with resources.begin_transaction() as session:
        listen(session.connection(), "before_cursor_execute", lambda *event: statements.append(event[2]))
        request = Request({"type": "http", "method": "GET", "query_string": b""})
        run = Authorizer(request, session, client.key, AuditRecorder(session)).authorize_record(
            RunRecord, study["runs"][0]["id"]
        )
        assert (str(run.study_id), len(statements)) == (study["id"], 2)
