"""Write a run's applicability and uncertainty maps, and recompute its class changes for new class edges."""

from pathlib import Path

import numpy as np

from headscarp.arrays import Floats
from headscarp.diagnostics.applicability import compute_outside_fraction
from headscarp.diagnostics.uncertainty import compute_class_change_fraction
from headscarp.encoding.cell_array_file import CellArrayFile
from headscarp.execution.executor import LOCAL_EXECUTOR, Executor
from headscarp.execution.threads import run_in_threads
from headscarp.grids.rasters import DiskRaster, Raster
from headscarp.maps.cog import write_cog
from headscarp.progress import SILENT, Progress
from headscarp.results import APPLICABILITY_FILE, CLASS_CHANGE_FILE, UNCERTAINTY_FILE
from headscarp.runs.artifact import ModelArtifact
from headscarp.runs.stages import ApplicabilityStage, PredictionStage, UncertaintyStage


def write_diagnostic_maps(
    prediction: PredictionStage,
    uncertainty: UncertaintyStage | None,
    applicability: ApplicabilityStage,
    output_directory: Path,
    progress: Progress,
    executor: Executor,
) -> float:
    """Run the two stages that follow `prediction`, and write their maps to `output_directory`.

    Only an ensemble has `uncertainty`. Return the fraction of the mapped area that is outside the domain.
    """
    if uncertainty:
        executor.run_stage(uncertainty, progress.begin_stage(0, 0.2, "Mapping the uncertainty"))
        deviations, class_changes = uncertainty.rasters
        write_cog(deviations, output_directory / UNCERTAINTY_FILE, progress=progress.begin_stage(0.2, 0.35))
        write_cog(class_changes, output_directory / CLASS_CHANGE_FILE, progress=progress.begin_stage(0.35, 0.5))
    return write_applicability_map(applicability, output_directory, progress.begin_stage(0.5, 1), executor, prediction)


def write_applicability_map(
    stage: ApplicabilityStage,
    output_directory: Path,
    progress: Progress = SILENT,
    executor: Executor = LOCAL_EXECUTOR,
    prediction: PredictionStage | None = None,
) -> float:
    """Run `stage` and write its map to `output_directory`. Return the fraction of the mapped area that is outside.

    A model with multiscale inputs also needs the completed `prediction`, which has tested them.
    """
    executor.run_stage(stage, progress.begin_stage(0, 0.7, "Finding ground unlike any in training"))
    if prediction:
        stage.exclude_unfamiliar_context(prediction)
    (raster,) = stage.rasters
    write_cog(raster, output_directory / APPLICABILITY_FILE, progress=progress.begin_stage(0.7, 1))
    return compute_outside_fraction(raster, stage.cells)


def predict_member_indices(artifact: ModelArtifact, members: CellArrayFile, progress: Progress = SILENT) -> None:
    """Store the index that each member of the ensemble in `artifact` gives every cell in `members`."""

    def predict_block(block: int) -> None:
        inputs = artifact.source.read_block(members.cells, block)
        members.write_block(block, artifact.model.predict_with_members(inputs)[1:])

    run_in_threads(predict_block, members.cells.block_indices, progress)


def compute_class_change_raster(
    members: CellArrayFile, index: Raster, edges: Floats, progress: Progress = SILENT
) -> Raster:
    """Map the fraction of `members` that assign a different class from `index` at these `edges`."""
    cells = members.cells
    class_changes = DiskRaster(cells.grid)

    def compare_block(block: int) -> None:
        fractions = compute_class_change_fraction(
            members.read_block(block, np.float32), cells.read_block_values(index, block), edges
        )
        class_changes.write_block(cells.grid.blocks[block], cells.scatter_block(block, fractions))

    run_in_threads(compare_block, cells.block_indices, progress)
    return class_changes
