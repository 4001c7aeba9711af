"""Commands for users, API keys, project members and the audit log. `account_admin.py` implements them."""

import sys
import uuid
from typing import Annotated, Literal

import typer

from headscarp_backend.cli.options import DataDirOption, load_settings
lazy from headscarp_backend.cli.account_admin import open_account_admin

app = typer.Typer()
key_app = typer.Typer()
user_app = typer.Typer()
member_app = typer.Typer()
app.add_typer(key_app, name="key", help="API keys and map tokens.", no_args_is_help=True)
app.add_typer(user_app, name="user", help="Users and their passwords.", no_args_is_help=True)
app.add_typer(member_app, name="member", help="Project members and their roles.", no_args_is_help=True)


def _validate_name(text: str | None) -> str | None:
    if text is not None and not (text.isprintable() and 0 < len(text.strip()) <= 200):
        raise typer.BadParameter("A name is 1 to 200 printable characters.")
    return text and text.strip()


UserNameArgument = Annotated[str, typer.Argument(help="The user's name.", callback=_validate_name)]
UserOption = Annotated[str, typer.Option("--user", help="The name of its user.", callback=_validate_name)]
ProjectIdArgument = Annotated[uuid.UUID, typer.Argument(help="The project's id.")]
ProjectFilterOption = Annotated[
    uuid.UUID | None, typer.Option("--project", help="Limit it to the project with this id.")
]
RevokeKeysOption = Annotated[
    bool | None,
    typer.Option("--revoke-keys/--keep-keys", help="By default, the user's keys and map tokens are suspended."),
]


@key_app.command(name="create")
def create_key(
    user: UserOption = "administrator",
    name: Annotated[
        str, typer.Option("--name", help="A label for its purpose.", callback=_validate_name)
    ] = "Command line",
    scope: Annotated[
        Literal["read", "write", "full"], typer.Option("--scope", help="The limit of its permissions.")
    ] = "full",
    project: ProjectFilterOption = None,
    days: Annotated[
        int | None, typer.Option("--days", min=1, max=3650, help="Its lifetime. By default, it never expires.")
    ] = None,
    data_dir: DataDirOption = None,
) -> None:
    """Create an API key and print it. By default, it belongs to the administrator."""
    with open_account_admin(load_settings(data_dir)) as admin:
        admin.create_key(user, name, scope, project, days)


@key_app.command(name="list")
def list_keys(data_dir: DataDirOption = None) -> None:
    """List all users' API keys and map tokens, without their secrets."""
    with open_account_admin(load_settings(data_dir)) as admin:
        admin.list_keys()


@key_app.command(name="revoke")
def revoke_key(
    key_id: Annotated[uuid.UUID, typer.Argument(help="An id from `key list`.")], data_dir: DataDirOption = None
) -> None:
    """Revoke an API key or a map token, and every credential that was created with it."""
    with open_account_admin(load_settings(data_dir)) as admin:
        admin.revoke_key(key_id)


@key_app.command(name="resume")
def resume_keys(
    key_ids: Annotated[list[uuid.UUID] | None, typer.Argument(help="Ids from `key list`.")] = None,
    restored: Annotated[bool, typer.Option("--restored", help="Resume all that `restore` suspended.")] = False,
    data_dir: DataDirOption = None,
) -> None:
    """Resume suspended API keys or map tokens."""
    if bool(key_ids) == restored:
        raise typer.BadParameter("Give either ids or --restored.")
    with open_account_admin(load_settings(data_dir)) as admin:
        if key_ids:
            admin.resume_keys(key_ids)
        else:
            admin.resume_restored_keys()


@app.command(name="link")
def create_sign_in_link(user: UserOption = "administrator", data_dir: DataDirOption = None) -> None:
    """Print a new sign-in link. It works once, within a day."""
    with open_account_admin(load_settings(data_dir)) as admin:
        admin.create_sign_in_link(user)


