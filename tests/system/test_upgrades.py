"""Data from an earlier schema revision is migrated without loss.

Each file in `stored` holds a synthetic project at one revision: every table's rows as COPY text, the responses of that
release's API, and the checksums of its maps.
"""

import gzip
import hashlib
import json
from pathlib import Path

import psycopg
import pytest

from harness.server import Server
from headscarp_backend.settings import Settings
from headscarp_backend.storage.database import create_database_engine
from headscarp_backend.storage.migrations import migrate_database
from headscarp_backend.supervisor.embedded_servers import run_embedded_servers
from tests.support.accounts import create_cookie_client
from tests.support.projects import assert_problem


def is_subset(expected, actual):
    """Return True if `actual` equals `expected`, apart from additional keys at any depth."""
    if isinstance(expected, dict):
        return all(key in actual and is_subset(value, actual[key]) for key, value in expected.items())
    return (
        len(expected) == len(actual) and all(map(is_subset, expected, actual, strict=True))
        if isinstance(expected, list)
        else expected == actual
    )


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).with_name("stored").glob("*.json.gz")), ids=lambda path: path.name
)
def test_stored_project_gives_the_same_responses_and_accepts_new_jobs(tmp_path, path):
    stored = json.loads(gzip.decompress(path.read_bytes()))
    with run_embedded_servers(Settings(data_dir=tmp_path, database_url=None, redis_url=None)) as (external_settings, _):
        migrate_database(engine := create_database_engine(external_settings.database_url), path.name[:4])
        engine.dispose()
        with psycopg.connect(external_settings.database_url) as database:
            for table, rows in stored["rows"].items():
                with database.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                    copy.write(rows)
            for kind in ("key", "login"):
                statement = "INSERT INTO credentials (token_hash, user_id, kind) SELECT %s, id, %s FROM users"
                database.execute(statement, (hashlib.sha256(f"old_{kind}".encode()).hexdigest(), kind))
        urls = {
            "HEADSCARP_DATABASE_URL": external_settings.database_url,
            "HEADSCARP_REDIS_URL": external_settings.redis_url,
        }
        with Server(tmp_path / "data", environment=urls) as server, server.create_client("old_key") as client:
            assert server.find_children("bin/postgres") == server.find_children("redis-server") == []
            cookie_client = create_cookie_client(server, Cookie=f"headscarp_login_{client.base_url.port}=old_login")
            (project,) = cookie_client.get_json("/projects")
            members = cookie_client.get_json(f"/projects/{project['id']}/members")
            assert [(member["user_id"], member["role"]) for member in members] == [(project["owner_id"], "owner")]
            assert [
                url for url, expected in stored["answers"].items() if not is_subset(expected, client.get_json(url))
            ] == []
            study = client.get_json(next(iter(stored["answers"])))
            checksums = {run["id"]: hashlib.sha256(client.download_map(run)).hexdigest() for run in study["runs"]}
            assert checksums == stored["maps"]

            run = f"/runs/{study['runs'][0]['id']}"
            client.get_job_result(
                client.request_json("PUT", f"{run}/classes", {"method": "equal", "count": 2})["job_id"]
            )
            assert [row["name"] for row in client.get_json(run)["class_areas"]] == ["low", "high"]
            assert client.get(f"/studies/{client.wait_for_analysis(study)['id']}/tables.xlsx").status_code == 200
            assert_problem(client.post(f"{run}/explanations", json={"lon": 15, "lat": 45}), 409, "not_stored", "again")
            assert client.run_study(study["project_id"], **study["settings"])["landslides"] == study["landslides"]
