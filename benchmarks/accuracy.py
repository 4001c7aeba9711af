"""The skill of `auto` on held-out areas and later years, against two random forests on identical folds."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from harness.areas import load_public_area
from headscarp.arrays import Floats, Integers
from headscarp.design import Design
from headscarp.execution.threads import get_cpu_count
from headscarp.models.additive.frequency_ratio import RatioSumSettings
from headscarp.models.auto.model import AutoSettings
from headscarp.models.base import ModelSettings
from headscarp.models.forest.model import ForestSettings
from headscarp.runs.cross_validation import CrossValidator
from headscarp.study import Study
from headscarp.validation.metrics import FoldPredictions, compute_mean_auc, compute_top_fifth_miss_rate

_AREA_NAMES = ("ecuador", "pakistan", "hungary", "gorkha", "wenchuan", "oregon")
# These have so many landslide cells that scikit-learn's forest is too slow to include.
_LARGE_INVENTORY_AREA_NAMES = ("gorkha", "wenchuan")
_SPLIT_DATE = date(2007, 1, 1)
_INTERVAL_COUNT = 8
_RATIO_BASELINE = "rf on frequency ratios"
_RAW_BASELINE = "scikit-learn forest on raw factors"


def run_benchmark(seeds: Sequence[int]) -> None:
    """Print each model's scores, averaged over `seeds`.

    Each seed takes about seven minutes of CPU time, most of it in scikit-learn.
    """
    print(f"Means over the seeds {list(seeds)}")
    scores = np.stack([_score_models(area_name, Design(), seeds) for area_name in _AREA_NAMES], axis=-1)
    _print_scores("Spatial folds", [*_AREA_NAMES, "mean"], np.dstack([scores, scores.mean(axis=-1)]))
    temporal_scores = _score_models("pakistan", Design(validation="date", split_date=_SPLIT_DATE), seeds)
    _print_scores("Trained up to 2006, tested on later landslides", ["pakistan"], temporal_scores[..., None])


def _cross_validate_model(study: Study, settings: ModelSettings | None) -> list[FoldPredictions]:
    assert settings
    validator = CrossValidator(study, settings, _INTERVAL_COUNT)
    training_sets = validator.build_training_sets()[: len(study.held_out)]
    return validator.predict_held_out(validator.model_class.fit_folds(settings, study.design.seed, training_sets))


def _cross_validate_raw_forest(study: Study) -> list[FoldPredictions]:
    """Train scikit-learn's forest on the same cells as `rf`, with categorical factors one-hot encoded."""

    def read_features(cell_ids: Integers) -> Floats:
        coordinates = study.cells.get_coordinates(cell_ids)
        columns = []
        for statistics in study.factor_statistics:
            values = statistics.factor.raster.read_cells(*coordinates)
            columns.append(values[:, None] == statistics.values if statistics.factor.kind == "categorical" else values)
        return np.column_stack(columns)

    predictions = []
    for fold, held_out in zip(study.fold_set.folds, study.held_out, strict=False):
        samples = fold.get_training_samples()
        forest = RandomForestClassifier(500, random_state=study.design.seed, n_jobs=get_cpu_count())
        forest.fit(read_features(samples.cell_ids), samples.labels)
        probabilities = forest.predict_proba(read_features(held_out.samples.cell_ids))[:, 1]
        predictions.append(FoldPredictions(held_out.samples, probabilities))
    return predictions


_MODELS: dict[str, Callable[[Study], list[FoldPredictions]]] = {
    _RATIO_BASELINE: partial(_cross_validate_model, settings=ForestSettings()),
    _RAW_BASELINE: _cross_validate_raw_forest,
    "fr": partial(_cross_validate_model, settings=RatioSumSettings()),
    "auto": partial(_cross_validate_model, settings=AutoSettings()),
    "auto without the finest scales": partial(_cross_validate_model, settings=AutoSettings().without_finest_scales()),
}


def _score_models(area_name: str, design: Design, seeds: Sequence[int]) -> Floats:
    """Return each model's mean AUC and miss rate, with the shape (models, 2), or NaN if it is not scored.

    The miss rate is the fraction of held-out landslides outside the most susceptible 20% of the held-out area.
    """
    area = load_public_area(area_name)
    scores = np.full((len(seeds), len(_MODELS), 2), np.nan)
    for seed_index, seed in enumerate(seeds):
        seeded_design = design.model_copy(update={"seed": seed})
        study = Study(area.factors, [area.landslides], area.study_areas, seeded_design, dem=area.dem)
        for model_index, (model_name, cross_validate) in enumerate(_MODELS.items()):
            if model_name == _RAW_BASELINE and area_name in _LARGE_INVENTORY_AREA_NAMES:
                continue
            predictions = cross_validate(study)
            scores[seed_index, model_index] = compute_mean_auc(predictions), compute_top_fifth_miss_rate(predictions)
    return scores.mean(axis=0)


def _print_scores(title: str, columns: Sequence[str], scores: Floats) -> None:
    """Print `scores`, which holds AUCs and miss rates with the shape (models, 2, columns)."""
    aucs = dict(zip(_MODELS, scores[:, 0], strict=True))
    miss_rates = dict(zip(_MODELS, scores[:, 1], strict=True))
    candidates = [name for name in _MODELS if name not in (_RATIO_BASELINE, _RAW_BASELINE)]
    miss_reductions = {name: 1 - miss_rates[name] / miss_rates[_RATIO_BASELINE] for name in candidates}
    sections = {
        "AUC": (aucs, ".3f"),
        f"AUC above {_RATIO_BASELINE}": ({name: aucs[name] - aucs[_RATIO_BASELINE] for name in candidates}, "+.3f"),
        f"AUC above {_RAW_BASELINE}": ({name: aucs[name] - aucs[_RAW_BASELINE] for name in candidates}, "+.3f"),
        "Missed by the top 20% of the held-out area": (miss_rates, ".1%"),
        f"Fewer missed than {_RATIO_BASELINE}": (miss_reductions, ".0%"),
    }
    print(f"\n{title:<50}" + "".join(f"{column:>10}" for column in columns))
    for heading, (rows, format_spec) in sections.items():
        print(f"  {heading}")
        for name, values in rows.items():
            print(f"    {name:<46}" + "".join(format(value, format_spec).rjust(10) for value in values))
