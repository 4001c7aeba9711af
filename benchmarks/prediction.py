"""Each model's prediction time against other libraries', with the same model, cells and cores."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from itertools import zip_longest
from typing import Any

import numpy as np

from benchmarks import peers
from benchmarks.datasets import Dataset, build_datasets
from benchmarks.script import Predictor
from benchmarks.timing import print_table
from headscarp.execution.threads import get_cpu_count
from headscarp.models.auto.cpu_prediction import CompiledEnsemble
from headscarp.models.forest.model import ForestSettings, RandomForest
from headscarp.models.forest.trees import RankTable, TreeArrays
from headscarp.models.svm.model import Svm
from headscarp.synthetic.study_area import SyntheticArea

_LARGE_FOREST_TREE_COUNT = 16
_WARM_UP_CELL_COUNT = 1000
_MAX_REPEATS = 5
_TIME_BUDGET_SECONDS = 2
_COLUMNS = ("Model", "Peer", "Peer, µs per cell", "Headscarp, µs per cell", "Speed-up", "Maximum difference")

type _Row = dict[str, object]


def run_benchmark(county: SyntheticArea) -> None:
    """Time Headscarp and its peers on blocks of `county`, and check that their predictions agree."""
    print(f"Prediction, on {get_cpu_count()} of the county's blocks")
    datasets = build_datasets(county)
    print_table(
        [
            *_compare_forests("Forest", datasets.binned, 500),
            *_compare_forests("Forest on raw values", datasets.raw, 500),
            *_compare_forests("Forest of 500,000 cells", datasets.large_binned, _LARGE_FOREST_TREE_COUNT),
            *_compare_forests("Forest of 500,000 cells, raw", datasets.large_raw, _LARGE_FOREST_TREE_COUNT),
        ]
    )
    print_table(
        [*_compare_svms(datasets.binned), *_compare_networks(datasets.binned), *_compare_boosted_trees(datasets.raw)]
    )


def _compare_forests(title: str, dataset: Dataset, tree_count: int) -> list[_Row]:
    """Compare every library on one forest of `tree_count` trees."""
    training = dataset.training
    forest = peers.fit_reference_forest(dataset.build_feature_matrix(training.inputs), training.labels, tree_count)
    trees = peers.convert_to_hard_voting(forest)
    tree_arrays = TreeArrays.concatenate_trees([TreeArrays.from_scikit_learn(tree) for tree in trees])
    if training.encoding.ratios is not None:
        tree_arrays = RankTable.from_values(training.encoding.ratios).rank_thresholds(tree_arrays)
    model = RandomForest(ForestSettings())
    model.encoding = training.encoding
    model.learned = vars(tree_arrays)
    predictors = {
        "scikit-learn": peers.build_scikit_learn_forest(trees),
        "scikit-learn-intelex": peers.build_intelex_forest(forest) if peers.HAS_INTELEX else None,
        "onnxruntime": peers.build_onnx_forest(trees) if find_spec("onnxruntime") else None,
    }
    return _compare_with_peers(title, dataset, model.predict, predictors, tolerance=0.1 / tree_count)


def _compare_svms(dataset: Dataset) -> list[_Row]:
    model = dataset.fit_model({"name": "svm"})
    assert isinstance(model, Svm)
    learned = model.learned
    gamma = model.settings.gamma
    support_vectors = dataset.build_feature_matrix(learned["vectors"])
    torch_svm = peers.build_torch_svm(support_vectors, learned["weights"], learned["intercept"], gamma)
    features = dataset.build_feature_matrix(dataset.training.inputs)
    labels = dataset.training.labels
    intelex_svm = peers.fit_intelex_svm(features, labels, model.settings.c, gamma) if peers.HAS_INTELEX else None
    title = f"SVM, {len(learned['weights']):,} vectors"
    compare = partial(_compare_with_peers, title, dataset, model.compute_decision_values)
    return [
        *compare({"torch": torch_svm}, tolerance=5e-3),
        # scikit-learn-intelex trains its own SVM, and its solver converges to a slightly different solution.
        *compare({"scikit-learn-intelex": intelex_svm}, tolerance=0.05),
    ]


def _compare_networks(dataset: Dataset) -> list[_Row]:
    models = {name: dataset.fit_model({"name": name}) for name in ("bp", "dbn", "lrc_dbn")}
    rows = []
    for name, model in models.items():
        predictors = {"torch": peers.build_torch_network(model.learned)}
        rows += _compare_with_peers(f"`{name}`", dataset, model.predict, predictors, tolerance=1e-4)
    return rows


def _compare_boosted_trees(raw_dataset: Dataset) -> list[_Row]:
    """Compare as many trees as `auto` has with a DEM, on 256 quantile bins per factor, without its curves."""
    edges = np.quantile(raw_dataset.training.inputs, np.arange(1, 256) / 256, axis=1).T
    inputs, *blocks = (
        np.stack(list(map(np.searchsorted, edges, values))).astype(np.uint8)
        for values in (raw_dataset.training.inputs, *raw_dataset.blocks)
    )
    dataset = Dataset(replace(raw_dataset.training, inputs=inputs), blocks)
    learned = dataset.fit_model({"name": "auto", "trees": 400}).learned
    splits = np.concatenate(learned["tests"])
    leaves = np.concatenate(learned["leaves"])
    factor_count = len(inputs)
    zero_curves = np.zeros((1, factor_count, 256), np.float32)
    predictors = {
        "LightGBM": peers.build_lightgbm_trees(splits, leaves, factor_count),
        "CatBoost": peers.build_catboost_trees(splits, leaves, factor_count) if find_spec("catboost") else None,
    }
    title = f"`auto`'s {len(splits):,} boosted trees"
    ensemble = CompiledEnsemble(splits[None], leaves[None], zero_curves)
    return _compare_with_peers(
        title, dataset, lambda inputs: ensemble.predict_log_odds(inputs)[0], predictors, tolerance=1e-3
    )


def _compare_with_peers(
    title: str, dataset: Dataset, predict: Predictor, predictors: Mapping[str, Predictor | None], tolerance: float
) -> list[_Row]:
    """Return a table row for each peer in `predictors`, where None marks a peer that is not installed.

    A peer receives an encoded feature matrix, whereas the time of Headscarp's `predict` includes the encoding.
    """
    rows: list[_Row] = []
    for peer_name, peer_predict in predictors.items():
        if peer_predict is None:
            rows.append(dict(zip_longest(_COLUMNS, (title, peer_name, "not installed"), fillvalue="")))
            continue
        warm_up_inputs = dataset.blocks[0][:, :_WARM_UP_CELL_COUNT]
        predict(warm_up_inputs.copy())
        peer_predict(dataset.build_feature_matrix(warm_up_inputs))
        features = dataset.build_feature_matrix(np.concatenate(dataset.blocks, axis=1))
        peer_seconds, expected = _time_fastest_call(partial(peer_predict, features))
        headscarp_seconds, actual = _time_fastest_call(partial(dataset.predict_blocks, predict))
        difference = np.abs(actual - expected).max()
        if difference > tolerance:
            raise AssertionError(f"{title}: {peer_name} differs by {difference}, above tolerance={tolerance}.")
        microseconds = (1e6 * seconds / len(actual) for seconds in (peer_seconds, headscarp_seconds))
        cells = (title, peer_name, *microseconds, f"{peer_seconds / headscarp_seconds:.1f}×", f"{difference:.0e}")
        rows.append(dict(zip(_COLUMNS, cells, strict=True)))
    return rows


def _time_fastest_call(function: Callable[[], Any]) -> tuple[float, Any]:
    """Call `function` until the repeat or time limit is reached, and return its shortest time and its result."""
    durations: list[float] = []
    while len(durations) < _MAX_REPEATS and sum(durations) < _TIME_BUDGET_SECONDS:
        start_time = time.perf_counter()
        result = function()
        durations.append(time.perf_counter() - start_time)
    return min(durations), result
