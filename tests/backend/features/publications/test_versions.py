"""Previews, overrides, amendments and the changes between versions."""

import uuid
from types import SimpleNamespace

import numpy as np
import pytest
import shapely
from scipy import ndimage

from headscarp_backend.jobs.payloads import PublicationPayload
from tests.backend.features.publications.helpers import (
    LENIENT_RULES,
    create_run,
    download_file,
    read_table,
    read_tile_colors,
    transform_cells_to_lonlat,
)
from tests.support.accounts import create_cookie_client
from tests.support.files import write_vector
from tests.support.projects import assert_problem, decode_raster, execute_sql
from tests.support.publications import publish_run, run_site_check


def run_job(client, path, body=None):
    return client.wait_for_job(client.request_json("POST", path, body or {})["job_id"])


def amend_publication(client, publication, **amendment):
    job = run_job(client, f"/publications/{publication['id']}/amendments", amendment)
    return client.get_json(f"/publications/{job['result']['publication_id']}")


def download_levels(client, publication):
    return decode_raster(download_file(client, publication, "zoning.tif"))


@pytest.fixture(scope="module")
def versions(client, area, area_dem, tmp_path_factory):
    """Publish a run, check three sites, and amend it with a landslide and then an override on unrestricted ground."""
    directory = tmp_path_factory.mktemp("versions")
    run = create_run(client, area)
    levels = client.get_json(f"/runs/{run['id']}/publication-terms")["rules"]["levels"]
    levels[3]["action"] = "Apply section 12."
    terms = {"title": "Valley", "rules": LENIENT_RULES | {"levels": levels}, "reviewer": "The reviewer"}
    preview = run_job(client, f"/runs/{run['id']}/zoning-previews", terms)
    first = publish_run(client, run, **terms)

    low_cells = np.argwhere(ndimage.binary_erosion(download_levels(client, first) == 1, np.ones((7, 7))))
    cells = low_cells[[0, -1, len(low_cells) // 2]]
    boxes = [shapely.box(column - 2, row - 2, column + 3, row + 3) for row, column in cells]
    landslide, override_area, _ = transform_cells_to_lonlat(area_dem, np.array(boxes))
    sites = transform_cells_to_lonlat(area_dem, shapely.centroid(boxes))
    sites_path = write_vector(directory / "sites.gpkg", sites, "EPSG:4326", name=["Slid", "Overridden", "Unchanged"])
    run_site_check(client, first, sites_path)

    client.upload_layers(
        first["project_id"], "inventory", write_vector(directory / "new.gpkg", [landslide], "EPSG:4326")
    )
    second = amend_publication(client, first, note="One new landslide")
    override = {
        "geometry": override_area.__geo_interface__,
        "level": 3,
        "reason": "Tension cracks",
        "author": "The geologist",
        "date": "2026-05-01",
    }
    third = amend_publication(client, second, overrides=[override], author="The editor")
    return SimpleNamespace(run=run, preview=preview, first=first, second=second, third=third, cells=cells, sites=sites)


def test_preview_has_the_tables_and_tiles_of_the_publication(client, versions, area_dem):
    zoning = versions.first["zoning"]
    assert {key: versions.preview["result"][key] for key in zoning} == zoning
    assert sum(level["held_out_share"] for level in zoning["levels"]) == pytest.approx(1)
    points = transform_cells_to_lonlat(area_dem, shapely.points(np.random.default_rng(0).uniform(0, 200, (500, 2))))
    preview_colors = read_tile_colors(client, f"/jobs/{versions.preview['id']}/zoning", points, 12)
    assert len(set(preview_colors)) >= 3
    assert (preview_colors == read_tile_colors(client, f"/publications/{versions.first['id']}/tiles", points, 12)).all()


def test_each_version_records_its_own_sign_off(client, versions):
    user_name = client.get_json("/me")["name"]
    keys = "author", "reviewer", "note", "amends_number"
    assert [[version[key] for key in keys] for version in (versions.first, versions.second, versions.third)] == [
        [user_name, "The reviewer", None, None],
        [user_name, None, "One new landslide", 1],
        ["The editor", None, None, 2],
    ]


def test_new_landslide_raises_only_the_ground_around_it(client, versions):
    old_levels, new_levels = download_levels(client, versions.first), download_levels(client, versions.second)
    assert new_levels[*versions.cells[0]] == 4
    assert (new_levels >= old_levels).all()
    assert ndimage.label(new_levels != old_levels, np.ones((3, 3)))[1] == 1
    assert versions.second["landslides"] == versions.first["landslides"] + 1
    for key in ("title", "classes", "auc", "files"):
        assert versions.second[key] == versions.first[key]


def test_override_changes_only_its_cells_and_explains_its_sites(client, versions):
    changed_cells = np.argwhere(download_levels(client, versions.second) != download_levels(client, versions.third))
    assert len(changed_cells) == 25
    assert changed_cells.mean(axis=0).tolist() == versions.cells[1].tolist()
    point = versions.sites[1]
    zoning = client.get_json(f"/publications/{versions.third['id']}/site?lon={point.x}&lat={point.y}")["zoning"]
    assert (zoning["level"]["code"], zoning["cause"]["code"]) == (3, "override")
    assert [override["reason"] for override in zoning["overrides"]] == ["Tension cracks"]


def test_default_terms_start_from_the_last_version(client, versions):
    terms = client.get_json(f"/runs/{versions.run['id']}/publication-terms")
    assert (terms["title"], terms["reviewer"], terms["note"]) == ("Valley", None, None)
    assert terms["rules"]["levels"][3]["action"] == "Apply section 12."
    assert terms["overrides"] == versions.third["zoning"]["overrides"]
    preview = run_job(client, f"/runs/{versions.run['id']}/zoning-previews", {"rules": {"min_zone_mm2": 4}})["result"]
    assert preview["rules"] == terms["rules"] | {"min_zone_mm2": 4}
    assert preview["overrides"] == terms["overrides"]


def test_changes_list_polygons_areas_and_affected_sites(client, versions):
    job = run_job(client, f"/publications/{versions.third['id']}/changes", {"since": versions.first["id"]})
    assert (job["result"]["checked_sites"], job["result"]["affected_sites"]) == (3, 2)
    sites = read_table(client, f"/jobs/{job['id']}/changes/sites.json")
    assert [(row["name"], row["old_level"], row["new_level"]) for row in sites] == [
        ("Slid", "low", "high"),
        ("Overridden", "low", "moderate"),
    ]
    cell_count = (download_levels(client, versions.first) != download_levels(client, versions.third)).sum()
    rows = read_table(client, f"/jobs/{job['id']}/changes/levels.json")
    assert sum(row["area_km2"] for row in rows) == pytest.approx(cell_count * 625e-6, rel=1e-3)
    polygons = shapely.from_geojson(client.get(f"/jobs/{job['id']}/changes.geojson").content)
    assert shapely.intersects(polygons, versions.sites).tolist() == [True, True, False]
    assert client.get(f"/jobs/{job['id']}/changes.gpkg").content.startswith(b"SQLite")


def test_invalid_amendments_and_comparisons_are_refused(client, versions, publication):
    assert_problem(client.post(f"/publications/{versions.first['id']}/amendments"), 409, "not_current", "version 3")
    path = f"/publications/{versions.third['id']}"
    assert run_job(client, f"{path}/amendments")["error"]["code"] == "nothing_to_amend"
    assert_problem(client.post(f"{path}/changes", json={"since": publication["id"]}), 422, "no_such_publication")
    assert_problem(client.get(f"/jobs/{versions.preview['id']}/changes.gpkg"), 409, "no_file")


def test_current_version_is_named_only_to_those_who_may_see_it(server, client, versions):
    path = f"/publications/{versions.first['id']}"
    client.request_json("PATCH", path, {"is_public": True})
    assert client.get_json(path)["current_id"] == versions.third["id"]
    visitor = create_cookie_client(server)
    expected = {"number": 1, "withdrawn_at": None, "latest_number": 3, "current_id": None}
    assert visitor.get(f"{path}/status").json() == expected
    client.request_json("PATCH", f"/publications/{versions.third['id']}", {"is_public": True})
    assert visitor.get(path).json()["current_id"] == versions.third["id"]


def test_each_version_names_the_inventories_of_its_landslides(versions):
    (inventory,) = versions.first["inventories"]
    assert versions.third["inventories"][0] == inventory
    assert [(item["name"], item["version"]) for item in versions.third["inventories"][1:]] == [("new", 1)]


def test_terms_from_an_earlier_version_cannot_drop_a_later_override(client, versions):
    path = f"/runs/{versions.run['id']}"
    assert client.get_json(f"{path}/publication-terms")["previous_number"] == 3
    response = client.post(f"{path}/publications", json={"previous_number": 2, "overrides": []})
    assert_problem(response, 409, "not_current", "Version 3")


@pytest.mark.parametrize("addition", ["overrides", "landslides"])
def test_job_that_was_queued_before_an_amendment_cannot_drop_its_additions(client, resources, versions, addition):
    path = f"/runs/{versions.run['id']}"
    stale_terms = {"previous_number": 2, "overrides": []} if addition == "overrides" else {}
    inventories = (versions.third if addition == "overrides" else versions.first)["inventories"]
    payload = PublicationPayload(
        map_id=versions.run["id"],
        study_id=None,
        terms=client.get_json(f"{path}/publication-terms") | stale_terms,
        edges=[class_area["upper"] for class_area in client.get_json(path)["class_areas"]],
        version_ids=[inventory["version_id"] for inventory in inventories],
    )
    with resources.begin_transaction() as session:
        job_id = payload.enqueue(session, uuid.UUID(versions.first["project_id"]), "Publishing").id
    error = client.wait_for_job(str(job_id))["error"]
    assert error["code"] == "not_current"
    assert f"with {addition}" in str(error)


def test_publishing_again_keeps_the_runout_of_a_landslide_that_is_later_than_an_override(
    client, area, area_dem, tmp_path
):
    run = create_run(client, area)
    override = {
        "geometry": transform_cells_to_lonlat(area_dem, shapely.box(60, 40, 200, 160)).__geo_interface__,
        "level": 1,
        "reason": "Boreholes",
        "author": "The geologist",
        "date": "2026-05-01",
    }
    first = publish_run(client, run, overrides=[override])
    row, column = np.unravel_index(area_dem.elevations[80:120, 100:160].argmax(), (40, 60))
    landslide = transform_cells_to_lonlat(area_dem, shapely.box(column + 94, row + 74, column + 106, row + 86))
    client.upload_layers(
        first["project_id"], "inventory", write_vector(tmp_path / "new.gpkg", [landslide], "EPSG:4326")
    )
    amended = run_job(client, f"/publications/{first['id']}/zoning-previews")["result"]
    second = publish_run(client, run, rules={"runout": first["zoning"]["runout"]})
    old_levels, new_levels = (download_levels(client, version)[41:159, 61:199] for version in (first, second))
    assert any(row[:2] == [1, 3] for row in amended["changes"]["table"]["rows"])
    assert not (old_levels == 3).any()
    assert (new_levels == 3).any()
    assert (new_levels == 1).mean() > 0.5


def test_run_without_skill_is_published_only_with_acceptance(client, resources, area):
    run = create_run(client, area)
    statement = (
        "UPDATE maps SET scores = jsonb_set(scores::jsonb, '{metrics,auc_interval}', '[0.4, 0.7]') WHERE id = :id"
    )
    execute_sql(resources, statement, id=run["id"])
    assert_problem(client.post(f"/runs/{run['id']}/publications", json={}), 409, "no_skill", "accept_no_skill")
    publication = publish_run(client, run, accept_no_skill=True)
    assert not publication["has_skill"]
    assert "better than chance" in publication["warnings"][-1]


def test_map_without_a_model_is_published_from_its_held_out_rates(client, resources, area, versions):
    run = create_run(client, area)
    provenance = '{"kind": "external", "label": "Another map"}'
    statement = "UPDATE maps SET scores = NULL, provenance = CAST(:provenance AS json) WHERE id = :id"
    execute_sql(resources, statement, id=run["id"], provenance=provenance)
    publication = publish_run(client, run, accept_no_skill=True, rules=versions.first["zoning"]["rules"])
    assert (publication["model"], publication["auc"]) == (None, None)
    assert np.array_equal(download_levels(client, publication), download_levels(client, versions.first))
    path, point = f"/publications/{publication['id']}", versions.sites[0]
    assert client.get_json(f"{path}/site?lon={point.x}&lat={point.y}")["confidence"]["level"] == "low"
    assert_problem(client.get(f"{path}/reasons?lon={point.x}&lat={point.y}"), 409, "no_model")


def test_publishing_is_refused_while_an_inventory_has_an_open_question(client, area, tmp_path):
    run = create_run(client, area)
    project = client.get_json(f"/studies/{run['study_id']}")["project_id"]
    path = tmp_path / "later.csv"
    path.write_text("x,y\n500100,2900100\n500200,2900300\n")
    (layer,) = client.upload_layers(project, "inventory", path)
    assert layer["status"] == "needs_input"
    assert_problem(client.post(f"/runs/{run['id']}/publications", json={}), 409, "layer_not_ready", "“later”")
