"""The AUC that `auto` reports, against its map's AUC on blocks that were excluded from the whole study."""

import tempfile
from pathlib import Path

import numpy as np
import shapely

from benchmarks.timing import print_table
from harness.areas import PublicArea, load_public_area
from headscarp.analysis.temporal_evaluation import evaluate_on_new_inventory
from headscarp.arrays import Geometries
from headscarp.design import Design
from headscarp.factors import Factor
from headscarp.features import Features
from headscarp.grids.crs import transform_geometries
from headscarp.inventory.study_domain import StudyDomain
from headscarp.models.auto.model import AutoSettings
from headscarp.runs import run_model
from headscarp.study import Study

_BLOCKS_PER_SIDE = 6
_PARTITION_COUNT = 4


def run_benchmark(seeds: range) -> None:
    """Print both AUCs for each public area, averaged over `seeds` and partitions and weighted by landslide count."""
    block_count = _BLOCKS_PER_SIDE**2
    print(f"The reported AUC, and that on each quarter of {block_count} blocks withheld in turn; {len(seeds)} seeds")
    rows: list[dict[str, object]] = []
    for area_name in ("ecuador", "pakistan", "hungary"):
        area = load_public_area(area_name)
        scores = np.array([score for seed in seeds for score in _score_withheld_partitions(area, seed)])
        landslide_counts = scores[:, 2]
        reported_auc, withheld_auc = np.average(scores[:, :2], axis=0, weights=landslide_counts).tolist()
        mean_absolute_difference = float(np.average(np.abs(scores[:, 0] - scores[:, 1]), weights=landslide_counts))
        rows.append(
            {
                "area": area_name,
                "reported": reported_auc,
                "withheld": withheld_auc,
                "difference": reported_auc - withheld_auc,
                "mean absolute difference per partition": mean_absolute_difference,
            }
        )
    print_table(rows)


def _score_withheld_partitions(area: PublicArea, seed: int) -> list[tuple[float, float, int]]:
    """Return, for each partition, the AUC reported without it, the map's AUC on it, and its landslide count."""
    grid = area.dem.grid
    west, south, east, north = grid.bounds
    x = np.linspace(west, east, _BLOCKS_PER_SIDE + 1)
    y = np.linspace(south, north, _BLOCKS_PER_SIDE + 1)
    blocks = shapely.box(x[:-1], y[:-1, None], x[1:], y[1:, None]).ravel()
    block_partitions = np.random.default_rng(seed).permutation(len(blocks)) % _PARTITION_COUNT
    landslides = transform_geometries(area.landslides.geometries, area.landslides.crs, grid.crs)

    def to_layers(geometries: Geometries) -> list[Features]:
        return [Features.from_geometries(geometries, grid.crs)]

    scores = []
    for partition in range(_PARTITION_COUNT):
        withheld_blocks = blocks[block_partitions == partition]
        training_blocks = blocks[block_partitions != partition]
        is_withheld = shapely.intersects(landslides, shapely.union_all(withheld_blocks))
        if not is_withheld.any():
            continue
        study = Study(
            area.factors,
            to_layers(landslides[~is_withheld]),
            area.study_areas,
            Design(seed=seed),
            dem=area.dem,
            surveyed_areas=to_layers(training_blocks),
        )
        with tempfile.TemporaryDirectory() as output_directory:
            run = run_model(study, AutoSettings(), 8, Path(output_directory) / "map.tif")
        map_factor = Factor("the map", "continuous", run.index)
        withheld_domain = StudyDomain([map_factor], to_layers(landslides[is_withheld]), (), to_layers(withheld_blocks))
        evaluation = evaluate_on_new_inventory(run.index, run.result.class_areas, study.domain, withheld_domain, None)
        scores.append((run.result.metrics.auc, evaluation.auc, evaluation.landslides.used))
    return scores
