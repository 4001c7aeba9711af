"""Score a finished map against landslides that were not in its study's inventory."""

from collections.abc import Sequence
from datetime import date

import numpy as np
from pydantic import BaseModel, Field
from scipy.spatial import KDTree

from headscarp.errors import InputError
from headscarp.grids.rasters import Raster
from headscarp.inventory.assignment import Footprints
from headscarp.inventory.study_domain import StudyDomain
from headscarp.maps.classification import get_class_indices
from headscarp.results import ClassArea, RocCurve, Score, Usage
from headscarp.study.warnings import get_small_sample_warnings
from headscarp.units.cells import CELL_SAMPLE_SIZE
from headscarp.validation.metrics import FoldPredictions, compute_mean_roc, compute_score, compute_top_fifth_miss_rate
from headscarp.validation.samples import Samples
from headscarp.validation.spatial_blocks import make_single_partition

# In cells. It is just over √2, so it includes diagonal neighbors.
_ADJACENCY_DISTANCE = 1.5


class ClassCaptureRate(BaseModel):
    """The fractions of the surveyed area and of the new landslides that lie in one class."""

    name: str
    area_share: float = Field(description="Of the surveyed area.")
    landslide_share: float = Field(description="Each landslide weighs one.")


class TemporalEvaluation(Score):
    """The score of a map against the new landslides of a later inventory."""

    landslides: Usage
    missed_by_top_fifth: float
    roc: RocCurve
    classes: list[ClassCaptureRate]
    notes: list[str]


def evaluate_on_new_inventory(
    index: Raster, classes: Sequence[ClassArea], known_domain: StudyDomain, new_domain: StudyDomain, since: date | None
) -> TemporalEvaluation:
    """Score the map `index`, and its `classes`, against the landslides of `new_domain`.

    Both domains must have the map's cells. Landslides on or next to one in `known_domain` are excluded, and so are
    those before `since`, if it is given; `new_domain` must then contain only dated landslides. Raises `InputError` if
    no landslide remains.
    """
    inventory = new_domain.inventory
    cells = new_domain.cells
    landslides, usage = _select_new_landslides(known_domain, new_domain, since)

    background_ids = new_domain.sample_surveyed_cells(CELL_SAMPLE_SIZE, np.random.default_rng(0))
    background_areas = new_domain.get_cell_areas(background_ids)
    if inventory.non_landslides:
        negative_ids = inventory.non_landslides.cell_ids
        negative_weights = inventory.non_landslides.weights
    else:
        all_landslide_ids = np.union1d(inventory.landslide_cell_ids, known_domain.inventory.landslide_cell_ids)
        is_negative = ~np.isin(background_ids, all_landslide_ids)
        negative_ids = background_ids[is_negative]
        negative_weights = background_areas[is_negative]
    samples = Samples.from_cell_ids(landslides.cell_ids, negative_ids, landslides.weights, negative_weights)
    predictions = FoldPredictions(samples, cells.read_values(index, samples.cell_ids))
    block_ids = make_single_partition(new_domain, inventory.non_landslides).get_spatial_block_ids(samples.cell_ids)
    score = compute_score([predictions], [block_ids], seed=0)

    rate_predictions = predictions.with_background(cells.read_values(index, background_ids), background_areas)
    is_landslide = rate_predictions.samples.labels
    landslide_fractions = _compute_class_fractions(rate_predictions.select_samples(is_landslide), classes)
    area_fractions = _compute_class_fractions(rate_predictions.select_samples(~is_landslide), classes)
    return TemporalEvaluation(
        auc=score.auc,
        auc_interval=score.auc_interval,
        landslides=usage,
        missed_by_top_fifth=compute_top_fifth_miss_rate([rate_predictions]),
        notes=get_small_sample_warnings(landslides.feature_count, "new landslides", "this score is"),
        roc=compute_mean_roc([predictions]),
        classes=[
            ClassCaptureRate(name=class_area.name, area_share=area_fraction, landslide_share=landslide_fraction)
            for class_area, area_fraction, landslide_fraction in zip(
                classes, area_fractions, landslide_fractions, strict=True
            )
        ],
    )


def _select_new_landslides(
    known_domain: StudyDomain, new_domain: StudyDomain, since: date | None
) -> tuple[Footprints, Usage]:
    """Return the landslides to score, and the counts of the used and the excluded records."""
    inventory = new_domain.inventory
    landslides = inventory.landslides
    known_tree = KDTree(np.column_stack(new_domain.cells.get_coordinates(known_domain.inventory.landslide_cell_ids)))
    coordinates = np.column_stack(new_domain.cells.get_coordinates(landslides.cell_ids))
    distances, _ = known_tree.query(coordinates, distance_upper_bound=_ADJACENCY_DISTANCE)
    is_known = np.bincount(landslides.feature_ids, np.isfinite(distances)) > 0
    is_too_early = ~is_known & (inventory.dates < np.datetime64(since)) if since else np.zeros_like(is_known)
    new_landslides = landslides.select_entries(~(is_known | is_too_early)[landslides.feature_ids])
    known_count = int(is_known.sum())
    too_early_count = int(is_too_early.sum())
    if not new_landslides.feature_count:
        raise InputError(
            "no_new_landslides",
            f"The inventory has no new landslide on the map: {known_count:,} lie on or beside those that "
            f"the study had, and {too_early_count:,} are too early.",
        )
    status_counts = inventory.count_by_status(landslides=True)
    status_counts |= {"used": new_landslides.feature_count, "already_known": known_count, "too_early": too_early_count}
    return new_landslides, Usage.from_status_counts({status: count for status, count in status_counts.items() if count})


def _compute_class_fractions(predictions: FoldPredictions, classes: Sequence[ClassArea]) -> list[float]:
    weights = predictions.samples.weights
    return (np.bincount(get_class_indices(predictions.index, classes), weights, len(classes)) / weights.sum()).tolist()
