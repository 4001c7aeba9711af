"""Readers for raster files: bands, tiles, nodata detection, factor kinds and imagery."""
