"""Reading of raster formats, nodata values, factor kinds, bands and tiles."""

import re

import numpy as np
import pytest
from affine import Affine
from numpy.testing import assert_allclose, assert_array_equal
from pyproj import CRS
from scipy import ndimage

from harness.areas import collect_with_sidecars
from headscarp.errors import InputError
from headscarp.grids.crs import get_crs_code
from tests.engine.readers.reading import read_all_layers, read_layer, read_question
from tests.support.files import DEFAULT_TRANSFORM, UTM_CRS, make_ramp, write_raster, write_text, write_zip

NODATA_MASK = np.zeros((20, 30), bool)
NODATA_MASK[5:8, 10:14] = True
RAMP_WITH_NODATA = np.where(NODATA_MASK, np.nan, make_ramp())
DRIVERS = {"tif": "GTiff", "asc": "AAIGrid", "sdat": "SAGA", "img": "HFA", "flt": "EHdr", "bil": "EHdr"}


def read_values(path, role="factor", **options):
    return read_layer(path, role, **options).data.read()


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("suffix", DRIVERS)
def test_each_format_yields_values_transform_and_crs(tmp_path, suffix, zipped):
    path = write_raster(
        tmp_path / f"Rain.{suffix}", np.where(NODATA_MASK, -1, make_ramp()), driver=DRIVERS[suffix], nodata=-1
    )
    if zipped:
        members = {f"Données/{file_path.name.upper()}": file_path for file_path in collect_with_sidecars(path)}
        path = write_zip(tmp_path / "a.zip", members | {f"__MACOSX/._Rain.{suffix}": "x", "readme.txt": "Notes"})
    layer = read_layer(path)
    assert_array_equal(layer.data.read(), RAMP_WITH_NODATA)
    assert (layer.data.grid.transform, get_crs_code(layer.crs), layer.name.lower()) == (
        DEFAULT_TRANSFORM,
        UTM_CRS,
        "rain",
    )
    assert (layer.kind, layer.counts["valid_cells"]) == ("continuous", 588)


def test_srtm_tiles_are_located_by_name_and_joined(tmp_path):
    elevations = (np.add.outer(np.arange(1201), np.arange(2401)) + 50).astype(">i2")
    elevations[7, 7] = -32768
    for name, columns in (("N27E085.SRTMGL3.hgt", slice(1201)), ("n27e086.hgt", slice(1200, None))):
        (tmp_path / name).write_bytes(elevations[:, columns].tobytes())
    layer = read_layer(sorted(tmp_path.iterdir()), "dem")
    assert_array_equal(layer.data.read(), np.where(elevations < 0, np.nan, elevations))
    assert layer.data.grid.transform @ (0.5, 0.5) == pytest.approx((85, 28))


@pytest.mark.parametrize("declared", [None, 0])
@pytest.mark.parametrize(
    ("fill", "dtype"),
    [(-9999, "f4"), (-32768, "i2"), (-99999, "f8"), (65535, "u2"), (-(2**31), "i4"), (-999, "i2")]
    + [(fill, "f4") for fill in (3.4e38, -3.4028235e38, np.nan, np.inf)]
    + [(-1.7976931348623157e308, "f8")],
)
def test_undeclared_nodata_is_detected_with_or_without_nodata_tag(tmp_path, fill, dtype, declared):
    values = make_ramp().astype(dtype)
    path = write_raster(tmp_path / "a.tif", np.where(NODATA_MASK, np.array(fill, dtype), values), nodata=declared)
    layer = read_layer(path)
    assert_array_equal(layer.data.read(), np.where(NODATA_MASK, np.nan, values))
    assert layer.value_range == (values.min(), values.max())
    assert layer.counts["valid_cells"] == 588
    assert np.isnan(fill) or "12 cells" in layer.audit.repaired[0]


@pytest.mark.parametrize(("low", "high"), [(0, 255), (0, 65535), (-128, 127), (-999, 4000), (0, 9999)])
def test_nodata_code_at_end_of_continuous_range_is_data(tmp_path, low, high):
    values = np.linspace(low, high, 600).round().reshape(20, 30).astype(np.int32)
    assert_array_equal(read_values(write_raster(tmp_path / "a.tif", values)), values)


