"""Tables of the held-out samples' index by the intervals of one or two factors (Zhidan paper, tables 5 to 8)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headscarp.arrays import Bytes, Floats, Mask, group_indices_by_key
from headscarp.factors import check_setting_factor_names
from headscarp.results import RatioTable
from headscarp.tables import Table


@dataclass(frozen=True)
class HeldOutResponses:
    """The held-out samples of all folds, each with the index that its own fold's model predicts.

    The field names are the keys of `responses.npz`.
    """

    codes: Bytes
    """Bin codes of the shape (factors, samples), with the factors in the order of the run's ratio tables."""
    index: Floats
    labels: Mask
    weights: Floats


def build_one_factor_table(responses: HeldOutResponses, ratio_tables: Sequence[RatioTable]) -> Table:
    """Tabulate the weighted quartiles of the index in `responses` for each interval of each of `ratio_tables`."""
    rows = []
    for table, codes in zip(ratio_tables, responses.codes, strict=True):
        for code, members in group_indices_by_key(codes):
            index = responses.index[members]
            weights = responses.weights[members]
            quartiles = np.quantile(index, [0.25, 0.5, 0.75], weights=weights, method="inverted_cdf")
            landslide_weight = weights[responses.labels[members]].sum()
            rows.append([table.factor, table.rows[code].label, weights.sum(), landslide_weight, *quartiles])
    columns = ["factor", "interval", "samples", "landslides", "first_quartile", "median", "third_quartile"]
    return Table.from_rows("one_factor", "The index of held-out samples, by interval", columns, rows)


def build_two_factor_table(
    responses: HeldOutResponses, ratio_tables: Sequence[RatioTable], first_name: str, second_name: str
) -> Table:
    """Tabulate the mean index in `responses` for each pair of intervals of the factors `first_name` and `second_name`.

    Pairs that contain no sample are omitted. Raises `InputError` if a name is not in `ratio_tables`.
    """
    names = [table.factor for table in ratio_tables]
    check_setting_factor_names([first_name, second_name], names, "The request")
    first_index = names.index(first_name)
    second_index = names.index(second_name)
    pair_codes = responses.codes[first_index].astype(np.intp) * 256 + responses.codes[second_index]
    rows = []
    for pair_code, members in group_indices_by_key(pair_codes):
        first_label = ratio_tables[first_index].rows[pair_code // 256].label
        second_label = ratio_tables[second_index].rows[pair_code % 256].label
        weights = responses.weights[members]
        mean_index = np.average(responses.index[members], weights=weights)
        rows.append([first_name, first_label, second_name, second_label, weights.sum(), mean_index])
    columns = ["first_factor", "first_interval", "second_factor", "second_interval", "samples", "mean_index"]
    return Table.from_rows("two_factor", "The mean index of held-out samples, by two factors", columns, rows)
