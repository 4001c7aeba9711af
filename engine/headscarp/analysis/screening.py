"""Factor screening: the redundancy between a study's factors, and a subset of them that determines the labels."""

from itertools import combinations

import numpy as np

from headscarp.arrays import Bytes, Floats, Mask
from headscarp.encoding.binning import compute_factor_bins
from headscarp.models.additive.rough_sets import compute_positive_region_losses, count_positive_region
from headscarp.results import Correlations, RoughSetResult, ScreeningResult
from headscarp.study import Study

_COLLINEARITY_TOLERANCE = 1e-9


def screen_factors(study: Study, interval_count: int) -> ScreeningResult:
    """Compute the correlations, Cramér's V and rough-set significance of the factors of `study`.

    The last two use the factors cut into `interval_count` intervals at natural breaks. The rough-set measures use the
    final fold's training samples, and the others use a uniform sample of the mapped cells.
    """
    statistics_by_id = {id(statistics.factor): statistics for statistics in study.factor_statistics}
    all_statistics = [statistics_by_id[id(factor)] for factor in study.factors]
    names = [factor.name for factor in study.factors]
    all_bins = [compute_factor_bins(statistics, interval_count) for statistics in all_statistics]

    continuous = [
        statistics
        for statistics in all_statistics
        if statistics.factor.kind == "continuous" and np.ptp(statistics.sample) > 0
    ]
    samples = [statistics.sample for statistics in continuous]
    pearson = np.atleast_2d(np.corrcoef(samples)) if samples else np.empty((0, 0))

    codes = [bins.encode_values(statistics.sample) for bins, statistics in zip(all_bins, all_statistics, strict=True)]
    cramers_v = np.eye(len(codes))
    for first, second in combinations(range(len(codes)), 2):
        cramers_v[first, second] = cramers_v[second, first] = compute_cramers_v(codes[first], codes[second])

    training = study.fold_set.folds[-1].get_training_samples()
    coordinates = study.cells.get_coordinates(training.cell_ids)
    training_codes = np.stack([bins.encode_values(bins.factor.raster.read_cells(*coordinates)) for bins in all_bins])
    return ScreeningResult(
        factors=names,
        correlations=Correlations(
            factors=[statistics.factor.name for statistics in continuous],
            pearson=pearson.tolist(),
            vif=compute_variance_inflation(pearson),
        ),
        cramers_v=cramers_v.tolist(),
        rough_set=compute_rough_set(names, training_codes, training.labels),
    )


def compute_variance_inflation(correlations: Floats) -> list[float | None]:
    """Compute each factor's variance inflation factor, 1 / (1 − R²), from the matrix of Pearson `correlations`.

    R² is that of the factor's linear regression on the others. The result is None where they determine it exactly.
    """
    inflation_factors = []
    for factor_index in range(len(correlations)):
        is_other = np.arange(len(correlations)) != factor_index
        cross_correlations = correlations[is_other, factor_index]
        coefficients = np.linalg.lstsq(correlations[np.ix_(is_other, is_other)], cross_correlations)[0]
        unexplained_fraction = float(1 - cross_correlations @ coefficients)
        inflation_factors.append(1 / unexplained_fraction if unexplained_fraction > _COLLINEARITY_TOLERANCE else None)
    return inflation_factors


def compute_cramers_v(first_codes: Bytes, second_codes: Bytes) -> float:
    """Compute Cramér's V = √(χ² / (n (k − 1))) between the n values of `first_codes` and of `second_codes`.

    k is the smaller of their numbers of distinct codes. V is 0 if either array is constant.
    """
    sample_count = len(first_codes)
    observed = np.bincount(first_codes.astype(np.intp) * 256 + second_codes, minlength=256**2).reshape(256, 256)
    observed = observed[np.ix_(observed.any(axis=1), observed.any(axis=0))]
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / sample_count
    chi_square = ((observed - expected) ** 2 / expected).sum()
    return float(np.sqrt(chi_square / sample_count / max(min(observed.shape) - 1, 1)))


def compute_rough_set(names: list[str], conditions: Bytes, decisions: Mask) -> RoughSetResult:
    """Compute Pawlak's (1982) dependency of `decisions` on `conditions`, each factor's significance, and a reduct.

    `conditions` holds bin codes of the shape (factors, samples), and `names` holds the factors' names. The reduct is
    found greedily, by trying to drop the least significant factors first.
    """
    labels = decisions.view(np.uint8)
    region_size, region_losses = compute_positive_region_losses(conditions, labels)
    reduct = list(range(len(names)))
    # With an empty positive region, every factor would appear dispensable.
    if region_size:
        for candidate in np.argsort(region_losses, kind="stable"):
            remaining = [factor_index for factor_index in reduct if factor_index != candidate]
            if count_positive_region(conditions, labels, remaining) == region_size:
                reduct = remaining
    return RoughSetResult(
        dependency=region_size / len(decisions),
        significance=(region_losses / len(decisions)).tolist(),
        reduct=[names[factor_index] for factor_index in reduct],
    )
