"""Commands that run the services and maintain the database."""

import logging
import os
from pathlib import Path
from typing import Annotated

import typer

from headscarp_backend.cli.options import DataDirOption, load_settings
lazy from headscarp_backend.app import run_api
lazy from headscarp_backend.resources import Resources
lazy from headscarp_backend.storage.database import compact_database
lazy from headscarp_backend.storage.migrations import check_schema, list_revisions
lazy from headscarp_backend.supervisor.backup import create_backup, restore_backup
lazy from headscarp_backend.supervisor.data_directory import (
    acquire_runtime_directory,
    open_temporary_engine,
    open_temporary_session,
)
lazy from headscarp_backend.supervisor.serve import bind_socket, get_socket_url, run_server
lazy from headscarp_backend.supervisor.signals import exit_on_stop_signal, fail_on_stop_signal
lazy from headscarp_backend.supervisor.workers import DEFAULT_WORKER_QUEUES, check_workers_running, supervise_workers

logger = logging.getLogger(__name__)
app = typer.Typer()

PortOption = Annotated[
    int, typer.Option("--port", min=0, max=65535, help="The port to listen on. 0 selects a free port.")
]
HostOption = Annotated[str, typer.Option("--host", help="The address to listen on.")]


@app.command(name="serve")
def serve_all(
    data_dir: DataDirOption = None,
    port: PortOption = 8000,
    host: HostOption = "127.0.0.1",
    demo: Annotated[bool, typer.Option("--demo/--no-demo", help="Create the synthetic demo project, once.")] = True,
) -> None:
    """Run PostGIS, Redis, the workers and the API, and on a terminal print a sign-in link."""
    run_server(load_settings(data_dir), host, port, demo=demo)


@app.command(name="api")
def serve_api(data_dir: DataDirOption = None, port: PortOption = 8000, host: HostOption = "127.0.0.1") -> None:
    """Run only the API and the front end, using HEADSCARP_DATABASE_URL and HEADSCARP_REDIS_URL."""
    settings = load_settings(data_dir)
    engine = Resources(settings).engine
    check_schema(engine)
    engine.dispose()
    # The application reads its settings from the environment.
    os.environ.update(settings.to_environment())
    with exit_on_stop_signal(), bind_socket(host, port) as listener, acquire_runtime_directory(settings):
        logger.info("The API is starting at %s. Ctrl-C stops it.", get_socket_url(listener))
        run_api(settings, listener)


@app.command(name="worker")
def start_workers(
    data_dir: DataDirOption = None,
    queue_names: Annotated[
        list[str] | None,
        typer.Option("--queue", help="Run one worker for this queue. Repeatable. By default, all queues."),
    ] = None,
    check_only: Annotated[
        bool, typer.Option("--check", help="Only check that this host's workers are running.")
    ] = False,
) -> None:
    """Run only the workers, using HEADSCARP_DATABASE_URL and HEADSCARP_REDIS_URL."""
    queue_by_name = {queue.removeprefix("headscarp."): queue for queue in DEFAULT_WORKER_QUEUES}
    if set(queue_names or ()) - set(queue_by_name):
        raise typer.BadParameter(f"The queues are {', '.join(queue_by_name)}.", param_hint="--queue")
    queues = [queue_by_name[name] for name in queue_names or ()] or DEFAULT_WORKER_QUEUES
    if check_only:
        check_workers_running(load_settings(data_dir), queues)
    else:
        supervise_workers(load_settings(data_dir), queues)


@app.command(name="migrate")
def migrate_schema(data_dir: DataDirOption = None) -> None:
    """Upgrade the database schema to this release. `serve` does this automatically."""
    with open_temporary_session(load_settings(data_dir)):
        logger.info("The database has this release's schema, %s.", list_revisions()[-1])


@app.command(name="compact")
def compact_storage(data_dir: DataDirOption = None) -> None:
    """Return the space of deleted data to the file system. Maps and uploads are blocked meanwhile."""
    with open_temporary_engine(load_settings(data_dir)) as engine:
        bytes_before, bytes_after = compact_database(engine)
    print(f"The database went from {bytes_before / 1e6:,.1f} MB to {bytes_after / 1e6:,.1f} MB.")


@app.command(name="backup")
def back_up_data(
    file: Annotated[Path, typer.Argument(help="The ZIP file to create.")], data_dir: DataDirOption = None
) -> None:
    """Save every project, map and account to one file, whether or not the server is running."""
    with fail_on_stop_signal():
        manifest = create_backup(load_settings(data_dir), file)
    print(f"Saved {manifest.format_summary()} to {file} ({file.stat().st_size / 1e6:,.1f} MB).")


@app.command(name="restore")
def restore_data(
    file: Annotated[Path, typer.Argument(help="The backup file.")],
    data_dir: DataDirOption = None,
    keep_keys: Annotated[
        bool, typer.Option("--keep-keys", help="Do not suspend keys and map tokens, as none has been revoked since.")
    ] = False,
) -> None:
    """Load a backup into a new data directory, or into an empty database."""
    with fail_on_stop_signal():
        manifest, suspended_count = restore_backup(load_settings(data_dir), file, keep_keys=keep_keys)
    print(f"Restored {manifest.format_summary()}.")
    if suspended_count:
        print(
            f"Keys and map tokens suspended, in case they were revoked after the backup: {suspended_count}. "
            "Review them with `headscarp key list`, and resume them with `headscarp key resume --restored`."
        )
