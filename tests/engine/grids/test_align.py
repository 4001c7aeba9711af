"""Alignment of rasters to a target grid, and mosaics of tiles."""

import numpy as np
import pytest
from affine import Affine
from numpy.testing import assert_allclose, assert_array_equal
from pyproj import CRS, Transformer
from rasterio.warp import Resampling, reproject

from headscarp.grids.align import align, build_mosaic
from headscarp.grids.geodesy import GeodesicMetrics
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasters import ArrayRaster, save
from headscarp.grids.warping import warp_window
from tests.support.arrays import make_grid, make_raster
from tests.support.files import DEFAULT_TRANSFORM, NORTH, UTM_CRS, WEST, make_ramp


def sample_plane(grid):
    """Return the values of a plane, defined in UTM coordinates, at the cell centres of `grid`."""
    rows, columns = np.indices(grid.window.shape) + 0.5
    x, y = Transformer.from_crs(grid.crs, UTM_CRS, always_xy=True).transform(*(grid.transform @ (columns, rows)))
    return 0.03 * (x - WEST) + 0.01 * (y - NORTH)


@pytest.mark.parametrize(
    ("crs", "transform", "shape"),
    [
        (UTM_CRS, Affine(30, 0, WEST - 107, 0, -30, NORTH + 93), (220, 220)),
        (UTM_CRS, Affine(4, 0, WEST - 21, 0, -4, NORTH + 21), (1550, 1550)),
        (UTM_CRS, Affine(10, 0, WEST - 45, 0, -25, NORTH + 60), (260, 620)),
        (UTM_CRS, Affine(10, 0, WEST - 33, 0, 10, NORTH - 6104), (620, 620)),
        (
            UTM_CRS,
            Affine.translation(WEST - 2000, NORTH + 300) @ Affine.rotation(15) @ Affine.scale(20, -20),
            (500, 500),
        ),
        ("EPSG:4326", Affine(0.0002, 0, 14.99, 0, -0.0002, 45.16), (350, 500)),
        ("EPSG:3857", Affine(25, 0, 1_669_000, 0, -25, 5_646_500), (400, 420)),
    ],
    ids=["coarser", "finer", "oblong", "south-up", "rotated", "degrees", "web mercator"],
)
def test_resampled_plane_matches_analytic_values(crs, transform, shape):
    source = make_grid(shape, transform, crs)
    target = make_grid((600, 600))
    aligned = save(align(ArrayRaster(source, sample_plane(source)), target, "continuous")).read()
    # A shift of half a cell would cause an error of 0.15. The position tolerance is a twentieth of a cell.
    assert_allclose(aligned, sample_plane(target), atol=0.03)


@pytest.mark.parametrize("cell_size", [3, 10.7, 37])
def test_categorical_values_are_not_interpolated(cell_size):
    classes = np.random.default_rng(0).choice([1, 50, 200], (300, 300))
    source = make_raster(classes, Affine(cell_size, 0, WEST - 3, 0, -cell_size, NORTH + 4))
    assert set(np.unique(align(source, make_grid((50, 50)), "categorical").read())) == {1, 50, 200}


def test_equivalent_crs_and_rounded_origin_preserve_values():
    values = np.random.default_rng(0).random((40, 50), np.float32)
    renamed = CRS(UTM_CRS).to_wkt("WKT1_ESRI").replace("WGS_1984_UTM_Zone_33N", "Survey grid")
    source = ArrayRaster(Grid(renamed, Affine(10, 0, WEST - 20.00004, 0, -10, NORTH + 30.00004), 40, 50), values)
    aligned = align(source, make_grid((45, 20)), "continuous").read()
    assert_array_equal(aligned[:37], values[3:, 2:22])
    assert np.isnan(aligned[37:]).all()


def test_resampling_preserves_nodata_extent():
    values = np.full((10, 10), 7.0)
    values[4:6, 4:6] = np.nan
    aligned = align(make_raster(values, DEFAULT_TRANSFORM @ Affine.scale(3)), make_grid((30, 30)), "continuous").read()
    assert_array_equal(aligned, np.kron(values, np.ones((3, 3))))


def test_south_up_grid_is_flipped_exactly():
    source = make_raster(make_ramp()[::-1], Affine(10, 0, WEST, 0, 10, NORTH - 200))
    assert source.grid.north_up().transform == DEFAULT_TRANSFORM
    assert_array_equal(align(source, source.grid.north_up(), "continuous").read(), make_ramp())


def test_mosaic_of_unordered_tiles_equals_full_raster():
    whole = make_ramp(40, 60)
    tiles = [make_raster(whole[20:, :], DEFAULT_TRANSFORM @ Affine.translation(0, 20)), make_raster(whole[:21, :30])]
    joined = build_mosaic(
        [*tiles, make_raster(whole[:21, 29:], DEFAULT_TRANSFORM @ Affine.translation(29, 0))], "continuous"
    )
    assert joined.grid.transform == DEFAULT_TRANSFORM
    assert_array_equal(joined.read(), whole)