def test_multiple_undeclared_nodata_codes_are_detected_across_blocks(tmp_path):
    values = np.random.default_rng(0).uniform(0, 60_000, (600, 600)).astype(np.float32)
    values[:, 512:], values[3, 3], values[590, 3] = -9999, -32768, -9999
    layer = read_layer(write_raster(tmp_path / "a.tif", values))
    assert_array_equal(layer.data.read(), np.where(values < 0, np.nan, values))
    assert layer.counts["valid_cells"] == 600 * 512 - 2


@pytest.mark.parametrize("internal", ["YES", "NO"])
def test_mask_band_sets_nodata(tmp_path, monkeypatch, internal):
    monkeypatch.setenv("GDAL_TIFF_INTERNAL_MASK", internal)
    assert_array_equal(read_values(write_raster(tmp_path / "a.tif", make_ramp(), mask=~NODATA_MASK)), RAMP_WITH_NODATA)


def test_alpha_band_is_used_only_as_mask(tmp_path):
    gray = (make_ramp() % 200).astype(np.uint8)
    path = write_raster(tmp_path / "a.tif", np.stack([gray, 255 * ~NODATA_MASK]).astype(np.uint8), alpha="YES")
    assert_array_equal(read_values(path), np.where(NODATA_MASK, np.nan, gray))


def test_scale_and_offset_apply_after_nodata(tmp_path):
    stored = np.where(NODATA_MASK, -9999, make_ramp()).astype(np.int16)
    layer = read_layer(write_raster(tmp_path / "a.tif", stored, attributes={"scales": [0.01], "offsets": [5]}))
    assert_allclose(layer.data.read(), np.where(NODATA_MASK, np.nan, stored * 0.01 + 5), rtol=1e-6)
    assert layer.value_range == pytest.approx((6, 11.99))


def test_crs_and_nodata_are_read_from_aux_xml(tmp_path):
    path = write_raster(tmp_path / "a.tif", np.where(NODATA_MASK, 42, make_ramp()), crs=None)
    band = '<PAMRasterBand band="1"><NoDataValue>42</NoDataValue></PAMRasterBand>'
    write_text(
        tmp_path / "a.tif.aux.xml", f"<PAMDataset><SRS>{CRS(UTM_CRS).to_wkt('WKT1_GDAL')}</SRS>{band}</PAMDataset>"
    )
    assert get_crs_code(read_layer(path).crs) == UTM_CRS
    assert_array_equal(read_values(path), RAMP_WITH_NODATA)


def test_raster_without_crs_requires_crs_option(tmp_path):
    path = write_raster(tmp_path / "a.asc", make_ramp(), Affine(0.01, 0, 85, 0, -0.01, 28), None, "AAIGrid")
    assert (read_question(path).code, read_question(path).likely) == ("no_crs", {"crs": "EPSG:4326"})
    assert read_layer(path, crs="4326").data.grid.bounds == pytest.approx((85, 27.8, 85.3, 28))
    assert read_question(write_raster(tmp_path / "metres.tif", make_ramp(), crs="EPSG:4326")).code == "no_crs"


