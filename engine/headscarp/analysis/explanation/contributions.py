"""The terms that explain a prediction, their thematic groups, and the response models that report them.

A term is usually a factor, together with every model input that is derived from it. This module imports no model, so
the API process can use it.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from headscarp.arrays import Floats, Integers


class Contribution(BaseModel):
    """The contribution of one term to the model's output at one cell."""

    factor: str
    group: str
    value: float | None = Field(description="The factor's value there. Null for a term that is no single factor.")
    interval: str | None
    contribution: float = Field(description="How much the term raises the output, compared with average ground.")
    term: float | None = Field(
        None, description="The model's own term, which is measured from `intercept`. Null for Shapley values."
    )


class PointExplanation(BaseModel):
    """The model's output at one cell, decomposed into a baseline and one contribution per term."""

    susceptibility: float
    method: Literal["exact_terms", "integrated_gradients", "shapley"]
    output: Literal["index", "log_odds", "unclipped_index"] = Field(
        description="What the baseline and the contributions sum to."
    )
    baseline: float = Field(description="The output on average ground.")
    intercept: float | None = Field(None, description="What the model's own terms are added to, if it has any.")
    contributions: list[Contribution] = Field(description="The largest first.")


# The four groups of the Zhidan paper, and one for human activity. The first pattern that matches a name wins.
_GROUP_PATTERNS = {
    "human activity": r"road|rail|building|settle|mine\b|mining|quarr|populat",
    "hydrology": r"twi|wetness|ndwi|river|stream|drain|\brain|precip|catchment|carea|flow|water|moisture|\bspi\b",
    "geology": r"geol|litho|fault|rock|soil|formation|strat|lineament|seism|\bpga\b",
    "land cover": r"ndvi|ndbi|cover|land ?use|lulc|land type|veget|forest|solar|radiation",
    "landform": r"elev|\bdem\b|\bdtm\b|altitud|slope|aspect|curv|cplan|cprof|relief|rough|hillside|\btpi\b|terrain",
}


def get_term_group(term: str, user_groups: Mapping[str, str]) -> str:
    """Return the group of `term`: its entry in `user_groups`, else the group that its name matches, else "other"."""
    words = re.sub(r"[\W_]+", " ", term).lower()
    matching_groups = (group for group, pattern in _GROUP_PATTERNS.items() if re.search(pattern, words))
    return user_groups.get(term) or next(matching_groups, "other")


class TermIndex:
    """A mapping from the rows of a model's inputs to distinct terms, which are in order of first appearance."""

    def __init__(self, row_term_names: Sequence[str]) -> None:
        self.names = list(dict.fromkeys(row_term_names))
        self.row_term_indices: Integers = np.array([self.names.index(name) for name in row_term_names])

    def sum_by_term(self, row_values: Floats) -> Floats:
        """Sum `row_values`, of the shape (rows, cells), into the shape (terms, cells)."""
        return (self.row_term_indices == np.arange(len(self.names))[:, None]) @ row_values.astype(np.float64)
