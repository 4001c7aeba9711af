"""Tests against the tables of the Changbai paper, which are parsed from its text."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose

from headscarp.encoding.frequency_ratio import BinCounts
from headscarp.models.additive.ahp import AhpInformationContent, AhpSettings
from headscarp.models.additive.entropy import EntropyInformationContent, EntropySettings
from headscarp.models.additive.information_content import InformationContent, InformationSettings
from headscarp.validation.metrics import compute_kappa
from tests.engine.models.samples import get_table, make_training
from tests.support.files import require_public_data

# The factors X1 to X13, according to the notes to table 5.
FACTOR_NAMES = [
    "Altitude",
    "Slope gradient",
    "Slope aspect",
    "Lithology",
    "Distance to faults",
    "Distance to roads",
    "Distance to rivers",
    "Annual precipitation",
    "Land type",
    "NDVI",
    "TWI",
    "Plan curvature",
    "Profile curvature",
]
# One cell that is in the first class of every factor.
FIRST_CLASS_CODES = np.zeros((13, 1), np.uint8)


class PrintedClass(NamedTuple):
    """One row of table 3."""

    label: str
    landslide_count: int
    cell_count: int
    information: float


def read_paper_table(table_number):
    text = next(require_public_data("../papers").glob("002_*.txt")).read_text(encoding="utf-8")
    lines = text.split(f"\nTable {table_number}. ")[1].split("\n\n")[1].splitlines()[1:]
    return [line.split("\t") for line in lines]


@pytest.fixture(scope="module")
def classes_by_factor():
    """The rows of table 3, in the order of `FACTOR_NAMES`. The table names a factor only in its first row."""
    classes = {name: [] for name in FACTOR_NAMES}
    factor = None
    for heading, label, landslides, cells, information, _ in read_paper_table(3):
        if heading:
            factor = next(name for name in FACTOR_NAMES if heading.startswith(name))
        classes[factor].append(
            PrintedClass(label, int(landslides), int(cells.replace(",", "")), float(information.replace("−", "-")))
        )
    return classes


@pytest.fixture(scope="module")
def training(classes_by_factor):
    bin_counts = []
    for classes in classes_by_factor.values():
        landslides, cells = np.array([(row.landslide_count, row.cell_count) for row in classes], float).T
        bin_counts.append(BinCounts(900 * cells, 900 * landslides, landslides, 81, "count"))
    inputs, labels = np.zeros((13, 2), np.uint8), np.array([True, False])
    return make_training(inputs, labels, bin_counts=bin_counts, factor_names=FACTOR_NAMES)


def get_weights(model):
    return get_table(model, "weights").get_column("weight")


def test_table_3_counts_give_its_information_contents_except_for_two_misprints(classes_by_factor, training):
    model = InformationContent(InformationSettings()).fit(training)
    mismatches = [
        (name, row.label, round(float(actual), 3))
        for (name, classes), terms in zip(classes_by_factor.items(), model.encoding.ratio_tables, strict=True)
        for row, actual in zip(classes, terms, strict=True)
        if abs(actual - row.information) > 0.005
    ]
    # The first is printed as −0.80, and the second as 0.33.
    assert mismatches == [("Annual precipitation", "800–900", -0.806), ("Annual precipitation", ">1100", 0.352)]
    expected_index = sum(classes[0].information for classes in classes_by_factor.values())
    assert model.predict(FIRST_CLASS_CODES) == pytest.approx(expected_index, abs=0.03)


def test_table_6_matrix_gives_its_eigenvalue_consistency_and_weights_in_any_factor_order(classes_by_factor, training):
    rows = read_paper_table(6)
    order = np.random.default_rng(0).permutation(13)
    settings = AhpSettings(
        factors=[FACTOR_NAMES[index] for index in order],
        matrix=[[rows[row][1 + column] for column in order] for row in order],
    )
    model = AhpInformationContent(settings).fit(training)
    expected_weights = [float(Fraction(row[14])) for row in rows]
    assert model.tables[0].rows == [[pytest.approx(13.3426, abs=5e-5), pytest.approx(0.0183, abs=5e-5)]]
    assert_allclose(get_weights(model), expected_weights, atol=1e-4)
    expected_index = np.dot(expected_weights, [classes[0].information for classes in classes_by_factor.values()])
    assert model.predict(FIRST_CLASS_CODES) == pytest.approx(expected_index, abs=0.005)


def test_entropy_weights_approximate_table_7(training):
    """The table cannot be reproduced exactly. It prints 0.30 for slope and 0.25 for roads."""
    actual = np.array(get_weights(EntropyInformationContent(EntropySettings()).fit(training)))
    expected = np.array(read_paper_table(7)[0][1:], float)
    assert actual[[1, 5]].round(2).tolist() == [0.27, 0.32]
    assert_allclose(np.delete(actual, [1, 5]), np.delete(expected, [1, 5]), atol=0.015)


def test_equation_15_expected_agreement_divides_by_the_squared_total():
    """The expected agreement is (50 × 60 + 50 × 40) / 100², and the observed agreement is 0.8."""
    assert compute_kappa(np.array([[45, 5], [15, 35]])) == pytest.approx((0.8 - 0.5) / (1 - 0.5))
