"""The analytic hierarchy process (AHP; Saaty 1980), which derives factor weights from pairwise comparisons."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from headscarp.arrays import Floats
from headscarp.design import FrozenSettings, ShortName
from headscarp.errors import InputError
from headscarp.models.additive.information_content import WeightedInformationContent
from headscarp.models.base import ModelSettings
from headscarp.models.training import Training
from headscarp.tables import Table

MAX_CONSISTENCY_RATIO = 0.1

# The random index is the mean consistency index of random matrices of each size.
_RANDOM_INDEX = {3: 0.58, 4: 0.9, 5: 1.12, 6: 1.24, 7: 1.32, 8: 1.41, 9: 1.45, 10: 1.49, 11: 1.51, 12: 1.54}
_RANDOM_INDEX |= {13: 1.56, 14: 1.57, 15: 1.59}
# The tolerance admits reciprocals that are rounded to two decimals, such as 0.17 for 1/6 and 0.13 for 1/8.
_RECIPROCAL_TOLERANCE = 0.045
_REPORTED_PAIR_COUNT = 3


def _parse_fraction(entry: Any) -> Any:
    """Convert a string such as "1/3" to a float, and return any other `entry` unchanged."""
    if not isinstance(entry, str) or "/" not in entry:
        return entry
    numerator, _, denominator = entry.partition("/")
    try:
        return float(numerator) / float(denominator)
    except (ValueError, ZeroDivisionError):
        raise ValueError(f"“{entry[:20]}” is neither a number nor a fraction such as 1/3") from None


PairwiseRatio = Annotated[
    float, Field(ge=0.11, le=9), BeforeValidator(_parse_fraction, json_schema_input_type=float | str)
]


@dataclass(frozen=True)
class AhpPriorities:
    """The weights of a comparison matrix, which sum to 1, with its principal eigenvalue and consistency ratio."""

    weights: Floats
    eigenvalue: float
    consistency_ratio: float

    @property
    def is_consistent(self) -> bool:
        """Whether the consistency ratio is at most `MAX_CONSISTENCY_RATIO`."""
        return self.consistency_ratio <= MAX_CONSISTENCY_RATIO


def compute_priorities(matrix: Floats) -> AhpPriorities:
    """Compute the weights and the consistency ratio of `matrix`, a reciprocal matrix of shape (n, n).

    The weights are the normalised principal eigenvector. The consistency ratio is (λ − n) / (n − 1) / RI, where λ is
    the principal eigenvalue and RI is the random index (Saaty 1980). It is 0 if n is less than 3.
    """
    eigenvalues, eigenvectors = np.linalg.eig(matrix)
    size = len(matrix)
    principal_index = np.argmax(eigenvalues.real)
    eigenvalue = float(eigenvalues[principal_index].real)
    weights = np.abs(eigenvectors[:, principal_index].real)
    consistency_ratio = 0.0
    if size > 2:
        # Beyond the table, the mean eigenvalue of random matrices is linear in their size.
        random_index = _RANDOM_INDEX.get(size) or (1.7699 * size - 4.3513) / (size - 1)
        consistency_ratio = max(eigenvalue - size, 0) / (size - 1) / random_index
    return AhpPriorities(weights / weights.sum(), eigenvalue, consistency_ratio)


def rank_inconsistent_pairs(matrix: Floats, weights: Floats) -> list[tuple[int, int]]:
    """Return the (row, column) indices above the diagonal of `matrix`, with the least consistent comparison first.

    A comparison's inconsistency is the absolute log ratio between its value and the value that `weights` imply.
    """
    implied_matrix = weights[:, None] / weights
    rows, columns = np.triu_indices(len(matrix), 1)
    order = np.argsort(-np.abs(np.log(matrix / implied_matrix))[rows, columns], kind="stable")
    return list(zip(rows[order].tolist(), columns[order].tolist(), strict=True))


class PairwiseMatrix(FrozenSettings):
    """A square, reciprocal matrix of comparisons between factors."""

    factors: tuple[ShortName, ...] = Field(
        min_length=1, max_length=64, title="Factors", description="Their names, in the order of the matrix."
    )
    matrix: tuple[tuple[PairwiseRatio, ...], ...] = Field(
        title="Pairwise comparisons",
        description="How many times, from 1/9 to 9, each row's factor matters more than each column's.",
    )

    @property
    def reciprocal_matrix(self) -> Floats:
        """The exactly reciprocal matrix. Of each entry and its transpose, the larger is taken as exact."""
        given = np.array(self.matrix)
        exact = np.where(given >= given.T, given, 1 / given.T)
        return np.where(given == given.T, 1, exact)

    def check_factor_coverage(self, factors: Sequence[str]) -> None:
        """Raise InputError if the matrix has no row for one of `factors`."""
        for name in factors:
            if name not in self.factors:
                raise InputError(
                    "factor_not_compared",
                    f"The pairwise matrix has no row for “{name}”. Add one, or leave that factor out of the study.",
                )

    @model_validator(mode="before")
    @classmethod
    def _check_required_fields(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and not {"factors", "matrix"} <= fields.keys():
            raise ValueError("AHP weights require an expert's pairwise comparisons: set both factors and matrix")
        return fields

    @model_validator(mode="after")
    def _check_matrix(self) -> Self:
        names = self.factors
        if len(set(names)) < len(names):
            raise ValueError(f"factors must be unique, got {list(names)}")
        if {len(self.matrix), *map(len, self.matrix)} != {len(names)}:
            raise ValueError(f"the matrix needs {len(names)} rows of {len(names)} numbers, one for each factor")
        given = np.array(self.matrix)
        for row, column in np.argwhere(np.abs(given * given.T - 1) > _RECIPROCAL_TOLERANCE):
            raise ValueError(
                f"“{names[row]}” against “{names[column]}” is {given[row, column]:.3g}, and the reverse is "
                f"{given[column, row]:.3g}, but each must be 1 divided by the other"
            )
        return self


class Comparisons(PairwiseMatrix):
    """Pairwise comparisons of factors, with a consistency ratio of at most 0.1."""

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        matrix = self.reciprocal_matrix
        priorities = compute_priorities(matrix)
        if priorities.is_consistent:
            return self
        weights = priorities.weights
        descriptions = "; ".join(
            f"“{self.factors[row]}” against “{self.factors[column]}” is "
            f"{Fraction(matrix[row, column]).limit_denominator(9)}, "
            f"where the weights imply {weights[row] / weights[column]:.2g}"
            for row, column in rank_inconsistent_pairs(matrix, weights)[:_REPORTED_PAIR_COUNT]
        )
        raise ValueError(
            f"the consistency ratio is {priorities.consistency_ratio:.3f}, and at most {MAX_CONSISTENCY_RATIO} is "
            f"accepted. Reconsider these judgements: {descriptions}"
        )


class AhpSettings(ModelSettings, Comparisons):
    """Information content, weighted by your own pairwise comparisons of the factors."""

    model_config = ConfigDict(title="Information content with AHP weights")

    name: Literal["ahp_icm"] = "ahp_icm"


class AhpInformationContent(WeightedInformationContent[AhpSettings]):
    """The information content model, with each factor weighted by its AHP priority."""

    def compute_factor_scores(self, training: Training) -> Floats:
        """Return the AHP weight of each factor of `training`, and record the table `consistency`."""
        self.settings.check_factor_coverage(training.factor_names)
        priorities = compute_priorities(self.settings.reciprocal_matrix)
        self.tables.append(
            Table.from_columns(
                "consistency",
                "Consistency of the pairwise comparisons",
                eigenvalue=[priorities.eigenvalue],
                consistency_ratio=[priorities.consistency_ratio],
            )
        )
        return priorities.weights[[self.settings.factors.index(name) for name in training.factor_names]]
