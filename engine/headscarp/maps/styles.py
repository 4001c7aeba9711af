"""QGIS styles (QML) for maps whose class codes start at 1."""

from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

_QGIS_VERSION = "3.22.0"


class LegendItem(NamedTuple):
    """The name of a class, and its color as "#rrggbb"."""

    name: str
    colour: str


def build_raster_style(legend: Sequence[LegendItem]) -> str:
    """Build the QML that gives a raster's class codes the names and colors in `legend`."""
    root = Element("qgis", version=_QGIS_VERSION, styleCategories="Symbology")
    renderer = SubElement(SubElement(root, "pipe"), "rasterrenderer", type="paletted", band="1", opacity="1")
    palette = SubElement(renderer, "colorPalette")
    for code, item in enumerate(legend, 1):
        SubElement(palette, "paletteEntry", value=str(code), color=item.colour, alpha="255", label=item.name)
    return tostring(root, "unicode")


def build_polygon_style(legend: Sequence[LegendItem], attribute: str) -> str:
    """Build the QML that fills polygons with the colors in `legend`, by the class code in the column `attribute`."""
    root = Element("qgis", version=_QGIS_VERSION, styleCategories="Symbology")
    renderer = SubElement(root, "renderer-v2", type="categorizedSymbol", attr=attribute)
    categories = SubElement(renderer, "categories")
    symbols = SubElement(renderer, "symbols")
    for code, item in enumerate(legend, 1):
        SubElement(categories, "category", value=str(code), symbol=str(code), label=item.name, render="true")
        symbol = SubElement(symbols, "symbol", name=str(code), type="fill", alpha="1")
        fill_layer = SubElement(symbol, "layer", {"class": "SimpleFill"}, enabled="1")
        options = SubElement(fill_layer, "Option", type="Map")
        rgba = ",".join(map(str, (*bytes.fromhex(item.colour[1:]), 255)))
        for name, value in {"color": rgba, "style": "solid", "outline_style": "no"}.items():
            SubElement(options, "Option", name=name, value=value, type="QString")
    return tostring(root, "unicode")
