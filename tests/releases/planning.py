"""The fixture's project with amended zonings, an envelope, slope units, replaced layers and printed sheets."""

from urllib.parse import urlencode

from harness.tiles import get_tile_path
from tests.releases.project import TERRAIN, Project

# The synthetic terrain is so steep that the default rules would restrict all of it.
_RULES = {"landslide_shares": [0.3, 0.6], "steep_slopes": [45, 60]}


def create_planning_project(client, input_paths):
    """Create a project whose second published version amends the first."""
    project = Project(client, "Synthetic planning", input_paths, models=["lr", "fr"], name="Baseline")
    prefix, study = f"/projects/{project.id}", f"/studies/{project.study['id']}"
    client.request_json("DELETE", f"/layers/{project.layer_ids['later_landslides']}")
    client.upload_layers(project.id, "factor", input_paths["regraded"], replaces=project.layer_ids["rainfall"])
    client.upload_layers(project.id, "existing_map", input_paths["rainfall"])
    unit_settings = {"units": "slope_units", "slope_unit_hectares": 0.5, "factors": [project.layer_ids["dem"]]}
    project.unit_study = client.wait_for_analysis(
        client.run_study(project.id, models=["fr"], terrain=TERRAIN, **unit_settings)
    )
    project.envelope_id = project.run_job(f"{prefix}/envelopes", {"runs": project.run_ids})["run_id"]

    override = {
        "geometry": project.get_triangle((0.1, 0.1), (0.4, 0.1), (0.2, 0.4)),
        "level": 1,
        "reason": "A synthetic investigation found sound rock",
        "author": "Synthetic geologist",
        "date": "2026-05-01",
    }
    first_id = project.publish_run(
        project.run_ids[0],
        rules=_RULES,
        overrides=[override],
        reviewer="Synthetic reviewer",
        sections=[{"heading": "Geology", "text": "Three synthetic rock units."}],
        exposure_layers=[project.layer_ids["parcels"]],
    )
    project.check_job_id = project.start_site_check(first_id)
    client.get_job_result(project.check_job_id)
    project.upload_layers({"later_landslides": "inventory"})
    amended_id = project.run_job(f"/publications/{first_id}/amendments", {"note": "New landslides"})["publication_id"]
    project.publication_ids = first_id, amended_id
    project.override = override | {"geometry": project.get_triangle((0.6, 0.6), (0.9, 0.6), (0.8, 0.9)), "level": 4}
    client.request_json("PATCH", f"/publications/{amended_id}", {"is_public": True})
    client.request_json("PUT", f"/layers/{project.layer_ids['parcels']}/visibility", {"is_public": True})

    project.changes_job_id = project.start_job(f"/publications/{amended_id}/changes", {"since": first_id})
    project.sheets_job_id = project.start_job(f"/publications/{amended_id}/sheets", {"paper": "A4"})
    project.figure_job_id = project.start_job(f"{study}/figures", {"subject": "maps"})
    project.density_job_id = project.start_job(f"{study}/density-maps", {})
    project.wait_until_idle()
    return project


def list_planning_probes(project):
    """Return the probes that only read what is stored and those that compute with it, each by group."""
    client, prefix = project.client, f"/projects/{project.id}"
    tile = get_tile_path(**project.centre, z=14)
    studies = [f"/studies/{study['id']}" for study in (project.study, project.unit_study)]
    unit_run, envelope = f"/runs/{project.unit_study['runs'][0]['id']}", f"/envelopes/{project.envelope_id}"
    publications = [f"/publications/{publication_id}" for publication_id in project.publication_ids]

    responses = [f"{prefix}/{name}" for name in ("layers", "jobs", "publications", "envelopes")]
    responses += [f"{study}{suffix}" for study in studies for suffix in ("", "/sources", "/figures")]
    responses += [f"{studies[1]}/comparison?against={project.study['id']}", unit_run, envelope]
    responses += [f"/runs/{project.envelope_id}", f"/jobs/{project.changes_job_id}/changes/levels.json"]
    responses += [f"/jobs/{project.check_job_id}/tables/{name}.json" for name in ("sites", "totals", "exposure")]
    files = [f"/jobs/{job_id}/file" for job_id in (project.sheets_job_id, project.figure_job_id)]
    files += [f"/jobs/{project.density_job_id}/density.tif", f"/jobs/{project.changes_job_id}/changes.gpkg"]
    files += [f"{envelope}/governing.tif", *(f"{unit_run}/{name}.tif" for name in client.get_json(unit_run)["maps"])]
    tiles = [f"{envelope}/{tile.replace('tiles', 'governing')}", f"{unit_run}/{tile}"]
    for publication in publications:
        responses += [f"{publication}{suffix}" for suffix in ("", "/status", "/checks", "/sheets", "/reference-layers")]
        files += [f"{publication}/files/{name}" for name in client.get_json(publication)["files"]]
        tiles += [f"{publication}/{tile}{query}" for query in ("", "?style=classes", "?style=reach")]
    paths = {"responses": responses, "files": files, "tiles": tiles}
    stored = {group: [{"method": "GET", "path": path} for path in paths[group]] for group in paths}

    amended = publications[1]
    sites = [{"method": "GET", "path": f"{amended}/site?{urlencode(location)}"} for location in project.points[::3]]
    sites.append({"method": "POST", "path": f"{amended}/zoning-previews", "body": {"overrides": [project.override]}})
    explanations = [{"method": "POST", "path": f"{unit_run}/explanations", "body": project.centre}]
    return stored, {"sites": sites, "explanations": explanations}
