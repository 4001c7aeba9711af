"""Dispatch of a model's work to the GPU, with verification of the result and a fallback to the CPU."""

import logging
import threading
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from headscarp.arrays import Floats, Inputs
from headscarp.execution.threads import get_cpu_count
from headscarp.gpu.choice import get_torch_device, is_device_selected
from headscarp.gpu.speed_trials import SpeedTrials, Workload

if TYPE_CHECKING:
    from headscarp.gpu.batching import GpuPredictor, GpuProgram

_MAX_VERIFIED_CELLS = 1024
_PREDICTOR_CREATION_LOCK = threading.Lock()
_SPEED_TRIALS = SpeedTrials()

logger = logging.getLogger(__name__)


class GpuVerificationError(RuntimeError):
    """The GPU's result failed the CPU's check. Like torch's own errors, this makes the work fall back to the CPU.

    The message must complete the note "The CPU took over the … from the GPU, as …", which is stored with the run.
    """


class GpuFallbackMixin:
    """Runs a model's tasks on a GPU that is faster, and on the CPU from the first time that a task fails there."""

    def __init__(self) -> None:
        self._reset_gpu_state()

    def _reset_gpu_state(self) -> None:
        """Discard the state of an earlier fit. A model that uses the GPU must call this at the start of `fit`."""
        self.device = "cpu"
        """The name of the GPU device once it has trained the model or predicted with it, and "cpu" until then."""
        self.notes: list[str] = []
        """One sentence for each task that fell back from the GPU to the CPU."""
        self._failed_gpu_tasks: set[str] = set()
        self._predictors: dict[str, GpuPredictor] = {}

    def _predict_with_fallback(
        self,
        inputs: Inputs,
        predict_on_cpu: Callable[[Inputs], Floats],
        create_program: Callable[[str], "GpuProgram"],
        tolerance: float,
        task: str = "prediction",
    ) -> Floats:
        """Predict `inputs` with the program from `create_program(device)`, or with `predict_on_cpu` if that fails.

        The GPU's result must be finite, and within `tolerance` of the CPU's on a sample of the cells. Every call is
        verified, not only the first, because a synchronisation or memory fault can occur at any time.
        """

        def predict_on_gpu(device: str) -> Floats:
            from headscarp.gpu.batching import GpuPredictor

            cell_count = inputs.shape[1]
            sample_indices = np.linspace(0, cell_count - 1, min(cell_count, _MAX_VERIFIED_CELLS)).astype(np.intp)
            # The CPU runs first, because it rejects inputs of the wrong shape.
            expected = predict_on_cpu(inputs.take(sample_indices, axis=1))
            with _PREDICTOR_CREATION_LOCK:
                if not (predictor := self._predictors.get(task)):
                    predictor = self._predictors[task] = GpuPredictor(create_program, device)
            actual = predictor(inputs)
            max_error = np.abs(actual[..., sample_indices] - expected).max() if np.isfinite(actual).all() else np.inf
            if not max_error <= tolerance:
                raise GpuVerificationError(
                    f"its index differed from the CPU's by {max_error:.2g}, where {tolerance:g} is allowed"
                )
            return actual

        if not inputs.size:
            return predict_on_cpu(inputs)
        return self._run_with_fallback(
            task, inputs.shape[1], lambda: predict_on_cpu(inputs), predict_on_gpu, get_cpu_count()
        )

    def _run_with_fallback[Result](
        self,
        task: str,
        size: int,
        run_on_cpu: Callable[[], Result],
        run_on_gpu: Callable[[str], Result],
        cpu_copies: int = 1,
    ) -> Result:
        """Return `run_on_gpu(device)`, or `run_on_cpu()` if there is no faster GPU or `task` has ever failed on it.

        `task` is a noun, such as "training", and appears in the note that records a failure. `size` is the amount of
        work, and `cpu_copies` is the number of such calls that the CPU can run at once. Both functions may be called
        first to time them, unless the caller selected the device.
        """
        if (device := get_torch_device()) and task not in self._failed_gpu_tasks:
            workload = Workload.from_size(type(self).__name__, task, size)
            try:
                if is_device_selected() or _SPEED_TRIALS.is_gpu_faster(
                    workload, run_on_cpu, partial(run_on_gpu, device), cpu_copies
                ):
                    result = run_on_gpu(device)
                    self.device = device
                    return result
            except RuntimeError as error:
                # A log record that referenced the exception would keep its tensors in GPU memory, so log its text.
                logger.warning("The GPU failed at %s: %s", task, repr(error))
                self._predictors.pop(task, None)
                if task not in self._failed_gpu_tasks:
                    self._failed_gpu_tasks.add(task)
                    self.notes.append(f"The CPU took over the {task} from the GPU, as {_describe_failure(error)}.")
        return run_on_cpu()


def merge_gpu_notes(notes: Iterable[str], models: Iterable[GpuFallbackMixin]) -> list[str]:
    """Return `notes` followed by the fallback notes of `models`, without duplicates."""
    return list(dict.fromkeys([*notes, *(note for model in models for note in model.notes)]))


def _describe_failure(error: RuntimeError) -> str:
    """Return the cause of `error` for a run's notes. Torch's own message goes only to the log."""
    if isinstance(error, GpuVerificationError):
        return str(error)
    return "it ran out of memory" if "out of memory" in str(error) else "it met an error, which the worker's log has"
