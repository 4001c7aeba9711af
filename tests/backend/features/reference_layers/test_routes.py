"""Searching and drawing a project's settlements and parcels, as a member and as a visitor."""

from types import SimpleNamespace

import pytest
import shapely

from tests.support.accounts import add_project_member, create_cookie_client, create_signed_in_user
from tests.support.files import write_vector
from tests.support.projects import assert_problem, create_populated_project
from tests.support.publications import publish_run

VILLAGE_NAMES = ["Upper Bālākot", "Bālākot East", "Bālākot", "کاغان", "100% _"]


@pytest.fixture(scope="module")
def town(server, client, area, tmp_path_factory):
    """Publish a public map whose project has private villages and parcels."""
    directory = tmp_path_factory.mktemp("town")
    project = create_populated_project(client, area, ["slope"])
    study = client.wait_for_analysis(client.run_study(project, models=["fr"]))
    publication = publish_run(client, study["runs"][0])
    path = f"/publications/{publication['id']}"
    client.request_json("PATCH", path, {"is_public": True})
    west, south, _, _ = publication["bounds"]
    parcels = [
        shapely.box(west, south + index / 1000, west + 0.0005, south + (index + 0.5) / 1000) for index in range(30)
    ]
    villages_path = write_vector(
        directory / "villages.gpkg", shapely.centroid(parcels[:5]), "EPSG:4326", name=VILLAGE_NAMES
    )
    parcels_path = write_vector(
        directory / "parcels.gpkg",
        parcels,
        "EPSG:4326",
        APN=[f"007-{index:03}" for index in range(30)],
        OWNER_NAME=["Jane Roe", *["John Doe"] * 29],
    )
    return SimpleNamespace(
        project=project,
        path=path,
        geometries=parcels,
        view={"west": west - 1, "south": south - 1, "east": west + 1, "north": south + 1},
        villages=client.upload_layers(project, "features", villages_path)[0],
        parcels=client.upload_layers(project, "zones", parcels_path, field="APN")[0],
        visitor=create_cookie_client(server),
    )


def search_names(caller, town, query):
    response = caller.get(f"{town.path}/search", params={"q": query}).raise_for_status()
    return [result["name"] for result in response.json()["results"]]


def set_visibility(client, layer, is_public):
    return client.put(f"/layers/{layer['id']}/visibility", json={"is_public": is_public})


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("BALAKOT", ["Bālākot", "Bālākot East", "Upper Bālākot"]),
        ("کاغ", ["کاغان"]),
        ("007 012", ["007-012"]),
        ("jane roe", ["007-000"]),
        ("%", []),
        ("nowhere", []),
    ],
)
def test_member_finds_features_by_name_or_attribute_with_whole_matches_first(client, town, query, expected):
    assert search_names(client, town, query) == expected


def test_search_says_when_it_omits_matches(client, town):
    response = client.get_json(f"{town.path}/search?q=doe")
    assert (len(response["results"]), response["has_more"]) == (20, True)
    assert response["results"][0]["matched_value"] == "John Doe"


def test_search_result_leads_to_its_exact_geometry(client, town):
    (result,) = client.get_json(f"{town.path}/search?q=007-012")["results"]
    path = f"{town.path}/reference-feature?version_id={result['version_id']}&number="
    (feature,) = client.get_json(f"{path}{result['number']}")["features"]
    assert shapely.geometry.shape(feature["geometry"]).equals_exact(town.geometries[12], 1e-7)
    assert_problem(client.get(f"{path}30"), 404, "no_location")


def test_visitor_sees_no_layer_by_default(town):
    assert town.visitor.get_json(f"{town.path}/reference-layers") == []
    assert search_names(town.visitor, town, "007") == []
    params = town.view | {"version_id": town.parcels["version_id"], "number": 0}
    for route in ("reference-features", "reference-feature"):
        assert_problem(town.visitor.get(f"{town.path}/{route}", params=params), 404, "no_such_layer")


def test_only_an_owner_makes_a_layer_public(server, client, town):
    editor = create_signed_in_user(server, client, "editor")
    add_project_member(client, town.project, editor.user, "editor")
    assert_problem(set_visibility(editor, town.parcels, True), 403, "role_too_low")
    slope_layer = client.get_json(f"/projects/{town.project}/layers")[0]
    assert_problem(set_visibility(client, slope_layer, True), 422, "not_a_reference_layer")


def test_public_layer_shows_only_its_names_until_they_change(client, town):
    set_visibility(client, town.parcels, True).raise_for_status()
    assert search_names(town.visitor, town, "007-000") == ["007-000"]
    assert search_names(town.visitor, town, "roe") == search_names(town.visitor, town, "balakot") == []
    params = town.view | {"version_id": town.parcels["version_id"]}
    response = town.visitor.get(f"{town.path}/reference-features", params=params)
    assert response.json()["numberMatched"] == 30
    assert "007-000" in response.text
    assert "Roe" not in response.text

    client.update_layer(town.parcels, {"field": "OWNER_NAME"})
    try:
        assert town.visitor.get_json(f"{town.path}/reference-layers") == []
    finally:
        town.parcels = client.update_layer(town.parcels, {"field": "APN"})
