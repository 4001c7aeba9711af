"""Security headers and cross-origin access."""

import httpx
import pytest

from harness.tiles import get_tile_path
from tests.support.projects import get_study_center


@pytest.fixture
def anonymous_client(server):
    with httpx.Client(base_url=f"{server.address}/api/v1", trust_env=False) as client:
        yield client


def get_cross_origin_headers(response):
    """Return the two headers that decide whether a page from another origin can read `response`."""
    assert "access-control-allow-credentials" not in response.headers
    return response.headers.get("access-control-allow-origin"), response.headers["cross-origin-resource-policy"]


@pytest.mark.parametrize("path", ["/", "/static/icon.svg", "/api/v1/projects", "/nothing"])
def test_every_response_has_a_strict_content_security_policy(server, anonymous_client, path):
    headers = anonymous_client.get(server.address + path).headers
    policy = dict(part.split(" ", 1) for part in headers["content-security-policy"].split("; "))
    assert (policy["default-src"], policy["frame-ancestors"], policy["base-uri"]) == ("'none'",) * 3
    assert (policy["script-src"], policy["style-src"], policy["connect-src"]) == ("'self'",) * 3
    assert (headers["x-content-type-options"], headers["referrer-policy"]) == ("nosniff", "no-referrer")
    assert "strict-transport-security" not in headers


def test_cross_origin_access_is_allowed_with_a_map_token_but_not_with_a_cookie(client, anonymous_client, study):
    tile = f"/runs/{study['runs'][0]['id']}/{get_tile_path(**get_study_center(study))}"
    token = client.request_json("POST", f"/projects/{study['project_id']}/map-tokens", {"name": "A web map"})["token"]
    response = anonymous_client.get(tile, params={"token": token}).raise_for_status()
    revalidation = anonymous_client.get(
        tile, params={"token": token}, headers={"If-None-Match": response.headers["etag"]}
    )
    assert (revalidation.status_code, get_cross_origin_headers(response), get_cross_origin_headers(revalidation)) == (
        304,
        *[("*", "cross-origin")] * 2,
    )

    anonymous_client.post("/sign-in", json={"token": client.key}).raise_for_status()
    for path in (tile, f"{tile}?token=", f"/projects?token={token}"):
        assert get_cross_origin_headers(anonymous_client.get(path).raise_for_status()) == (None, "same-origin")
    assert anonymous_client.get(tile, params={"token": "wrong"}).status_code == 401
