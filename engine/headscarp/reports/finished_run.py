"""The view of a finished run that tables are built from. Its large fields are read only when a table needs them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Protocol

from headscarp.design import ValidationMethod
from headscarp.results import Metrics
from headscarp.tables import Table

ResultField = Literal[
    "class_areas", "frequency_ratios", "roc", "rates", "distribution", "resampled_aucs", "square_means"
]
"""The name of a large field of `RunResult` or `RunDetails`."""


class ResultReader(Protocol):
    """Reads stored results. One reader serves several runs, so that it can fetch a field for all of them at once."""

    def read_field(self, run_id: str, name: ResultField) -> Any:
        """Return the field `name` of the run `run_id`, as JSON-compatible lists and dictionaries."""

    def read_table(self, run_id: str, name: str) -> Table:
        """Return the table `name` from the `RunDetails.tables` of the run `run_id`."""


@dataclass(frozen=True)
class FinishedRun:
    """The identity and metrics of a run, with a reader for the rest of its result."""

    id: str
    model_label: str
    """The model's label from `build_model_labels`."""
    interval_count: int
    validation: ValidationMethod
    metrics: Metrics
    available_fields: Collection[ResultField]
    """The optional fields that this run has. A result from an earlier release can lack some."""
    stored_table_names: Sequence[str]
    result_reader: ResultReader

    @cached_property
    def label(self) -> str:
        """The text that identifies the run in a table that compares runs."""
        return f"{self.model_label}, {self.interval_count} intervals"

    def read_field(self, name: ResultField) -> Any:
        """Return the result's field `name`, as JSON-compatible lists and dictionaries."""
        return self.result_reader.read_field(self.id, name)
