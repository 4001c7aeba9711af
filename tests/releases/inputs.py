"""Write the synthetic input files of a release fixture."""

import numpy as np
import pyogrio.raw
import rasterio
import shapely
from affine import Affine

CRS = "EPSG:32633"
HEIGHT, WIDTH = 48, 64
TRANSFORM = Affine(25, 0, 500_000, 0, -25, 5_000_000)


def write_inputs(directory):
    """Write every input to `directory`, and return the paths by layer name."""
    rng = np.random.default_rng(0)
    rows, columns = np.indices((HEIGHT, WIDTH))
    elevation = 400 + 3 * rows + 60 * np.sin(columns / 6) * np.cos(rows / 7) + rng.normal(size=rows.shape)
    rainfall = 900 + 4 * columns + 40 * np.sin(rows / 5) + rng.random(rows.shape)
    rainfall[:3, :4] = np.nan
    slope = np.hypot(*np.gradient(elevation, TRANSFORM.a))
    weights = np.exp(9 * slope + columns / 40 + (rows > 32)).ravel()

    def draw_landslides(count):
        flat_indices = rng.choice(weights.size, count, replace=False, p=weights / weights.sum())
        row, column = np.divmod(flat_indices, WIDTH)
        return shapely.buffer(shapely.points(*(TRANSFORM * (column + 0.5, row + 0.5))), 16, quad_segs=2)

    rasters = {"dem": elevation, "regraded": 100 + 0.8 * elevation, "rainfall": rainfall, "storm": rainfall + 2 * rows}
    vectors = {
        "landslides": (draw_landslides(90), {}),
        "later_landslides": (draw_landslides(40), {}),
        "lithology": (
            [_create_box(row, 0, 16, WIDTH) for row in (0, 16, 32)],
            {"rock": ["Granite", "Marl", "Shale"]},
        ),
        "roads": ([_create_road(5)], {}),
        "bypass": ([_create_road(45)], {}),
        "parcels": (
            [_create_box(10.3, 8.6, 3, 4), _create_box(30.2, 40.7, 6, 5), _create_box(1.5, 2.5, 4, 4)],
            {"name": ["Orchard", "School", "Quarry"]},
        ),
    }
    return {name: _write_raster(directory / f"{name}.tif", values) for name, values in rasters.items()} | {
        name: _write_vector(directory / f"{name}.gpkg", *layer) for name, layer in vectors.items()
    }


def _create_box(row, column, height, width):
    return shapely.box(*(TRANSFORM * (column, row + height)), *(TRANSFORM * (column + width, row)))


def _create_road(column):
    return shapely.LineString([TRANSFORM * (column, 0), TRANSFORM * (column + 9.3, HEIGHT)])


def _write_raster(path, values):
    with rasterio.open(path, "w", "GTiff", WIDTH, HEIGHT, 1, CRS, TRANSFORM, "float32", np.nan) as dataset:
        dataset.write(values.astype(np.float32), 1)
    return path


def _write_vector(path, geometries, attributes):
    columns = [np.array(values, object) for values in attributes.values()]
    geometry_type = geometries[0].geom_type
    pyogrio.raw.write(path, shapely.to_wkb(geometries), columns, list(attributes), crs=CRS, geometry_type=geometry_type)
    return path
