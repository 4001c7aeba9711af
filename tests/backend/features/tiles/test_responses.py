"""The tile cache never serves a tile that is stale, or that the caller may no longer read."""

import numpy as np
import pytest

from harness.tiles import get_tile_path
from tests.support.accounts import (
    add_project_member,
    create_cookie_client,
    create_key_client,
    create_map_token,
    create_signed_in_user,
    get_status_with_map_token,
)
from tests.support.projects import assert_problem, create_populated_project, get_study_center, get_tile_color
from tests.support.publications import publish_run


@pytest.fixture(scope="module")
def mutable_study(client, area):
    """Run a study that these tests modify. The last test deletes it."""
    project = create_populated_project(client, area, ["elevation"])
    return client.wait_for_analysis(client.run_study(project, models=["fr"], validation="cell"))


def test_cached_tile_is_rejected_after_access_is_revoked(server, client, mutable_study):
    project = mutable_study["project_id"]
    tile = f"/runs/{mutable_study['runs'][0]['id']}/{get_tile_path(**get_study_center(mutable_study))}"
    key = create_key_client(server, client)
    token = create_map_token(client, project)
    user = create_signed_in_user(server, client)
    assert client.get(tile).is_success
    assert_problem(user.get(tile), 404, "not_found")
    member = add_project_member(client, project, user.user, "viewer")
    conditional_headers = {"If-None-Match": key.get(tile).raise_for_status().headers["etag"]}
    assert (user.get(tile).status_code, get_status_with_map_token(server, token, tile)) == (200, 200)

    for path in (f"/keys/{key.made['id']}", f"/map-tokens/{token['id']}", f"/members/{member['id']}"):
        client.request_json("DELETE", path)
    for headers in ({}, conditional_headers):
        assert_problem(key.get(tile, headers=headers), 401, "not_signed_in")
        assert_problem(user.get(tile, headers=headers), 404, "not_found")
    assert get_status_with_map_token(server, token, tile) == 401


def test_tiles_match_the_point_query_after_reclassification(client, mutable_study):
    run = f"/runs/{mutable_study['runs'][0]['id']}"
    locations = [
        {name: degrees + offset for name, degrees in get_study_center(mutable_study).items()}
        for offset in np.arange(-9.5, 10) / 500
    ]
    values = [
        point["susceptibility"]
        for point in client.request_json("POST", f"{run}/points", {"points": locations})["points"]
    ]
    lower_value, value = sorted(set(values))[:2]
    location = locations[values.index(value)]
    for edge, class_index in ((value, 0), (lower_value, 1), (value, 0)):
        client.get_job_result(
            client.request_json("PUT", f"{run}/classes", {"method": "edges", "edges": [edge]})["job_id"]
        )
        expected = client.get_json(run)["class_areas"][class_index]
        assert client.get(f"{run}/point", params=location).json()["class"] == expected["name"]
        assert get_tile_color(client, f"{run}/tiles", **location, zoom=22) == [
            *bytes.fromhex(expected["colour"][1:]),
            255,
        ]


def test_hillshade_loads_no_numba_torch_or_sklearn_into_the_api(server, client, mutable_study):
    assert (
        get_tile_color(client, f"/projects/{mutable_study['project_id']}/hillshade", **get_study_center(mutable_study))[
            1
        ]
        == 255
    )
    (api,) = server.find_children("headscarp_backend.app")
    mapped_paths = " ".join(mapping.path for mapping in api.memory_maps())
    assert [name for name in ("numpy", "numba", "llvmlite", "torch", "sklearn") if f"/{name}/" in mapped_paths] == [
        "numpy"
    ]


def test_cached_tile_is_rejected_once_its_map_is_private_withdrawn_or_deleted(server, client, mutable_study):
    (run,) = mutable_study["runs"]
    tile = get_tile_path(**get_study_center(mutable_study))
    anonymous_client = create_cookie_client(server)
    path = f"/publications/{publish_run(client, run)['id']}"
    tile_paths = f"{path}/{tile}", f"{path}/{tile.replace('tiles', 'hillshade')}"
    for is_public, status in ((True, 200), (False, 401), (True, 200)):
        client.request_json("PATCH", path, {"is_public": is_public})
        assert [anonymous_client.get(tile_path).status_code for tile_path in tile_paths] == [status] * 2
    client.request_json("DELETE", path)
    for tile_path in tile_paths:
        assert_problem(anonymous_client.get(tile_path), 410, "withdrawn")

    assert client.get(f"/runs/{run['id']}/{tile}").is_success
    client.request_json("DELETE", f"/studies/{mutable_study['id']}")
    assert_problem(client.get(f"/runs/{run['id']}/{tile}"), 404, "not_found")
