"""Request every operation in the OpenAPI schema, on existing records, as each kind of caller with limited access.

The patterns below are allowlists. An operation that matches none must be rejected, so a new route is covered as soon as
it is served, and a route that is meant to be less restricted has to be added here.
"""

import re
from types import SimpleNamespace

import pytest

from headscarp_backend.storage.orm import BaseRecord
from tests.support.accounts import (
    add_project_member,
    create_cookie_client,
    create_key_client,
    create_map_token,
    create_signed_in_user,
)
from tests.support.projects import create_populated_project, execute_sql, get_study_center
from tests.support.publications import publish_run

PUBLIC_ROUTES = r"GET /health|POST /sign-in"
PUBLIC_PUBLICATION_ROUTES = r"GET /publications/\{\w+\}(/(?!sheets|checks).*)?|POST /publications/\{\w+\}/site(\.pdf)?"
CURRENT_VERSION_ROUTES = r"GET /projects/\{\w+\}/publications/current(/.*)?"
MAP_TOKEN_ROUTES = (
    r"GET /runs/\{\w+\}/(tiles/.*|.*\.tif|tilejson\.json|wmts\.xml|stac\.json)"
    r"|GET /projects/\{\w+\}/(hillshade|publications/current)/.*|GET /publications/\{\w+\}/(tiles|hillshade|files)/.*"
    r"|GET /publications/\{\w+\}/(features.*|tilejson\.json|wmts\.xml|stac\.json|legend\.png)"
)
QUERY_ROUTES = (
    r"POST /runs/\{\w+\}/(explanations|points|exports)"
    r"|POST /publications/\{\w+\}/(site|site\.pdf|checks|changes|sheets)"
    r"|POST /studies/\{\w+\}/(factor-maps|density-maps|figures)|POST /sign-out|POST /tools/.*"
)
ADMINISTRATOR_ROUTES = r"\w+ /users(/.*)?"
NON_EXPIRING_CREDENTIAL_ROUTES = r"PUT /me/password"
ACCOUNT_ROUTES = r"\w+ /keys(/.*)?|GET /events|PUT /me/password"

UNAUTHENTICATED = 401, "not_signed_in"
NOT_FOUND = 404, "not_found"
PERMITTED = "permitted"


@pytest.fixture(scope="module")
def records(server, client, area):
    """Create a project whose owner is not an administrator, with a record for every path parameter."""
    owner = create_signed_in_user(server, client, "owner")
    project = create_populated_project(owner, area)
    study = owner.wait_for_analysis(owner.run_study(project, models=["fr"]))
    viewer = create_signed_in_user(server, client, "viewer")
    values = {
        "project_id": project,
        "study_id": study["id"],
        "job_id": study["job_id"],
        "run_id": study["runs"][0]["id"],
        "layer_id": owner.get_json(f"/projects/{project}/layers")[0]["id"],
        "member_id": add_project_member(owner, project, viewer.user, "viewer")["id"],
        "map_token_id": (map_token := create_map_token(owner, project))["id"],
        "key_id": create_key_client(server, owner).made["id"],
        "publication_id": publish_run(owner, study["runs"][0])["id"],
        "user_id": owner.user["id"],
        "name": "scores",
        "file_name": "classes.tif",
        "resource": "tilejson.json",
        "zone_number": 1,
        "extension": "csv",
        "map_name": "applicability",
        "z": 0,
        "x": 0,
        "y": 0,
    }
    paths = {path.removeprefix("/api/v1"): item for path, item in client.get_json("/openapi.json")["paths"].items()}
    unknown_parameters = {name for path in paths for name in re.findall(r"\{(\w+)\}", path)} - set(values)
    assert not unknown_parameters, "Add a valid value for each new path parameter to `values`."
    routes = {f"{method.upper()} {path}": path.format(**values) for path, item in paths.items() for method in item}
    assert len(routes) > 50
    return SimpleNamespace(
        study=study, owner=owner, viewer=viewer, map_token=map_token["token"], routes=routes, **values
    )


