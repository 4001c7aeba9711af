from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import rasterio
from numpy.testing import assert_allclose, assert_array_equal

from headscarp.diagnostics.applicability import ApplicabilityDomain
from headscarp.encoding.binning import compute_factor_bins, compute_factor_statistics
from headscarp.encoding.cell_array_file import CellArrayFile
from headscarp.encoding.columns import Encoding
from headscarp.encoding.input_cache import InputCache
from headscarp.encoding.sources import RawValueSource
from headscarp.execution.executor import LOCAL_EXECUTOR, Executor
from headscarp.models.auto.model import AutoEnsemble
from headscarp.models.registry import read_settings
from headscarp.progress import SILENT
from headscarp.runs import run_model, run_pipeline
from headscarp.runs.cross_validation import CrossValidator
from headscarp.runs.pipeline import RunPipeline
from headscarp.runs.stages import ApplicabilityStage, PredictionStage, UncertaintyStage
from headscarp.study import Study
from headscarp.units.cells import MappedCells
from tests.support.arrays import make_factor, make_features, make_random_factors
from tests.support.files import make_cell_box

AUTO = {"name": "auto", "members": 2, "trees": 20}


class InMemoryExecutor(Executor):
    """Restores the items that `checkpoints` has, and adds those that it computes."""

    def __init__(self, checkpoints=()):
        self.checkpoints = dict(checkpoints)
        self.computed_keys = []
        self.parameters_by_stage = {}

    def run_stage(self, stage, progress):
        self.parameters_by_stage[stage.name] = stage.parameters
        for index in stage.remaining_indices:
            key = stage.name, stage.digest, index
            if key in self.checkpoints:
                stage.restore_item(index, self.checkpoints[key])
            else:
                stage.compute_item(index)
                self.checkpoints[key] = stage.serialize_item(index)
                self.computed_keys.append(key)


@pytest.fixture(scope="module")
def study():
    """A study of three blocks."""
    corners = np.random.default_rng(0).integers(0, (6, 1090), (60, 2))
    landslides = make_features([make_cell_box(*corner, 2, 2) for corner in corners])
    return Study(make_random_factors(0, 2, (8, 1100)), [landslides])


def read_outputs(outcome, output_directory):
    maps = {path.name: path.read_bytes() for path in output_directory.glob("*.tif")}
    return outcome.result.model_dump_json(), outcome.details.model_dump_json(), maps


def run_with_executor(study, model, output_directory, executor):
    output_directory.mkdir()
    pipeline = RunPipeline(study, read_settings(model), 8, executor)
    outcome = pipeline.run_stages(output_directory / "susceptibility.tif", with_diagnostics=True)
    return read_outputs(outcome, output_directory)


@pytest.mark.parametrize(
    "model",
    [
        AUTO,
        {"name": "rf", "trees": 10, "tune": True},
        {"name": "dbn", "layers": [4], "pretraining_iterations": 5, "iterations": 20},
        {"name": "woe"},
    ],
    ids=lambda model: model["name"],
)
def test_resumed_run_gives_the_same_maps_scores_and_tables(study, tmp_path, model):
    uninterrupted = InMemoryExecutor()
    expected = run_with_executor(study, model, tmp_path / "uninterrupted", uninterrupted)
    for saved_count in (1, len(uninterrupted.computed_keys) - 1):
        resumed = InMemoryExecutor(list(uninterrupted.checkpoints.items())[:saved_count])
        assert run_with_executor(study, model, tmp_path / str(saved_count), resumed) == expected
        assert resumed.computed_keys == uninterrupted.computed_keys[saved_count:]


@pytest.mark.parametrize(("source_model", "restored_columns"), [("fr", range(512, 1024)), ("icm", [])])
def test_block_is_restored_only_if_the_same_model_predicted_it(study, tmp_path, source_model, restored_columns):
    source = InMemoryExecutor()
    run_with_executor(study, {"name": source_model}, tmp_path / "source", source)
    (key,) = (key for key in source.computed_keys if key[::2] == ("index", 1))
    executor = InMemoryExecutor({key: {"values": np.full((1, 8 * 512), 99, np.float32)}})
    run_with_executor(study, {"name": "fr"}, tmp_path / "run", executor)
    with rasterio.open(tmp_path / "run/susceptibility.tif") as file:
        assert_array_equal(np.flatnonzero((file.read(1) == 99).all(axis=0)), restored_columns)


