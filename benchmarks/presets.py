"""The three presets on the public area in Pakistan, from its DEM. It prints the tables that the manual shows."""

from collections.abc import Sequence
from pathlib import Path

from benchmarks.timing import measure_usage, print_table, print_timing
from harness.client import Json
from harness.server import Server

_SCORE_COLUMNS = (
    "model",
    "intervals",
    "auc",
    "auc_low",
    "auc_high",
    "inflated_auc_by_cell_split",
    "success_rate",
    "prediction_rate",
)
_CLASS_AREA_COLUMNS = ("model", "name", "area_share", "held_out_share")
# The tables to print for each preset, with their columns. An empty tuple selects every column.
_PRESET_TABLES: dict[str, dict[str, Sequence[str]]] = {
    "ruijin": {"scores": _SCORE_COLUMNS, "auc": (), "interval_choice": (), "friedman": (), "distribution": ()},
    "zhidan": {
        "scores": _SCORE_COLUMNS,
        "confusion": (),
        "class_areas": _CLASS_AREA_COLUMNS,
        "group_contributions": (),
    },
    "changbai": {"scores": _SCORE_COLUMNS, "weights": (), "kappa": (), "class_areas": _CLASS_AREA_COLUMNS},
}


def run_benchmark(scratch_directory: Path) -> None:
    """Time each preset and print its tables, on a server with its data under `scratch_directory`."""
    print("The presets on Pakistan, with spatial validation")
    with Server(scratch_directory / "presets") as server, server.create_client() as client:
        project_id = client.create_pakistan_project()
        for preset, tables in _PRESET_TABLES.items():
            with measure_usage() as measurement:
                study = client.wait_for_analysis(client.run_study(project_id, preset=preset))
            print_timing(f"{preset}, with its analysis", measurement.seconds, " ".join(study["notes"]))
            for name, columns in tables.items():
                print_table([_select_columns(row, columns) for row in client.get_table_rows(study, name)])


def _select_columns(row: Json, columns: Sequence[str]) -> Json:
    return {name: row[name] for name in columns or row}
