"""Predictors that evaluate a given model in other libraries, on all cores.

Each takes a feature matrix with the shape (cells, columns). The libraries are imported on use, because they are
optional: most come with the `bench` extra, and CatBoost and ONNX Runtime have no build for Python 3.15.
"""

import json
import tempfile
from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from sklearn.ensemble import RandomForestClassifier
from torch import Tensor

from benchmarks.script import Predictor, predict_in_chunks
from benchmarks.timing import measure_best_seconds
from headscarp.execution.threads import get_cpu_count
from headscarp.models.forest.trees import round_down_to_float32
from headscarp.models.neural.trained_network import TrainedNetwork
from headscarp.models.training import balanced_weights

HAS_INTELEX = find_spec("sklearnex") is not None


def fit_reference_forest(features: Any, labels: Any, tree_count: int) -> Any:
    """Train `tree_count` trees with scikit-learn-intelex, which predicts only its own forests, or else scikit-learn."""
    ensemble = import_module("sklearnex.ensemble" if HAS_INTELEX else "sklearn.ensemble")
    forest = ensemble.RandomForestClassifier(tree_count, max_features=3, n_jobs=-1, random_state=0)
    return forest.fit(features, labels)


def build_intelex_forest(forest: Any) -> Predictor:
    """Switch the scikit-learn-intelex `forest` to hard voting, as Headscarp uses, and return its predictor."""
    forest._onedal_estimator.voting_mode = "unweighted"
    return lambda features: forest.predict_proba(features)[:, 1]


def convert_to_hard_voting(forest: Any) -> list[Any]:
    """Return copies of the trees of `forest` in which each leaf gives its majority class a probability of 1."""
    trees = deepcopy(forest.estimators_)
    for tree in trees:
        tree.tree_.value[:, 0] = np.eye(2)[tree.tree_.value[:, 0].argmax(axis=1)]
    return trees


def build_scikit_learn_forest(trees: list[Any]) -> Predictor:
    """Return the predictor of a scikit-learn forest that consists of `trees`."""
    # Fitting on two rows sets the attributes that `predict_proba` requires.
    forest = RandomForestClassifier(1, n_jobs=-1).fit(np.eye(2, trees[0].tree_.n_features), [0, 1])
    forest.estimators_ = trees
    forest.n_estimators = len(trees)
    return partial(predict_in_chunks, lambda chunk: forest.predict_proba(chunk)[:, 1])


def build_onnx_forest(trees: list[Any]) -> Predictor:
    """Convert scikit-learn `trees` to an ONNX tree ensemble, and return its predictor in ONNX Runtime."""
    import onnxruntime
    from onnx import TensorProto, helper

    def concatenate_nodes(get_values: Callable[[Any], Any]) -> Any:
        return np.concatenate([get_values(estimator.tree_) for estimator in trees])

    is_leaf = concatenate_nodes(lambda tree: tree.children_left < 0)
    node_ids = concatenate_nodes(lambda tree: np.arange(tree.node_count))
    tree_ids = np.cumsum(node_ids == 0) - 1
    attributes = {
        "nodes_treeids": tree_ids,
        "nodes_nodeids": node_ids,
        "nodes_modes": np.where(is_leaf, "LEAF", "BRANCH_LEQ"),
        "nodes_featureids": concatenate_nodes(lambda tree: tree.feature.clip(0)),
        "nodes_values": round_down_to_float32(concatenate_nodes(lambda tree: tree.threshold)),
        "nodes_truenodeids": concatenate_nodes(lambda tree: tree.children_left.clip(0)),
        "nodes_falsenodeids": concatenate_nodes(lambda tree: tree.children_right.clip(0)),
        "target_treeids": tree_ids[is_leaf],
        "target_nodeids": node_ids[is_leaf],
        "target_ids": np.zeros_like(node_ids[is_leaf]),
        "target_weights": concatenate_nodes(lambda tree: tree.value[:, 0, 1])[is_leaf],
    }
    node = helper.make_node("TreeEnsembleRegressor", ["features"], ["votes"], domain="ai.onnx.ml", n_targets=1)
    node.attribute.extend(helper.make_attribute(name, values.tolist()) for name, values in attributes.items())
    graph_input = helper.make_tensor_value_info("features", TensorProto.FLOAT, [None, None])
    graph_output = helper.make_tensor_value_info("votes", TensorProto.FLOAT, [None, None])
    graph = helper.make_graph([node], "forest", [graph_input], [graph_output])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("ai.onnx.ml", 3)], ir_version=9)
    session = onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    return lambda features: session.run(None, {"features": features})[0].ravel() / len(trees)


def fit_intelex_svm(features: Any, labels: Any, c: float, gamma: float) -> Predictor:
    """Train a scikit-learn-intelex SVM with `c`, `gamma` and balanced `labels`, and return its decision function."""
    from sklearnex.svm import SVC

    return SVC(C=c, gamma=gamma, n_jobs=-1).fit(features, labels, balanced_weights(labels)).decision_function


