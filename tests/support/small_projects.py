"""A synthetic project of 80 × 80 cells, in which rockfalls favour the west and debris flows the wet south."""

import numpy as np

from tests.support.files import make_cell_center, write_raster, write_vector

ROWS, COLUMNS = np.indices((80, 80))
RAIN = (1000.5 + 5 * ROWS + COLUMNS / 80).astype(np.float32)
STEEPNESS = (40.25 - COLUMNS / 2 + ROWS / 400).astype(np.float32)


def _draw_cells(seed, count, log_weights):
    weights = np.exp(log_weights).ravel()
    return np.random.default_rng(seed).choice(weights.size, count, replace=False, p=weights / weights.sum())


ROCKFALL_CELLS = _draw_cells(0, 90, -COLUMNS / 18)
FLOW_CELLS = _draw_cells(1, 60, np.where(np.isin(ROWS * 80 + COLUMNS, ROCKFALL_CELLS), -np.inf, ROWS / 18))
LANDSLIDE_CELLS = np.concatenate([ROCKFALL_CELLS, FLOW_CELLS])
LANDSLIDE_TYPES = ["Rockfall"] * 90 + ["Debris flow"] * 60


def make_points(cells):
    return [make_cell_center(*divmod(cell, 80)) for cell in cells]


class SmallProject:
    """A project with the layers `rain`, `steepness` and `slides`."""

    def __init__(self, client, directory):
        self.client = client
        self.directory = directory
        self.id = client.create_project()
        self.rain = self.upload("factor", "rain.tif", RAIN)
        self.steepness = self.upload("factor", "steepness.tif", STEEPNESS)
        self.slides = self.upload("inventory", "slides.gpkg", make_points(LANDSLIDE_CELLS), {"kind": LANDSLIDE_TYPES})

    def upload(self, role, name, data, columns=(), **fields):
        path = self.directory / name
        path.unlink(missing_ok=True)
        (write_raster if name.endswith(".tif") else write_vector)(path, data, **dict(columns))
        return self.client.upload_layers(self.id, role, path, **fields)[0]

    def run_study(self, **settings):
        return self.client.run_study(self.id, **{"models": ["fr"], "infer_unsurveyed": False} | settings)

    def post_study(self, **settings):
        return self.client.post(f"/projects/{self.id}/studies", json={"models": ["fr"]} | settings)

    def run_scenario(self, run, **changes):
        accepted = self.client.request_json("POST", f"/runs/{run['id']}/applications", changes)
        self.client.get_job_result(accepted["job_id"])
        return self.client.get_json(f"/studies/{accepted['id']}")

    def list_records(self, collection):
        return self.client.get_json(f"/projects/{self.id}/{collection}")
