"""The names of a zoning's files. This module imports no numba, so that the API process can use it."""

LEVELS_FILE = "zoning.tif"
CAUSES_FILE = "zoning_causes.tif"
PATHS_FILE = "zoning_paths.tif"
ZONES_FILE = "zoning.gpkg"
RECORD_FILE = "zoning.json"
ZONING_FILES = (LEVELS_FILE, CAUSES_FILE, PATHS_FILE, ZONES_FILE, RECORD_FILE)