def build_torch_svm(support_vectors: Any, weights: Any, intercept: Any, gamma: float) -> Predictor:
    """Return the decision function of an RBF SVM in torch, with the batch size that is fastest on this machine."""
    vectors = torch.from_numpy(support_vectors)
    coefficients = torch.from_numpy(weights).float()
    scaled_norms = -gamma * vectors.square().sum(1)

    def compute_kernel_sums(batch: Tensor) -> Tensor:
        exponents = torch.addmm(scaled_norms, batch, vectors.T, alpha=2 * gamma)
        exponents.sub_(gamma * batch.square().sum(1, True))
        return exponents.exp_() @ coefficients

    def predict_in_batches(batch_size: int, features: Any) -> Any:
        batches = torch.split(torch.from_numpy(features), batch_size)
        return torch.cat(list(map(compute_kernel_sums, batches))).numpy() + intercept

    tuning_features = np.resize(support_vectors, (2**14, support_vectors.shape[1]))
    candidates = [partial(predict_in_batches, 2**exponent) for exponent in range(4, 13)]
    return min(candidates, key=lambda candidate: measure_best_seconds(lambda _: candidate(tuning_features), 1))


def build_torch_network(learned: Mapping[str, Any]) -> Predictor:
    """Rebuild a network from its `learned` arrays with torch's standard modules, and return its predictor."""
    trained = TrainedNetwork.from_arrays(learned)
    low, high = (torch.from_numpy(bound.ravel()) for bound in trained.scaler)
    layers: list[torch.nn.Module] = []
    for matrix in map(torch.from_numpy, trained.matrices):
        layer = torch.nn.Linear(matrix.shape[1] - 1, len(matrix))
        layer.load_state_dict({"weight": matrix[:, 1:], "bias": matrix[:, 0]})
        layers += [layer, torch.nn.Sigmoid()]
    network = torch.nn.Sequential(*(layers if trained.has_logistic_output else layers[:-1]))

    @torch.inference_mode()
    def predict_probabilities(features: Any) -> Any:
        scaled = ((torch.from_numpy(features) - low) / (high - low)).clamp(0, 1)
        return network(scaled).clamp(0, 1).ravel().numpy()

    return predict_probabilities


def build_lightgbm_trees(splits: Any, leaves: Any, factor_count: int) -> Predictor:
    """Expand oblivious trees node by node into LightGBM's text format, and return their predictor.

    `splits` has the shape (trees, depth, 3), with the factor index in the first column and the inclusive upper
    threshold in the last. `leaves` has the shape (trees, 2 ** depth).
    """
    import lightgbm

    internal_node_count = leaves.shape[1] - 1
    depths = np.log2(np.arange(internal_node_count) + 1).astype(int)
    children = np.arange(1, 2 * internal_node_count + 1)
    # LightGBM refers to a leaf by the bitwise complement of its index.
    children = np.where(children < internal_node_count, children, ~(children - internal_node_count))
    header = {
        "version": "v4",
        "num_class": 1,
        "num_tree_per_iteration": 1,
        "label_index": 0,
        "max_feature_idx": factor_count - 1,
        "objective": "regression",
        "feature_names": range(factor_count),
        "feature_infos": ["[0:255]"] * factor_count,
    }
    trees = [
        {
            "Tree": tree_index,
            "num_leaves": len(leaf_values),
            "num_cat": 0,
            "split_feature": tree_splits[depths, 0],
            "threshold": tree_splits[depths, 2],
            "left_child": children[::2],
            "right_child": children[1::2],
            "leaf_value": leaf_values[::-1],
        }
        for tree_index, (tree_splits, leaf_values) in enumerate(zip(splits, leaves, strict=True))
    ]
    sections = "\n".join(map(_format_lightgbm_section, [header, *trees]))
    return lightgbm.Booster(model_str=f"tree\n{sections}\nend of trees\n").predict


def _format_lightgbm_section(fields: Mapping[str, Any]) -> str:
    return "".join(f"{key}={' '.join(map(str, np.ravel(value)))}\n" for key, value in fields.items())


def build_catboost_trees(splits: Any, leaves: Any, factor_count: int) -> Predictor:
    """Load oblivious trees into CatBoost, which uses them natively. The arguments are as for `build_lightgbm_trees`."""
    import catboost

    unique_splits, split_indices = np.unique(splits[..., [0, 2]].reshape(-1, 2), axis=0, return_inverse=True)
    split_factors = unique_splits[:, 0]
    borders = unique_splits[:, 1] + 0.5
    float_features = [
        {
            "feature_index": factor_index,
            "flat_feature_index": factor_index,
            "has_nans": False,
            "nan_value_treatment": "AsIs",
            "borders": borders[split_factors == factor_index].tolist(),
        }
        for factor_index in range(factor_count)
    ]
    trees = [
        {
            "leaf_values": leaf_values[::-1].tolist(),
            "splits": [
                {
                    "split_type": "FloatFeature",
                    "split_index": split_index,
                    "float_feature_index": int(split_factors[split_index]),
                    "border": borders[split_index],
                }
                for split_index in tree_split_indices[::-1].tolist()
            ],
        }
        for tree_split_indices, leaf_values in zip(split_indices.reshape(len(splits), -1), leaves, strict=True)
    ]
    document = {"features_info": {"float_features": float_features}, "oblivious_trees": trees, "model_info": {}}
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(document, file)
        file.flush()
        model = catboost.CatBoost().load_model(file.name, "json")
    return lambda features: model.predict(features, thread_count=get_cpu_count())
