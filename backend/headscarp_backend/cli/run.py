"""`headscarp run`, which turns a directory of inputs or a TOML plan into a directory of results."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from headscarp.errors import HeadscarpError
from headscarp_backend.cli.options import DataDirOption, load_settings
from headscarp_backend.settings import Settings
lazy from headscarp_backend.client.api import ApiClient, open_remote_client
lazy from headscarp_backend.client.batch import submit_study
lazy from headscarp_backend.client.errors import get_exit_code
lazy from headscarp_backend.client.plan import PLAN_FILENAME, BatchPlan, read_plan
lazy from headscarp_backend.client.plan_inference import infer_plan, iter_data_files
lazy from headscarp_backend.client.publishing import save_publication
lazy from headscarp_backend.client.results import create_output_directory, save_study_results
lazy from headscarp_backend.client.terminal import create_progress_bars, print_status
lazy from headscarp_backend.errors import UnavailableError
lazy from headscarp_backend.supervisor.local_client import open_local_client
lazy from headscarp_backend.supervisor.signals import fail_on_stop_signal

app = typer.Typer()


@app.command(name="run")
def run_batch(
    inputs: Annotated[Path, typer.Argument(exists=True, help="A directory of inputs, or a TOML file that lists them.")],
    output_directory: Annotated[
        Path | None, typer.Option("--output", "-o", help="A new or empty directory. By default, INPUTS-results.")
    ] = None,
    data_dir: DataDirOption = None,
    should_publish: Annotated[
        bool, typer.Option("--publish", help="Also publish the first run, and save its zoning and its report.")
    ] = False,
) -> None:
    """Create a map, and save it with its tables and its report.

    The command uses the server at HEADSCARP_URL, with HEADSCARP_KEY, if that is set and --data-dir is not given.
    Otherwise it uses the server of the data directory, which it starts and stops if necessary.
    """
    remote_address = None if data_dir else os.environ.get("HEADSCARP_URL")
    try:
        with fail_on_stop_signal():
            _execute_plan(inputs, output_directory, load_settings(data_dir), remote_address, should_publish)
    except HeadscarpError as error:
        print(f"headscarp: {error}", file=sys.stderr)
        raise typer.Exit(get_exit_code(error)) from None


def _execute_plan(
    inputs: Path, output_directory: Path | None, settings: Settings, remote_address: str | None, should_publish: bool
) -> None:
    source = inputs / PLAN_FILENAME if (inputs / PLAN_FILENAME).exists() else inputs
    plan = infer_plan(source) if source.is_dir() else read_plan(source)
    if inputs.is_dir():
        _print_unused_files(inputs, plan)
    default_name = _get_default_name(source)
    plan.name = plan.name or default_name.encode(errors="replace").decode()[:200] or "Untitled"
    key = os.environ.get("HEADSCARP_KEY", "").strip()
    if remote_address and not key:
        raise UnavailableError("no_key", "HEADSCARP_URL is set, so HEADSCARP_KEY must hold a key of that server.")
    with (
        create_output_directory(output_directory or Path(f"{default_name}-results")) as results_directory,
        open_remote_client(remote_address, key) if remote_address else open_local_client(settings) as client,
        create_progress_bars() as progress_bars,
    ):
        print_status(f"Making the project “{plan.name}” on {remote_address or settings.data_dir}")
        api = ApiClient(client, progress_bars)
        submission = submit_study(api, plan, source)
        save_study_results(api, submission, results_directory)
        if should_publish or plan.publish:
            save_publication(api, plan, submission, source.parent, results_directory / "publication")


def _print_unused_files(input_directory: Path, plan: BatchPlan) -> None:
    planned_paths = {
        (input_directory / name).resolve() for entry in (*plan.layers, *plan.checks) for name in entry.file
    }
    unused_paths = [path for path in iter_data_files(input_directory) if path.resolve() not in planned_paths]
    if unused_paths:
        print_status(f"Not used: {', '.join(str(path.relative_to(input_directory)) for path in unused_paths)}")


def _get_default_name(source: Path) -> str:
    """Return the name of the input directory, or the stem of a plan file that does not have the standard name."""
    if source.is_dir():
        return source.resolve().name
    return source.resolve().parent.name if source.name == PLAN_FILENAME else source.stem
