"""Apply a fitted model to changed layers, with the pipeline's mapping stages and no training."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from headscarp.design import Classing
from headscarp.encoding.binning import compute_factor_statistics, get_class_label
from headscarp.encoding.cell_array_file import CellArrayFile
from headscarp.errors import InputError
from headscarp.execution.executor import LOCAL_EXECUTOR, Executor
from headscarp.factors import Factor
from headscarp.formatting import format_quoted_names
from headscarp.gpu.fallback import merge_gpu_notes
from headscarp.inventory.study_domain import StudyDomain
from headscarp.maps.classification import build_geotiff_tags, compute_class_areas, get_class_edges
from headscarp.maps.cog import write_cog
from headscarp.maps.distribution import compute_distribution
from headscarp.progress import SILENT, Progress
from headscarp.results import SUSCEPTIBILITY_FILE, RunResult
from headscarp.runs.artifact import ModelArtifact
from headscarp.runs.diagnostic_maps import write_diagnostic_maps
from headscarp.runs.stages import ApplicabilityStage, PredictionStage, UncertaintyStage
from headscarp.runs.study_maps import write_study_maps

_TRANSFER_NOTE = (
    "This map is an earlier run's model on changed layers. The scores, the ratios and the class edges are that "
    "run's. It shows what the model associates with the change, which need not be what the change would cause."
)


def apply_model(
    artifact: ModelArtifact,
    factors: Sequence[Factor],
    domain: StudyDomain,
    original: RunResult,
    output_directory: Path,
    progress: Progress = SILENT,
    executor: Executor = LOCAL_EXECUTOR,
    *,
    extra_tags: Mapping[str, str] | None = None,
    members: CellArrayFile | None = None,
) -> RunResult:
    """Predict `domain` with `artifact`, and write the map and its diagnostic maps to `output_directory`.

    `artifact` must have been loaded with `factors`. The result has the scores and class edges of `original`, the
    result of the run that fitted the model, so that each class keeps its meaning. The map's GeoTIFF also gets the
    metadata in `extra_tags`. An ensemble stores its members' indices in `members`, or in a temporary file by default.
    """
    model, cells = artifact.model, domain.cells
    _check_classes_known(artifact, factors, domain)
    members = (members or CellArrayFile(cells)) if model.has_members else None
    prediction = PredictionStage(
        model, cells, partial(artifact.source.read_block, cells), members, artifact.applicability_domain
    )
    executor.run_stage(prediction, progress.begin_stage(0, 0.8, "Predicting the map"))
    (index,) = prediction.rasters

    distribution = compute_distribution(index, cells)
    edges = get_class_edges(original.class_areas)
    classes = compute_class_areas(index, domain, edges, distribution, None)
    tags = build_geotiff_tags(model.settings.model_dump_json(), classes) | dict(extra_tags or {})
    write_cog(index, output_directory / SUSCEPTIBILITY_FILE, tags)
    write_study_maps(domain, output_directory)
    device = model.device

    outside_fraction = write_diagnostic_maps(
        prediction,
        UncertaintyStage(prediction, get_class_edges(classes)) if model.has_members else None,
        ApplicabilityStage(artifact.applicability_domain, artifact.factor_intervals, cells),
        output_directory,
        progress.begin_stage(0.8, 1),
        executor,
    )
    changes = {
        "rates": None,
        "distribution": distribution,
        "classing": Classing(method="edges", edges=tuple(edges.tolist())),
        "class_areas": classes,
        "device": device,
        "notes": merge_gpu_notes([_TRANSFER_NOTE, *original.notes], [model]),
        "outside_applicability": outside_fraction,
    }
    return original.model_copy(update=changes)


def _check_classes_known(artifact: ModelArtifact, factors: Sequence[Factor], domain: StudyDomain) -> None:
    labels_by_factor = {
        bins.factor.name: bins.labels for bins in artifact.factor_intervals if bins.factor.kind == "categorical"
    }
    categorical = [factor for factor in factors if factor.name in labels_by_factor]
    if domain.units:
        categorical = list(map(domain.units.aggregate_factor, categorical))
    for statistics in compute_factor_statistics(categorical, domain.cells):
        factor = statistics.factor
        known = labels_by_factor[factor.name]
        labels = [get_class_label(factor, value) for value in statistics.values.tolist()]
        if unknown := [label for label in labels if label not in known]:
            raise InputError(
                "unknown_class",
                f"“{factor.name}” now has {format_quoted_names(unknown)}, which the model never met. It knows "
                f"{format_quoted_names(known)}. Give the classes those names, or run a new study.",
            )
