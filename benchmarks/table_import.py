"""Importing a CSV of a million dated landslides through the REST API."""

from pathlib import Path

from benchmarks.timing import measure_best_seconds, print_timing
from benchmarks.width_files import ROW_COUNT, write_landslide_table
from harness.server import Server

_REPEAT_COUNT = 3


def run_benchmark(scratch_directory: Path) -> None:
    """Time the import of a synthetic table, from the first byte sent until its layer is ready."""
    table_path = scratch_directory / "million.csv"
    write_landslide_table(table_path)
    with Server(scratch_directory / "table_import") as server, server.create_client() as client:

        def import_table(_: Path) -> None:
            (layer,) = client.upload_layers(client.create_project(), "inventory", table_path)
            assert (layer["status"], layer["counts"]["landslides"]) == ("ready", ROW_COUNT)

        print_timing(f"A CSV of {ROW_COUNT:,} dated landslides", measure_best_seconds(import_table, _REPEAT_COUNT))
