"""Tests of device detection, of batching when memory is short, and of the fallback from a faulty GPU to the CPU."""

import subprocess
import sys
from contextlib import contextmanager
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

from headscarp.gpu import batching, choice
from headscarp.gpu.choice import using
from headscarp.models.forest.gpu_prediction import ForestGpuProgram
from headscarp.models.neural.dbn import Dbn
from headscarp.models.registry import read_settings
from headscarp.runs import run_model
from headscarp.study import Study
from tests.engine.gpu.fake_gpu import FAKE_DEVICE, FakeGpu
from tests.engine.gpu.small_models import (
    AUTO,
    BP,
    DBN,
    FOREST,
    RAW_VALUES,
    SVM,
    fit_model,
    parametrize_models,
    predict_on_device,
)
from tests.engine.models.samples import CODES, get_inputs, make_training
from tests.support.arrays import make_features, make_random_factors
from tests.support.files import make_cell_box


def make_faulty_gpu(faulty_operation, corrupt):
    """Return a fake GPU that passes every result of the torch operation `faulty_operation` through `corrupt`."""
    return FakeGpu(result_hook=lambda operation, result: corrupt(result) if operation == faulty_operation else result)


@parametrize_models(AUTO, FOREST | RAW_VALUES, SVM | RAW_VALUES, BP, DBN)
def test_model_never_mixes_devices_and_reports_the_device_that_it_used(fields):
    with FakeGpu():
        model = fit_model(fields, FAKE_DEVICE)
        assert model.device == ("cpu" if fields is AUTO else FAKE_DEVICE)
        inputs = get_inputs(model.settings)
        index = predict_on_device(model, inputs, FAKE_DEVICE)
    assert (model.device, model.notes) == (FAKE_DEVICE, [])
    assert_allclose(index, model.predict(inputs), atol=1e-5)
    assert model.fit(make_training(inputs[:, :600])).device == "cpu"


def test_fake_gpu_rejects_mixed_devices_and_conversion_to_numpy():
    with FakeGpu():
        tensor = torch.ones(3).to(FAKE_DEVICE)
        with pytest.raises(AssertionError, match="mixes devices"):
            tensor + torch.ones(3)
        with pytest.raises((TypeError, RuntimeError)):
            tensor.numpy()


@parametrize_models(AUTO, FOREST, SVM, BP)
def test_out_of_memory_in_prediction_gives_the_same_index_in_smaller_batches(fields):
    expected = predict_on_device(fit_model(fields), CODES, "cpu")
    tensor_sizes = []
    with FakeGpu(result_hook=lambda _, result: tensor_sizes.append(result.nbytes) or result):
        predict_on_device(fit_model(fields), CODES, FAKE_DEVICE)

    model = fit_model(fields)
    with FakeGpu(max_tensor_bytes=max(tensor_sizes) - 1) as gpu:
        assert_array_equal(predict_on_device(model, CODES, FAKE_DEVICE), expected)
        assert_array_equal(predict_on_device(model, CODES, FAKE_DEVICE), expected)
    assert (model.device, model.notes) == (FAKE_DEVICE, [])
    assert gpu.out_of_memory_count == 1


@pytest.mark.parametrize(("fields", "max_tensor_bytes"), [(FOREST, 40_000), (SVM, 50_000)], ids=["rf", "svm"])
def test_out_of_memory_in_training_gives_the_same_model_in_smaller_batches(fields, max_tensor_bytes):
    with FakeGpu(max_tensor_bytes) as gpu:
        model = fit_model(fields, FAKE_DEVICE)
    assert (model.device, model.notes) == (FAKE_DEVICE, [])
    assert gpu.out_of_memory_count > 0
    assert_allclose(model.predict(CODES), fit_model(fields, "cpu").predict(CODES), atol=1e-6)


def test_out_of_memory_in_network_training_trains_fewer_folds_at_once():
    settings = read_settings(DBN)
    trainings = [make_training(), make_training(CODES[:, 1:601])]
    with FakeGpu(max_tensor_bytes=150_000) as gpu, using(FAKE_DEVICE):
        models = Dbn.fit_folds(settings, 0, trainings)
    assert gpu.out_of_memory_count == 1
    for model, training in zip(models, trainings, strict=True):
        assert (model.device, model.notes) == (FAKE_DEVICE, [])
        assert_allclose(model.predict(CODES), Dbn(settings).fit(training).predict(CODES), atol=1e-3)


@parametrize_models(FOREST, SVM, BP)
def test_gpu_without_memory_falls_back_to_the_cpu_with_a_note(fields):
    with FakeGpu(max_tensor_bytes=0):
        model = fit_model(fields, FAKE_DEVICE)
        index = predict_on_device(model, CODES, FAKE_DEVICE)
    assert_array_equal(index, fit_model(fields).predict(CODES))
    assert model.device == "cpu"
    assert model.notes == [
        f"The CPU took over the {task} from the GPU, as it ran out of memory." for task in ("training", "prediction")
    ]


