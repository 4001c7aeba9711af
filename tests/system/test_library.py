"""The library and the server must give the same results from the same files."""

import numpy as np
import rasterio
import shapely
from affine import Affine
from numpy.testing import assert_array_equal

from headscarp import Layer, make_susceptibility_map
from tests.support.files import write_raster, write_vector
from tests.support.projects import decode_raster


def test_default_settings_give_the_servers_maps_notes_and_tables(client, project, area, tmp_path):
    with rasterio.open(area.dem) as dataset:
        elevations, transform, crs = dataset.read(1), dataset.transform, dataset.crs.to_string()
        west, south, east, north = dataset.bounds
    # Float64 values on a coarser, shifted grid check that both sides round and resample in the same order.
    rainfall = np.random.default_rng(0).uniform(800, 1200, (70, 90))
    rain_transform = transform @ Affine.translation(-2.3, -1.6) @ Affine.scale(3)
    dem = write_raster(tmp_path / "dem.tif", elevations.astype(np.float64) * 1.0001, transform, crs)
    rain = write_raster(tmp_path / "rain.tif", rainfall, rain_transform, crs)
    faults = write_vector(tmp_path / "faults.gpkg", [shapely.LineString([(west, south), (east, north)])], crs)
    uploads = [(dem, "dem"), (area.factors["lithology"], "factor"), (rain, "factor"), (faults, "features")]
    for path, role in [*uploads, (area.inventory, "inventory")]:
        client.upload_layers(project, role, path)
    study = client.wait_for_analysis(client.run_study(project))
    (run,) = study["runs"]

    result = make_susceptibility_map(
        dem=dem,
        factors=[area.factors["lithology"], rain, Layer(faults, role="features")],
        inventory=area.inventory,
        output_directory=tmp_path / "results",
    )
    assert result.maps.keys() == {"susceptibility", "applicability", "uncertainty", "class_change"}
    for path in result.maps.values():
        served = client.get(f"/runs/{run['id']}/{path.name}").raise_for_status().content
        assert_array_equal(decode_raster(path.read_bytes()), decode_raster(served))
    assert result.notes == study["notes"] + client.get_json(f"/runs/{run['id']}")["notes"]
    for name in result.tables.keys() - {"layer_audits"}:
        assert result.tables[name].to_records() == client.get_table_rows(run, name), name
