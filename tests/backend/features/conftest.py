"""The published study that tests of publications, sites and exports share."""

from types import SimpleNamespace

import pytest
import rasterio
import shapely

from tests.backend.features.publications.helpers import TERMS
from tests.support.files import write_vector
from tests.support.projects import FAST_MODEL
from tests.support.publications import publish_run


@pytest.fixture(scope="session")
def area_dem(area):
    """Read the CRS, transform and elevations of the synthetic area's DEM."""
    with rasterio.open(area.dem) as dataset:
        return SimpleNamespace(crs=dataset.crs.to_string(), transform=dataset.transform, elevations=dataset.read(1))


@pytest.fixture(scope="session")
def published_study(client, area, area_dem, tmp_path_factory):
    """Run a study of one model, whose surveyed area is the northern 150 of the grid's 200 rows."""
    project = client.create_project()
    surveyed_area = shapely.box(*area_dem.transform @ (0, 150), *area_dem.transform @ (260, 0))
    surveyed_path = write_vector(tmp_path_factory.mktemp("survey") / "north.gpkg", [surveyed_area], area_dem.crs)
    client.upload_layers(project, "surveyed_area", surveyed_path)
    client.upload_layers(project, "dem", area.dem)
    client.upload_layers(project, "factor", area.factors["lithology"])
    client.upload_layers(project, "inventory", area.inventory)
    terrain = {"factors": ["elevation", "slope", "aspect"]}
    return client.wait_for_analysis(client.run_study(project, models=[FAST_MODEL], terrain=terrain))


@pytest.fixture(scope="session")
def published_run(published_study):
    (run,) = published_study["runs"]
    return run


@pytest.fixture(scope="session")
def publication(client, published_run):
    """Publish `published_run` with `TERMS`. Tests must not change the publication."""
    return publish_run(client, published_run, **TERMS)
