"""Build the section of a publication's report that says what lies in each level. It is written for planners."""

from collections.abc import Sequence
from typing import NamedTuple

from headscarp.sites.exposure import Exposure
from headscarp.sites.rules import PublishedZoning
from headscarp.tables import CellValue, Table
from headscarp_backend.features.exports import pdf

_MAX_MEASURES = 15
_MAX_DISTRICTS = 40
_MAX_DISTRICT_MEASURES = 4
_MAX_SEGMENTS = 15
_MEASURE_TITLES = {"sites": "Records", "area_km2": "Area, km²", "length_km": "Length, km"}


class LayerExposure(NamedTuple):
    """The exposure of one layer of the project."""

    title: str
    exposure: Exposure
    segments: Table | None


def build_exposure_section(zoning: PublishedZoning, layers: Sequence[LayerExposure]) -> list[pdf.PdfBlock | None]:
    """Build the section for `layers`, or nothing if there are none."""
    if not layers:
        return []
    blocks: list[pdf.PdfBlock | None] = [
        pdf.build_heading("Exposure"),
        pdf.build_paragraph(
            "A record and its values count whole in the most restrictive level on it. Areas, lengths and apportioned "
            "values are divided among the levels that the record lies in.",
            is_sticky=True,
        ),
    ]
    for title, exposure, segments in layers:
        blocks += [pdf.build_heading(title, 2), *_build_level_table(exposure.by_level)]
        blocks += (pdf.build_paragraph(note, small=True) for note in exposure.notes)
        blocks += _build_district_table(zoning, exposure.by_district) if exposure.by_district else []
        blocks += _build_segment_table(segments) if segments else []
    return blocks


def _build_level_table(table: Table) -> list[pdf.PdfBlock | None]:
    measures = _list_measures(table)
    rows = []
    for name in measures[:_MAX_MEASURES]:
        values = table.get_column(name)[::-1]
        rows.append([_format_measure(name), *map(_format_amount, [*values, sum(values)])])
    columns = ["", *table.get_column("level")[::-1], "All"]
    return [pdf.build_table(columns, rows), _build_omission_note(len(measures) - _MAX_MEASURES, "sums")]


def _build_district_table(zoning: PublishedZoning, table: Table) -> list[pdf.PdfBlock | None]:
    restricted_names = {level.name for level in zoning.levels if level.is_restricted}
    measures = _list_measures(table)[:_MAX_DISTRICT_MEASURES]
    totals: dict[str, list[float]] = {}
    for record in table.to_records():
        if record["level"] in restricted_names:
            previous = totals.get(record["district"], [0] * len(measures))
            totals[record["district"]] = [total + record[name] for total, name in zip(previous, measures, strict=True)]
    ranked = sorted((item for item in totals.items() if any(item[1])), key=lambda item: item[1], reverse=True)
    rows = [[name, *map(_format_amount, values)] for name, values in ranked[:_MAX_DISTRICTS]]
    if not rows:
        return []
    return [
        pdf.build_paragraph("On restricted ground, by district:", is_sticky=True),
        pdf.build_table(["District", *map(_format_measure, measures)], rows),
        _build_omission_note(len(ranked) - _MAX_DISTRICTS, "districts"),
    ]


def _build_segment_table(table: Table) -> list[pdf.PdfBlock | None]:
    first_rows = table.model_copy(update={"rows": table.rows[:_MAX_SEGMENTS]})
    rows: list[list[CellValue]] = [
        [row["rank"], row["name"], row["level"], row["cause"].replace("_", " "), row["from_km"], row["to_km"]]
        for row in first_rows.to_records()
    ]
    return [
        pdf.build_paragraph(f"The highest-ranked of its {len(table.rows):,} segments:", is_sticky=True),
        pdf.build_table(["Rank", "Line", "Level", "Cause", "From km", "To km"], rows, text_columns=(0, 1, 2, 3)),
    ]


def _build_omission_note(omitted_count: int, subject: str) -> pdf.PdfBlock | None:
    text = f"A check of the layer gives the other {omitted_count:,} {subject}."
    return pdf.build_paragraph(text, small=True) if omitted_count > 0 else None


def _list_measures(table: Table) -> list[str]:
    return [name for name in table.columns if name not in ("district", "level", "points")]


def _format_measure(name: str) -> str:
    return _MEASURE_TITLES.get(name) or name[0].upper() + name[1:]


def _format_amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
