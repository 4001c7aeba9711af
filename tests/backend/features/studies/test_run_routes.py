"""Tests of the requests that need a run's model: explanations and two-factor tables."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from operator import call

import pytest

from tests.support.projects import assert_problem, get_study_center


@pytest.mark.parametrize(("run_index", "method"), [(0, "shapley"), (2, "exact_terms")])
def test_contributions_sum_to_susceptibility_at_point(client, study, run_index, method):
    run_path = f"/runs/{study['runs'][run_index]['id']}"
    location = get_study_center(study)
    explanation = client.get_job_result(client.request_json("POST", f"{run_path}/explanations", location)["job_id"])
    assert (explanation["method"], explanation["susceptibility"]) == (
        method,
        client.get(f"{run_path}/point", params=location).json()["susceptibility"],
    )
    assert {term["factor"] for term in explanation["contributions"]} == set(study["factors"])
    total = explanation["baseline"] + sum(term["contribution"] for term in explanation["contributions"])
    assert total == pytest.approx(explanation["susceptibility"], abs=1e-5)
    assert_problem(client.post(f"{run_path}/explanations", json={"lon": 0, "lat": 0}), 422, "not_mapped")


def test_requests_concurrent_with_study_deletion_return_no_server_error(client, study):
    for _ in range(4):
        new_study = client.run_study(study["project_id"], models=["fr"])
        run_path = f"/runs/{new_study['runs'][0]['id']}"
        location = get_study_center(new_study)
        requests = [
            partial(client.get, run_path),
            partial(client.get, f"{run_path}/tables"),
            partial(client.get, f"{run_path}/point", params=location),
            partial(client.post, f"{run_path}/explanations", json=location),
        ]
        with ThreadPoolExecutor(6) as pool:
            responses = list(
                pool.map(call, [*requests, partial(client.delete, f"/studies/{new_study['id']}"), *requests * 4])
            )
        assert {response.status_code for response in responses} <= {200, 202, 204, 404, 409}
        jobs = [client.wait_for_job(response.json()["job_id"]) for response in responses if response.status_code == 202]
        # An explanation does not take the project's lock, so its job may be queued during the deletion.
        assert {job["error"]["code"] for job in jobs if job["status"] == "failed"} <= {"not_found"}


def test_two_factor_table_accepts_any_factor_pair(client, study):
    run = study["runs"][2]
    rows = client.get_table_rows(run, "two_factor", "?factor=lithology&factor=elevation")
    assert {(row["first_factor"], row["second_factor"]) for row in rows} == {("lithology", "elevation")}
    assert sum(row["samples"] for row in rows) == pytest.approx(2 * 60)
    assert_problem(client.get(f"/runs/{run['id']}/tables/two_factor.csv?factor=a&factor=slope"), 422, "unknown_factor")
