"""Finished maps: classification, statistics, GeoTIFFs, tiles, polygons and styles. No model is imported here."""
