"""Merge sheets into one PDF, and georeference each page with a viewport as in ISO 32000-2, section 12.10."""

import io
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from pypdf import PdfReader, PdfWriter
from pypdf.generic import ArrayObject, DictionaryObject, FloatObject, NameObject, NumberObject, TextStringObject
from pyproj import CRS

from headscarp.cartography.frames import MapFrame
from headscarp.cartography.series import PageLayout, SheetSeries
from headscarp.grids.crs import get_epsg_code, transform_points

_POINTS_PER_MM = 72 / 25.4
# The corners of a viewport as fractions of its width and height, from the lower left.
_UNIT_CORNERS = np.array([(0, 1), (0, 0), (1, 0), (1, 1)])


class _PreciseFloat(FloatObject):
    """A number with nine decimals. pypdf would round a longitude to 0.1 m, which shows at the largest scales."""

    def myrepr(self) -> str:
        return f"{self:.9f}"


def write_series_pdf(series: SheetSeries, title: str, sheet_pdfs: Iterable[bytes], path: Path) -> None:
    """Write `sheet_pdfs`, one for each sheet of `series`, to `path` as georeferenced pages with bookmarks."""
    writer = PdfWriter()
    writer.pdf_header = "%PDF-1.7"
    writer.add_metadata({"/Title": title, "/Creator": "Headscarp"})
    for index, (sheet, sheet_pdf) in enumerate(zip(series.sheets, sheet_pdfs, strict=True)):
        reader = PdfReader(io.BytesIO(sheet_pdf))
        page = writer.add_page(reader.pages[0], excluded_keys=["/StructParents"])
        # The writer would otherwise keep a second copy of every sheet in memory.
        writer.reset_translation(reader)
        page[NameObject("/VP")] = ArrayObject([_build_viewport(series.layout, sheet.frame)])
        writer.add_outline_item(title=f"Sheet {sheet.name}", page_number=index)
    writer.write(path)


def _build_viewport(layout: PageLayout, frame: MapFrame) -> DictionaryObject:
    left, top = layout.map_origin
    bottom = layout.page_size[1] - top - frame.height_mm
    box_mm = np.array([left, bottom, left + frame.width_mm, bottom + frame.height_mm])
    x, y = frame.transform @ (_UNIT_CORNERS[:, 0] * frame.width_mm, (1 - _UNIT_CORNERS[:, 1]) * frame.height_mm)
    crs = CRS(frame.crs)
    assert crs.geodetic_crs
    # The control points are on the projection's own datum, and not on WGS 84.
    longitudes, latitudes = transform_points(x, y, frame.crs, crs.geodetic_crs.to_wkt())
    coordinate_system = _build_dictionary(Type=NameObject("/PROJCS"), WKT=TextStringObject(crs.to_wkt("WKT1_ESRI")))
    if epsg_code := get_epsg_code(frame.crs):
        coordinate_system[NameObject("/EPSG")] = NumberObject(epsg_code)
    measure = _build_dictionary(
        Type=NameObject("/Measure"),
        Subtype=NameObject("/GEO"),
        Bounds=_build_array(_UNIT_CORNERS),
        LPTS=_build_array(_UNIT_CORNERS),
        GPTS=_build_array(np.column_stack([latitudes, longitudes])),
        GCS=coordinate_system,
    )
    return _build_dictionary(
        Type=NameObject("/Viewport"),
        Name=TextStringObject("Map"),
        BBox=_build_array(box_mm * _POINTS_PER_MM),
        Measure=measure,
    )


def _build_dictionary(**entries: object) -> DictionaryObject:
    return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})


def _build_array(values: np.ndarray) -> ArrayObject:
    return ArrayObject(map(_PreciseFloat, values.ravel()))
