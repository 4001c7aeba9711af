"""Every model's spatial AUC on the public areas, with its default settings and on the same folds."""

import numpy as np

from benchmarks.timing import print_table
from harness.areas import load_public_area, read_ecuador_points
from headscarp.design import Design
from headscarp.errors import InputError
from headscarp.models.additive.ahp import AhpSettings
from headscarp.models.registry import MODELS
from headscarp.runs.cross_validation import CrossValidator
from headscarp.study import Study

# Ecuador is also scored with its supplied non-landslide points, instead of sampled ones.
_SUPPLIED_POINTS_COLUMN = "ecuador, given points"
_AREA_NAMES_BY_COLUMN = {
    "ecuador": "ecuador",
    _SUPPLIED_POINTS_COLUMN: "ecuador",
    "pakistan": "pakistan",
    "hungary": "hungary",
}


def run_benchmark(seeds: range) -> None:
    """Print each model's AUC, averaged over `seeds`. AHP is left out, because it needs a comparison matrix."""
    print(f"Spatial AUC, the mean of {len(seeds)} seeds")
    models = [settings_class.model_validate({}) for settings_class in MODELS if settings_class is not AhpSettings]
    rows: list[dict[str, object]] = [{"model": model.name} for model in models]
    for column, area_name in _AREA_NAMES_BY_COLUMN.items():
        area = load_public_area(area_name)
        inventory = read_ecuador_points() if column == _SUPPLIED_POINTS_COLUMN else area.landslides
        aucs = np.full((len(models), len(seeds)), np.nan)
        for seed_index, seed in enumerate(seeds):
            study = Study(
                area.factors, [inventory], area.study_areas, Design(seed=seed, non_landslides="only"), dem=area.dem
            )
            for model_index, model in enumerate(models):
                try:
                    aucs[model_index, seed_index] = CrossValidator(study, model, 8).compute_validation_score().auc
                except InputError as error:
                    print(f"  {model.name} failed on {column} with seed {seed}: {error.code}")
        for row, mean_auc in zip(rows, aucs.mean(axis=1), strict=True):
            row[column] = float(mean_auc)
    print_table(rows)
