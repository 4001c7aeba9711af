"""Pagination, filters, ETags, range requests and the rejection of unstorable values."""

import json

import pytest

from tests.support.files import make_ramp, write_raster
from tests.support.projects import assert_problem


@pytest.mark.parametrize("collection", ["layers", "jobs", "studies"])
def test_next_links_paginate_the_whole_list(server, client, study, collection):
    path = f"/projects/{study['project_id']}/{collection}"
    expected = client.get_json(path)
    actual = []
    next_url = f"{path}?limit=3"
    while next_url:
        page = client.get(next_url)
        assert (page.headers["x-total-count"], len(page.json()) <= 3) == (str(len(expected)), True)
        actual += page.json()
        next_url = "next" in page.links and server.address + page.links["next"]["url"]
    assert actual == expected != []
    assert client.get_json(f"{path}?offset={len(expected)}") == []
    assert_problem(client.get(f"{path}?limit=0"), 422, "invalid_request", "limit")


def test_filters_apply_to_the_list_and_its_total_count(client, study):
    def get_values_and_total(query, field):
        page = client.get(f"/projects/{study['project_id']}/{query}")
        return [item[field] for item in page.json()], int(page.headers["x-total-count"])

    assert get_values_and_total("layers?role=factor&limit=2", "name") == (["elevation", "slope"], 3)
    assert get_values_and_total("layers?role=dem&role=inventory&status=ready", "role") == (["inventory"], 1)
    assert get_values_and_total("layers?status=needs_input", "role") == ([], 0)
    assert get_values_and_total("jobs?kind=import&status=successful", "kind") == (["import"] * 4, 4)
    assert study["id"] in get_values_and_total("studies?status=successful", "id")[0]
    assert study["id"] not in get_values_and_total("studies?status=failed&status=running", "id")[0]


def test_matching_etag_returns_304_until_the_response_changes(client, project, tmp_path):
    path = f"/projects/{project}/layers"
    conditional_headers = {"If-None-Match": f'"other", W/{client.get(path).headers["etag"]}'}
    unchanged = client.get(path, headers=conditional_headers)
    assert (unchanged.status_code, unchanged.content) == (304, b"")
    assert unchanged.headers["etag"] in conditional_headers["If-None-Match"]
    client.upload_layers(project, "factor", write_raster(tmp_path / "a.tif", make_ramp()))
    assert len(client.get(path, headers=conditional_headers).json()) == 1


def test_file_supports_revalidation_and_conditional_ranges(client, study):
    path = f"/runs/{study['runs'][0]['id']}/susceptibility.tif"
    full_response = client.get(path)
    head = client.head(path)
    assert (head.headers["etag"], int(head.headers["content-length"])) == (
        full_response.headers["etag"],
        len(full_response.content),
    )
    assert client.get(path, headers={"If-None-Match": full_response.headers["etag"]}).status_code == 304
    assert (
        client.get(path, headers={"Range": "bytes=-9", "If-Range": head.headers["etag"]}).content
        == full_response.content[-9:]
    )
    assert client.get(path, headers={"Range": "bytes=-9", "If-Range": '"older"'}).content == full_response.content
    out_of_range_response = client.get(path, headers={"Range": f"bytes={len(full_response.content)}-"})
    assert_problem(out_of_range_response, 416, "requested_range_not_satisfiable", "Range")
    assert out_of_range_response.headers["content-range"] == f"bytes */{len(full_response.content)}"


@pytest.mark.parametrize("body", [{"groups": {"a\0": "b"}}, {"groups": {"slope": "\udc00"}}, {"edges": {"a": [1e999]}}])
def test_unstorable_value_in_body_or_path_returns_422(client, study, body):
    path = f"/projects/{study['project_id']}/studies"
    headers = {"Content-Type": "application/json"}
    assert_problem(client.post(path, content=json.dumps(body), headers=headers), 422, "invalid_request", "holds")
    assert_problem(client.get(f"/studies/{study['id']}/tables/a%00.csv"), 422, "invalid_request", "NUL")


def test_page_etag_changes_with_the_total_count(client, project, area):
    client.upload_layers(project, "factor", area.factors["slope"])
    path = f"/projects/{project}/layers?limit=1"
    conditional_headers = {"If-None-Match": client.get(path).headers["etag"]}
    client.upload_layers(project, "inventory", area.inventory)
    assert client.get(path, headers=conditional_headers).headers["x-total-count"] == "2"