def test_each_stage_can_be_computed_by_a_pipeline_that_ran_no_earlier_stage(study, tmp_path):
    owner = InMemoryExecutor()
    run_with_executor(study, AUTO, tmp_path / "owner", owner)
    assert list(owner.parameters_by_stage) == ["samples", "models", "index", "disagreement", "applicability"]
    for name, parameters in owner.parameters_by_stage.items():
        executor = InMemoryExecutor(owner.checkpoints)
        stage = RunPipeline(study, read_settings(AUTO), 8, executor).get_stage(name, parameters)
        stage.compute_item(1)
        np.testing.assert_equal(stage.serialize_item(1), owner.checkpoints[name, stage.digest, 1])
        assert executor.computed_keys == []


def test_ensemble_predicts_each_cell_once_and_keeps_its_members_indices(study, tmp_path, monkeypatch):
    predictions = []
    predict_with_members = AutoEnsemble.predict_with_members

    def record_prediction(model, inputs):
        predictions.append(predict_with_members(model, inputs))
        return predictions[-1]

    monkeypatch.setattr(AutoEnsemble, "predict_with_members", record_prediction)
    members = CellArrayFile(study.cells, tmp_path / "members")
    pipeline = RunPipeline(study, read_settings(AUTO), 8, InMemoryExecutor(), members)
    outcome = pipeline.run_stages(tmp_path / "map.tif", with_diagnostics=True)
    assert members.is_complete
    reopened = CellArrayFile(study.cells, tmp_path / "members", existing=True)
    for block, expected in zip(study.cells.block_indices, predictions, strict=True):
        assert_array_equal(study.cells.read_block_values(outcome.index, block), expected[0])
        assert_array_equal(reopened.read_block(block, np.float32), expected[1:])


def test_validator_reads_the_inputs_that_a_run_stored_instead_of_computing_them(study, tmp_path, monkeypatch):
    pipeline = RunPipeline(study, read_settings(AUTO), 8, input_file=CellArrayFile(study.cells, tmp_path / "inputs"))
    outcome = pipeline.run_stages(tmp_path / "map.tif")
    monkeypatch.setattr(type(outcome.cross_validator.inputs.source), "read", None)
    input_file = CellArrayFile(study.cells, tmp_path / "inputs", existing=True)
    validator = CrossValidator(study, read_settings(AUTO), 8, input_file=input_file)
    assert validator.compute_validation_score().auc == outcome.result.metrics.auc


def test_unknown_stage_name_raises_value_error(study):
    with pytest.raises(ValueError, match="name='disagreements'"):
        RunPipeline(study, read_settings({"name": "fr"}), 8).get_stage("disagreements", ())


@pytest.mark.parametrize(
    ("model", "ensemble_files"), [(AUTO, {"uncertainty.tif", "class_change.tif"}), ({"name": "fr"}, set())]
)
def test_run_pipeline_adds_the_model_and_diagnostics_to_the_map_of_run_model(study, tmp_path, model, ensemble_files):
    directory = tmp_path / "new" / "results"
    outcome = run_pipeline(study, read_settings(model), 8, directory)
    expected_files = {"susceptibility.tif", "model.npz", "applicability.tif"} | ensemble_files
    assert {path.name for path in directory.iterdir()} == expected_files
    assert 0 <= outcome.result.outside_applicability < 0.5
    run_model(study, read_settings(model), 8, tmp_path / "map.tif")
    assert {path.name for path in tmp_path.iterdir()} == {"new", "map.tif"}
    assert (tmp_path / "map.tif").read_bytes() == (directory / "susceptibility.tif").read_bytes()


