"""QGIS opens every service of a publication. This needs Debian's `python3-qgis`."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.support.accounts import create_map_token
from tests.support.files import require_public_data
from tests.support.publications import publish_run

pytestmark = pytest.mark.slow

SYSTEM_PYTHON = "/usr/bin/python3"
LOCATION = {"lon": 73.40, "lat": 34.62}


@pytest.fixture(scope="module")
def public_data_publication(client):
    if subprocess.run([SYSTEM_PYTHON, "-I", "-c", "import qgis"], capture_output=True, check=False).returncode:
        pytest.skip("QGIS is not installed. Install the Debian packages python3-qgis and qgis-providers.")
    require_public_data("pakistan")
    study = client.run_study(client.create_pakistan_project(), models=["fr"], terrain={"factors": ["slope", "aspect"]})
    return publish_run(client, client.wait_for_analysis(study)["runs"][0])


def read_pixels(path):
    return np.asarray(Image.open(path).convert("RGB"))


@pytest.mark.parametrize("is_current", [False, True], ids=["one version", "current version"])
def test_qgis_draws_and_queries_every_service(client, public_data_publication, is_current, tmp_path):
    publication = public_data_publication
    project_id = publication["project_id"]
    path = f"projects/{project_id}/publications/current" if is_current else f"publications/{publication['id']}"
    token = create_map_token(client, project_id)["token"]
    arguments = f"{client.base_url}{path}", token, project_id if is_current else publication["id"], *LOCATION.values()
    # A minimal environment keeps the virtual environment's GDAL and PROJ, and any proxy, away from QGIS.
    environment = {"QT_QPA_PLATFORM": "offscreen", "HOME": str(tmp_path)}
    command = [SYSTEM_PYTHON, "-I", Path(__file__).with_name("qgis_client.py"), *map(str, arguments), tmp_path]
    process = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300, check=False)
    assert process.stdout, process.stderr

    levels = publication["zoning"]["levels"]
    expected = client.get(f"/publications/{publication['id']}/site", params=LOCATION).json()["zoning"]["level"]["name"]
    assert json.loads(process.stdout) == {
        "zone_count": sum(level["zones"] for level in levels),
        "zone_levels": [expected],
        "identified_levels": [expected],
    }, process.stderr
    colors = np.array([list(bytes.fromhex(level["colour"][1:])) for level in levels])

    def find_levels(name):
        """Return the index of the level whose colour is nearest to each pixel, or 4 for the white background."""
        palette = np.vstack([colors, [255, 255, 255]])
        return np.abs(read_pixels(tmp_path / f"{name}.png")[:, :, None] - palette).sum(axis=3).argmin(axis=2)

    expected_levels = find_levels("cog")
    assert set(np.unique(expected_levels)) >= {0, 2, 3}
    for name in ("wmts", "xyz"):
        # QGIS resamples the tiles, so pixels on the borders of zones can differ.
        assert (find_levels(name) == expected_levels).mean() > 0.8, name
    assert ((read_pixels(tmp_path / "features.png") < 255).any(axis=2) == (expected_levels < 4)).mean() > 0.98
    assert (read_pixels(tmp_path / "legend.png")[:, :, None] == colors).all(axis=3).any(axis=(0, 1)).all()
