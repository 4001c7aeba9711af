"""Load runs for their tables. PostgreSQL extracts the part of each run's JSON that a table needs."""

import uuid
from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, Row, Select, cast, func, select, true
from sqlalchemy.dialects.postgresql import JSONB, JSONPATH
from sqlalchemy.exc import NoResultFound
from sqlalchemy.orm import Session

from headscarp.reports.finished_run import FinishedRun, ResultField
from headscarp.reports.study_tables import KappaMatrix
from headscarp.results import RunDetails
from headscarp.tables import Table
from headscarp_backend.storage.orm import MapRecord, RunRecord, StudyRecord
from headscarp_backend.storage.orm.json_columns import as_plain_json
from headscarp_backend.storage.schemas.maps import ModelScores

# A run has one of these optional fields if the JSON path matches within it.
_OPTIONAL_FIELD_PATHS: dict[ResultField, str] = {
    "rates": "$.area_share",
    "distribution": "$.mean",
    "resampled_aucs": "$[*] ? (@ > 0)",
    "square_means": "$[0]",
}


def _get_field_expression(name: ResultField) -> ColumnElement[Any]:
    if name in RunDetails.model_fields:
        return as_plain_json(RunRecord.details)[name]
    if name in ModelScores.model_fields:
        return as_plain_json(MapRecord.scores)[name]
    return as_plain_json(getattr(MapRecord, name))


class RunRecordLoader:
    """A `ResultReader` of the maps that meet `condition`. It reads each field for all of them in one query."""

    def __init__(self, session: Session, condition: ColumnElement[bool]) -> None:
        self._session = session
        self._condition = condition
        self._cached_key: str | None = None
        self._cached_values: dict[str, Any] = {}

    def load_summaries(self) -> list[Row[*tuple[Any, ...]]]:
        """Return a row for each run, in the study's order. Its `metrics` is None if the run has not finished."""
        has_fields = (
            _get_field_expression(name).path_exists(cast(path, JSONPATH)).label(name)
            for name, path in _OPTIONAL_FIELD_PATHS.items()
        )
        table_names = func.jsonb_path_query_array(RunRecord.details, cast("$.tables[*].name", JSONPATH), type_=JSONB)
        return self._fetch_rows(
            select(
                MapRecord.id,
                MapRecord.provenance,
                MapRecord.metrics,
                func.coalesce(RunRecord.is_analysed, True).label("is_analyzed"),
                table_names.label("table_names"),
                *has_fields,
            )
        )

    def build_finished_run(self, summary: Row[*tuple[Any, ...]], label: str) -> FinishedRun:
        """Convert a finished run's `summary`, from `load_summaries`, to a run whose tables name it `label`."""
        model = summary.provenance.model
        available_fields = [name for name in _OPTIONAL_FIELD_PATHS if getattr(summary, name)]
        table_names = summary.table_names or []
        return FinishedRun(
            str(summary.id),
            label,
            model.intervals,
            model.validation,
            summary.metrics,
            available_fields,
            table_names,
            self,
        )

    def read_field(self, run_id: str, name: ResultField) -> Any:
        """Return the field `name` of the run `run_id` as plain JSON."""
        if self._cached_key != name:
            self._load_values(name, _get_field_expression(name))
        return self._cached_values[run_id]

    def read_table(self, run_id: str, name: str) -> Table:
        """Return the stored table `name` of the run `run_id`."""
        if self._cached_key != (key := f"table {name}"):
            path = cast("$.tables[*] ? (@.name == $name)", JSONPATH)
            variables = cast({"name": name}, JSONB)
            self._load_values(key, func.jsonb_path_query_first(RunRecord.details, path, variables, type_=JSONB))
        return Table.model_validate(self._cached_values[run_id])

    def _load_values(self, key: str, expression: ColumnElement[Any]) -> None:
        self._cached_values = {
            str(run_id): value for run_id, value in self._fetch_rows(select(MapRecord.id, expression))
        }
        self._cached_key = key

    def _fetch_rows(self, query: Select[*tuple[Any, ...]]) -> list[Row[*tuple[Any, ...]]]:
        query = query.outerjoin_from(MapRecord, RunRecord, RunRecord.id == MapRecord.id)
        # A study's maps are deleted together, so either all rows are there or none is.
        if not (rows := list(self._session.execute(query.where(self._condition).order_by(RunRecord.position)))):
            raise NoResultFound
        return rows


def has_kappas(session: Session, study_id: uuid.UUID) -> bool:
    """Return whether the kappas between the maps of `study_id` are stored."""
    return bool(session.scalar(select(StudyRecord.kappas.is_not(None)).where(StudyRecord.id == study_id)))


def load_kappas(session: Session, study_id: uuid.UUID, run_ids: Collection[str]) -> KappaMatrix:
    """Return the kappas between each of `run_ids` and every run of `study_id`."""
    entries = func.jsonb_each(StudyRecord.kappas).table_valued("key", "value")
    query = select(entries.c.key, entries.c.value).join_from(StudyRecord, entries, true())
    return dict(session.execute(query.where(StudyRecord.id == study_id, entries.c.key.in_(run_ids))).all())
