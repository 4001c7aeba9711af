"""Grids and rasters, and the resampling and rasterisation that bring all layers onto one grid."""

import warnings

# rasterio suppresses these warnings for its own in-memory datasets, but its method is not thread-safe.
warnings.filterwarnings("ignore", "Dataset has no geotransform|The given matrix", module=r"rasterio\.(warp|features)")
