"""Render a publication's report: a one-page summary, the author's text, the zoning, and then the model behind it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from headscarp.cartography import overlays
from headscarp.cartography.canvas import MapCanvas, Symbol
from headscarp.cartography.frames import MapFrame
from headscarp.cartography.series import estimate_footprint
from headscarp.progress import Progress
from headscarp.sites.assessment import ZONING_DISCLAIMER
from headscarp.sites.landslide_file import LandslideFile
from headscarp_backend.features.exports import pdf, zoning_sections
from headscarp_backend.features.exports.backgrounds import ShadedBackground
from headscarp_backend.features.exports.exposure_section import LayerExposure, build_exposure_section
from headscarp_backend.features.exports.map_blocks import build_map_block, build_symbol_entry
from headscarp_backend.features.exports.publication_text import NO_DATA_ACTION, format_version, list_status_warnings
from headscarp_backend.features.exports.report_sections import build_class_table, summarize_scores
from headscarp_backend.features.exports.study_report import ReportData, build_technical_sections
from headscarp_backend.features.publications.files import LANDSLIDES_FILENAME
from headscarp_backend.resources import Resources
from headscarp_backend.storage.orm import PublicationRecord

_MAP_SIZE_MM = 166, 122
_INVENTORY_SYMBOL = Symbol("#8c1111", 0.12, "#d7301f", radius_mm=0.5)


def render_publication_report(
    resources: Resources,
    report_data: ReportData,
    publication: PublicationRecord,
    exposure: Sequence[LayerExposure],
    directory: Path,
    progress: Progress,
) -> bytes:
    """Return the PDF report of `publication`, which has a zoning and whose other files are in `directory`.

    Every level and action in it comes from the zoning. The susceptibility classes appear only as background.
    """
    snapshot = publication.snapshot
    zoning = snapshot.zoning
    assert zoning
    grid = snapshot.grid.to_grid()
    frame = MapFrame.from_area(estimate_footprint(directory / snapshot.map_filename, grid), grid.crs, _MAP_SIZE_MM)
    background = ShadedBackground(resources, report_data.versions, frame)
    zoning_canvas = MapCanvas(frame)
    overlays.draw_overrides(zoning_canvas, zoning.overrides)
    zoning_image = background.render_codes(directory / snapshot.map_filename, grid, snapshot.map_legend)
    override_legend = [build_symbol_entry("Override", "area", overlays.OVERRIDE_SYMBOL)] if zoning.overrides else []
    inventory_canvas = MapCanvas(frame)
    chunks = LandslideFile(directory / LANDSLIDES_FILENAME).read_window(frame.lonlat_bounds)
    overlays.draw_landslides(
        inventory_canvas, (geometries for geometries, _ in chunks), _INVENTORY_SYMBOL, progress.begin_stage(0.2, 0.5)
    )
    inventory_legend = [build_symbol_entry("Known landslide", "point", _INVENTORY_SYMBOL)]

    inventory_names = ", ".join(f"“{item.name}” (version {item.version})" for item in snapshot.inventories)
    subtitle = " ".join([f"Landslide zoning. {format_version(publication)}.", *list_status_warnings(snapshot)])
    amended_text = f"It amends version {snapshot.amends_number}." if snapshot.amends_number else None
    blocks = [
        pdf.build_page(
            [
                pdf.build_title(snapshot.title, subtitle),
                build_map_block(zoning_canvas, zoning_image, override_legend),
                *zoning_sections.build_summary(snapshot, zoning, amended_text, summarize_scores(report_data.run)),
            ]
        ),
        *zoning_sections.build_author_sections(snapshot.sections),
        pdf.build_heading("Limits"),
        pdf.build_paragraph(f"{ZONING_DISCLAIMER} {NO_DATA_ACTION}"),
        pdf.build_paragraph(snapshot.limits),
        pdf.build_bullet_list(snapshot.warnings),
        *zoning_sections.build_rule_section(zoning),
        *build_exposure_section(zoning, exposure),
        *zoning_sections.build_override_section(zoning),
        *zoning_sections.build_change_section(zoning),
        pdf.build_heading("Known landslides"),
        build_map_block(inventory_canvas, background.render_image(), inventory_legend),
        pdf.build_paragraph(
            f"The publication has {snapshot.landslides:,} known landslides, including any that the model could not "
            f"learn from. They come from {inventory_names or 'no layer'}. Ground without a record may still have slid."
        ),
        pdf.build_heading("Susceptibility classes"),
        pdf.build_paragraph(
            "These classes describe only where landslides are likely to start, and carry no action. Ground in a low "
            "class can be restricted for another cause.",
            is_sticky=True,
        ),
        build_class_table(snapshot.classes),
        *build_technical_sections(report_data),
    ]
    footer = f"Made by Headscarp {version('headscarp')} on {datetime.now(UTC):%Y-%m-%d}. Publication {publication.id}."
    return pdf.render_pdf(snapshot.title, footer, blocks, progress.begin_stage(0.5, 1))
