"""The OpenAPI document is complete, and the server conforms to it.

schemathesis sends each operation `SCHEMA_CASES` valid requests and as many invalid ones. Increase that environment
variable for a more thorough run.
"""

import os
import re
from collections import Counter
from contextlib import nullcontext, suppress

import httpx
import pytest
import schemathesis
import shapely
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.errors import Unsatisfiable
from jsonschema import Draft202012Validator
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.core.control import SkipTest
from schemathesis.specs.openapi import checks

from harness.tiles import get_tile_path
from headscarp_backend.http.openapi import SCHEMA_EXAMPLES
from tests.support.files import write_vector
from tests.support.projects import create_populated_project, get_study_center
from tests.support.publications import publish_run, run_site_check

CASE_COUNT = int(os.environ.get("SCHEMA_CASES", 3))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture(scope="module")
def document(server):
    return httpx.get(f"{server.address}/api/v1/openapi.json", trust_env=False).raise_for_status().json()


@pytest.fixture
def generator_client(server, client):
    """Yield a client for a separate administrator, whose password the requests change, and clean up afterwards."""

    def list_resource_paths():
        return [f"/{kind}/{row['id']}" for kind in ("projects", "users") for row in client.get_json(f"/{kind}")]

    existing_paths = list_resource_paths()
    client.request_json("POST", "/users", {"name": "generator", "is_administrator": True})
    key = server.run_command("key", "create", "--user", "generator", check=True).stdout.strip()
    with server.create_client(key) as administrator_client:
        yield administrator_client
    for path in list_resource_paths():
        if path not in existing_paths:
            for publication in client.get_json(f"{path}/publications") if path.startswith("/projects") else ():
                if not publication["withdrawn_at"]:
                    client.request_json("DELETE", f"/publications/{publication['id']}")
            client.request_json("DELETE", path)


def get_operations(document):
    return {(method, path): operation for path, item in document["paths"].items() for method, operation in item.items()}


def get_body_example(document, operation):
    """Return the example of the JSON request body of `operation`, or None."""
    schema = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
    name = schema.get("anyOf", [schema])[0].get("$ref", "").rpartition("/")[2]
    return document["components"]["schemas"].get(name, {}).get("examples", [None])[0]


def test_schema_is_valid_and_describes_every_operation(document):
    schemathesis.openapi.from_dict(document).validate()
    operations = get_operations(document)
    assert [
        name
        for name, count in Counter(operation["operationId"] for operation in operations.values()).items()
        if count > 1
    ] == []
    assert [
        key for key, operation in operations.items() if not (operation.get("description") and operation.get("tags"))
    ] == []
    json_operations = {
        key: operation
        for key, operation in operations.items()
        if "application/json" in str(operation.get("requestBody"))
    }
    assert [key for key, operation in json_operations.items() if get_body_example(document, operation) is None] == []
    for name, example in SCHEMA_EXAMPLES.items():
        Draft202012Validator(document | {"$ref": f"#/components/schemas/{name}"}).validate(example)


def create_publication_values(client, project, run, publication, center, directory):
    """Create a road, its check, a preview and a comparison, and return the values of the routes that serve them."""
    lon, lat = center["lon"], center["lat"]
    road = shapely.LineString([(lon, lat), (lon + 0.005, lat)])
    road_path = write_vector(directory / "road.gpkg", [road], "EPSG:4326", name=["Valley Road"])
    client.upload_layers(project, "zones", road_path)
    path = f"/publications/{publication}"
    preview = client.request_json("POST", f"/runs/{run}/zoning-previews")["job_id"]
    newer_publication = publish_run(client, {"id": run})["id"]
    changes = client.request_json("POST", f"/publications/{newer_publication}/changes", {"since": publication})[
        "job_id"
    ]
    for job_id in (preview, changes):
        client.get_job_result(job_id)
    return {
        ("/zoning/", "job_id"): preview,
        ("/changes", "job_id"): changes,
        ("/changes.", "extension"): "geojson",
        ("/changes/", "name"): "levels",
        ("/segments", "job_id"): run_site_check(client, {"id": publication}, road_path)["id"],
        "version_id": client.get_json(f"{path}/reference-layers")[0]["version_id"],
        "number": 0,
        "resource": "tilejson.json",
        "west": lon - 0.1,
        "south": lat - 0.1,
        "east": lon + 0.1,
        "north": lat + 0.1,
    }


