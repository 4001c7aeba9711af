"""Render the PDF report of one run: its map and limits, and the technical sections that a publication's also has."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Self

from sqlalchemy.orm import Session

from headscarp.cartography.canvas import MapCanvas
from headscarp.cartography.frames import MapFrame
from headscarp.cartography.series import estimate_footprint
from headscarp.grids.crs import format_crs_title
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.grid import Grid
from headscarp.maps.styles import LegendItem
from headscarp.progress import Progress
from headscarp.sites.assessment import MAP_DISCLAIMER
from headscarp.sites.flags import format_percent
from headscarp.sites.rules import NOT_ASSESSED
from headscarp.tables import Table
from headscarp_backend.features.exports import pdf
from headscarp_backend.features.exports.backgrounds import ShadedBackground
from headscarp_backend.features.exports.map_blocks import build_map_block, build_swatch_entries
from headscarp_backend.features.exports.publication_text import NO_DATA_ACTION
from headscarp_backend.features.exports.report_sections import (
    ENVELOPE_MODEL,
    MAX_TABLE_ROWS,
    build_class_table,
    build_method_section,
    build_validation_section,
    format_share,
    load_report_tables,
)
from headscarp_backend.features.publications.publishing import find_run
from headscarp_backend.features.studies.queries import get_map_owner
from headscarp_backend.features.studies.schemas import RunView, StudyView
from headscarp_backend.features.studies.views import load_study_views
from headscarp_backend.resources import Resources
from headscarp_backend.storage.orm import LayerVersionRecord, MapRecord, ProjectRecord
from headscarp_backend.storage.schemas.publications import NOT_ASSESSED_COLOR

_MAP_SIZE_MM = 166, 140


@dataclass(frozen=True)
class ReportData:
    """The content of a report, loaded in one transaction so that rendering needs no database session."""

    project_name: str
    is_synthetic: bool
    grid: Grid
    study: StudyView | None
    """For an envelope, that of its weakest member. None, like `run`, if the map was uploaded."""
    run: RunView | None
    inputs: list[tuple[LayerVersionRecord, dict[str, str] | None]]
    """Each input layer version, with the SHA-256 checksums of its files by name, if they were recorded."""
    tables: list[Table]

    @classmethod
    def from_map(cls, session: Session, map: MapRecord, *, include_tables: bool) -> Self:
        """Load the report data of `map`. The tables are slow to build, and are empty without `include_tables`."""
        project = session.get_one(ProjectRecord, map.project_id)
        run = find_run(session, map)
        study = load_study_views(session, [get_map_owner(session, map)])[0] if run else None
        tables = load_report_tables(session, study, map) if study and include_tables else []
        inputs = [(layer.version, layer.version.checksums) for layer in map.inputs]
        return cls(project.name, project.is_synthetic, map.grid.to_grid(), study, run, inputs, tables)

    @property
    def versions(self) -> list[LayerVersionRecord]:
        """The input layer versions."""
        return [layer for layer, _ in self.inputs]

    @property
    def legend(self) -> list[LegendItem]:
        """The legend of a run's exports: its classes from the lowest up, and then the ground that is not assessed."""
        assert self.run
        classes = [LegendItem(area.name, area.colour) for area in self.run.class_areas]
        return [*classes, LegendItem(NOT_ASSESSED, NOT_ASSESSED_COLOR)]

    @property
    def warnings(self) -> list[str]:
        """The notes of the study and of the run, without duplicates."""
        if not self.study or not self.run:
            return []
        # An envelope's notes include those of its members' studies.
        study_notes = [] if self.run.model == ENVELOPE_MODEL else self.study.notes
        return list(dict.fromkeys(study_notes + self.run.notes))


