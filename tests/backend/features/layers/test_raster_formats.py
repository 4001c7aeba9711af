"""Each raster format is grouped as the page groups it, and imported through the REST API."""

import numpy as np
import shapely

from tests.support.files import make_cell_center, write_vector
from tests.support.projects import decode_raster
from tests.support.raster_formats import ELEVATIONS, FORMAT_FILE_NAMES, write_dem_in_format


def test_grouped_files_of_each_format_import_as_a_dem(client, project, tmp_path):
    for index, format_name in enumerate(FORMAT_FILE_NAMES):
        (tmp_path / str(index)).mkdir()
        write_dem_in_format(tmp_path / str(index), format_name)
    paths = [str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if path.is_file()]
    proposal = client.request_json("POST", "/tools/file-groups", {"paths": paths})
    assert (len(proposal["groups"]), proposal["unused"]) == (len(FORMAT_FILE_NAMES), [])
    for group in proposal["groups"]:
        files = [tmp_path / path for path in (group["path"], *group["sidecars"])]
        (layer,) = client.upload_layers(project, "dem", *files)
        assert (group["path"], layer["status"], layer["counts"]["valid_cells"]) == (
            group["path"],
            "ready",
            ELEVATIONS.size,
        )
        assert f"from {ELEVATIONS.min()} to {ELEVATIONS.max()}" in " ".join(layer["audit"]["read"])
        assert group["role"] == (None if group["path"].endswith(".gpkg") else "dem")


def test_study_runs_on_contours_and_rain_gauges(client, project, tmp_path):
    center, radii = make_cell_center(50, 50), np.arange(50, 750, 50)
    contours = [shapely.LineString(center.buffer(radius).exterior) for radius in radii]
    rng = np.random.default_rng(0)
    landslides = [make_cell_center(*cell) for cell in rng.integers(10, 90, (80, 2))]
    gauges = [make_cell_center(*cell) for cell in ((20, 20), (20, 80), (80, 50))]
    path = write_vector(tmp_path / "contours.gpkg", contours, height=(900 - radii // 50 * 20).tolist())
    (dem,) = client.upload_layers(project, "dem", path, cell_size=10)
    client.upload_layers(project, "inventory", write_vector(tmp_path / "landslides.gpkg", landslides))
    (rain,) = client.upload_layers(
        project, "factor", write_vector(tmp_path / "rain.gpkg", gauges, mm=[900, 1200, 1500])
    )
    rain = client.update_layer(rain, rain["audit"]["question"]["choices"][0]["answer"])
    assert (dem["status"], rain["status"], rain["kind"]) == ("ready", "ready", "continuous")
    for layer in (dem, rain):
        assert client.get(f"/layers/{layer['id']}/{layer['preview']}/0/0/0.png").status_code == 200
    (run,) = client.run_study(project, models=["fr"])["runs"]
    assert np.isfinite(decode_raster(client.download_map(run))).sum() > 0.95 * dem["counts"]["valid_cells"]
