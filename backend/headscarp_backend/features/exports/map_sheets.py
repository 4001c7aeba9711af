"""Typeset the sheets of a publication's zoning: the map with its title block, legend and location inset."""

from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version

from pyproj import CRS

from headscarp.cartography import overlays, relief
from headscarp.cartography.frames import get_unit_meters
from headscarp.cartography.graticule import build_scale_bar, list_degree_ticks, list_grid_ticks, select_grid_interval
from headscarp.cartography.index_map import draw_index_map
from headscarp.cartography.series import PaperSize, Sheet
from headscarp.cartography.zoning_sheets import ZONE_LABEL, SheetMap, ZoningSheetRenderer
from headscarp.grids.crs import format_crs_title
from headscarp.progress import SILENT, Progress
from headscarp.sites.assessment import ZONING_DISCLAIMER
from headscarp.zoning.rules import LevelCode
from headscarp_backend.features.exports.map_blocks import (
    LegendEntry,
    SampleShape,
    build_label_entry,
    build_symbol_entry,
    describe_map,
)
from headscarp_backend.features.exports.publication_text import (
    NO_DATA_ACTION,
    format_version,
    list_sign_off,
    list_status_warnings,
)
from headscarp_backend.features.exports.typesetting import compile_template
from headscarp_backend.storage.orm import PublicationRecord

_TEXT_SIZES_POINTS: dict[PaperSize, float] = {"A4": 7.5, "A3": 9, "A2": 11.5, "A1": 15, "A0": 20}
_REFERENCE_SHAPES: tuple[SampleShape, ...] = "point", "line", "area"
_MAX_LEGEND_TEXT_LENGTH = 60


@dataclass(frozen=True)
class SheetTypesetter:
    """A typesetter of the sheets of `publication` that `renderer` draws."""

    publication: PublicationRecord
    renderer: ZoningSheetRenderer
    source_names: list[str]
    """The names of the layers that the sheets credit."""

    def render_sheet(self, sheet: Sheet, progress: Progress = SILENT) -> bytes:
        """Return `sheet` as a PDF of one page, which is not yet georeferenced."""
        publication, series, frame = self.publication, self.renderer.series, sheet.frame
        layout = series.layout
        sheet_map = self.renderer.render_map(frame, progress.begin_stage(0, 0.7))
        *_, panel_width, panel_height = layout.panel_box
        is_landscape = layout.orientation == "landscape"
        column_width = panel_width if is_landscape else panel_width / 3 - 4
        inset_size = column_width - 6, (0.17 if is_landscape else 0.45) * panel_height
        inset, inset_background = draw_index_map(
            series, sheet, self.renderer.layers.level_codes, self.renderer.level_colors, inset_size
        )
        inset_ticks = [tick for tick in list_degree_ticks(inset.frame) if tick.side in ("left", "bottom")]
        sheet_count = len(series.sheets)
        sheet_name = f"Sheet {sheet.name} ({series.sheets.index(sheet) + 1} of {sheet_count})"
        document = {
            "title": publication.snapshot.title,
            "page_size": layout.page_size,
            "map_origin": layout.map_origin,
            "panel_box": layout.panel_box,
            "text_size": _TEXT_SIZES_POINTS[layout.paper],
            "map": describe_map(
                sheet_map.canvas, sheet_map.background, list_grid_ticks(frame), list_degree_ticks(frame), 7
            ),
            "adjoining": series.get_adjoining_names(sheet),
            "map_title": publication.snapshot.title,
            "version": format_version(publication),
            "sheet_name": sheet_name if sheet_count > 1 else "Sheet 1 of 1",
            "warnings": self._list_warnings(),
            "scale": f"Scale 1:{series.scale:,}",
            "scale_note": f"at full size on {layout.paper} paper",
            "scale_bar": build_scale_bar(frame, 0.72 * column_width)._asdict(),
            "north_angle": frame.north_angle,
            "levels": self._describe_levels(),
            "legend": self._build_legend(sheet_map),
            "inset_title": "Location and index to sheets" if sheet_count > 1 else "Location",
            "inset": describe_map(inset, inset_background, degree_ticks=inset_ticks, tick_size_points=6),
            "notes": self._list_notes(sheet),
            "sign_off": list_sign_off(publication.snapshot),
            "footer": f"Made by Headscarp {version('headscarp')} on {datetime.now(UTC):%Y-%m-%d} from publication "
            f"{publication.id}. Check that no later version has replaced it.",
        }
        return compile_template("sheet.typ", document, progress.begin_stage(0.7, 1))

    def _list_warnings(self) -> list[str]:
        snapshot = self.publication.snapshot
        warnings = list_status_warnings(snapshot)
        if self.renderer.series.scale < snapshot.largest_scale:
            warnings.append(
                f"Enlarged from 1:{snapshot.largest_scale:,}, the largest scale for which the zoning is valid. "
                "Its boundaries are no more exact on this sheet."
            )
        return warnings

    def _describe_levels(self) -> list[dict[str, str | None]]:
        renderer = self.renderer
        levels: list[dict[str, str | None]] = [
            {
                "name": level.name,
                "action": level.action,
                "color": color,
                "hatch": renderer.hatch_color if level.code == LevelCode.not_assessed else None,
            }
            for level, color in zip(renderer.layers.levels, renderer.level_colors, strict=True)
        ]
        return [*levels[::-1], {"name": "no data", "action": NO_DATA_ACTION, "color": "#ffffff", "hatch": None}]

    def _build_legend(self, sheet_map: SheetMap) -> list[LegendEntry]:
        legend = [
            build_symbol_entry("Known landslide", "area", overlays.LANDSLIDE_SYMBOL),
            build_symbol_entry("Small or point landslide", "point", overlays.LANDSLIDE_SYMBOL),
            build_label_entry("Zone number", "Z12", ZONE_LABEL),
        ]
        if self.renderer.layers.overrides:
            legend.append(build_symbol_entry("Override, listed in the report", "area", overlays.OVERRIDE_SYMBOL))
        if interval := self.renderer.contour_interval:
            legend += [
                build_symbol_entry("Stream", "line", overlays.STREAM_SYMBOLS[1]),
                build_symbol_entry(f"Contour, every {interval:g} m", "line", relief.CONTOUR_SYMBOL),
                build_symbol_entry(
                    f"Contour, every {relief.CONTOURS_PER_INDEX * interval:g} m", "line", relief.INDEX_CONTOUR_SYMBOL
                ),
            ]
        for name, dimension, style_index in sheet_map.reference_keys:
            symbols = overlays.get_reference_symbols(dimension, style_index)
            legend.append(build_symbol_entry(name[:_MAX_LEGEND_TEXT_LENGTH], _REFERENCE_SHAPES[dimension], *symbols))
        return legend

    def _list_notes(self, sheet: Sheet) -> list[str]:
        frame = sheet.frame
        angle = frame.north_angle
        unit = "m" if get_unit_meters(frame.crs) == 1 else f"× {CRS(frame.crs).axis_info[0].unit_name}"
        source_text = f"Sources: {', '.join(self.source_names)}. " if self.source_names else ""
        if self.renderer.contour_interval:
            source_text += "Relief, contours and streams are derived from the elevation model, and were not surveyed. "
        return [
            f"{ZONING_DISCLAIMER} {self.publication.snapshot.limits}",
            f"{source_text}Grid: {format_crs_title(frame.crs)}, with lines every {select_grid_interval(frame):,.0f} "
            f"{unit}. Degrees are WGS 84. True north is "
            f"{abs(angle):.1f}° {'east' if angle > 0 else 'west'} of grid north.",
        ]
