"""The format, realism and reproducibility of the synthetic study area."""

import numpy as np
import pyogrio.raw
import pytest
import rasterio
import shapely
from scipy import ndimage
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import roc_auc_score

from headscarp.synthetic.study_area import write_synthetic_area


@pytest.fixture(scope="module")
def area(tmp_path_factory):
    return write_synthetic_area(tmp_path_factory.mktemp("area"), 400, 500, 25, 300)


def read_values(path):
    with rasterio.open(path) as file:
        return file.read(1)


def read_outlines(area):
    return shapely.from_wkb(pyogrio.raw.read(area.inventory)[2])


def locate_landslide_cells(area):
    with rasterio.open(area.dem) as file:
        rows, columns = rasterio.transform.rowcol(
            file.transform, *shapely.get_coordinates(shapely.centroid(read_outlines(area))).T
        )
    return np.array(rows), np.array(columns)


def test_area_has_eleven_complete_factors_as_tiled_utm_geotiffs(area):
    assert list(area.factors) == [
        *("elevation", "slope", "aspect", "plan_curvature", "profile_curvature", "relief", "twi"),
        *("ndvi", "rainfall", "distance_to_roads", "lithology"),
    ]
    assert area.factors["elevation"] == area.dem
    assert area.categorical == {"lithology"}
    for name, path in area.factors.items():
        with rasterio.open(path) as file:
            assert (file.shape, file.res, file.crs.to_epsg()) == ((400, 500), (25, 25), 32650)
            assert (file.profile["tiled"], file.profile["compress"]) == (True, "deflate")
            assert file.dtypes == ("uint8" if name == "lithology" else "float32",)
            assert file.read_masks(1).all()
            assert file.read(1).std() > 0


def test_terrain_has_moderate_slopes_and_few_pits(area):
    elevations = read_values(area.dem)
    assert 15 < np.median(read_values(area.factors["slope"])) < 32
    assert np.mean(elevations == ndimage.minimum_filter(elevations, 3)) < 0.003


def test_landslides_are_disjoint_varied_and_elongated_downslope(area):
    polygons = read_outlines(area)
    area_cells = shapely.area(polygons) / 25**2
    assert len(polygons) == 300
    assert shapely.is_valid(polygons).all()
    assert shapely.union_all(polygons).area == pytest.approx(300 * 13 * 25**2)
    assert area_cells.max() > 8 * area_cells.min()
    for polygon, aspect in zip(
        polygons, read_values(area.factors["aspect"])[locate_landslide_cells(area)], strict=True
    ):
        west, south, east, north = shapely.affinity.rotate(polygon, aspect).bounds
        assert north - south > 1.2 * (east - west)


def test_held_out_auc_of_forest_is_in_realistic_range(area):
    background = np.random.default_rng(0).integers(0, (400, 500), (3000, 2)).T
    rows, columns = np.concatenate([locate_landslide_cells(area), background], axis=1)
    values = np.column_stack([read_values(path)[rows, columns] for path in area.factors.values()])
    is_landslide = np.arange(len(rows)) < 300
    held_out = (rows // 100 + columns // 100) % 2 == 0
    forest = ExtraTreesClassifier(60, min_samples_leaf=5, random_state=0)
    forest.fit(values[~held_out], is_landslide[~held_out])
    assert 0.72 < roc_auc_score(is_landslide[held_out], forest.predict_proba(values[held_out])[:, 1]) < 0.88


def test_output_is_determined_by_seed(tmp_path):
    first, same_seed, other_seed = (
        write_synthetic_area(tmp_path / str(index), 64, 80, 30, 10, seed) for index, seed in enumerate((5, 5, 6))
    )
    for name, path in first.factors.items():
        assert path.read_bytes() == same_seed.factors[name].read_bytes() != other_seed.factors[name].read_bytes()
    assert shapely.equals_exact(read_outlines(first), read_outlines(same_seed)).all()


def test_excessive_landslide_count_is_rejected(tmp_path):
    with pytest.raises(ValueError, match="Ask for fewer"):
        write_synthetic_area(tmp_path, 32, 32, 25, 50)
