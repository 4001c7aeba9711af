"""Build the sections of a publication's report that describe its zoning. They are written for planners."""

import re
from collections.abc import Sequence

import shapely

from headscarp.formatting import format_count
from headscarp.sites.assessment import ZONING_DISCLAIMER
from headscarp.sites.flags import format_percent
from headscarp.sites.rules import PublishedZoning
from headscarp_backend.features.exports import pdf
from headscarp_backend.features.exports.publication_text import NO_DATA_ACTION, list_sign_off
from headscarp_backend.features.exports.report_sections import format_share
from headscarp_backend.storage.schemas.publications import PublicationSnapshot, ReportSection


def build_summary(
    snapshot: PublicationSnapshot, zoning: PublishedZoning, amended_text: str | None, score_text: str | None
) -> list[pdf.PdfBlock | None]:
    """Build the part of the summary page below the map: each level's action and area, and the main facts."""
    levels = zoning.levels[::-1]
    rows = [(level.name, level.action, f"{level.area_km2:,.1f}", format_percent(level.area_share)) for level in levels]
    restricted_share = sum(level.area_share for level in levels if level.is_restricted)
    facts = [
        (
            "Zones",
            f"{sum(level.zones for level in levels):,}, on {sum(level.area_km2 for level in levels):,.1f} km², "
            f"of which {format_percent(restricted_share)} is restricted. {NO_DATA_ACTION}",
        ),
        ("Known landslides", f"{snapshot.landslides:,}"),
        ("Test of the model", score_text),
        ("Overrides", f"{len(zoning.overrides):,}" if zoning.overrides else None),
        ("This version", " ".join(filter(None, [amended_text, _summarize_changes(zoning), snapshot.note]))),
        *list_sign_off(snapshot),
    ]
    return [
        pdf.build_table(
            ["Level", "Required action", "km²", "Area"], rows, [level.colour for level in levels], text_columns=(0, 1)
        ),
        pdf.build_definition_list(facts),
        pdf.build_paragraph(
            f"{ZONING_DISCLAIMER} It is not to be used at scales larger than 1:{snapshot.largest_scale:,}.", small=True
        ),
    ]


def build_author_sections(sections: Sequence[ReportSection]) -> list[pdf.PdfBlock | None]:
    """Build a heading and paragraphs for each of `sections`. A blank line in its text starts a new paragraph."""
    blocks: list[pdf.PdfBlock | None] = []
    for section in sections:
        blocks.append(pdf.build_heading(section.heading))
        blocks += map(pdf.build_paragraph, re.split(r"\n\s*\n", section.text.strip()))
    return blocks


def build_rule_section(zoning: PublishedZoning) -> list[pdf.PdfBlock | None]:
    """Build the section that says how each level was assigned, and how much ground each cause governs."""
    _, _, moderate, high = zoning.levels
    steep_slope, very_steep_slope = zoning.rules.steep_slopes
    moderate_threshold, high_threshold = zoning.index_thresholds
    cause_rows = [
        (row["level"], row["explanation"], f"{row['area_km2']:,.2f}", format_share(row["area_share"]))
        for row in zoning.causes.to_records()[::-1]
    ]
    level_rows = [(level.name, f"{level.zones:,}", format_share(level.held_out_share)) for level in zoning.levels[::-1]]
    return [
        pdf.build_heading("How the ground was zoned"),
        pdf.build_paragraph(
            "Ground takes the most restrictive level that any cause gives it. "
            f"It is “{high.name}” on a known landslide, on a slope of {very_steep_slope:g}° or more, or where the "
            f"susceptibility index is above {high_threshold:.3g}. It is “{moderate.name}” on a slope of "
            f"{steep_slope:g}° or more, where the index is above {moderate_threshold:.3g}, or where a landslide from "
            f"“{high.name}” ground could travel. Patches under {zoning.min_zone_area_m2:,.0f} m² are zoned with their "
            "surroundings, which never clears a known landslide or a steep slope."
        ),
        pdf.build_table(["Level", "Governing cause", "km²", "Area"], cause_rows, text_columns=(0, 1)),
        pdf.build_heading("Zones and landslides by level", 2),
        pdf.build_table(
            ["Level", "Zones", "Of held-out landslides (estimated)"],
            level_rows,
            [level.colour for level in zoning.levels[::-1]],
        ),
    ]


def build_override_section(zoning: PublishedZoning) -> list[pdf.PdfBlock | None]:
    """Build the list of the overrides, under the numbers that the maps give them."""
    if not zoning.overrides:
        return []
    rows = []
    for number, override in enumerate(zoning.overrides, 1):
        center = shapely.geometry.shape(override.geometry).point_on_surface()
        level_name = zoning.rules.get_level(override.level).name
        location = f"{center.y:.5f}, {center.x:.5f}"
        rows.append((f"O{number}", location, level_name, f"{override.reason}\n{override.author}, {override.date}"))
    return [
        pdf.build_heading("Overrides"),
        pdf.build_paragraph(
            "These signed decisions set the level of an area. None of them lowers a known landslide.", is_sticky=True
        ),
        pdf.build_table(
            ["No.", "Latitude, longitude", "Level", "Reason, author and date"], rows, text_columns=(0, 1, 2, 3)
        ),
    ]


def build_change_section(zoning: PublishedZoning) -> list[pdf.PdfBlock | None]:
    """Build the table of the ground whose level differs from that in the previous version."""
    if not zoning.changes:
        return []
    rows = [
        (row["old_level"], row["new_level"], f"{row['polygons']:,}", f"{row['area_km2']:,.3f}")
        for row in zoning.changes.table.to_records()
    ]
    return [
        pdf.build_heading(f"Changes since version {zoning.changes.since_number}"),
        pdf.build_paragraph(_summarize_changes(zoning) or "", is_sticky=True),
        pdf.build_table(["Level before", "Level now", "Patches", "km²"], rows, text_columns=(0, 1)) if rows else None,
    ]


def _summarize_changes(zoning: PublishedZoning) -> str | None:
    if not zoning.changes:
        return None
    records = zoning.changes.table.to_records()
    if not records:
        return f"No level has changed since version {zoning.changes.since_number}."
    area_km2 = sum(row["area_km2"] for row in records)
    patches = format_count(sum(row["polygons"] for row in records), "patch")
    return f"Since version {zoning.changes.since_number}, the level has changed on {area_km2:,.3f} km², in {patches}."
