"""The disagreement between the members of an ensemble, cell by cell."""

import numpy as np

from headscarp.arrays import Floats
from headscarp.encoding.breaks import classify_values


def compute_ensemble_uncertainty(members: Floats, index: Floats, edges: Floats) -> tuple[Floats, Floats]:
    """Return each cell's sample standard deviation over `members`, and its class change fraction.

    The parameters are those of `compute_class_change_fraction`. The deviation has the units of the index.
    """
    return members.std(axis=0, ddof=1), compute_class_change_fraction(members, index, edges)


def compute_class_change_fraction(members: Floats, index: Floats, edges: Floats) -> Floats:
    """Return, for each cell, the fraction of the members that assign it a different class from the map's.

    `members` has each member's susceptibility index, with the shape (members, cells). `index` has the map's, with
    the shape (cells,), and `edges` has the boundaries between the classes.
    """
    return (classify_values(members, edges) != classify_values(index, edges)).mean(axis=0, dtype=np.float32)