def test_uncertainty_is_the_members_deviation_and_the_fraction_in_another_class():
    factor = make_factor([[0.1, 0.45, np.nan, 0.52]])
    cells = MappedCells([factor], None)
    inputs = InputCache(RawValueSource([compute_factor_bins(compute_factor_statistics([factor], cells)[0], 2)]), cells)
    model = SimpleNamespace(
        encoding=Encoding(np.zeros(1)),
        learned={},
        blocks_per_call=1,
        predict_with_members=lambda values: values + np.array([[0], [-0.1], [0], [0], [0.1]], np.float32),
    )
    stage = UncertaintyStage(
        PredictionStage(model, cells, inputs.read_block, CellArrayFile(cells)), np.array([0.5, 0.6])
    )
    LOCAL_EXECUTOR.run_stage(stage, SILENT)
    deviations, class_changes = stage.rasters
    assert_allclose(deviations.read(), np.array([[1, 1, np.nan, 1]]) * np.sqrt(0.02 / 3), rtol=1e-5)
    assert_allclose(class_changes.read(), [[0, 0.25, np.nan, 0.5]])


def test_applicability_excludes_unfamiliar_context_of_restored_blocks():
    values = np.arange(600) % 200
    factor = make_factor([values])
    cells = MappedCells([factor], None)
    factor_bins = [compute_factor_bins(compute_factor_statistics([factor], cells)[0], 2)]
    read_inputs = InputCache(RawValueSource(factor_bins), cells).read_block
    domain = ApplicabilityDomain.from_training_values(np.float32([values]), np.zeros(1, int))
    domain = replace(domain, context_limits=np.uint8([[50, 255]]))
    model = SimpleNamespace(
        encoding=Encoding(np.zeros(1)), learned={}, blocks_per_call=1, predict=lambda values: values[0]
    )
    executor = InMemoryExecutor()
    executor.run_stage(PredictionStage(model, cells, read_inputs, domain=domain), SILENT)
    restored = PredictionStage(model, cells, None)
    executor.run_stage(restored, SILENT)
    stage = ApplicabilityStage(domain, factor_bins, cells)
    executor.run_stage(stage, SILENT)
    stage.exclude_unfamiliar_context(restored)
    assert_array_equal(stage.rasters[0].read(), [values >= 50])


def test_blocks_are_predicted_in_batches_and_each_only_once(monkeypatch):
    monkeypatch.setattr("headscarp.execution.stage.get_cpu_count", lambda: 2)
    factor = make_factor(np.ones((1, 9 * 512 - 1)).cumsum(axis=1))
    cells = MappedCells([factor], None)
    inputs = InputCache(RawValueSource([compute_factor_bins(compute_factor_statistics([factor], cells)[0], 2)]), cells)
    cell_counts = []

    def predict(values):
        cell_counts.append(values.shape[1])
        return values[0]

    model = SimpleNamespace(encoding=Encoding(np.zeros(1)), learned={}, blocks_per_call=4, predict=predict)
    stage = PredictionStage(model, cells, inputs.read_block)
    stage.compute_item(2)
    LOCAL_EXECUTOR.run_stage(stage, SILENT)
    assert sorted(cell_counts) == [512, 4 * 512 - 1, 4 * 512]
    assert_array_equal(stage.rasters[0].read(), factor.raster.read())


def test_rasters_of_an_incomplete_stage_cannot_be_read():
    factor = make_factor(np.ones((1, 600)).cumsum(axis=1))
    cells = MappedCells([factor], None)
    inputs = InputCache(RawValueSource([compute_factor_bins(compute_factor_statistics([factor], cells)[0], 2)]), cells)
    model = SimpleNamespace(
        encoding=Encoding(np.zeros(1)), learned={}, blocks_per_call=1, predict=lambda values: values[0]
    )
    stage = PredictionStage(model, cells, inputs.read_block)
    stage.compute_item(0)
    with pytest.raises(RuntimeError, match=r"has not completed the blocks \[1\]"):
        _ = stage.rasters
    stage.compute_item(1)
    assert_array_equal(stage.rasters[0].read(), factor.raster.read())