@pytest.mark.parametrize(
    ("fields", "operation", "corrupt"),
    [
        (FOREST, "gt", torch.logical_not),
        (AUTO, "gather", lambda result: result.roll(1, 1)),
        (SVM, "mm", lambda result: result * 1.05),
        # This has the precision of TF32.
        (BP, "mm", lambda result: result.half().double()),
        # Cell 6 is not in the sample that is compared with the CPU.
        (BP, "mm", lambda result: result.index_fill(1, torch.tensor(6), torch.nan)),
    ],
)
def test_wrong_prediction_after_a_correct_one_is_detected_and_disables_the_gpu(fields, operation, corrupt):
    model = fit_model(fields)
    with FakeGpu():
        predict_on_device(model, CODES, FAKE_DEVICE)
    with make_faulty_gpu(operation, corrupt):
        assert_array_equal(predict_on_device(model, CODES, FAKE_DEVICE), model.predict(CODES))
    assert_array_equal(predict_on_device(model, CODES, FAKE_DEVICE), model.predict(CODES))
    (note,) = model.notes
    assert "differed from the CPU's" in note


@pytest.mark.parametrize(
    ("fields", "operation", "corrupt", "expected_cause"),
    [(FOREST, "roll", torch.zeros_like, "another tree"), (SVM, "mm", lambda result: result * 1.5, "not the best")],
)
def test_wrong_training_result_is_detected_and_falls_back_to_the_cpu(fields, operation, corrupt, expected_cause):
    with make_faulty_gpu(operation, corrupt):
        model = fit_model(fields, FAKE_DEVICE)
    assert model.device == "cpu"
    assert expected_cause in model.notes[0]
    assert_array_equal(model.predict(CODES), fit_model(fields).predict(CODES))


def test_svm_falls_back_to_libsvm_when_admm_does_not_converge(monkeypatch):
    monkeypatch.setattr("headscarp.models.svm.gpu_training._STEPS_PER_ROUND", 0)
    model = fit_model(SVM, "cpu")
    assert "did not settle" in model.notes[0]
    assert_array_equal(model.predict(CODES), fit_model(SVM).predict(CODES))


def test_stream_is_synchronized_and_released_after_an_error(monkeypatch):
    acquired_streams = []

    @contextmanager
    def record_stream(stream):
        acquired_streams.append(stream)
        yield

    monkeypatch.setattr(torch, "cuda", Mock(Stream=Mock, stream=record_stream))
    monkeypatch.setattr(batching, "_get_stream_pool", Mock(return_value=batching._get_stream_pool.__wrapped__()))
    for _ in range(3):
        with pytest.raises(ZeroDivisionError), batching._acquire_stream("cuda"), batching._acquire_stream("cuda"):
            assert acquired_streams[-1] is not acquired_streams[-2]
            _ = 1 / 0
    assert len(set(acquired_streams)) == 3
    assert all(stream.synchronize.call_count == acquired_streams.count(stream) for stream in acquired_streams)


def test_run_result_notes_a_gpu_failure_without_the_error_text(tmp_path, monkeypatch):
    corners = np.random.default_rng(0).integers(0, 38, (40, 2))
    landslides = make_features([make_cell_box(*corner, 2, 2) for corner in corners])
    study = Study(make_random_factors(0, 2, (40, 40)), [landslides])
    monkeypatch.setattr(ForestGpuProgram, "__call__", Mock(side_effect=RuntimeError("CUDA error: a private detail")))
    with using("cpu:0"):
        result = run_model(study, read_settings(FOREST), 4, tmp_path / "map.tif").result
    assert result.device == "cpu:0"
    assert [note for note in result.notes if "GPU" in note] == [
        "The CPU took over the prediction from the GPU, as it met an error, which the worker's log has."
    ]


@pytest.mark.parametrize(
    ("driver_status", "is_torch_available", "expected"), [(0, True, "cuda"), (0, False, None), (100, True, None)]
)
def test_gpu_detection_requires_both_the_driver_and_torch(monkeypatch, driver_status, is_torch_available, expected):
    monkeypatch.setattr(choice.ctypes, "CDLL", lambda _: Mock(cuInit=lambda _: driver_status))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: is_torch_available)
    assert choice._detect_device.__wrapped__() == expected


def test_torch_is_not_imported_without_a_gpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    code = (
        "import sys; from tests.engine.models.samples import CODES, make_training;"
        "from headscarp.models.forest.model import RandomForest, ForestSettings;"
        "RandomForest(ForestSettings(trees=1)).fit(make_training()).predict(CODES); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
