"""Open a publication's services in headless QGIS, and print what it reads as JSON.

The system's Python runs this file, with the arguments: base URL, map token, WMTS layer, longitude, latitude and output
directory. It writes `wmts.png`, `xyz.png`, `features.png`, `cog.png` and `legend.png` there.
"""

import json
import re
import sys
from urllib.parse import quote
from urllib.request import urlopen

from qgis import core
from qgis.PyQt.QtCore import QEventLoop, QSize

MERCATOR = "EPSG:3857"


def render_layer(layer, extent, path):
    settings = core.QgsMapSettings()
    settings.setLayers([layer])
    settings.setDestinationCrs(core.QgsCoordinateReferenceSystem(MERCATOR))
    settings.setExtent(extent)
    settings.setOutputSize(QSize(700, 700))
    job = core.QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    job.renderedImage().save(path)


def save_legend(layer, path):
    fetcher = layer.dataProvider().getLegendGraphicFetcher(core.QgsMapSettings())
    loop = QEventLoop()
    fetcher.finish.connect(lambda image: (image.save(path), loop.quit()))
    fetcher.error.connect(loop.quit)
    fetcher.start()
    loop.exec_()


def transform_to_mercator(shape):
    source, target = map(core.QgsCoordinateReferenceSystem, ("EPSG:4326", MERCATOR))
    return core.QgsCoordinateTransform(source, target, core.QgsProject.instance()).transform(shape)


def read_services(base_url, token, layer_name, longitude, latitude, directory):
    query = f"?token={token}"
    with urlopen(f"{base_url}/tilejson.json{query}") as tilejson, urlopen(f"{base_url}/stac.json{query}") as item:
        tile_url, cog_url = json.load(tilejson)["tiles"][0], json.load(item)["assets"]["zoning"]["href"]
    wmts_source = f"crs={MERCATOR}&format=image/png&layers={layer_name}&styles=zoning&tileMatrixSet=WebMercatorQuad"
    layers = {
        "wmts": core.QgsRasterLayer(f"{wmts_source}&url={quote(f'{base_url}/wmts.xml{query}')}", "wmts", "wms"),
        "xyz": core.QgsRasterLayer(f"type=xyz&url={quote(tile_url)}", "xyz", "wms"),
        "cog": core.QgsRasterLayer(f"/vsicurl/{cog_url}", "cog"),
        "features": core.QgsVectorLayer(f"url='{base_url}/features{query}' typename='zones'", "zones", "OAPIF"),
    }
    if invalid_names := [name for name, layer in layers.items() if not layer.isValid()]:
        sys.exit(f"QGIS could not open {invalid_names}.")
    extent = layers["wmts"].extent()
    zones = list(layers["features"].getFeatures())
    for name, layer in layers.items():
        render_layer(layer, extent, f"{directory}/{name}.png")
    save_legend(layers["wmts"], f"{directory}/legend.png")
    point = core.QgsPointXY(float(longitude), float(latitude))
    provider = layers["wmts"].dataProvider()
    identified = provider.identify(transform_to_mercator(point), core.QgsRaster.IdentifyFormatHtml, extent, 700, 700)
    return {
        "zone_count": len(zones),
        "zone_levels": [zone["level"] for zone in zones if zone.geometry().contains(point)],
        "identified_levels": re.findall(r"level</th><td>(.*?)<", "".join(identified.results().values())),
    }


if __name__ == "__main__":
    application = core.QgsApplication([], True)
    application.initQgis()
    application.messageLog().messageReceived.connect(lambda message, *_: print(message, file=sys.stderr))
    print(json.dumps(read_services(*sys.argv[1:])), flush=True)
    application.exitQgis()
