"""The audit log."""

import uuid

from tests.support.accounts import add_project_member, create_key_client, create_map_token, create_signed_in_user
from tests.support.projects import create_populated_project, get_study_center


def summarize_events(events):
    return [(event["user_name"], event["action"], event["subject"]) for event in reversed(events)]


def test_events_remain_after_layer_user_and_project_are_deleted(server, client, user, area):
    editor = create_signed_in_user(server, client, "editor")
    owner_name, editor_name = user.user["name"], editor.user["name"]
    project = user.create_project("North valley")
    add_project_member(user, project, editor.user, "editor")
    (layer,) = create_key_client(server, editor, "write").upload_layers(
        project, "inventory", area.inventory, name="Old scars"
    )
    editor.request_json("DELETE", f"/layers/{layer['id']}")
    assert editor.get_json(f"/projects/{project}/events") == client.get_json(f"/events?project_id={project}")
    client.request_json("DELETE", f"/users/{editor.user['id']}")
    user.request_json("DELETE", f"/projects/{project}")

    events = client.get_json(f"/events?project_id={project}")
    assert summarize_events(events) == [
        (owner_name, "create_project", "North valley"),
        (owner_name, "add_member", f"{editor_name} (editor)"),
        (editor_name, "upload_layer", area.inventory.name),
        (editor_name, "delete_layer", "Old scars"),
        (owner_name, "delete_project", "North valley"),
    ]
    assert {event["project_name"] for event in events} == {"North valley"}
    upload = events[2]
    assert (upload["subject_id"], upload["job_id"], upload["key_name"]) == (layer["id"], layer["job_id"], "A write key")
    assert summarize_events(client.get_json("/events?limit=2"))[0] == ("administrator", "delete_user", editor_name)


def test_failed_replayed_and_read_only_requests_are_not_recorded(client, user, study):
    project = user.create_project()
    add_project_member(client, study["project_id"], user.user, "viewer")
    idempotent_request = {"json": {"name": "Once"}, "headers": {"Idempotency-Key": str(uuid.uuid4())}}
    responses = [
        user.post(f"/projects/{project}/studies", json={}),
        user.post(f"/projects/{project}/studies", json={"seed": "wrong"}),
        user.delete(f"/studies/{study['id']}"),
        user.post(f"/runs/{study['runs'][0]['id']}/explanations", json=get_study_center(study)),
        user.post("/projects", **idempotent_request),
        user.post("/projects", **idempotent_request),
    ]
    assert [response.status_code for response in responses] == [409, 422, 403, 202, 201, 201]
    assert [event["subject"] for event in user.get_json("/events")] == ["Once", "A project"]


def test_events_describe_studies_and_runs_and_contain_no_secret(client, area):
    project = create_populated_project(client, area, ["slope"])
    study = client.run_study(project, models=["fr"])
    client.request_json("PUT", f"/runs/{study['runs'][0]['id']}/classes", {"method": "equal", "count": 2})
    client.request_json("DELETE", f"/studies/{study['id']}")
    token = create_map_token(client, project)
    events = client.get_json(f"/projects/{project}/events?limit=4")
    study_description = f"the study of {study['created_at'][:16].replace('T', ' ')} UTC"
    assert [row[1:] for row in summarize_events(events)] == [
        ("start_study", f"{study_description} (fr)"),
        ("change_classes", f"fr with 8 intervals, in {study_description}"),
        ("delete_study", f"{study_description} (fr)"),
        ("create_map_token", "Web map"),
    ]
    assert token["token"] not in str(events)
