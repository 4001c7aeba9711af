"""Render the site sheet: a one-page PDF with the assessment of one site."""

from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np
import shapely
from shapely.geometry import shape
from sqlalchemy.orm import Session

from headscarp.cartography import overlays
from headscarp.cartography.canvas import MapCanvas, Symbol
from headscarp.cartography.frames import MapFrame
from headscarp.grids.crs import LONLAT_CRS
from headscarp.sites.assessment import ClassShare
from headscarp.sites.flags import format_percent
from headscarp.sites.reasons import Reason
from headscarp.sites.site_zoning import LevelShare, SiteZoning
from headscarp_backend.features.exports import pdf
from headscarp_backend.features.exports.backgrounds import ShadedBackground
from headscarp_backend.features.exports.map_blocks import build_map_block, build_symbol_entry
from headscarp_backend.features.exports.publication_text import list_sign_off, list_status_warnings
from headscarp_backend.features.publications.files import get_publication_files
from headscarp_backend.features.publications.service import get_snapshot, list_input_versions
from headscarp_backend.features.sites.schemas import SiteAnswer
from headscarp_backend.resources import Resources
from headscarp_backend.storage.files import get_cached_path
from headscarp_backend.storage.orm import PublicationRecord
from headscarp_backend.storage.schemas.publications import PublicationSnapshot

_MAP_SIZE_MM = 92, 92
_SITE_SYMBOLS = Symbol("#ffffff", 1, radius_mm=1.3), Symbol("#0b5fff", 0.55, radius_mm=1.3)
_PATH_SYMBOLS = Symbol("#ffffff", 1), Symbol("#3b2a8c", 0.55, dash_mm=1)
_LANDSLIDE_SYMBOL = Symbol("#ffffff", 0.12, "#111111b3", radius_mm=0.7)
_SOURCE_SYMBOL = Symbol("#ffffff", 0.3, "#3b2a8c", radius_mm=1.2)
# A site that is smaller than this on paper is also circled.
_MIN_VISIBLE_SITE_MM = 1.5


def render_site_sheet(
    session: Session,
    resources: Resources,
    publication: PublicationRecord,
    site: shapely.Geometry,
    name: str | None,
    assessment: SiteAnswer,
    reasons: Sequence[Reason] | None,
    is_member: bool,
) -> bytes:
    """Return the PDF of `assessment`, the result of checking `site` against `publication`, under the heading `name`.

    `reasons` is None if they could not be computed. Missing fonts are installed only if `is_member`, so that an
    anonymous visitor cannot make the server download them.
    """
    snapshot = get_snapshot(publication)
    zoning = assessment.zoning
    wording = assessment.wording
    center = shapely.point_on_surface(site)
    size_text = _format_size_suffix(assessment)
    version_text = f"{snapshot.title}, version {publication.number}, published {publication.created_at:%Y-%m-%d}"
    text_column = [
        _build_share_table(snapshot, assessment),
        pdf.build_heading("Known landslides", 2),
        pdf.build_paragraph(wording.landslides),
        pdf.build_heading(f"Confidence: {assessment.confidence.level}", 2),
        pdf.build_paragraph(assessment.confidence.text),
    ]
    blocks = [
        pdf.build_title(
            name or f"Landslide {'zoning' if zoning else 'susceptibility'} of a site",
            f"Latitude {center.y:.5f}, longitude {center.x:.5f}{size_text}. From {version_text}.",
        ),
        {
            "kind": "verdict",
            "text": wording.verdict,
            "action": assessment.action,
            "color": wording.colour,
            "cause": _describe_cause(zoning) if zoning else None,
        },
        pdf.build_bullet_list(_list_warnings(publication, assessment)),
        pdf.build_columns([_build_site_map(session, resources, publication, site, assessment)], text_column, 0.6),
        *(_build_cause_section(zoning) if zoning else []),
        *_build_reasons_section(reasons, assessment, is_point=not size_text),
        pdf.build_heading("Limits", 2),
        pdf.build_paragraph(
            f"{assessment.note} It is not to be used at scales larger than 1:{snapshot.largest_scale:,}."
        ),
        pdf.build_paragraph(snapshot.limits),
        *(pdf.build_paragraph(warning, small=True) for warning in snapshot.warnings),
    ]
    footer = f"Made by Headscarp on {datetime.now(UTC):%Y-%m-%d} from publication {publication.id}."
    if zoning:
        footer += "".join(f" {role}: {person}." for role, person in list_sign_off(snapshot))
    return pdf.render_pdf(name or "Site", footer, blocks, single_page=True, allow_install=is_member)