def render_study_report(resources: Resources, report_data: ReportData, classes_path: Path, progress: Progress) -> bytes:
    """Return the PDF of the unpublished run of `report_data`, with a map of the class COG at `classes_path`."""
    run = report_data.run
    grid = report_data.grid
    assert run
    frame = MapFrame.from_area(estimate_footprint(classes_path, grid), grid.crs, _MAP_SIZE_MM)
    image = ShadedBackground(resources, report_data.versions, frame).render_codes(
        classes_path, grid, report_data.legend
    )
    subtitle = "Landslide susceptibility. Not published, and not a zoning."
    if report_data.study and report_data.study.origin:
        subtitle += f" It is a {report_data.study.origin.description}."
    if report_data.is_synthetic:
        subtitle += " The data are synthetic."
    blocks = [
        pdf.build_title(report_data.project_name, subtitle),
        build_map_block(MapCanvas(frame), image, build_swatch_entries(report_data.legend)),
        build_class_table(run.class_areas, [area.upper for area in run.class_areas]),
        pdf.build_paragraph(
            f"These are the model's classes. {format_percent(run.outside_applicability or 0)} of the area is unlike "
            "any that it learned from, and the map shows that and any unsurveyed ground as not assessed unless "
            "its class is a high one.",
            small=True,
        ),
        pdf.build_heading("Limits"),
        pdf.build_paragraph(f"{MAP_DISCLAIMER} {NO_DATA_ACTION}"),
        pdf.build_bullet_list(report_data.warnings),
        *build_technical_sections(report_data),
    ]
    footer = f"Made by Headscarp {version('headscarp')} on {datetime.now(UTC):%Y-%m-%d} from run {run.id}."
    return pdf.render_pdf(report_data.project_name, footer, blocks, progress.begin_stage(0.5, 1))


def build_technical_sections(report_data: ReportData) -> list[pdf.PdfBlock | None]:
    """Build the sections on validation, method, inputs and tables. A map with no model has only its inputs."""
    study, run = report_data.study, report_data.run
    blocks = [*build_validation_section(study, run), *build_method_section(study, run)] if study and run else []
    blocks += [
        pdf.build_heading("Inputs and their audits"),
        pdf.build_definition_list([("Grid", _describe_grid(report_data.grid))]),
        *(block for layer, checksums in report_data.inputs for block in _build_input_section(layer, checksums)),
    ]
    if study and run:
        blocks += [
            pdf.build_heading("Tables"),
            *(block for table in report_data.tables for block in pdf.build_table_section(table, MAX_TABLE_ROWS)),
            *_build_frequency_ratio_section(run),
        ]
    return blocks


def _describe_grid(grid: Grid) -> str:
    cell_width, cell_height = get_geodesic_metrics(grid).cell_size
    cell_size = f"{cell_width:.3g} × {cell_height:.3g} m"
    return f"{grid.width:,} × {grid.height:,} cells of {cell_size}, in {format_crs_title(grid.crs)}"


def _build_input_section(layer: LayerVersionRecord, checksums: dict[str, str] | None) -> list[pdf.PdfBlock]:
    audit_entries = [
        (field.capitalize(), " ".join(getattr(layer.audit, field)))
        for field in ("read", "assumed", "repaired", "dropped")
    ]
    options = layer.options.model_dump(exclude_none=True)
    options_text = json.dumps(options, ensure_ascii=False)[:600] if options else None
    if checksums:
        checksum_block = pdf.build_table(["File", "SHA-256"], sorted(checksums.items()))
    else:
        checksum_block = pdf.build_paragraph("Its files' checksums were not kept.", small=True)
    return [
        pdf.build_heading(f"{layer.name} ({layer.role.replace('_', ' ')})", 2),
        pdf.build_definition_list([*audit_entries, ("Options", options_text)]),
        checksum_block,
    ]


def _build_frequency_ratio_section(run: RunView) -> list[pdf.PdfBlock]:
    rows = [
        (
            factor_ratios.factor if index == 0 else "",
            row.label,
            format_share(row.area_share),
            format_share(row.landslide_share),
            row.ratio,
        )
        for factor_ratios in run.frequency_ratios
        for index, row in enumerate(factor_ratios.rows)
    ]
    columns = ["Factor", "Interval or class", "Of the area", "Of the landslides", "Ratio"]
    return (
        [pdf.build_heading("Frequency ratios", 2), pdf.build_table(columns, rows, text_columns=(0, 1))] if rows else []
    )
