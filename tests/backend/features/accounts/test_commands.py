"""The account commands. They run in the test process, which avoids starting an interpreter for each."""

import pytest
from typer.testing import CliRunner

from headscarp.errors import HeadscarpError
from headscarp_backend.cli.main import app
from tests.support.accounts import PASSWORD, create_cookie_client, extract_link_token, make_unique_name


@pytest.fixture
def run_command(server):
    def invoke_command(*arguments, **options):
        runner = CliRunner(env={"HEADSCARP_DATABASE_URL": None, "HEADSCARP_REDIS_URL": None})
        result = runner.invoke(app, [*arguments, "--data-dir", str(server.data_dir)], catch_exceptions=False, **options)
        assert result.exit_code == 0, result.output
        return result.stdout

    return invoke_command


def parse_table(output):
    headings, *lines = (line.split("\t") for line in output.splitlines())
    return [dict(zip(headings, line, strict=True)) for line in lines]


def test_commands_add_a_user_and_grant_and_revoke_access(server, run_command, client, project):
    name, user = make_unique_name("[bold]planner"), create_cookie_client(server)
    user.request_json("POST", "/sign-in", {"token": extract_link_token(run_command("user", "add", name))})
    run_command("member", "set", project, name, "viewer")
    run_command("member", "set", project, name, "editor")
    assert {"id": project, "project": "A project", "user": name, "role": "editor"} in parse_table(
        run_command("member", "list")
    )
    key = server.create_client(run_command("key", "create", "--user", name, "--scope", "read", "--days", "1").strip())
    assert [caller.get_json(f"/projects/{project}")["role"] for caller in (user, key)] == ["editor", "viewer"]

    (listed_row,) = (row for row in parse_table(run_command("key", "list")) if row["user"] == name)
    assert listed_row["expires"][:16] == user.get_json("/keys")[0]["expires_at"][:16]
    run_command("key", "revoke", listed_row["id"])
    run_command("member", "remove", project, name)
    assert [caller.get(f"/projects/{project}").status_code for caller in (user, key)] == [404, 401]
    assert [(row["user"], row["action"]) for row in parse_table(run_command("events", "--project", project))] == [
        ("-", "remove_member"),
        ("-", "change_member"),
        ("-", "add_member"),
        ("administrator", "create_project"),
    ]


def test_commands_change_password_and_user_status(server, run_command, user):
    name = user.user["name"]
    run_command("user", "password", name, input=f"{PASSWORD}\n")
    assert user.get("/me").status_code == 401
    user.request_json("POST", "/sign-in", {"name": name, "password": PASSWORD})
    run_command("user", "promote", name)
    assert user.get_json("/me")["is_administrator"]
    run_command("user", "disable", name)
    listed_row = {"name": name, "administrator": "yes", "disabled": "yes", "password": "yes", "id": user.user["id"]}
    assert listed_row in parse_table(run_command("user", "list"))
    with pytest.raises(HeadscarpError, match="is disabled"):
        run_command("link", "--user", name)
    run_command("user", "enable", name)
    user.request_json("POST", "/sign-in", {"token": extract_link_token(run_command("user", "reset", name))})
    assert not user.get_json("/me")["has_password"]
    with pytest.raises(HeadscarpError, match="12 to 1000"):
        run_command("user", "password", name, input="\n")
    run_command("user", "delete", name)
    assert user.get("/me").status_code == 401
