"""Information content with factor weights from rough-set attribute significance (Pawlak 1982).

A *decision table* has a row for each sample, with a condition for each factor and one decision. Its *positive region*
is the rows whose conditions determine their decision, because no row with the same conditions has another decision. A
factor's significance is the fraction of the positive region that is lost when the factor is removed.
"""

from collections.abc import Iterable
from typing import Literal

import numpy as np
from pydantic import ConfigDict, Field

from headscarp.arrays import Bytes, Floats, Integers
from headscarp.errors import InputError
from headscarp.models.additive.information_content import WeightedInformationContent
from headscarp.models.base import ModelSettings
from headscarp.models.training import Training

# Changbai's nine grades are densities of 0.001 to 0.009 landslides per km², in an area whose mean is 0.004224.
GRADES_PER_UNIT_RATIO = 4.224
_MAX_TABLE_ROWS = 20_000


def get_default_density_radius(area_m2: float) -> float:
    """Return a tenth of the side, in metres, of a square of `area_m2`."""
    return float(area_m2**0.5 / 10)


class RoughSetSettings(ModelSettings):
    """Information content, weighted by how far each factor is needed to tell how crowded a landslide is."""

    model_config = ConfigDict(title="Information content with rough-set weights")

    name: Literal["rs_icm"] = "rs_icm"
    radius: float | None = Field(
        None,
        gt=0,
        le=1e6,
        title="Radius of the landslide density, in metres",
        description="By default, a tenth of the side of a square as large as the training ground.",
    )
    levels: int = Field(6, ge=2, le=20, title="Levels of landslide density")
    grades: int = Field(9, ge=2, le=9, title="Grades of each factor", description="Fewer make more landslides alike.")


class RoughSetInformationContent(WeightedInformationContent[RoughSetSettings]):
    """The `rs_icm` model.

    Each row of its decision table is a training landslide. The conditions are the landslide's frequency ratios as
    grades, and the decision is the level of the landslide density around it.
    """

    def compute_factor_scores(self, training: Training) -> Floats:
        """Return the significance of each factor of `training`. Raises `InputError` if all are zero."""
        from scipy.spatial import KDTree

        from headscarp.encoding.breaks import classify_values, compute_natural_breaks

        settings = self.settings
        landslides = training.landslides
        assert landslides
        selected = np.random.default_rng(self.seed).permutation(len(landslides.positions))[:_MAX_TABLE_ROWS]
        positions = landslides.positions[selected]
        radius = settings.radius or get_default_density_radius(landslides.training_area_m2)
        neighbor_counts = KDTree(positions).query_ball_point(positions, radius, return_length=True)
        level_edges = compute_natural_breaks(neighbor_counts, settings.levels)
        decisions = classify_values(neighbor_counts.astype(np.float32), level_edges)

        ratios = training.encoding.columns(landslides.inputs[:, selected])
        grades = np.floor(GRADES_PER_UNIT_RATIO * settings.grades / 9 * ratios)
        conditions = grades.clip(1, settings.grades).astype(np.uint8)
        region_size, losses = compute_positive_region_losses(conditions, decisions)
        if not losses.any():
            reason = _explain_zero_significance(region_size, has_varying_density=bool(decisions.any()))
            raise InputError("no_weights", f"Every rough-set significance is zero, as {reason}")
        return losses / region_size


def count_positive_region(conditions: Bytes, decisions: Bytes, factors: Iterable[int]) -> int:
    """Return the number of rows in the positive region when only the conditions with indices `factors` are used.

    `conditions` has shape (factors, rows), and `decisions` has one value for each row.
    """
    # Rows are in the same equivalence class if they agree on every condition so far.
    class_ids = np.zeros(len(decisions), np.intp)
    for factor in factors:
        class_ids = np.unique(class_ids * 256 + conditions[factor], return_inverse=True)[1]
    distinct_decision_counts = np.bincount(np.unique(class_ids * 256 + decisions) // 256)
    return int(np.count_nonzero(distinct_decision_counts[class_ids] == 1))


def compute_positive_region_losses(conditions: Bytes, decisions: Bytes) -> tuple[int, Integers]:
    """Return the size of the positive region with all factors, and the rows that it loses without each factor.

    `conditions` has shape (factors, rows), and `decisions` has one value for each row.
    """
    all_factors = set(range(len(conditions)))
    region_size = count_positive_region(conditions, decisions, all_factors)
    losses = [
        region_size - count_positive_region(conditions, decisions, all_factors - {factor})
        for factor in range(len(conditions))
    ]
    return region_size, np.array(losses)


def _explain_zero_significance(region_size: int, has_varying_density: bool) -> str:
    """Return the cause and the remedy for the error that is raised when every significance is zero."""
    if not has_varying_density:
        return "every landslide has the same number of other landslides within the radius. Change rs_icm's radius."
    if not region_size:
        return (
            "the factors' grades do not determine the density level of any landslide. "
            "Add factors or intervals, or lower rs_icm's levels."
        )
    return (
        "each factor is redundant: the other factors distinguish the same landslides without it. "
        "Use fewer factors or intervals, or lower rs_icm's grades."
    )
