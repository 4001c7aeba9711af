"""Importing the county through the REST API, against converting the same files to COGs with rasterio."""

from pathlib import Path

import rasterio.shutil

from benchmarks.timing import measure_best_seconds, measure_usage, print_timing
from harness.server import Server
from headscarp.synthetic.study_area import SyntheticArea

_REPEAT_COUNT = 2


def run_benchmark(county: SyntheticArea, scratch_directory: Path, large_raster: Path | None) -> None:
    """Time the import of the factors of `county`, and the worker's memory while it imports `large_raster`, if given."""

    def convert_to_cogs(output_directory: Path) -> None:
        with rasterio.Env(GDAL_NUM_THREADS="ALL_CPUS"):
            for path in county.factors.values():
                rasterio.shutil.copy(path, output_directory / path.name, driver="COG", num_threads="ALL_CPUS")

    print("Importing the county's 11 factors")
    rasterio_seconds = measure_best_seconds(convert_to_cogs, _REPEAT_COUNT)
    print_timing("rasterio, to COGs on all cores", rasterio_seconds)
    with Server(scratch_directory / "imports") as server, server.create_client() as client:

        def import_factors(_: Path) -> None:
            project_id = client.create_project()
            # Every file is sent before any job is awaited, so uploads overlap with imports.
            jobs = [client.post_layer_files(project_id, "factor", path).json() for path in county.factors.values()]
            for job in jobs:
                client.get_job_result(job["job_id"])

        seconds = measure_best_seconds(import_factors, _REPEAT_COUNT)
        print_timing(
            "Headscarp, from first byte to last layer ready", seconds, f"{rasterio_seconds / seconds:.2f}× rasterio"
        )
        if large_raster:
            with measure_usage(*server.find_children("headscarp.short")) as measurement:
                (layer,) = client.upload_layers(client.create_project(), "factor", large_raster)
            print_timing(
                f"{layer['counts']['cells']:,} cells", measurement.seconds, f"worker {measurement.peak_gb:.2f} GB"
            )