@pytest.mark.parametrize("seed", range(5))
def test_saved_raster_windows_match_source_array(seed):
    rng = np.random.default_rng(seed)
    values = rng.random((700, 1100), np.float32)
    values[:512, 512:1024] = np.nan
    saved = save(make_raster(values))
    padded = np.pad(values, 800, constant_values=np.nan)
    for row, column, height, width in rng.integers([-100, -100, 1, 1], [750, 1150, 700, 700], (10, 4)).tolist():
        expected = padded[800 + row :, 800 + column :][:height, :width]
        assert_array_equal(saved.read(Window(row, column, height, width)), expected)


def test_downsampled_aspect_does_not_become_flat():
    rng = np.random.default_rng(0)
    aspect = np.where(rng.random((600, 600)) < 0.005, -1, rng.normal(180, 10, (600, 600)))
    aligned = align(make_raster(aspect, DEFAULT_TRANSFORM @ Affine.scale(0.05)), make_grid((30, 30)), "aspect").read()
    assert np.mean(aligned < 0) < 0.02


def test_rasters_use_same_datum_shift_as_points():
    target = make_grid((60, 60), Affine(30, 0, 590_000, 0, -30, 3_985_000), "EPSG:32643")
    rows, columns = np.indices((60, 60)) + 0.5
    x, y = Transformer.from_crs(32643, 24378, always_xy=True).transform(*(target.transform @ (columns, rows)))
    eastings = np.tile(np.arange(-290, 3000, 20.0), (170, 1))
    source = make_raster(eastings, Affine(20, 0, x.min() - 300, 0, -20, y.max() + 300), "EPSG:24378")
    assert_allclose(align(source, target, "continuous").read(), x - x.min(), atol=2)


def test_grid_from_0_to_360_covers_western_hemisphere():
    world = make_raster(
        np.tile(np.arange(0, 360, 0.25), (721, 1)), Affine(0.25, 0, -0.125, 0, -0.25, 90.125), "EPSG:4326"
    )
    andes = make_grid((20, 20), Affine(0.01, 0, -79.1, 0, -0.01, -3.9), "EPSG:4326")
    assert_allclose(align(world, andes, "continuous").read()[0], 280.905 + 0.01 * np.arange(20), atol=1e-3)
    assert GeodesicMetrics(world.grid).compute_window_areas(world.grid.window).sum() == pytest.approx(
        5.1007e14, rel=1e-3
    )


def test_global_grid_seam_has_no_gap():
    world = make_raster(np.full((180, 360), 7), Affine(1, 0, 0, 0, -1, 90), "EPSG:4326")
    across_greenwich = make_grid((100, 100), Affine(100, 0, 703_000, 0, -100, 5_715_000), "EPSG:32630")
    assert (align(world, across_greenwich, "continuous").read() == 7).all()


def test_downsampled_cell_gets_majority_class():
    target = make_grid((1, 1), Affine(15, 0, WEST + 7.5, 0, -15, NORTH - 7.5))
    assert align(make_raster([[1, 2, 1, 1]] * 4), target, "categorical").read() == 2
    with_central_patch = np.ones((10, 10))
    with_central_patch[4:6, 4:6] = 2
    assert (
        align(
            make_raster(with_central_patch, DEFAULT_TRANSFORM @ Affine.scale(0.1)), make_grid((1, 1)), "categorical"
        ).read()
        == 1
    )


@pytest.mark.parametrize("seed", range(5))
def test_nearest_neighbor_resampling_matches_gdal(seed):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random((40, 50)) < 0.1, np.nan, rng.random((40, 50))).astype(np.float32)
    source = Grid("EPSG:32633", Affine(10, 0, 500_000, 0, -10, 5_000_000), 40, 50)
    # Seed 0 puts every target centre on a corner of a source cell.
    distortion = Affine.rotation(rng.uniform(0, 360)) @ Affine.scale(rng.uniform(0.2, 2)) if seed else Affine.scale(2)
    target = Grid(
        source.crs, source.transform @ Affine.translation(20, 20) @ distortion @ Affine.translation(-30, -30), 60, 60
    )
    expected = np.full((60, 60), np.nan, np.float32)
    transforms = {"src_transform": source.transform, "dst_transform": target.transform}
    reproject(
        values, expected, src_crs=source.crs, dst_crs=source.crs, src_nodata=np.nan, dst_nodata=np.nan, **transforms
    )
    assert np.array_equal(
        warp_window(ArrayRaster(source, values), target, target.window, Resampling.nearest), expected, True
    )
