"""The choice of device, with a simulated clock."""

import pytest

from headscarp.gpu import choice, fallback, speed_trials
from headscarp.gpu.fallback import GpuFallbackMixin


@pytest.fixture
def run_task(monkeypatch):
    """Return a function that runs a task on a detected GPU, and lists the devices on which it ran."""
    clock = [0.0]
    monkeypatch.setattr(speed_trials, "perf_counter", lambda: clock[0])
    monkeypatch.setattr(choice, "_device_overrides", [])
    monkeypatch.setattr(choice, "_detect_device", lambda: "gpu")
    monkeypatch.setattr(fallback, "_SPEED_TRIALS", speed_trials.SpeedTrials())

    def run_task(cpu_seconds, gpu_seconds, size=1000, cpu_copies=1):
        devices = []

        def run_on(device="cpu"):
            devices.append(device)
            clock[0] += cpu_seconds if device == "cpu" else gpu_seconds
            return device

        model = GpuFallbackMixin()
        assert model._run_with_fallback("training", size, run_on, run_on, cpu_copies) == model.device == devices[-1]
        assert not model.notes
        return devices

    return run_task


@pytest.mark.parametrize(
    ("gpu_seconds", "cpu_copies", "expected"), [(1, 1, "gpu"), (9, 1, "cpu"), (20, 1, "cpu"), (1, 16, "cpu")]
)
def test_gpu_is_used_only_where_it_is_measured_to_be_faster(run_task, gpu_seconds, cpu_copies, expected):
    assert run_task(10, gpu_seconds, cpu_copies=cpu_copies) == ["gpu", "gpu", "cpu", expected]
    assert run_task(10, gpu_seconds, cpu_copies=cpu_copies) == [expected]


def test_larger_work_is_measured_separately(run_task):
    assert run_task(1, 2, size=1000)[-1] == "cpu"
    assert run_task(100, 3, size=100_000)[-1] == "gpu"


def test_device_that_the_caller_selected_is_not_measured(run_task):
    with choice.using("gpu"):
        assert run_task(1, 20) == ["gpu"]
