"""Record a release's fixture: a backup of synthetic projects, the release's responses, and its public interface."""

import argparse
import gzip
import json
import os
import shutil
import tempfile
import warnings
from pathlib import Path
from urllib.parse import urlencode

from rasterio.errors import NotGeoreferencedWarning

from harness.server import HEADSCARP_COMMAND, Server, suspend_processes, wait_for_broker_poll_timeout
from harness.tiles import get_tile_path
from tests.releases.inputs import write_inputs
from tests.releases.interface import describe_interface
from tests.releases.planning import create_planning_project, list_planning_probes
from tests.releases.probes import (
    BACKUP_NAME,
    INTERFACE_NAME,
    RECORDING_NAME,
    RELEASES_DIRECTORY,
    read_job_output,
    read_run,
    run_probe,
)
from tests.releases.project import TERRAIN, Project

PASSWORD = "a synthetic fixture password"
# The longest lifetime that the REST API accepts. A fixture's map token expires ten years after its recording.
MAX_TOKEN_DAYS = 3650
FACTOR_NAMES = ["slope", "aspect", "rainfall", "lithology", "distance to roads"]
# A model gets each of these settings that it has. They keep the saved models small.
SMALL_SETTINGS = {
    "members": 2,
    "trees": 20,
    "samples": 300,
    "training_cells": 200,
    "hidden_units": 4,
    "layers": [6, 4],
    "iterations": 60,
    "pretraining_iterations": 20,
}


def list_model_settings(client):
    """Return settings for every model of the release, in each encoding that it accepts."""
    models = []
    for model in client.get_json("/models"):
        fields = model["settings_schema"]["properties"]
        settings = {"name": model["name"]} | {name: value for name, value in SMALL_SETTINGS.items() if name in fields}
        models += [settings, settings | {"encoding": "none"}] if "encoding" in fields else [settings]
    return models


def create_finished_project(client, input_paths):
    """Create a project with every model and every kind of stored result."""
    priorities = [4, 1, 2, 2, 1]
    ahp = {"factors": FACTOR_NAMES, "matrix": [[row / column for column in priorities] for row in priorities]}
    project = Project(client, "Synthetic results", input_paths, models=list_model_settings(client), ahp=ahp)
    run_ids = {run["model"]: run["id"] for run in reversed(project.study["runs"])}
    project.run_job(f"/projects/{project.id}/screenings", {"terrain": TERRAIN})
    project.run_job(f"/runs/{run_ids['rf']}/classes", {"method": "quantile", "count": 3}, "PUT")
    project.run_job(f"/runs/{run_ids['auto']}/scorings", {"inventory": project.layer_ids["later_landslides"]})
    project.run_job(f"/runs/{run_ids['auto']}/exports", {"name": "classes.tif"})
    project.upload_layers({"regraded": "dem"})
    storm_run_id = project.apply_run(run_ids["lr"], project.storm_change)
    project.application_run_ids = [
        storm_run_id,
        project.apply_run(storm_run_id, project.bypass_change),
        project.apply_run(run_ids["icm"], project.bypass_change),
        project.apply_run(run_ids["auto"], {"dem": [project.layer_ids["regraded"]]}),
    ]
    project.wait_until_idle()
    project.publication_id = project.publish_run(run_ids["auto"], title="Synthetic hazard map", reach_angle=15)
    client.get_job_result(project.start_site_check(project.publication_id))
    return project


def create_accounts(server, client, project):
    """Create a user for each member role and a key for each scope, and return their credentials."""
    users = []
    for role in ("viewer", "editor", "owner"):
        client.request_json("POST", "/users", {"name": f"Synthetic {role}", "password": PASSWORD})
        client.request_json("POST", f"/projects/{project.id}/members", {"name": f"Synthetic {role}", "role": role})
        users.append({"name": f"Synthetic {role}", "password": PASSWORD, "role": role})
    keys = []
    for scope in ("read", "write", "full"):
        # Only the command line creates keys that never expire.
        options = ["--user", "Synthetic owner", "--name", scope, "--scope", scope, "--project", project.id]
        token = server.run_command("key", "create", *options, check=True).stdout.strip()
        with server.create_client(token) as key_client:
            keys.append({"token": token, "me": key_client.get_json("/me")})
    revoked_key = client.request_json("POST", "/keys", {"name": "Revoked", "days": MAX_TOKEN_DAYS})
    client.request_json("DELETE", f"/keys/{revoked_key['id']}")
    map_token = client.request_json(
        "POST", f"/projects/{project.id}/map-tokens", {"name": "Web map", "days": MAX_TOKEN_DAYS}
    )
    return {
        "administrator_key": client.key,
        "project_id": project.id,
        "users": users,
        "keys": keys,
        "revoked_key": revoked_key["token"],
        "map_token": map_token["token"],
        "map_path": f"/runs/{project.run_ids[0]}/susceptibility.tif",
    }


