"""The 15 runs of the Ruijin preset: Headscarp through its REST API, against the baseline script."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.script import FactorStack, Predictor, fit_forest, predict_in_chunks
from benchmarks.script_networks import fit_bp, fit_dbn
from benchmarks.timing import measure_usage, print_timing
from harness.areas import PUBLIC_DATA_DIRECTORY, collect_with_sidecars, load_public_area
from harness.server import Server
from headscarp.maps.cog import write_cog
from headscarp.synthetic.study_area import SyntheticArea


def run_county_benchmark(county: SyntheticArea, scratch_directory: Path) -> None:
    """Time the preset on `county`, with all files under `scratch_directory`."""
    print("The Ruijin preset on the county")
    _compare_with_script(county.factors, county.categorical, county.inventory, scratch_directory / "ruijin")


def run_pakistan_benchmark(scratch_directory: Path) -> None:
    """Time the preset on the public area in Pakistan, with all files under `scratch_directory`."""
    print("The Ruijin preset on Pakistan: 0.8 million cells, 11 factors, 3,813 landslides")
    paths = {}
    for factor in load_public_area("pakistan").factors:
        paths[factor.name] = scratch_directory / f"{factor.name}.tif"
        write_cog(factor.raster, paths[factor.name])
    inventory = PUBLIC_DATA_DIRECTORY / "pakistan" / "landslides.shp"
    _compare_with_script(paths, ("Geology", "Landcover"), inventory, scratch_directory / "ruijin_small")


def _compare_with_script(
    factors: Mapping[str, Path], categorical: Collection[str], inventory: Path, data_directory: Path
) -> None:
    output_directory = data_directory.parent
    with measure_usage() as baseline:
        script_aucs = _run_script(FactorStack(factors, categorical, inventory), output_directory / "script.tif")
    print_timing("the script, cell, from files to 15 GeoTIFFs", baseline.seconds, _format_mean_aucs(script_aucs))

    with Server(data_directory) as server, server.create_client() as client:
        project_id = client.create_project()
        worker = server.find_children("headscarp.models")[0]
        for name, path in factors.items():
            kind = "categorical" if name in categorical else "aspect" if name == "aspect" else "continuous"
            client.upload_layers(project_id, "factor", path, kind=kind)
        client.upload_layers(project_id, "inventory", *collect_with_sidecars(inventory))
        for validation in ("cell", "spatial"):
            with measure_usage(worker) as measurement:
                study = client.run_study(project_id, preset="ruijin", validation=validation)
                for run in study["runs"]:
                    (output_directory / "headscarp.tif").write_bytes(client.download_map(run))
            aucs = {
                name: [run["metrics"]["auc"] for run in study["runs"] if run["model"] == name] for name in script_aucs
            }
            speedup = f"{baseline.seconds / measurement.seconds:.1f}× the script; " if validation == "cell" else ""
            remark = f"{speedup}{_format_mean_aucs(aucs)}; worker {measurement.peak_gb:.2f} GB"
            print_timing(f"Headscarp, {validation}, to 15 downloaded GeoTIFFs", measurement.seconds, remark)
            with measure_usage() as analysis:
                client.wait_for_analysis(study)
            print_timing("  the analysis that follows", analysis.seconds)


def _run_script(stack: FactorStack, output_path: Path) -> dict[str, list[float]]:
    """Train and map three models with five interval counts, and return each model's AUCs."""
    trainers = {"bp": fit_bp, "rf": _fit_rf, "dbn": fit_dbn}
    aucs: dict[str, list[float]] = {name: [] for name in trainers}
    for interval_count in (4, 8, 12, 16, 20):
        ratios = stack.encode_factors(interval_count)[0]
        for name, fit_model in trainers.items():
            predict = fit_model(ratios[stack.train_indices], stack.train_labels)
            susceptibility = predict_in_chunks(predict, ratios)
            aucs[name].append(stack.compute_test_auc(susceptibility))
            stack.write_map(susceptibility, output_path)
    return aucs


def _fit_rf(inputs: Any, labels: Any) -> Predictor:
    forest = fit_forest(inputs, labels)
    return lambda features: forest.predict_proba(features)[:, 1]


def _format_mean_aucs(aucs: dict[str, list[float]]) -> str:
    return "mean AUC " + ", ".join(f"{name} {np.mean(values):.3f}" for name, values in aucs.items())