def _build_site_map(
    session: Session,
    resources: Resources,
    publication: PublicationRecord,
    site: shapely.Geometry,
    assessment: SiteAnswer,
) -> pdf.PdfBlock:
    """Build a map that is wide enough for `site`, the path of its runout and part of every nearby landslide."""
    snapshot = publication.snapshot
    grid = snapshot.grid.to_grid()
    runout = assessment.zoning.runout if assessment.zoning else None
    landslides = np.array([shape(landslide.geometry) for landslide in assessment.all_nearby_landslides], object)
    paths = np.array([shape(runout.path)] if runout else [], object)
    vertices = shapely.get_coordinates([site, *paths, *shapely.point_on_surface(landslides)])
    vertices[:, 0] = np.unwrap(vertices[:, 0], period=360)
    extent = shapely.multipoints(vertices)
    frame = MapFrame.from_geometry(extent, LONLAT_CRS, grid.crs, _MAP_SIZE_MM, min_scale=snapshot.largest_scale)

    canvas = MapCanvas(frame)
    legend = [build_symbol_entry("Site", "point" if site.length == 0 else "line", *_SITE_SYMBOLS)]
    if len(landslides):
        overlays.draw_landslides(canvas, [landslides], _LANDSLIDE_SYMBOL)
        legend.append(
            build_symbol_entry(f"Known landslide within {snapshot.nearby_metres:,g} m", "area", _LANDSLIDE_SYMBOL)
        )
    if runout:
        canvas.draw_geometries(frame.transform_to_paper(paths, LONLAT_CRS), *_PATH_SYMBOLS)
        canvas.draw_geometries(frame.transform_to_paper(np.array([shape(runout.source)]), LONLAT_CRS), _SOURCE_SYMBOL)
        legend.append(build_symbol_entry("Source of a possible landslide", "point", _SOURCE_SYMBOL))
        legend.append(build_symbol_entry("Its path", "line", *_PATH_SYMBOLS))
    site_parts = shapely.get_parts(frame.transform_to_paper(np.array([site]), LONLAT_CRS))
    is_small = shapely.minimum_bounding_radius(site_parts) < _MIN_VISIBLE_SITE_MM / 2
    canvas.draw_geometries(np.where(is_small, shapely.centroid(site_parts), site_parts), *_SITE_SYMBOLS)

    background = ShadedBackground(resources, list_input_versions(session, publication), frame)
    path = get_cached_path(session, resources.cache, get_publication_files(session, publication)[snapshot.map_filename])
    return build_map_block(canvas, background.render_codes(path, grid, snapshot.map_legend), legend)


def _build_share_table(snapshot: PublicationSnapshot, assessment: SiteAnswer) -> pdf.PdfBlock:
    """Build the table of the site's levels, or of its classes if there is no zoning. It is also the map's legend."""
    shares = assessment.zoning.shares if assessment.zoning else assessment.shares
    rows = [_format_share_row(item) for item in shares]
    columns = ["Level" if assessment.zoning else "Class", "Of the site"]
    return pdf.build_table(columns, rows, [item.colour for item in snapshot.map_legend])


def _describe_cause(zoning: SiteZoning) -> str:
    zone_text = f" Zone{'s' * (len(zoning.zones) > 1)} {', '.join(map(str, zoning.zones))}." if zoning.zones else ""
    return f"Governing cause: {zoning.cause.text}{zone_text}"


def _build_cause_section(zoning: SiteZoning) -> list[pdf.PdfBlock | None]:
    """Build the list of the site's runout, its overrides and, if there are several, its causes."""
    level_names = {item.code: item.name for item in zoning.shares}
    texts = [
        *([zoning.runout.text] if zoning.runout else []),
        *(
            f"Set to “{level_names[override.level]}” by {override.author} on {override.date}: {override.reason}"
            for override in zoning.overrides
        ),
        *(
            f"On {format_percent(cause.share)} of the site ({level_names[cause.level]}): {cause.text}"
            for cause in zoning.causes
            if len(zoning.causes) > 1
        ),
    ]
    return [pdf.build_heading("Causes", 2), pdf.build_bullet_list(texts)] if texts else []


def _format_size_suffix(assessment: SiteAnswer) -> str:
    """Return the site's area or length with a leading comma, or an empty string for points."""
    if assessment.area_m2:
        return f", {assessment.area_m2:,.0f} m²"
    if assessment.length_m:
        return f", {assessment.length_m:,.0f} m long"
    return ""


def _list_warnings(publication: PublicationRecord, assessment: SiteAnswer) -> list[str]:
    """Return the warnings about `publication` itself, followed by the flags of `assessment`."""
    warnings = list_status_warnings(publication.snapshot)
    if assessment.map.latest_number > publication.number:
        warnings.append(f"There is a newer map: version {assessment.map.latest_number}.")
    return warnings + [flag.text for flag in assessment.flags]


def _build_reasons_section(
    reasons: Sequence[Reason] | None, assessment: SiteAnswer, *, is_point: bool
) -> list[pdf.PdfBlock | None]:
    """Build the main reasons for the site's susceptibility. With a zoning, the site's classes precede them."""
    location = "" if is_point else ", at the most susceptible part of the site"
    blocks: list[pdf.PdfBlock | None] = [pdf.build_heading(f"Main reasons{location}", 2)]
    if assessment.zoning:
        names, shares = zip(*map(_format_share_row, assessment.shares), strict=True)
        blocks = [
            pdf.build_heading("Susceptibility, which is only one cause of the level", 2),
            pdf.build_table(["Class", *names], [["Of the site", *shares]]),
            pdf.build_paragraph(f"Its main reasons{location}:") if reasons else None,
        ]
    elif reasons is not None and not reasons:
        return []
    if reasons is None:
        return [*blocks, pdf.build_paragraph("The server could not work out the reasons just now.")]
    return [*blocks, pdf.build_bullet_list(reason.text for reason in reasons)]


def _format_share_row(item: ClassShare | LevelShare) -> tuple[str, str]:
    return item.name, format_percent(item.share) if item.share else "–"
