"""One stored copy of each export, and the purge of old jobs."""

import json
import uuid

import pytest

from headscarp_backend.jobs.retention import delete_expired_records
from headscarp_backend.storage.orm import FileRecord, JobRecord
from tests.support.jobs import create_stalled_job
from tests.support.projects import assert_problem, create_populated_project, execute_sql, get_study_center
from tests.support.publications import publish_run, run_site_check


@pytest.fixture(scope="module")
def own_study(client, area):
    return client.wait_for_analysis(client.run_study(create_populated_project(client, area), models=["fr"]))


def test_purge_keeps_referenced_jobs_and_lasting_results(client, resources, own_study):
    project = uuid.UUID(own_study["project_id"])
    cases = {
        "old check": ("sites", "successful", 400, True),
        "old sheets": ("sheets", "successful", 400, True),
        "old figure": ("figure", "successful", 400, True),
        "old preview": ("zoning_preview", "successful", 8, False),
        "old scoring": ("scoring", "successful", 400, True),
        "recent export": ("report", "successful", 6, True),
        "recent failure": ("sites", "failed", 29, True),
        "old export": ("report", "successful", 8, False),
        "old failure": ("sites", "failed", 31, False),
        "old reclassification": ("classes", "successful", 31, False),
    }
    ageing = (
        "UPDATE jobs SET seen_at = now() - make_interval(days => :days) WHERE project_id = :id AND title LIKE :title"
    )
    titles = "SELECT title FROM jobs WHERE project_id = :id"
    execute_sql(resources, ageing, days=400, id=project, title="%")
    referenced_titles = execute_sql(resources, titles, id=project)
    for title, (kind, status, days, _) in cases.items():
        with resources.begin_transaction() as session:
            session.add(
                job := JobRecord(project_id=project, kind=kind, title=title, arguments={title: 1}, status=status)
            )
            session.flush()
            if kind in ("sheets", "figure", "zoning_preview", "report"):
                session.add(FileRecord(project_id=project, job_id=job.id, name=title, size=0, sha256=""))
        execute_sql(resources, ageing, days=days, id=project, title=title)

    delete_expired_records(resources)

    expected = referenced_titles + [(title,) for title, (*_, is_kept) in cases.items() if is_kept]
    assert sorted(execute_sql(resources, titles, id=project)) == sorted(expected)
    assert client.get_json(f"/studies/{own_study['id']}")["runs"]


def age_jobs(resources, project, interval):
    statement = """
        UPDATE jobs SET seen_at = seen_at - CAST(:interval AS interval)
        WHERE project_id = :id AND status = 'successful'
    """
    execute_sql(resources, statement, interval=interval, id=project)


def test_check_of_sites_outlives_the_withdrawal_of_its_publication(client, resources, own_study, tmp_path):
    publication = publish_run(client, own_study["runs"][0], accept_no_skill=True)
    (path := tmp_path / "sites.geojson").write_text(
        json.dumps({"type": "Point", "coordinates": list(get_study_center(own_study).values())})
    )
    job = run_site_check(client, publication, path)
    client.request_json("DELETE", f"/publications/{publication['id']}")
    age_jobs(resources, own_study["project_id"], "400 days")
    delete_expired_records(resources)
    assert len(client.get_json(f"/jobs/{job['id']}/file")["features"]) == 1


def test_export_is_reused_during_an_unrelated_job_but_not_after_a_restart(client, resources, own_study):
    def export_classes():
        path = f"/runs/{own_study['runs'][0]['id']}/exports"
        client.get_job_result(job_id := client.request_json("POST", path, {"name": "classes.tif"})["job_id"])
        return job_id

    job_id = export_classes()
    unrelated_job_path = create_stalled_job(resources, own_study["project_id"])
    assert export_classes() == job_id
    execute_sql(resources, "DELETE FROM jobs WHERE id = :id", id=unrelated_job_path.removeprefix("/jobs/"))
    execute_sql(resources, "DELETE FROM events WHERE project_id = :id", id=own_study["project_id"])
    age_jobs(resources, own_study["project_id"], "2 days")
    execute_sql(resources, "UPDATE jobs SET created_at = now() - interval '1 day' WHERE id = :id", id=job_id)
    assert export_classes() != job_id


def test_export_is_stored_once_follows_changes_and_is_deleted_with_its_study(client, resources, own_study):
    def export_style():
        job_id = client.request_json("POST", f"{run_path}/exports", {"name": "classes.qml"})["job_id"]
        client.get_job_result(job_id)
        return f"/jobs/{job_id}/file"

    def count_copies():
        query = "SELECT 1 FROM files WHERE project_id = :id AND name = 'classes.qml' AND job_id IS NOT NULL"
        return len(execute_sql(resources, query, id=own_study["project_id"]))

    run_path = f"/runs/{own_study['runs'][0]['id']}"
    (first_path,) = {export_style() for _ in range(3)}
    assert "very high" in client.get(first_path).text
    client.get_job_result(client.request_json("PUT", f"{run_path}/classes", {"method": "equal", "count": 2})["job_id"])
    assert "very high" not in client.get(second_path := export_style()).raise_for_status().text
    assert "very high" in client.get(first_path).text
    age_jobs(resources, own_study["project_id"], "16 minutes")
    delete_expired_records(resources)
    assert (client.get(first_path).status_code, count_copies()) == (404, 1)

    preview_id = client.request_json("POST", f"{run_path}/zoning-previews", {})["job_id"]
    density_id = client.request_json("POST", f"/studies/{own_study['id']}/density-maps")["job_id"]
    assert client.get_job_result(preview_id) and client.get_job_result(density_id)
    client.request_json("DELETE", f"/studies/{own_study['id']}")
    assert (client.get(second_path).status_code, count_copies()) == (404, 0)
    assert_problem(client.get(f"/jobs/{preview_id}"), 404, "not_found")
    assert_problem(client.get(f"/jobs/{density_id}/density.tif"), 410, "source_deleted")
