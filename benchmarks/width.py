"""Every feature on small and large inputs, through the REST API, the web page, the command line and the library."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks import width_files, width_library, width_planning_clients, width_runs
from benchmarks.timing import measure_usage, print_table
from benchmarks.width_areas import time_project_workflow
from benchmarks.width_planning import PlanningWorkflow, write_planning_files
from harness.client import Client
from harness.server import HEADSCARP_COMMAND, Server
from headscarp.synthetic.study_area import write_synthetic_area

# `italy` has one factor, so there is nothing for `auto` to combine.
_MODELS_BY_AREA = {"ecuador": "auto", "raigarh": "auto", "italy": "fr"}
# These have a DEM, which runout and slope units need.
_PLANNING_AREAS = "wenchuan", "gorkha"


class TimingTable:
    """A table of measurements, indexed by row label and column heading."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._rows: dict[str, dict[str, str]] = {}

    def set_value(self, label: str, column: str, value: float) -> None:
        """Record `value` in the row `label` and in `column`."""
        self._rows.setdefault(label, {})[column] = f"{value:.2f}"

    @contextmanager
    def time_step(self, label: str, column: str = "Seconds") -> Iterator[None]:
        """Record the block's wall time in the row `label` and in `column`."""
        with measure_usage() as measurement:
            yield
        self.set_value(label, column, measurement.seconds)

    def print_rows(self) -> None:
        """Print the table as Markdown, with empty cells where nothing was recorded."""
        empty_row = {column: "" for row in self._rows.values() for column in row}
        print_table([{self._title: label} | empty_row | row for label, row in self._rows.items()])


def run_benchmark(scratch_directory: Path) -> None:
    """Time every feature once, with all files under `scratch_directory`."""
    print("Every feature, in seconds. Each figure is one run, so the first of its kind also loads its libraries")
    _time_startup(scratch_directory)
    with Server(scratch_directory / "width") as server, server.create_client() as client:
        table = TimingTable("Through the REST API")
        workers = server.find_children("headscarp_worker")
        for area_name, model in _MODELS_BY_AREA.items():
            column = f"`{area_name}`, `{model}`"
            time_step = partial(table.time_step, column=column)
            with measure_usage(*workers) as measurement:
                time_project_workflow(client, area_name, model, scratch_directory, time_step)
            table.set_value("The largest worker's peak memory so far, in GB", column, measurement.peak_gb)
        table.print_rows()

        _time_planning(server, client, scratch_directory)

        table = TimingTable("With 1,000 runs")
        study = width_runs.create_thousand_runs(client, server.data_dir)
        width_runs.time_rest_requests(client, study, table.time_step)
        width_runs.time_page_actions(client, server.address, study, table.time_step)
        table.print_rows()

        table = TimingTable("Importing large synthetic files")
        width_files.time_large_imports(client, scratch_directory, table.time_step)
        table.print_rows()
    table = TimingTable("Through the library")
    for area_name in ("ecuador", "pakistan"):
        width_library.time_library_calls(area_name, partial(table.time_step, column=f"`{area_name}`"))
    table.print_rows()


def _time_planning(server: Server, client: Client, scratch_directory: Path) -> None:
    table = TimingTable("From a DEM to a zoning and its uses")
    for area_name in _PLANNING_AREAS:
        time_step = partial(table.time_step, column=f"`{area_name}`")
        files = write_planning_files(area_name, scratch_directory)
        study, publication_id = PlanningWorkflow(client, files, time_step).time_features()
        width_planning_clients.time_page_actions(client, server.address, study, publication_id, files, time_step)
        width_planning_clients.time_command(server, files, scratch_directory / f"{area_name} command", time_step)
        width_planning_clients.time_library_calls(files, scratch_directory / f"{area_name} library", time_step)
    table.print_rows()


def _time_startup(scratch_directory: Path) -> None:
    table = TimingTable("Start-up and the command line")
    run_command = partial(subprocess.run, check=True, capture_output=True)
    with table.time_step("`headscarp --help`"):
        run_command([*HEADSCARP_COMMAND, "--help"])
    for module in ("derived.terrain", "runs"):
        with table.time_step(f"Python, and `import headscarp.{module}`"):
            run_command([sys.executable, "-c", f"import headscarp.{module}"])
    area = write_synthetic_area(scratch_directory / "small", height=400, width=400, cell_size=25, landslide_count=100)
    config_path = scratch_directory / "small.toml"
    layers = {"dem": area.dem, "inventory": area.inventory}
    config_path.write_text("".join(f"[[layers]]\nrole = '{role}'\nfile = '{path}'\n" for role, path in layers.items()))
    server = Server(scratch_directory / "width")
    for description in ("a new data directory", "an existing data directory"):
        with table.time_step(f"`headscarp serve` on {description}, until it is ready"):
            server.__enter__()
        server.stop()
    with table.time_step("`headscarp run` on a synthetic DEM of 160,000 cells, with its server's start and stop"):
        server.run_command("run", str(config_path), "--output", str(scratch_directory / "results"), check=True)
    table.print_rows()