def snapshot_tables(resources, project, excluded_tables=()):
    """Return every row of `project` and of the account tables, by table name, without `excluded_tables`."""
    rows = {}
    for table in BaseRecord.metadata.tables.values():
        condition = "project_id = :id" if "project_id" in table.c else "false"
        if table.name in ("projects", "users", "credentials", "members", "events"):
            condition = "true"
        if table.name not in excluded_tables:
            statement = f"SELECT CAST(t AS text) FROM {table.name} t WHERE {condition} ORDER BY 1"
            rows[table.name] = execute_sql(resources, statement, id=project)
    return rows


def matches_any(route, *patterns):
    return any(re.fullmatch(pattern, route) for pattern in patterns)


def get_outcome(response):
    """Return the status and error code of `response` if it was rejected or failed, and otherwise `PERMITTED`.

    A request that passes the access checks may still fail validation, since its body is empty.
    """
    code = response.json()["code"] if response.is_error else None
    is_rejected = response.status_code in (401, 403) or response.is_server_error or code == "not_found"
    return (response.status_code, code) if is_rejected else PERMITTED


def assert_route_outcomes(resources, records, caller, get_expected_outcome, **params):
    """Request every route as `caller`, and check its outcome and that the database is unchanged.

    The requests that must be rejected are sent first. The permitted ones may add jobs and their files.
    """
    expected_outcomes = {route: get_expected_outcome(route) for route in records.routes}
    for is_permitted, excluded_tables in ((False, ()), (True, ("jobs", "files"))):
        snapshot = snapshot_tables(resources, records.project_id, excluded_tables)
        expected = {
            route: outcome for route, outcome in expected_outcomes.items() if (outcome == PERMITTED) == is_permitted
        }
        actual = {
            route: get_outcome(caller.request(route.split()[0], records.routes[route], json={}, params=params))
            for route in expected
        }
        assert actual == expected
        assert snapshot_tables(resources, records.project_id, excluded_tables) == snapshot
    # A job that is still running would change the next test's snapshot.
    for job in records.owner.get_json(f"/projects/{records.project_id}/jobs"):
        if job["status"] in ("accepted", "running"):
            records.owner.wait_for_job(job["id"])


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer wrong"}], ids=["no key", "invalid key"])
def test_unauthenticated_request_returns_401(server, resources, records, headers):
    anonymous_client = create_cookie_client(server, **headers)
    assert_route_outcomes(
        resources,
        records,
        anonymous_client,
        lambda route: PERMITTED if matches_any(route, PUBLIC_ROUTES) else UNAUTHENTICATED,
    )


def test_public_publication_is_the_only_resource_open_without_authentication(server, resources, records):
    def get_expected_outcome(route):
        is_open = matches_any(route, PUBLIC_ROUTES, PUBLIC_PUBLICATION_ROUTES, CURRENT_VERSION_ROUTES)
        return PERMITTED if is_open else UNAUTHENTICATED

    path = f"/publications/{records.publication_id}"
    records.owner.request_json("PATCH", path, {"is_public": True})
    try:
        assert_route_outcomes(resources, records, create_cookie_client(server), get_expected_outcome)
        assert create_cookie_client(server).get(f"{path}/tiles/0/0/0.png").headers["access-control-allow-origin"] == "*"
    finally:
        records.owner.request_json("PATCH", path, {"is_public": False})
    assert "access-control-allow-origin" not in records.owner.get(f"{path}/tiles/0/0/0.png").headers