@pytest.mark.parametrize(
    ("fill", "inner"), [(0, np.arange(600).reshape(20, 30) % 4 + 1), (0, make_ramp(80, 80)), (15, make_ramp() % 5 // 1)]
)
def test_border_fill_raises_question_and_accepts_both_answers(tmp_path, fill, inner):
    path = write_raster(tmp_path / "a.tif", np.pad(inner, 3, constant_values=fill).astype(np.float32))
    assert read_question(path).likely == {"nodata": fill}
    resolved_layer = read_layer(path, nodata=fill)
    assert_array_equal(resolved_layer.data.read(), np.pad(inner.astype(float), 3, constant_values=np.nan))
    assert (resolved_layer.value_range, resolved_layer.counts["valid_cells"]) == (
        (inner.min(), inner.max()),
        inner.size,
    )
    assert read_values(path, nodata="none")[0, 0] == fill


def test_isolated_255_among_classes_raises_question(tmp_path):
    path = write_raster(tmp_path / "a.tif", np.where(NODATA_MASK, 255, make_ramp() % 5).astype(np.uint8))
    assert read_question(path).likely == {"nodata": 255}
    assert list(read_layer(path, nodata=255).labels.values()) == ["0", "1", "2", "3", "4"]


def test_factor_kind_is_inferred_from_values(tmp_path):
    rng = np.random.default_rng(0)
    hills = ndimage.gaussian_filter(rng.normal(size=(200, 200)), 25)
    hills = (hills - hills.min()) / np.ptp(hills)
    cases = {
        "few codes": (np.round(hills * 6), "categorical"),
        "ninety rock units": (np.kron(rng.integers(100, 190, (20, 20)), np.ones((10, 10))), "categorical"),
        "a low DEM in whole metres": (np.round(hills * 70), "continuous"),
        "slope in whole degrees": (rng.integers(0, 60, (50, 50)), "continuous"),
        "aspect": (hills * 361 - 1, "aspect"),
        "rain": (hills * 360, "continuous"),
    }
    for name, (values, kind) in cases.items():
        assert (name, read_layer(write_raster(tmp_path / f"{name}.tif", values.astype(np.float32))).kind) == (
            name,
            kind,
        )


def test_class_codes_beyond_float32_precision_stay_distinct(tmp_path):
    layer = read_layer(write_raster(tmp_path / "a.tif", np.array([[100_000_001, 100_000_002, 7]] * 2, np.int32)))
    assert [layer.labels[value] for value in layer.data.read()[0]] == ["100000001", "100000002", "7"]


def test_bands_become_factors_and_dem_requires_band_option(tmp_path):
    path = write_raster(
        tmp_path / "a.tif", [make_ramp(), make_ramp() * 2], attributes={"descriptions": ["rain", "elev"]}
    )
    assert [(layer.name, layer.data.read()[0, 0]) for layer in read_all_layers(path)] == [
        ("rain", 100.25),
        ("elev", 200.5),
    ]
    assert read_question(path, "dem").likely == {"band": 2}
    assert_array_equal(read_values(path, "dem", band=2), make_ramp() * 2)
    with pytest.raises(InputError, match="no band 3"):
        read_layer(path, band=3)


def test_overlapping_rasters_become_separate_factors(tmp_path):
    paths = [write_raster(tmp_path / "dem.tif", make_ramp()), write_raster(tmp_path / "rain.tif", make_ramp() * 2)]
    assert [(layer.name, layer.options.source) for layer in read_all_layers(paths)] == [
        ("dem", "dem.tif"),
        ("rain", "rain.tif"),
    ]
    assert read_question(paths, "dem").likely == {"source": "dem.tif"}


def test_feet_are_converted_and_crs_in_feet_raises_question(tmp_path):
    path = write_raster(tmp_path / "a.tif", make_ramp(), Affine(30, 0, 6e6, 0, -30, 2.1e6), "EPSG:2227")
    assert read_question(path, "dem").likely == {"elevation_unit": "feet"}
    assert_allclose(read_values(path, "dem", elevation_unit="feet"), make_ramp() * 0.3048, rtol=1e-6)
    assert_array_equal(read_values(path, "dem", elevation_unit="metres"), make_ramp())
    tagged = write_raster(tmp_path / "b.tif", make_ramp(), attributes={"units": ["ft"]})
    assert_allclose(read_values(tagged, "dem"), make_ramp() * 0.3048, rtol=1e-6)


def test_raster_inventory_yields_8_connected_components(tmp_path):
    marks = np.zeros((20, 30), np.uint8)
    marks[[2, 3, 3, 10, 11], [2, 3, 4, 29, 0]] = 1
    layer = read_layer(write_raster(tmp_path / "a.tif", marks), "inventory")
    assert sorted(shape.area for shape in layer.data.geometries) == [100, 100, 300]


@pytest.mark.parametrize("interleave", ["pixel", "band"])
def test_compressed_bands_keep_their_values_and_nodata(tmp_path, interleave):
    bands = np.random.default_rng(0).integers(0, 500, (3, 30, 600)).astype(np.int16)
    path = write_raster(tmp_path / "stack.tif", bands, compress="deflate", interleave=interleave, nodata=0)
    assert_array_equal([layer.data.read() for layer in read_all_layers(path, "factor")], np.where(bands, bands, np.nan))


@pytest.mark.parametrize("compress", ["none", "deflate"])
def test_imagery_requires_band_names_and_yields_all_available_indices(tmp_path, compress):
    green, red, nir, swir = bands = np.random.default_rng(0).integers(100, 5000, (4, 20, 30)).astype(np.uint16)
    path = write_raster(tmp_path / "scene.tif", bands, compress=compress)
    assert read_question(path, "imagery").options == ["bands"]
    actual = {
        layer.name: layer.data.read() for layer in read_all_layers(path, "imagery", bands="Green, Red, NIR, SWIR1")
    }
    for name, (first, second) in {"NDVI": (nir, red), "NDBI": (swir, nir), "MNDWI": (green, swir)}.items():
        assert_allclose(actual.pop(name), (first - second.astype(float)) / (first + second), atol=1e-6)
    named = write_raster(tmp_path / "named.tif", bands[1:3], attributes={"descriptions": ["red", "nir"]})
    assert read_layer(named, "imagery").name == "NDVI"


@pytest.mark.parametrize("fill", [0, -9999.9, -88888, 1e20])
@pytest.mark.parametrize("size", [40, 600])
def test_outlying_fill_value_raises_question(tmp_path, fill, size):
    dem = np.random.default_rng(0).uniform(200, 3000, (size, size)).astype(np.float32)
    filled = dem.copy()
    filled[-15:-10, -15:-10] = fill
    path = write_raster(tmp_path / "a.tif", filled)
    resolved_layer = read_layer(path, "dem", **read_question(path, "dem").likely)
    assert_array_equal(resolved_layer.data.read(), np.where(dem == filled, dem, np.nan))
    assert resolved_layer.value_range == (dem[dem == filled].min(), dem[dem == filled].max())


def test_frequent_real_values_and_long_tails_raise_no_question(tmp_path):
    rng = np.random.default_rng(0)
    cases = {
        "distance": 30 * ndimage.distance_transform_edt(~np.eye(200, dtype=bool)),
        "aspect": np.where(rng.random((200, 200)) < 0.1, -1, rng.uniform(0, 360, (200, 200))),
        "catchment": rng.pareto(1.5, (200, 200)).round() + 1,
        "coast": np.add.outer(np.arange(200), np.arange(200)).clip(60) - 60,
    }
    for name, values in cases.items():
        assert_array_equal(
            read_values(write_raster(tmp_path / f"{name}.tif", values.astype("f4")), nodata="nan"), values.astype("f4")
        )


def test_kind_of_ordered_codes_is_inferred_from_name_or_raises_question(tmp_path):
    strata = np.tile(np.repeat(np.arange(1, 40), 12), (100, 1)).astype(np.uint8)
    assert read_layer(write_raster(tmp_path / "geology.tif", strata)).kind == "categorical"
    assert read_layer(write_raster(tmp_path / "rain.tif", strata)).kind == "continuous"
    assert read_question(write_raster(tmp_path / "layer7.tif", strata)).code == "unknown_kind"


def test_saga_z_factor_is_applied(tmp_path):
    path = write_raster(tmp_path / "a.sdat", make_ramp(), driver="SAGA", nodata=-1)
    header = path.with_suffix(".sgrd")
    header.write_text(re.sub(r"Z_FACTOR.*", "Z_FACTOR\t= 0.100000", header.read_text()))
    assert_allclose(read_values(path), make_ramp() / 10, rtol=1e-6)


def test_txt_ascii_grid_is_read_and_unsupported_file_is_audited(tmp_path):
    path = write_raster(tmp_path / "a.asc", make_ramp(), driver="AAIGrid")
    layer = read_layer(
        write_zip(tmp_path / "b.zip", {"a.txt": path, "a.prj": path.with_suffix(".prj"), "rain.hdf": "x"}), "dem"
    )
    assert_array_equal(layer.data.read(), make_ramp())
    assert "“b/rain.hdf” was not read" in layer.audit.dropped[0]


def test_mosaic_handles_mixed_dtypes_resolutions_and_overlapping_nodata(tmp_path):
    def make_plane(cell, count, start):
        return np.tile(100 + 0.4 * (start + cell * (np.arange(count) + 0.5)), (600 // cell, 1))

    west = np.where(np.arange(60) < 56, make_plane(10, 60, 0), -9999).astype(np.int16)
    east = write_raster(
        tmp_path / "b.tif", make_plane(15, 40, 510), DEFAULT_TRANSFORM @ Affine.translation(51, 0) @ Affine.scale(1.5)
    )
    joined = read_values([write_raster(tmp_path / "a.tif", west), east], "dem")
    assert_allclose(joined[:, :110], make_plane(10, 110, 0), atol=0.01)


def test_inventory_of_0_and_255_is_read_but_1_and_2_raises_question(tmp_path):
    assert len(read_layer(write_raster(tmp_path / "a.tif", NODATA_MASK * np.uint8(255)), "inventory").data) == 1
    path = write_raster(tmp_path / "b.tif", NODATA_MASK + np.uint8(1))
    (patch,) = read_layer(path, "inventory", **read_question(path, "inventory").choices[1].answer).data.geometries
    assert patch.area == 1200


def test_ascii_grid_accepts_decimal_commas(tmp_path):
    header = "ncols 2\nnrows 2\nxllcorner 500000,5\nyllcorner 5000000,5\ncellsize 10,5\nNODATA_value -9999\n"
    layer = read_layer(write_text(tmp_path / "a.asc", header + "1,5 2,25\n-9999 4,75\n"), crs=UTM_CRS)
    assert_array_equal(layer.data.read(), [[1.5, 2.25], [np.nan, 4.75]])
    assert layer.bounds == (500_000.5, 5_000_000.5, 500_021.5, 5_000_021.5)


ROWS, COLUMNS = np.indices((100, 100))


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("stripes", COLUMNS % 3, "categorical"),
        ("wide stripes", COLUMNS // 20 % 4, "categorical"),
        ("mask", (ROWS + COLUMNS) % 2 * 255, "categorical"),
        ("codes", np.array([111, 112, 121, 127])[COLUMNS % 4], "categorical"),
        ("background", np.pad([[2, 3]] * 2, 49, constant_values=1), "categorical"),
        ("hill on a plain", np.maximum(500, 900 - 10 * np.hypot(ROWS - 50, COLUMNS - 50)), "continuous"),
        ("aspect", np.where(ROWS < 9, -1, 170.5 + COLUMNS / 3), "aspect"),
        ("distance_to_geological_boundary", COLUMNS // 3 * 30, "continuous"),
    ],
)
def test_unambiguous_patterns_raise_no_question(tmp_path, name, values, kind):
    layer = read_layer(write_raster(tmp_path / f"{name}.tif", values.astype(np.float32)))
    assert (layer.kind, layer.counts["valid_cells"]) == (kind, 10_000)


def test_frequent_nodata_code_is_never_accepted_silently(tmp_path):
    catchment = np.where(ROWS < 20, -9999, (ROWS * COLUMNS * 200.0)).astype(np.float32)
    assert read_layer(write_raster(tmp_path / "a.tif", catchment)).value_range[0] == 0
    blended = ndimage.uniform_filter(np.where(ROWS + COLUMNS < 50, -9999, 500.0 + COLUMNS), 21).round()
    assert read_question(write_raster(tmp_path / "b.tif", blended), "dem").likely == {"nodata": -9999}
    strip = write_raster(tmp_path / "c.tif", np.where(COLUMNS > 90, 65535, 0).astype(np.uint16))
    assert read_question(strip, "inventory").likely == {"nodata": 65535}
    assert (
        read_question(write_raster(tmp_path / "d.tif", np.where(ROWS > 90, 1e20, COLUMNS // 20))).code
        == "possible_nodata"
    )


def test_tile_with_only_fill_values_raises_question(tmp_path):
    empty = write_raster(
        tmp_path / "b.tif", np.full((20, 30), -99, np.float32), DEFAULT_TRANSFORM @ Affine.translation(30, 0)
    )
    tiles = [write_raster(tmp_path / "a.tif", make_ramp()), empty]
    assert read_layer(tiles, "dem", **read_question(tiles, "dem").likely).counts["valid_cells"] == 600
