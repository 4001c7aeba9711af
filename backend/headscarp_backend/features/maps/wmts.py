"""The capabilities of a RESTful WMTS 1.0.0 service whose one layer is the map."""

import re
from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, tostring

from fastapi import Response

from headscarp.grids.crs import MERCATOR_WIDTH
from headscarp_backend.features.maps.metadata import MapMetadata

TILE_PIXELS = 256

_NAMESPACES = {
    "xmlns": "http://www.opengis.net/wmts/1.0",
    "xmlns:ows": "http://www.opengis.net/ows/1.1",
    "xmlns:xlink": "http://www.w3.org/1999/xlink",
}
# QGIS needs HTML, because it recognises JSON only if the name of the header is spelled `Content-Type`.
_INFO_FORMATS = {"text/html": "html", "application/json": "json"}
_MATRIX_SET = "WebMercatorQuad"
# WMTS defines its scale denominators for a pixel of 0.28 mm.
_PIXEL_SIZE_METERS = 0.00028


class XmlResponse(Response):
    """An XML document."""

    media_type = "application/xml"


def build_capabilities(metadata: MapMetadata) -> bytes:
    """Return the capabilities document for `metadata` as UTF-8 XML."""
    root = Element("Capabilities", _NAMESPACES, version="1.0.0")
    texts = {"ows:Title": metadata.title} | ({"ows:Abstract": metadata.description} if metadata.description else {})
    service = {**texts, "ows:ServiceType": "OGC WMTS", "ows:ServiceTypeVersion": "1.0.0"}
    _add_element(root, "ows:ServiceIdentification", service)
    contents = _add_element(root, "Contents", {})
    _add_layer(contents, metadata, texts)
    _add_matrix_set(contents, metadata.max_zoom)
    SubElement(root, "ServiceMetadataURL", {"xlink:href": metadata.build_url("wmts.xml")})
    return tostring(root, "utf-8", xml_declaration=True)


def _add_layer(contents: Element, metadata: MapMetadata, texts: Mapping[str, str]) -> None:
    west, south, east, north = metadata.tile_bounds
    layer = _add_element(contents, "Layer", texts)
    _add_element(
        layer, "ows:WGS84BoundingBox", {"ows:LowerCorner": f"{west} {south}", "ows:UpperCorner": f"{east} {north}"}
    )
    SubElement(layer, "ows:Identifier").text = str(metadata.id)
    for style in metadata.styles:
        element = _add_element(layer, "Style", {"ows:Title": style.replace("_", " "), "ows:Identifier": style})
        element.set("isDefault", "true" if style == metadata.styles[0] else "false")
        if metadata.is_queryable:
            legend_url = metadata.build_url("legend.png", style=style)
            SubElement(element, "LegendURL", {"xlink:href": legend_url}, format="image/png")
    SubElement(layer, "Format").text = "image/png"
    info_formats = _INFO_FORMATS if metadata.is_queryable else {}
    for media_type in info_formats:
        SubElement(layer, "InfoFormat").text = media_type
    _add_element(layer, "TileMatrixSetLink", {"TileMatrixSet": _MATRIX_SET})
    template = metadata.build_url("tiles/{TileMatrix}/{TileCol}/{TileRow}.png", style="{Style}")
    SubElement(layer, "ResourceURL", format="image/png", resourceType="tile", template=template)
    for media_type, name in info_formats.items():
        template = metadata.build_url("tiles/{TileMatrix}/{TileCol}/{TileRow}/info", i="{I}", j="{J}", format=name)
        SubElement(layer, "ResourceURL", format=media_type, resourceType="FeatureInfo", template=template)


def _add_matrix_set(contents: Element, max_zoom: int) -> None:
    identifiers = {
        "ows:Identifier": _MATRIX_SET,
        "ows:SupportedCRS": "urn:ogc:def:crs:EPSG::3857",
        "WellKnownScaleSet": "urn:ogc:def:wkss:OGC:1.0:GoogleMapsCompatible",
    }
    matrix_set = _add_element(contents, "TileMatrixSet", identifiers)
    for zoom in range(max_zoom + 1):
        matrix = {
            "ows:Identifier": zoom,
            "ScaleDenominator": MERCATOR_WIDTH / TILE_PIXELS / 2**zoom / _PIXEL_SIZE_METERS,
            "TopLeftCorner": f"{-MERCATOR_WIDTH / 2} {MERCATOR_WIDTH / 2}",
            **dict.fromkeys(("TileWidth", "TileHeight"), TILE_PIXELS),
            **dict.fromkeys(("MatrixWidth", "MatrixHeight"), 2**zoom),
        }
        _add_element(matrix_set, "TileMatrix", matrix)


def _add_element(parent: Element, tag: str, child_texts: Mapping[str, object]) -> Element:
    """Append the element `tag` to `parent`, with one child for each tag and text in `child_texts`."""
    element = SubElement(parent, tag)
    for child_tag, text in child_texts.items():
        # A user's text may contain these two code points, which XML forbids.
        SubElement(element, child_tag).text = re.sub("[\ufffe\uffff]", "", str(text))
    return element