def create_real_values(client, area, directory):
    """Create resources, and return valid parameter values by name or by (path substring, name)."""
    project = create_populated_project(client, area, ("elevation", "slope"))
    study = client.wait_for_analysis(client.run_study(project, models=["fr"]))
    run, layers = study["runs"][0]["id"], client.get_json(f"/projects/{project}/layers")
    screening = client.request_json("POST", f"/projects/{project}/screenings")["job_id"]
    client.get_job_result(screening)
    publication_job_id = client.request_json("POST", f"/runs/{run}/publications")["job_id"]
    publication = client.get_job_result(publication_job_id)["publication_id"]
    export = client.request_json("POST", f"/runs/{run}/exports", {"name": "classes.qml"})["job_id"]
    client.get_job_result(export)
    client.get_job_result(
        client.request_json("POST", f"/studies/{study['id']}/factor-maps", {"factor": "slope"})["job_id"]
    )
    density = client.request_json("POST", f"/studies/{study['id']}/density-maps")["job_id"]
    client.get_job_result(density)
    other_study = client.wait_for_analysis(client.run_study(project, models=["icm"]))
    members = {"runs": [run, other_study["runs"][0]["id"]]}
    envelope = client.request_json("POST", f"/projects/{project}/envelopes", members)
    client.get_job_result(envelope["job_id"])
    user = client.request_json("POST", "/users", {"name": "viewer"})["id"]
    member = client.request_json("POST", f"/projects/{project}/members", {"name": "viewer", "role": "viewer"})
    z, x, y = map(int, re.findall(r"\d+", get_tile_path(**get_study_center(study))))
    center = get_study_center(study)
    publication_values = create_publication_values(client, project, run, publication, center, directory)
    return (
        center
        | publication_values
        | {
            "project_id": project,
            "study_id": study["id"],
            "run_id": run,
            "layer_id": layers[0]["id"],
            ("features", "layer_id"): layers[-1]["id"],
            "job_id": screening,
            ("/file", "job_id"): export,
            ("/density", "job_id"): density,
            ("/envelopes", "run_id"): envelope["id"],
            ("/comparison", "against"): other_study["id"],
            "publication_id": publication,
            "name": "scores",
            ("jobs", "name"): "vif",
            "inventory": layers[-1]["id"],
            "replace": {"slope": layers[0]["id"]},
            "against": run,
            ("factor-maps", "factor"): "slope",
            "map_name": "applicability",
            "user_id": user,
            "member_id": member["id"],
            "key_id": client.request_json("POST", "/keys", {"name": "Spare"})["id"],
            "map_token_id": client.request_json("POST", f"/projects/{project}/map-tokens", {"name": "Spare"})["id"],
            "z": z,
            "x": x,
            "y": y,
        }
    )


def sort_operations(document):
    """Order the operations as reads, then writes, then deletions, with children deleted before their parents."""
    parent_collections = ["studies", "projects", "users"]

    def get_sort_key(key):
        method, path = key
        kind = path.split("/")[3]
        is_last = method == "delete" or "password" in path
        return (
            method != "get",
            is_last,
            method == "delete",
            parent_collections.index(kind) if is_last and kind in parent_collections else -1,
        )

    return sorted(get_operations(document), key=get_sort_key)


def generate_cases(operation, mode):
    cases = []

    @seed(0)
    @settings(
        max_examples=CASE_COUNT,
        phases=[Phase.generate],
        database=None,
        suppress_health_check=list(HealthCheck),
        deadline=None,
    )
    @given(operation.as_strategy(generation_mode=mode))
    def collect_case(case):
        cases.append(case)

    # An operation without inputs has no invalid requests.
    with suppress(Unsatisfiable, SkipTest) if mode == GenerationMode.NEGATIVE else nullcontext():
        collect_case()
    return cases


def test_generated_requests_get_responses_that_conform_to_the_schema(
    server, generator_client, document, area, tmp_path
):
    schema = schemathesis.openapi.from_dict(document)
    client = generator_client
    schema.config.update(base_url=server.address)
    schema.config.generation.update(with_security_parameters=False)
    real_values = create_real_values(client, area, tmp_path)
    statuses = {}
    violations = {}

    def send_case(case, use_real):
        """Send `case` with real ids. If `use_real` is True, other parameters get real values too."""
        for values in (case.path_parameters, case.query, case.body):
            for name in values if isinstance(values, dict) else ():
                if name.endswith("_id") or (use_real and (name != "name" or values is case.path_parameters)):
                    path_specific_values = (
                        value for key, value in real_values.items() if key[1:] == (name,) and key[0] in case.path
                    )
                    values[name] = next(path_specific_values, real_values.get(name, values[name]))
        response = case.call(headers={"Authorization": client.headers["Authorization"]}, timeout=300)
        statuses.setdefault((case.method, case.path), set()).add(response.status_code)
        if response.status_code == 202:
            client.delete(f"/jobs/{response.json()['job_id']}")
        try:
            case.validate_response(response, checks=CHECKS)
        except BaseExceptionGroup as failures:
            violations[case.method, case.path] = f"{failures.message}\n{str(case.body)[:1000]}"

    for method, path in sort_operations(document):
        operation = schema[path][method.upper()]
        example = get_body_example(document, document["paths"][path][method])
        for mode in GenerationMode:
            for index, case in enumerate(generate_cases(operation, mode)):
                if example and index == 0 and mode == GenerationMode.POSITIVE:
                    case.body = dict(example)
                send_case(case, use_real=index % 2 == 0)

    assert violations == {}, "\n\n".join(f"{key}: {text}" for key, text in violations.items())
    # The addresses of the current version succeed by redirecting.
    assert [key for key, status_codes in statuses.items() if key[0] == "GET" and not status_codes & {200, 307}] == []
    assert [path for (_, path), status_codes in statuses.items() if 401 in status_codes] == ["/api/v1/sign-in"]
