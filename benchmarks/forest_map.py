"""One random forest map of the county: Headscarp through its REST API, against the baseline script."""

from pathlib import Path

import numpy as np
import psutil
import rasterio

from benchmarks.script import ScriptResult, run_baseline_script
from benchmarks.timing import Measurement, measure_usage, print_timing
from harness.client import Client, Json
from harness.server import Server
from headscarp.encoding.columns import Encoding
from headscarp.execution.threads import map_in_threads
from headscarp.models.forest.bitslice_prediction import BitslicedForest
from headscarp.models.forest.trees import RankTable, TreeArrays
from headscarp.synthetic.study_area import SyntheticArea

_VERIFIED_CELL_COUNT = 50_000


def run_benchmark(county: SyntheticArea, scratch_directory: Path) -> None:
    """Time the script and Headscarp on `county`, with their maps and the server's data under `scratch_directory`."""
    print("One forest map of the county: 500 trees, cell validation")
    script_path = scratch_directory / "script.tif"
    headscarp_path = scratch_directory / "headscarp.tif"
    with measure_usage() as baseline:
        script_result = run_baseline_script(county, script_path)
    print_timing("the script, from files to GeoTIFF", baseline.seconds, f"AUC {script_result.auc:.3f}")
    _compare_prediction(script_result)

    with Server(scratch_directory / "forest") as server, server.create_client() as client:
        project_id = client.create_project()
        worker = server.find_children("headscarp.models")[0]
        for path in county.factors.values():
            client.upload_layers(project_id, "factor", path)
        client.upload_layers(project_id, "inventory", county.inventory)
        with measure_usage(worker) as measurement:
            study = client.run_study(project_id, models=["rf"], validation="cell")
            (run,) = study["runs"]
            headscarp_path.write_bytes(client.download_map(run))
        remark = _format_remark(baseline.seconds, measurement, run)
        print_timing("Headscarp, from request to downloaded GeoTIFF", measurement.seconds, remark)
        with rasterio.open(headscarp_path) as headscarp_map, rasterio.open(script_path) as script_map:
            correlation = np.corrcoef(headscarp_map.read(1).ravel(), script_map.read(1).ravel())[0, 1]
        print(f"  The correlation of the two maps is {correlation:.3f}")

        client.wait_for_analysis(study)
        _time_spatial_study(client, worker, project_id, "rf", "again, with spatial validation", baseline.seconds)
        project_id = client.create_project()
        client.upload_layers(project_id, "dem", county.dem)
        client.upload_layers(project_id, "inventory", county.inventory)
        label = "auto from the DEM, with its trust maps"
        _time_spatial_study(client, worker, project_id, "auto", label, baseline.seconds)


def _time_spatial_study(
    client: Client, worker: psutil.Process, project_id: str, model: str, label: str, script_seconds: float
) -> None:
    with measure_usage(worker) as measurement:
        study = client.run_study(project_id, models=[model])
    print_timing(label, measurement.seconds, _format_remark(script_seconds, measurement, study["runs"][0]))
    client.wait_for_analysis(study)


def _format_remark(script_seconds: float, measurement: Measurement, run: Json) -> str:
    speedup = script_seconds / measurement.seconds
    return f"{speedup:.1f}× the script; AUC {run['metrics']['auc']:.3f}; worker {measurement.peak_gb:.2f} GB"


def _compare_prediction(result: ScriptResult) -> None:
    """Time the forest kernel on the script's forest and cells, including the conversion of the trees."""
    ratios = Encoding.from_ratios(result.ratio_tables).ratios
    assert ratios is not None
    rank_table = RankTable.from_values(ratios)
    # Predicting one cell with one tree loads the kernels before the timed block.
    first_tree = TreeArrays.from_scikit_learn(result.forest[0])
    BitslicedForest(rank_table.rank_thresholds(first_tree), rank_table).count_votes(result.codes[:, :1])
    with measure_usage() as measurement:
        trees = TreeArrays.concatenate_trees([TreeArrays.from_scikit_learn(tree) for tree in result.forest])
        forest = BitslicedForest(rank_table.rank_thresholds(trees), rank_table)
        votes = np.concatenate(list(map_in_threads(forest.count_votes, np.array_split(result.codes, 64, axis=1))))
    cell_indices = np.random.default_rng(0).choice(len(votes), _VERIFIED_CELL_COUNT)
    columns = [table[codes[cell_indices]] for table, codes in zip(result.ratio_tables, result.codes, strict=True)]
    inputs = np.stack(columns, axis=1)
    if (votes[cell_indices] != sum(tree.predict(inputs) for tree in result.forest)).any():
        raise AssertionError("The kernel's votes differ from scikit-learn's.")
    print_timing("predict_proba", result.predict_seconds)
    speedup = result.predict_seconds / measurement.seconds
    print_timing("the forest kernel, with identical votes", measurement.seconds, f"{speedup:.1f}× predict_proba")
