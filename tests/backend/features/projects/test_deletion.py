"""Deletion of a project."""

from tests.support.projects import count_project_rows


def test_deleting_a_project_removes_all_its_rows(client, resources, project, area):
    client.upload_layers(project, "factor", area.dem)
    client.upload_layers(project, "inventory", area.inventory)
    client.run_study(project, models=["fr"])
    client.post_layer_files(project, "dem", area.dem)
    client.request_json("DELETE", f"/projects/{project}")
    assert count_project_rows(resources, project) == {}
    assert client.get(f"/projects/{project}").status_code == 404