def list_stored_probes(client, project):
    """Return, by group, the probes that only read what is stored."""
    prefix, publication = f"/projects/{project.id}", f"/publications/{project.publication_id}"
    tile = get_tile_path(**project.centre, z=14)
    responses = ["/me", "/users", "/keys", prefix, publication]
    responses += [f"{prefix}/{name}" for name in ("layers", "studies", "jobs", "publications", "members", "events")]
    responses += [f"{prefix}/map-tokens", f"/layers/{project.layer_ids['landslides']}/features.geojson"]
    files = [f"{publication}/files/{name}" for name in client.get_json(publication)["files"]]
    tiles = [f"{publication}/{tile}", f"{publication}/{tile}?style=reach"]
    tiles += [f"/layers/{project.layer_ids[name]}/{tile}" for name in ("rainfall", "dem")]
    points, run_table_names = [], set()
    for run_id in project.run_ids + project.application_run_ids:
        run = f"/runs/{run_id}"
        table_names, map_names = client.get_json(f"{run}/tables"), client.get_json(run)["maps"]
        run_table_names.update(table_names)
        responses += [run, f"{run}/tilejson.json", *(f"{run}/tables/{name}.json" for name in table_names)]
        files += [f"{run}/{name}.tif" for name in map_names]
        styles = ["index", *(name for name in map_names if name != "susceptibility")]
        tiles += [f"{run}/{tile}", *(f"{run}/{tile}?style={style}" for style in styles)]
        points.append({"method": "POST", "path": f"{run}/points", "body": {"points": project.points, "trust": True}})
    for study in client.get_json(f"{prefix}/studies"):
        responses += [f"/studies/{study['id']}{suffix}" for suffix in ("", "/sources")]
    study = f"/studies/{project.study['id']}"
    responses.append(f"{study}/inventory.geojson")
    responses += [
        f"{study}/tables/{name}.json" for name in client.get_json(f"{study}/tables") if name not in run_table_names
    ]
    for job in client.get_json(f"{prefix}/jobs?kind=sites&kind=report&kind=screening"):
        table_names = {"sites": ("sites", "totals"), "screening": ("pearson", "vif")}.get(job["kind"], ())
        responses += [f"/jobs/{job['id']}/tables/{name}.json" for name in table_names]
        if job["kind"] != "screening":
            (files if job["kind"] == "report" else responses).append(f"/jobs/{job['id']}/file")
    paths = {"responses": responses, "files": files, "tiles": tiles}
    probes = {group: [{"method": "GET", "path": path} for path in paths[group]] for group in paths}
    return probes | {"points": points}


def list_computed_probes(project):
    """Return, by group, the probes that load a saved model or a publication and compute with it."""
    run_ids, publication = project.run_ids + project.application_run_ids, f"/publications/{project.publication_id}"
    changes = [(run_id, project.storm_change) for run_id in project.run_ids]
    changes += [(project.application_run_ids[0], project.bypass_change)]
    changes += [(run_id, project.storm_change) for run_id in project.application_run_ids[2:]]
    parcel = project.get_triangle((0.3, 0.3), (0.45, 0.32), (0.4, 0.5))
    locations = [*project.points[::2], project.get_location(0.02, 0.98), project.get_location(1.5, 0.5)]
    return {
        "explanations": [
            {"method": "POST", "path": f"/runs/{run_id}/explanations", "body": project.centre} for run_id in run_ids
        ],
        "applications": [
            {"method": "POST", "path": f"/runs/{run_id}/applications", "body": body, "points": project.points}
            for run_id, body in changes
        ],
        "sites": [
            *({"method": "GET", "path": f"{publication}/site?{urlencode(location)}"} for location in locations),
            {"method": "GET", "path": f"{publication}/reasons?{urlencode(project.centre)}"},
            {"method": "POST", "path": f"{publication}/site", "body": {"geometry": parcel}},
        ],
    }


def queue_jobs(project, publication_id):
    """Start a job of each kind that a user can queue, and return their ids. No job reads another's output."""
    client, layer_ids, prefix = project.client, project.layer_ids, f"/projects/{project.id}"
    run, reclassed_run = (f"/runs/{run_id}" for run_id in project.run_ids)
    factors = {"factors": project.base_factor_ids, "terrain": TERRAIN}
    models = ["woe", {"name": "lr", "encoding": "none", "tolerance": 1e-10}]
    upload = client.post_layer_files(project.id, "factor", project.input_paths["regraded"])
    return [
        project.start_job(f"{prefix}/studies", {"models": models, "intervals": [5], "seed": 2} | factors),
        project.start_job(f"{prefix}/screenings", factors),
        project.start_job(f"{run}/applications", project.storm_change | project.bypass_change),
        project.start_job(f"{run}/explanations", project.centre),
        project.start_job(f"{run}/scorings", {"inventory": layer_ids["later_landslides"]}),
        project.start_job(f"{run}/exports", {"name": "classes.tif"}),
        project.start_job(f"{run}/publications", {"title": "Second version", "nearby_metres": 200}),
        project.start_job(f"{reclassed_run}/classes", {"method": "equal", "count": 4}, "PUT"),
        project.start_job(f"/studies/{project.study['id']}/factor-maps", {"factor": "slope"}),
        project.start_job(f"/studies/{project.study['id']}/density-maps", {}),
        project.start_job(f"/studies/{project.study['id']}/figures", {"subject": "inventory"}),
        project.start_job(f"/publications/{publication_id}/sheets", {"paper": "A4"}),
        project.start_site_check(publication_id),
        upload.raise_for_status().json()["job_id"],
    ]


