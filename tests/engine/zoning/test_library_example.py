import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import rasterio
import shapely
from numpy.testing import assert_array_equal
from pyogrio.raw import write

from headscarp import InputError, make_susceptibility_map, read_zoning_inputs
from headscarp.zoning.building import build_zoning
from headscarp.zoning.rules import Cause, LevelCode

PAGE = Path(__file__).parents[3] / "docs" / "zoning.md"


def write_polygon(path, polygon, crs):
    write(path, shapely.to_wkb([polygon]), [], [], driver="GPKG", geometry_type="Polygon", crs=crs.to_wkt())
    return path


def test_manual_examples_write_two_versions(area, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(area.dem, "dem.tif")
    shutil.copy(area.inventory, "landslides.gpkg")
    with rasterio.open(area.dem) as dem:
        write_polygon("new_landslides.gpkg", shapely.Point(dem.xy(50, 60)).buffer(40), dem.crs)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL):
        exec(example, names)
    with rasterio.open("version-1/zoning.tif") as first, rasterio.open("version-2/zoning.tif") as second:
        assert_array_equal(first.read(1), names["zoning"].levels)
        assert second.read(1)[50, 60] == LevelCode.high
        changed_km2 = np.count_nonzero(first.read(1) != second.read(1)) * first.res[0] ** 2 / 1e6
    assert changed_km2 > 0
    assert names["changes"].areas_km2.sum() == pytest.approx(changed_km2, rel=0.002)


def test_surveyed_area_of_map_is_required_and_applied(area, tmp_path):
    with rasterio.open(area.dem) as dem:
        surveyed = shapely.box(*dem.xy(dem.height, 0, offset="ul"), *dem.xy(0, 200, offset="ul"))
        surveyed_path = write_polygon(tmp_path / "surveyed.gpkg", surveyed, dem.crs)
    layers = {"dem": area.dem, "inventory": area.inventory}
    result = make_susceptibility_map(
        **layers, surveyed_area=surveyed_path, output_directory=tmp_path / "map", model="fr", analyze=False
    )
    with pytest.raises(InputError, match="Pass the surveyed_area"):
        read_zoning_inputs(result, **layers)
    with pytest.raises(InputError, match="Pass the surveyed_area"):
        read_zoning_inputs(result, **layers, surveyed_area=tmp_path.glob("missing*.gpkg"))
    zoning = build_zoning(read_zoning_inputs(result, **layers, surveyed_area=surveyed_path))
    assert (zoning.levels[:, 200:] > LevelCode.low).all()
    assert (zoning.levels[:, :200] == LevelCode.low).any()
    assert not (zoning.causes[:, :200] == Cause.unsurveyed).any()


@pytest.fixture(scope="module")
def susceptibility_map(area, tmp_path_factory):
    return make_susceptibility_map(
        dem=area.dem,
        inventory=area.inventory,
        output_directory=tmp_path_factory.mktemp("map"),
        model="fr",
        analyze=False,
    )


@pytest.mark.parametrize(("auc_interval", "expected"), [((0.53, 0.7), True), ((0.52, 0.7), False), (None, False)])
def test_skill_follows_lower_bound_of_auc(susceptibility_map, area, monkeypatch, auc_interval, expected):
    monkeypatch.setattr(susceptibility_map.metrics, "auc_interval", auc_interval)
    assert read_zoning_inputs(susceptibility_map, dem=area.dem, inventory=area.inventory).has_skill is expected


def test_map_with_cell_validation_is_not_zoned_by_its_curve(susceptibility_map, area):
    inputs = read_zoning_inputs(replace(susceptibility_map, validation="cell"), dem=area.dem, inventory=area.inventory)
    with pytest.raises(InputError, match='validation="spatial"'):
        build_zoning(inputs)


def test_inventory_without_layers_is_refused(susceptibility_map, area):
    with pytest.raises(InputError, match="inventory must include"):
        read_zoning_inputs(susceptibility_map, dem=area.dem, inventory=[])
