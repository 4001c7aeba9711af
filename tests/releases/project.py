"""A project of a release fixture, and the requests that fill it."""

TERRAIN = {"factors": ["slope", "aspect"]}
BASE_ROLES = {"dem": "dem", "rainfall": "factor", "lithology": "factor", "roads": "features", "landslides": "inventory"}
CHANGED_ROLES = {"storm": "factor", "bypass": "features", "later_landslides": "inventory", "parcels": "zones"}


class Project:
    """A project with the synthetic layers and one analysed study."""

    def __init__(self, client, name, input_paths, /, **study_settings):
        self.client, self.input_paths, self.id, self.layer_ids = client, input_paths, client.create_project(name), {}
        self.upload_layers(BASE_ROLES)
        self.study = client.wait_for_analysis(client.run_study(self.id, terrain=TERRAIN, seed=1, **study_settings))
        self.run_ids = [run["id"] for run in self.study["runs"]]
        self.base_factor_ids = [self.layer_ids[name] for name in ("dem", "rainfall", "lithology", "roads")]
        self.upload_layers(CHANGED_ROLES)
        self.storm_change = {"replace": {"rainfall": self.layer_ids["storm"]}}
        self.bypass_change = {"add": {"distance to roads": self.layer_ids["bypass"]}}
        self.points = [self.get_location((x + 0.4) / 7, (y + 0.3) / 6) for x in range(7) for y in range(6)]
        self.centre = self.get_location(0.52, 0.47)

    def upload_layers(self, roles):
        for name, role in roles.items():
            (layer,) = self.client.upload_layers(self.id, role, self.input_paths[name])
            if layer["status"] != "ready":
                raise RuntimeError(f"Expected status ready for layer {name}, got {layer['status']}: {layer['audit']}")
            self.layer_ids[name] = layer["id"]

    def get_location(self, east_fraction, north_fraction):
        west, south, east, north = self.study["bounds"]
        return {"lon": west + east_fraction * (east - west), "lat": south + north_fraction * (north - south)}

    def get_triangle(self, *fractions):
        """Return the GeoJSON polygon whose corners are at the three pairs of east and north `fractions`."""
        corners = [self.get_location(*pair) for pair in (*fractions, fractions[0])]
        return {"type": "Polygon", "coordinates": [[[corner["lon"], corner["lat"]] for corner in corners]]}

    def start_job(self, path, body=None, method="POST"):
        return self.client.request_json(method, path, body)["job_id"]

    def run_job(self, path, body=None, method="POST"):
        return self.client.get_job_result(self.start_job(path, body, method))

    def apply_run(self, run_id, changes):
        return self.run_job(f"/runs/{run_id}/applications", changes)["run_ids"][0]

    def publish_run(self, run_id, **terms):
        return self.run_job(f"/runs/{run_id}/publications", terms)["publication_id"]

    def start_site_check(self, publication_id):
        files = {"files": ("parcels.gpkg", self.input_paths["parcels"].read_bytes())}
        return (
            self.client.post(f"/publications/{publication_id}/checks", files=files).raise_for_status().json()["job_id"]
        )

    def wait_until_idle(self):
        while jobs := self.client.get_json(f"/projects/{self.id}/jobs?status=accepted&status=running"):
            self.client.get_job_result(jobs[0]["id"])
