"""The stages of a run that an executor can resume and distribute. `pipeline.py` puts them in order."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel

from headscarp.arrays import Bytes, Floats, Inputs, Mask, NamedArrays
from headscarp.diagnostics.applicability import ApplicabilityDomain
from headscarp.diagnostics.uncertainty import compute_ensemble_uncertainty
from headscarp.encoding.binning import FactorBins
from headscarp.encoding.cell_array_file import CellArrayFile
from headscarp.encoding.input_cache import SampledInputCache
from headscarp.encoding.sources import RawValueSource
from headscarp.execution.stage import Stage
from headscarp.execution.threads import run_in_threads
from headscarp.grids.rasters import DiskRaster
from headscarp.models.base import Model
from headscarp.models.serialization import (
    add_key_prefix,
    extract_prefixed_arrays,
    hash_arrays,
    restore_model,
    serialize_model,
)
from headscarp.progress import Progress
from headscarp.runs.cross_validation import CrossValidator, FoldModels
from headscarp.tables import Table
from headscarp.units.cells import MappedCells


class SamplingStage(Stage):
    """Computes the model's inputs by block, and gathers those of the cells that training and scoring read.

    Only those cells are serialised, because the inputs of `auto` take at least 82 bytes per cell.
    """

    name = "samples"

    def __init__(self, inputs: SampledInputCache) -> None:
        super().__init__(inputs.cells.block_indices)
        self.shared_indices = set(self.indices)
        self._inputs = inputs

    def serialize_item(self, index: int) -> NamedArrays:
        return {"inputs": self._inputs.get_sample_view(index)}

    def _compute_result(self, index: int, progress: Progress) -> None:
        self._inputs.gather_samples(index)

    def _restore_result(self, index: int, arrays: NamedArrays) -> None:
        self._inputs.get_sample_view(index)[:] = arrays["inputs"]


class _TrainingReport(BaseModel):
    """The attributes of a fitted model that a run reports, and that `serialize_model` omits."""

    device: str
    notes: list[str] = []
    tables: list[Table]
    history: Table | None


class TrainingStage(Stage):
    """Fits the folds' models. An item is one fold, or all of them for a model that `trains_folds_together`."""

    name = "models"
    is_blockwise = False

    def __init__(self, validator: CrossValidator) -> None:
        self._validator = validator
        self._batches = validator.build_training_batches()
        self._models_by_batch: dict[int, FoldModels] = {}
        super().__init__(range(len(self._batches)))
        self.shared_indices = self.indices[-1:]

    @property
    def models(self) -> FoldModels:
        """The model of each fold."""
        return [model for index in self.indices for model in self._models_by_batch[index]]

    @property
    def final_model(self) -> Model[Any]:
        """The model of the last fold, which predicts the map."""
        return self._models_by_batch[self.indices[-1]][-1]

    def serialize_item(self, index: int) -> NamedArrays:
        arrays: dict[str, np.ndarray] = {}
        for fold, model in enumerate(self._models_by_batch[index]):
            report = _TrainingReport.model_validate(model, from_attributes=True).model_dump_json()
            arrays |= add_key_prefix(str(fold), serialize_model(model) | {"findings": np.array(report.encode())})
        return arrays

    def _compute_result(self, index: int, progress: Progress) -> None:
        if not self._validator.model_class.trains_folds_together:
            message = f"Training model {len(self._models_by_batch) + 1} of {len(self._batches)}"
            progress = progress.begin_stage(0, 1, message)
        self._models_by_batch[index] = self._validator.fit_batch(self._batches[index], progress)

    def _restore_result(self, index: int, arrays: NamedArrays) -> None:
        folds = range(len(self._batches[index]))
        self._models_by_batch[index] = [
            self._restore_fold(extract_prefixed_arrays(str(fold), arrays)) for fold in folds
        ]

    def _restore_fold(self, arrays: NamedArrays) -> Model[Any]:
        model = self._validator.model_class(self._validator.settings, self._validator.study.design.seed)
        vars(model).update(_TrainingReport.model_validate_json(arrays["findings"].item()))
        return restore_model(model, arrays)


class RasterStage(Stage):
    """Fills `raster_count` scratch rasters on the mapped `cells`. It holds one block per core in memory."""

    def __init__(self, cells: MappedCells, raster_count: int = 1) -> None:
        super().__init__(cells.block_indices)
        self.cells = cells
        self._rasters = [DiskRaster(cells.grid) for _ in range(raster_count)]

    @property
    def rasters(self) -> list[DiskRaster]:
        """The finished rasters. A block that was never written would read as no data, so none may remain."""
        if remaining := self.remaining_indices:
            raise RuntimeError(f"Stage {self.name!r} has not completed the blocks {remaining}.")
        return self._rasters

    def read_block(self, block: int) -> list[Floats]:
        """Return each raster's values for the mapped cells of the completed `block`."""
        window = self.cells.grid.blocks[block]
        return [self.cells.gather_block(block, raster.read(window)) for raster in self._rasters]

    def serialize_item(self, index: int) -> NamedArrays:
        return {"values": np.stack(self.read_block(index))}

    @abstractmethod
    def _compute_block(self, block: int) -> Sequence[Floats]:
        """Return each raster's values for the mapped cells of `block`."""

    def _compute_result(self, index: int, progress: Progress) -> None:
        self._write_block(index, self._compute_block(index))

    def _restore_result(self, index: int, arrays: NamedArrays) -> None:
        self._write_block(index, list(arrays["values"]))

    def _write_block(self, block: int, values: Sequence[Floats]) -> None:
        for raster, raster_values in zip(self._rasters, values, strict=True):
            raster.write_block(self.cells.grid.blocks[block], self.cells.scatter_block(block, raster_values))


