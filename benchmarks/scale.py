"""The time and memory of one map of the county, against an area ten times as large.

A forest's trees grow with the number of landslides, and so does its prediction time per cell. The large area is
therefore timed both with the county's number of landslides and with ten times as many.
"""

from pathlib import Path

from benchmarks.cold import create_warm_up_project, time_uncached_map, warm_up_workers
from benchmarks.mirrored import add_remaining_landslides, create_mirrored_project
from benchmarks.timing import print_timing
from harness.server import Server, suspend_processes
from headscarp.synthetic.study_area import SyntheticArea


def run_benchmark(county: SyntheticArea, scratch_directory: Path, row_count: int = 2, column_count: int = 5) -> None:
    """Time `rf` and `auto` on `county`, and on `row_count` × `column_count` mirrored copies of it."""
    copy_count = row_count * column_count
    print(f"One map of the county and of {copy_count} counties, from 11 factors to the downloaded GeoTIFF")
    with (
        Server(scratch_directory / "scale") as server,
        server.create_client() as client,
        suspend_processes(*server.find_children("headscarp.analysis")),
    ):
        large_directory = scratch_directory / "scale_large"
        county_project_id = create_mirrored_project(
            client, county, scratch_directory / "scale_county", 1, 1, county.factors
        )
        large_project_id = create_mirrored_project(
            client, county, large_directory, row_count, column_count, county.factors
        )
        (worker,) = server.find_children("headscarp.models")
        warm_up_workers(client, create_warm_up_project(client, scratch_directory / "scale_warm_up"))
        county_seconds = {}
        for model in ("rf", "auto"):
            county_seconds[model] = time_uncached_map(client, county_project_id, model, [server.data_dir])[0].seconds
            print_timing(f"{model}, the county", county_seconds[model])

        def time_large_map(model: str, inventory_label: str) -> None:
            measurement, _ = time_uncached_map(client, large_project_id, model, [server.data_dir], worker)
            ratio = measurement.seconds / county_seconds[model]
            remark = f"{ratio:.1f}× the time; the worker's peak so far {measurement.peak_gb:.2f} GB"
            print_timing(f"{model}, {copy_count}× the cells, {inventory_label}", measurement.seconds, remark)

        time_large_map("rf", "as many landslides")
        add_remaining_landslides(client, large_project_id, county, large_directory, row_count, column_count)
        for model in ("auto", "rf"):
            time_large_map(model, f"{copy_count}× the landslides")
