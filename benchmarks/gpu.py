"""Each model on the GPU against the CPU: training time, prediction time and the difference between the predictions.

This module needs only the engine and its libraries, and runs on Python 3.12.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from benchmarks.datasets import Dataset, build_datasets
from benchmarks.timing import measure_usage, print_table
from headscarp.arrays import Floats
from headscarp.execution.threads import get_cpu_count
from headscarp.gpu.choice import get_torch_device, using
from headscarp.models.base import Model
from headscarp.synthetic.study_area import SyntheticArea


@dataclass(frozen=True)
class _DeviceResult:
    model: Model[Any]
    predictions: Floats
    training_seconds: float
    prediction_seconds: float


def run(get_county: Callable[[], SyntheticArea]) -> None:
    """Compare the GPU with the CPU on the area that `get_county` returns. Without a GPU, it is never called."""
    if not (device := get_torch_device()):
        print("There is no GPU to time.")
        return
    print(f"{torch.cuda.get_device_name()} against {get_cpu_count()} cores, predicting one block per core")
    datasets = build_datasets(get_county())
    model_names = ("rf", "svm", "bp", "dbn", "lrc_dbn")
    rows = [compare_devices(f"`{name}`", {"name": name}, datasets.binned, device) for name in model_names]
    rows += [
        compare_devices("`rf` on raw values", {"name": "rf", "encoding": "none"}, datasets.raw, device),
        compare_devices("`rf` on 500,000 cells", {"name": "rf", "trees": 100}, datasets.large_binned, device),
        compare_devices("`auto`, without context", {"name": "auto", "trees": 400}, datasets.binned, device),
    ]
    print_table(rows)


def compare_devices(
    title: str, settings: dict[str, Any], dataset: Dataset, device: str, repeat_count: int = 2
) -> dict[str, object]:
    """Time the model with `settings` on `dataset`, on the CPU and on `device`, and return the table row `title`.

    Only the last of `repeat_count` repeats is reported, because the first also loads the kernels.
    """
    cpu = _time_on_device(settings, dataset, None, repeat_count)
    gpu = _time_on_device(settings, dataset, device, repeat_count)
    # A model adds a note when it falls back to the CPU, which would invalidate the comparison.
    if gpu.model.notes:
        raise AssertionError(f"{title} reported notes on device {device!r}: {gpu.model.notes}")
    with using(None):
        expected = dataset.predict_blocks(gpu.model.predict)
    return {
        "Model": title,
        "Training, s": gpu.training_seconds,
        "Training speed-up": f"{cpu.training_seconds / gpu.training_seconds:.1f}×",
        "Prediction, µs per cell": 1e6 * gpu.prediction_seconds / len(expected),
        "Prediction speed-up": f"{cpu.prediction_seconds / gpu.prediction_seconds:.1f}×",
        "Maximum difference, same model": f"{np.abs(gpu.predictions - expected).max():.0e}",
        "Mean difference, separately trained": f"{np.abs(gpu.predictions - cpu.predictions).mean():.0e}",
    }


def _time_on_device(settings: dict[str, Any], dataset: Dataset, device: str | None, repeat_count: int) -> _DeviceResult:
    with using(device):
        for _ in range(repeat_count):
            with measure_usage() as training:
                model = dataset.fit_model(settings)
            with measure_usage() as prediction:
                predictions = dataset.predict_blocks(model.predict)
    return _DeviceResult(model, predictions, training.seconds, prediction.seconds)
