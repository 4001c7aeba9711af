"""The result that the library returns, and the tables and files that it consists of."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic_core import to_json

from headscarp.design import ValidationMethod
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.reports.finished_run import FinishedRun, ResultField
from headscarp.reports.run_tables import get_run_table_builders
from headscarp.reports.spreadsheets import serialize_csv, serialize_xlsx
from headscarp.results import SUSCEPTIBILITY_FILE, Metrics, RunDetails, RunResult, StudySummary
from headscarp.tables import Table

TableFormat = Literal["csv", "xlsx"]


@dataclass(frozen=True, repr=False)
class SusceptibilityMap:
    """A validated susceptibility map: its GeoTIFFs, scores, warnings and tables."""

    maps: dict[str, Path]
    """The GeoTIFFs by name: susceptibility and applicability, and for an ensemble uncertainty and class_change.

    There is also unsurveyed if such ground was inferred, and slope_units if those are the mapping units.
    """
    notes: list[str]
    """Every warning about the inputs, the scores and the map. Read these before relying on the map."""
    tables: dict[str, Table]
    """The tables by name, as the REST API serves them for a run, and `layer_audits`."""
    study_summary: StudySummary
    """The factors, cells and landslides that were used, and the score of slope alone."""
    run_result: RunResult
    """The metrics, curves, class areas and frequency ratios."""
    validation: ValidationMethod
    """How the landslides were held out for `metrics`."""

    @property
    def path(self) -> Path:
        """The GeoTIFF of the susceptibility index."""
        return self.maps[Path(SUSCEPTIBILITY_FILE).stem]

    @property
    def metrics(self) -> Metrics:
        """The scores on held-out landslides, such as `auc` and `auc_interval`."""
        return self.run_result.metrics

    def __repr__(self) -> str:
        return f"<SusceptibilityMap {str(self.path)!r}: AUC {self.metrics.auc:.3f}, notes: {len(self.notes)}>"


@dataclass(frozen=True)
class _InMemoryResultReader:
    """The `ResultReader` of a single run that has not been stored."""

    result: RunResult
    details: RunDetails

    def read_field(self, run_id: str, name: ResultField) -> Any:
        owner = self.details if name in RunDetails.model_fields else self.result
        return owner.model_dump(include={str(name)})[name]

    def read_table(self, run_id: str, name: str) -> Table:
        return next(table for table in self.details.tables if table.name == name)


def build_run_tables(
    result: RunResult, details: RunDetails, model_name: str, interval_count: int, validation: ValidationMethod
) -> dict[str, Table]:
    """Build every table of the run that has this `result` and these `details`, by name."""
    run = FinishedRun(
        id=model_name,
        model_label=model_name,
        interval_count=interval_count,
        validation=validation,
        metrics=result.metrics,
        available_fields=("rates", "distribution"),
        stored_table_names=[table.name for table in details.tables],
        result_reader=_InMemoryResultReader(result, details),
    )
    return {name: build_table() for name, build_table in get_run_table_builders(run).items()}


def build_audit_table(layers: Sequence[ImportedLayer]) -> Table:
    """Tabulate what the import of each of `layers` read, assumed, repaired and dropped."""
    rows = [
        [layer.name, layer.role, action, text]
        for layer in layers
        for action, texts in layer.audit.model_dump(exclude={"question"}).items()
        for text in texts
    ]
    return Table.from_rows("layer_audits", "How each layer was read", ["layer", "role", "action", "text"], rows)


def write_results(result: SusceptibilityMap, output_directory: Path, table_format: TableFormat) -> None:
    """Write `result.json` to `output_directory`, and the tables as `tables/*.csv` or `tables.xlsx`."""
    document = {"notes": result.notes, "study_summary": result.study_summary, "run_result": result.run_result}
    (output_directory / "result.json").write_bytes(to_json(document, indent=2))
    if table_format == "xlsx":
        (output_directory / "tables.xlsx").write_bytes(serialize_xlsx(result.tables.values()))
        return
    table_directory = output_directory / "tables"
    table_directory.mkdir()
    for name, table in result.tables.items():
        (table_directory / f"{name}.csv").write_bytes(serialize_csv(table))