@user_app.command(name="add")
def add_user(
    name: UserNameArgument,
    is_administrator: Annotated[bool, typer.Option("--administrator", help="Create an administrator.")] = False,
    data_dir: DataDirOption = None,
) -> None:
    """Add a user, and print a link with which they sign in and set a password."""
    with open_account_admin(load_settings(data_dir)) as admin:
        admin.add_user(name, is_administrator)


@user_app.command(name="list")
def list_users(data_dir: DataDirOption = None) -> None:
    """List the users."""
    with open_account_admin(load_settings(data_dir)) as admin:
        admin.list_users()


@user_app.command(name="password")
def set_password(name: UserNameArgument, revoke_keys: RevokeKeysOption = None, data_dir: DataDirOption = None) -> None:
    """Set a user's password and revoke their logins. It is prompted for, or read from standard input."""
    if sys.stdin.isatty():
        password = typer.prompt("New password", hide_input=True, confirmation_prompt=True, err=True)
    else:
        password = sys.stdin.readline().rstrip("\r\n")
    with open_account_admin(load_settings(data_dir)) as admin:
        admin.set_password(name, password, revoke_keys)


@user_app.command(name="reset")
def reset_password(
    name: UserNameArgument, revoke_keys: RevokeKeysOption = None, data_dir: DataDirOption = None
) -> None:
    """Remove a user's password, revoke their logins, and print a link with which they set another."""
    with open_account_admin(load_settings(data_dir)) as admin:
        admin.set_password(name, None, revoke_keys)


def _register_user_update(command: str, help_text: str, **changes: bool) -> None:
    @user_app.command(name=command, help=help_text)
    def update_user(name: UserNameArgument, data_dir: DataDirOption = None) -> None:
        with open_account_admin(load_settings(data_dir)) as admin:
            admin.update_user(name, **changes)


_register_user_update("disable", "Revoke a user's logins, and suspend their keys and map tokens.", is_disabled=True)
_register_user_update("enable", "Enable a disabled user.", is_disabled=False)
_register_user_update("promote", "Make a user an administrator.", is_administrator=True)
_register_user_update("demote", "Make an administrator an ordinary user.", is_administrator=False)


@user_app.command(name="delete")
def delete_user(name: UserNameArgument, data_dir: DataDirOption = None) -> None:
    """Delete a user and their keys. Their data and their audit events remain."""
    with open_account_admin(load_settings(data_dir)) as admin:
        admin.delete_user(name)


@member_app.command(name="list")
def list_members(data_dir: DataDirOption = None) -> None:
    """List every project with its id and its members."""
    with open_account_admin(load_settings(data_dir)) as admin:
        admin.list_members()


@member_app.command(name="set")
def set_member(
    project: ProjectIdArgument,
    name: UserNameArgument,
    role: Annotated[Literal["viewer", "editor", "owner"], typer.Argument(help="The user's role in the project.")],
    data_dir: DataDirOption = None,
) -> None:
    """Give a user a role in a project."""
    with open_account_admin(load_settings(data_dir)) as admin:
        admin.set_member(project, name, role)


@member_app.command(name="remove")
def remove_member(project: ProjectIdArgument, name: UserNameArgument, data_dir: DataDirOption = None) -> None:
    """Remove a user from a project, and revoke their map tokens for it."""
    with open_account_admin(load_settings(data_dir)) as admin:
        admin.set_member(project, name, None)


@app.command(name="events")
def list_events(
    project: ProjectFilterOption = None,
    user: Annotated[
        str | None, typer.Option("--user", help="Limit it to the user with this name.", callback=_validate_name)
    ] = None,
    limit: Annotated[int, typer.Option("--limit", min=1, max=10**9, help="The maximum number of events.")] = 100,
    data_dir: DataDirOption = None,
) -> None:
    """List the audit log, newest first."""
    with open_account_admin(load_settings(data_dir)) as admin:
        admin.list_events(project, user, limit)