def record_probes(client, *probes_by_group):
    """Merge the dictionaries of probes, and add each probe's result to it."""
    recorded = {}
    for groups in probes_by_group:
        for group, probes in groups.items():
            recorded.setdefault(group, []).extend(probe | {"expected": run_probe(client, probe)} for probe in probes)
    return recorded


def record_installation(server, client, input_paths, backup_path):
    """Fill the installation, save it to `backup_path`, and return what a restored copy must reproduce."""
    project = create_finished_project(client, input_paths)
    # Queued jobs change their project once the backup is restored, so they have a project of their own.
    queue_project = Project(client, "Synthetic queue", input_paths, models=["icm", "fr"])
    publication_id = queue_project.publish_run(queue_project.run_ids[0])
    accounts = create_accounts(server, client, project)
    planning_project = create_planning_project(client, input_paths)
    planning_stored, planning_computed = list_planning_probes(planning_project)
    stored = record_probes(client, list_stored_probes(client, project), planning_stored)
    with suspend_processes(*server.find_children("headscarp_worker")):
        wait_for_broker_poll_timeout()
        job_ids = queue_jobs(queue_project, publication_id)
        server.run_command("backup", str(backup_path), check=True)
        jobs = [client.get_json(f"/jobs/{job_id}") for job_id in job_ids]
    if started_kinds := [job["kind"] for job in jobs if job["status"] != "accepted"]:
        raise RuntimeError(f"Expected status accepted for every job in the backup, but {started_kinds} had started.")
    points, reclassed_run_id = queue_project.points, queue_project.run_ids[1]
    queue = {
        "points": points,
        "jobs": [
            {"id": job["id"], "kind": job["kind"], "expected": read_job_output(client, job["id"], points)}
            for job in jobs
        ],
        "reclassed_run": read_run(client, reclassed_run_id, points),
    }
    computed = record_probes(client, list_computed_probes(project), planning_computed)
    return {"accounts": accounts, "stored": stored, "computed": computed, "queue": queue}


def record_release(executable, parent_directory):
    """Write the fixture of the `headscarp` script at `executable` to `parent_directory`/VERSION, and return that."""
    # An inherited PYTHONPATH would make another installation's script run this checkout's code.
    environment = {} if executable == Path(HEADSCARP_COMMAND[0]) else {"PYTHONPATH": ""}
    with (
        tempfile.TemporaryDirectory() as scratch_name,
        Server(Path(scratch_name, "data"), command=[str(executable)], environment=environment) as server,
        server.create_client() as client,
    ):
        output_directory = parent_directory / client.get_json("/openapi.json")["info"]["version"]
        if output_directory.exists():
            raise SystemExit(f"{output_directory} exists. Raise the version first: a release is recorded only once.")
        (staging_directory := Path(scratch_name, "fixture")).mkdir()
        recording = record_installation(
            server, client, write_inputs(Path(scratch_name)), staging_directory / BACKUP_NAME
        )
        (staging_directory / RECORDING_NAME).write_bytes(gzip.compress(json.dumps(recording).encode(), mtime=0))
        interface = describe_interface(client, executable, os.environ | environment)
        (staging_directory / INTERFACE_NAME).write_text(json.dumps(interface, indent=2, sort_keys=True) + "\n")
        return shutil.copytree(staging_directory, output_directory, copy_function=shutil.copyfile)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.releases.record", description=__doc__)
    parser.add_argument(
        "--headscarp",
        type=Path,
        default=Path(HEADSCARP_COMMAND[0]),
        help="the headscarp script in the release's virtual environment (default: this environment's)",
    )
    parser.add_argument(
        "--output", type=Path, default=RELEASES_DIRECTORY, help="the parent directory (default: tests/releases)"
    )
    arguments = parser.parse_args()
    # Tiles are decoded with rasterio, and a PNG has no georeferencing.
    warnings.simplefilter("ignore", NotGeoreferencedWarning)
    print(f"Recorded {record_release(arguments.headscarp.absolute(), arguments.output)}.")


if __name__ == "__main__":
    main()