class PredictionStage(RasterStage):
    """Predicts the susceptibility index of `cells`. `read_inputs` returns the model's inputs for a block.

    With `members`, the same pass stores an ensemble's members' indices there. They are not serialised, because sending
    them to another worker would take about as long as predicting them. With `domain`, the pass also tests the inputs
    against its `context_limits`, so that no later stage needs them.
    """

    name = "index"

    def __init__(
        self,
        model: Model[Any],
        cells: MappedCells,
        read_inputs: Callable[[int], Inputs],
        members: CellArrayFile | None = None,
        domain: ApplicabilityDomain | None = None,
    ) -> None:
        super().__init__(cells)
        self.model = model
        self._read_inputs = read_inputs
        self._members = members
        self.batch_size = model.blocks_per_call
        self._predictions: dict[int, Floats] = {}
        self._domain = domain
        self._packed_context_masks: dict[int, Bytes] = {}
        # Two workers may each train the model, and their GPUs may differ. No map may take blocks from both.
        self.digest = hash_arrays(serialize_model(model))

    def read_members(self, block: int) -> Floats:
        """Return the members' indices in `block`, and predict it first unless this process has done so."""
        assert self._members
        if not self.is_completed(block):
            self.compute_item(block)
        elif not self._members.has_block(block):
            # The restored index stays, because the map may already have been written from it.
            self._compute_block(block)
        return self._members.read_block(block, np.float32)

    def read_context_mask(self, block: int) -> Mask | None:
        """Return which cells of the completed `block` have inputs within the domain's limits, or None if all do."""
        if block not in self._packed_context_masks:
            return None
        return np.unpackbits(self._packed_context_masks[block], count=len(self.cells.get_id_range(block))).view(bool)

    def serialize_item(self, index: int) -> NamedArrays:
        mask = self._packed_context_masks.get(index)
        return {**super().serialize_item(index), **({} if mask is None else {"context": mask})}

    def _restore_result(self, index: int, arrays: NamedArrays) -> None:
        super()._restore_result(index, arrays)
        if "context" in arrays:
            self._packed_context_masks[index] = arrays["context"]

    def _compute_block(self, block: int) -> Sequence[Floats]:
        if not self._members:
            if block not in self._predictions:
                self._predict_blocks(self._list_batch(block))
            return [self._predictions.pop(block)]
        indices = self.model.predict_with_members(self._read_and_test_inputs(block))
        self._members.write_block(block, indices[1:])
        return [indices[0]]

    def _predict_blocks(self, blocks: Sequence[int]) -> None:
        inputs = list(map(self._read_and_test_inputs, blocks))
        index = self.model.predict(np.concatenate(inputs, axis=1) if len(inputs) > 1 else inputs[0])
        stops = np.cumsum([block_inputs.shape[1] for block_inputs in inputs])
        self._predictions.update(zip(blocks, np.split(index, stops[:-1]), strict=True))

    def _read_and_test_inputs(self, block: int) -> Inputs:
        inputs = self._read_inputs(block)
        if self._domain and not (is_inside := self._domain.contains_context(inputs)).all():
            self._packed_context_masks[block] = np.packbits(is_inside)
        return inputs


class UncertaintyStage(RasterStage):
    """Maps the standard deviation of an ensemble's members, and the fraction that change class at `edges`."""

    name = "disagreement"

    def __init__(self, prediction: PredictionStage, edges: Floats) -> None:
        super().__init__(prediction.cells, raster_count=2)
        self._prediction = prediction
        self._edges = edges
        self.parameters = edges.tolist()
        self.digest = hash_arrays(serialize_model(prediction.model) | {"edges": edges})

    def _compute_block(self, block: int) -> Sequence[Floats]:
        members = self._prediction.read_members(block)
        (index,) = self._prediction.read_block(block)
        return compute_ensemble_uncertainty(members, index, self._edges)


class ApplicabilityStage(RasterStage):
    """Maps the area of applicability, as 1 inside `domain` and 0 outside it."""

    name = "applicability"

    def __init__(self, domain: ApplicabilityDomain, factor_bins: Sequence[FactorBins], cells: MappedCells) -> None:
        super().__init__(cells)
        self._domain = domain
        self._source = RawValueSource(factor_bins)
        self.digest = hash_arrays(vars(domain))

    def exclude_unfamiliar_context(self, prediction: PredictionStage) -> None:
        """Set the cells to 0 whose inputs `prediction` found outside the domain. Both stages must be complete."""

        def mask_block(block: int) -> None:
            if (is_inside := prediction.read_context_mask(block)) is not None:
                self._write_block(block, [values * is_inside for values in self.read_block(block)])

        run_in_threads(mask_block, self.indices)

    def _compute_block(self, block: int) -> Sequence[Floats]:
        return [self._domain.contains_cells(self._source.read_block(self.cells, block)).astype(np.float32)]