def test_changing_visibility_and_withdrawing_require_an_owner_and_are_audited(server, client, records):
    editor = create_signed_in_user(server, client, "editor")
    add_project_member(records.owner, records.project_id, editor.user, "editor")
    publication = publish_run(editor, records.study["runs"][0], title="Second map")["id"]
    path = f"/publications/{publication}"
    location = get_study_center(records.study)
    for method in ("PATCH", "DELETE"):
        assert get_outcome(editor.request(method, path, json={"is_public": True})) == (403, "role_too_low")
    assert get_outcome(create_cookie_client(server).get(path)) == UNAUTHENTICATED
    records.owner.request_json("PATCH", path, {"is_public": True})
    records.owner.request_json("DELETE", path)

    site = {"geometry": {"type": "Point", "coordinates": [location["lon"], location["lat"]]}}
    for route, url in records.routes.items():
        if matches_any(route, PUBLIC_PUBLICATION_ROUTES):
            url = url.replace(records.publication_id, publication)
            response = create_cookie_client(server).request(route.split()[0], url, params=location, json=site)
            # An open page polls the status to learn of the withdrawal.
            assert response.status_code == (200 if route.endswith("/status") else 410), route
    events = records.viewer.get_json(f"/projects/{records.project_id}/events?limit=3")
    assert [(event["user_id"], event["action"], event["subject"].partition(" with")[0]) for event in events] == [
        (records.user_id, "withdraw_publication", "“Second map”, version 2 (public)"),
        (records.user_id, "set_visibility", "“Second map”, version 2 (public)"),
        (editor.user["id"], "publish_run", "“Second map”, from fr"),
    ]


def test_member_of_another_project_gets_404(server, client, resources, records):
    def get_expected_outcome(route):
        if matches_any(route, ADMINISTRATOR_ROUTES):
            return 403, "not_administrator"
        if matches_any(route, NON_EXPIRING_CREDENTIAL_ROUTES):
            return 403, "scope_too_narrow"
        return NOT_FOUND if "_id}" in route else PERMITTED

    other_client = create_key_client(server, create_signed_in_user(server, client, "other"))
    other_project = other_client.create_project()
    assert_route_outcomes(resources, records, other_client, get_expected_outcome)
    assert [project["id"] for project in other_client.get_json("/projects")] == [other_project]
    assert {event["project_id"] for event in other_client.get_json("/events")} == {other_project, None}
    assert (
        other_client.get_json(f"/events?project_id={records.project_id}")
        == other_client.get_json(f"/keys?user_id={records.user_id}")
        == []
    )


def test_viewer_can_read_and_query_but_not_write(server, resources, records):
    def get_expected_outcome(route):
        if matches_any(route, ADMINISTRATOR_ROUTES):
            return 403, "not_administrator"
        if matches_any(route, NON_EXPIRING_CREDENTIAL_ROUTES):
            return 403, "scope_too_narrow"
        if "{key_id}" in route:
            return NOT_FOUND
        is_read_or_query = route.startswith("GET") or matches_any(route, QUERY_ROUTES) or "_id}" not in route
        return PERMITTED if is_read_or_query and "{map_token_id}" not in route else (403, "role_too_low")

    assert_route_outcomes(resources, records, create_key_client(server, records.viewer), get_expected_outcome)


@pytest.mark.parametrize("key_holder", ["owner", "administrator"])
def test_read_only_key_can_read_and_query_but_not_write(server, client, resources, records, key_holder):
    def get_expected_outcome(route):
        if key_holder == "administrator" and "{map_token_id}" in route:
            return 403, "scope_too_narrow"
        is_read_or_query = route.startswith("GET") or matches_any(route, QUERY_ROUTES, PUBLIC_ROUTES)
        return (
            PERMITTED
            if is_read_or_query and not matches_any(route, ADMINISTRATOR_ROUTES, ACCOUNT_ROUTES)
            else (403, "scope_too_narrow")
        )

    assert_route_outcomes(
        resources,
        records,
        create_key_client(server, records.owner if key_holder == "owner" else client, "read"),
        get_expected_outcome,
    )


def test_administrator_key_limited_to_another_project_gets_404(server, client, resources, records):
    def get_expected_outcome(route):
        if matches_any(route, ADMINISTRATOR_ROUTES, ACCOUNT_ROUTES, "POST /projects"):
            return 403, "scope_too_narrow"
        return NOT_FOUND if "_id}" in route else PERMITTED

    other_project = client.create_project()
    key = create_key_client(server, client, project_id=other_project)
    assert_route_outcomes(resources, records, key, get_expected_outcome)
    assert [project["id"] for project in key.get_json("/projects")] == [other_project]


