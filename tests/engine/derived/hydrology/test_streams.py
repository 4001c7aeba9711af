import numpy as np
import pytest

from headscarp.derived.settings import TerrainSettings
from headscarp.derived.terrain import derive_terrain
from headscarp.errors import InputError
from headscarp.grids.crs import parse_crs
from headscarp.grids.grid import Grid
from headscarp.grids.rasters import ArrayRaster
from tests.support.files import DEFAULT_TRANSFORM, UTM_CRS


def derive_valley_distances(stream_catchment_km2):
    """Derive the factor for a V-shaped valley that runs south along column 20, so that each row adds 41 cells."""
    rows, columns = np.indices((60, 41))
    elevations = 500 + 5.0 * np.abs(columns - 20) - 0.1 * rows
    elevations[0, 0] = np.nan
    dem = ArrayRaster(Grid(crs=parse_crs(UTM_CRS), transform=DEFAULT_TRANSFORM, height=60, width=41), elevations)
    settings = TerrainSettings(factors=["distance_to_streams"], stream_catchment_km2=stream_catchment_km2)
    return derive_terrain(dem, settings)[0].raster.read()


def test_stream_starts_where_the_valley_drains_the_threshold_area():
    distances = derive_valley_distances(20.5 * 41 * 1e-4)
    rows, columns = np.indices(distances.shape)
    # The first row drains off the edge of the DEM, so row 21 is the first that drains 21 rows.
    expected = 10 * np.hypot(np.maximum(21 - rows, 0), columns - 20)
    expected[0, 0] = np.nan
    np.testing.assert_allclose(distances, expected, atol=0.5)


def test_threshold_above_every_catchment_is_refused():
    with pytest.raises(InputError, match="Lower stream_catchment_km2"):
        derive_valley_distances(1)