def test_map_token_authorizes_only_map_routes_and_is_not_logged(server, resources, records):
    def get_expected_outcome(route):
        return PERMITTED if matches_any(route, PUBLIC_ROUTES, MAP_TOKEN_ROUTES) else UNAUTHENTICATED

    assert_route_outcomes(
        resources, records, create_cookie_client(server), get_expected_outcome, token=records.map_token
    )
    assert (
        create_cookie_client(server)
        .get(f"/runs/{records.run_id}/tiles/0/0/0.png?token={records.map_token}")
        .status_code
        == 200
    )
    logs = server.read_log() + "".join(path.read_text() for path in server.data_dir.glob("logs/*"))
    assert records.map_token.removeprefix("hs_") not in logs


def test_map_token_of_another_project_gets_404(server, resources, records):
    def get_expected_outcome(route):
        return (
            PERMITTED
            if matches_any(route, PUBLIC_ROUTES)
            else NOT_FOUND
            if matches_any(route, MAP_TOKEN_ROUTES)
            else UNAUTHENTICATED
        )

    token = create_map_token(records.owner, records.owner.create_project())["token"]
    assert_route_outcomes(resources, records, create_cookie_client(server), get_expected_outcome, token=token)


def test_map_tokens_and_keys_are_not_interchangeable(server, client, records):
    tile = f"/runs/{records.run_id}/tiles/0/0/0.png"
    assert get_outcome(server.create_client(records.map_token).get(tile)) == UNAUTHENTICATED
    assert get_outcome(create_cookie_client(server).get(tile, params={"token": client.key})) == UNAUTHENTICATED
    assert get_outcome(create_cookie_client(server).post("/sign-in", json={"token": records.map_token})) == (
        401,
        "bad_credentials",
    )


def test_cookie_request_without_x_requested_with_cannot_write(server, client, resources, records):
    def get_expected_outcome(route):
        return (
            PERMITTED if route.startswith("GET") or matches_any(route, PUBLIC_ROUTES) else (403, "cross_site_request")
        )

    browser_client = create_signed_in_user(server, client, is_administrator=True)
    del browser_client.headers["X-Requested-With"]
    assert_route_outcomes(resources, records, browser_client, get_expected_outcome)


def test_scenario_and_its_map_have_the_access_rules_of_their_project(server, client, records):
    changes = {"replace": {"elevation": records.layer_id}}
    accepted = records.owner.request_json("POST", f"/runs/{records.run_id}/applications", changes)
    records.owner.get_job_result(accepted["job_id"])
    scenario_path = f"/studies/{accepted['id']}"
    map_path = f"/runs/{records.viewer.get_json(scenario_path)['runs'][0]['id']}"
    tile_path = f"{map_path}/tiles/0/0/0.png"

    non_member = create_signed_in_user(server, client, "non-member")
    other_project_key = create_key_client(server, client, project_id=client.create_project())
    for path in (scenario_path, map_path, tile_path, f"{map_path}/susceptibility.tif"):
        assert records.viewer.get(path).status_code == 200
        assert get_outcome(non_member.get(path)) == get_outcome(other_project_key.get(path)) == NOT_FOUND
        assert get_outcome(create_cookie_client(server).get(path)) == UNAUTHENTICATED
    assert create_cookie_client(server).get(tile_path, params={"token": records.map_token}).status_code == 200

    assert get_outcome(non_member.delete(scenario_path)) == NOT_FOUND
    assert get_outcome(records.viewer.delete(scenario_path)) == (403, "role_too_low")
    records.owner.request_json("DELETE", scenario_path)
    assert get_outcome(records.owner.get(tile_path)) == NOT_FOUND
    (event,) = records.owner.get_json(f"/projects/{records.project_id}/events?limit=1")
    assert (event["action"], event["subject_id"]) == ("delete_study", accepted["id"])
