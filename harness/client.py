"""A client that uses the REST API as an outside script would."""

import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import httpx

from harness.areas import PUBLIC_DATA_DIRECTORY, collect_with_sidecars

Json = dict[str, Any]


class Client(httpx.Client):
    """An HTTP client for the API at `address`, authenticated with `key`."""

    def __init__(self, address: str, key: str) -> None:
        headers = {"Authorization": f"Bearer {key}"}
        super().__init__(base_url=f"{address}/api/v1", headers=headers, timeout=300, trust_env=False)
        self.key = key

    def request_json(self, method: str, path: str, body: Json | None = None) -> Any:
        """Send `body` as JSON and return the parsed response. Raise RuntimeError on an error status."""
        return _parse_response(self.request(method, path, json=body))

    def get_json(self, path: str) -> Any:
        return self.request_json("GET", path)

    def create_project(self, name: str = "A project") -> str:
        return self.request_json("POST", "/projects", {"name": name})["id"]

    def post_layer_files(self, project: str, role: str, *paths: Path, **fields: Any) -> httpx.Response:
        with ExitStack() as stack:
            files = [("files", (path.name, stack.enter_context(path.open("rb")))) for path in paths]
            return self.post(f"/projects/{project}/layers", data={"role": role, **fields}, files=files)

    def upload_layers(self, project: str, role: str, *paths: Path, **fields: Any) -> list[Json]:
        """Upload `paths` with `role`, wait for the import, and return the new layers."""
        return self._get_imported_layers(
            _parse_response(self.post_layer_files(project, role, *paths, **fields))["job_id"]
        )

    def create_pakistan_project(self) -> str:
        """Create a project from the public area's DEM, geology, land cover and landslides, and return its id."""
        project = self.create_project("Pakistan")
        roles = {"AW3D30.tif": "dem", "Geology.tif": "factor", "Landcover.tif": "factor", "landslides.shp": "inventory"}
        for name, role in roles.items():
            self.upload_layers(project, role, *collect_with_sidecars(PUBLIC_DATA_DIRECTORY / "pakistan" / name))
        return project

    def update_layer(self, layer: Json, answer: Json | None = None) -> Json:
        """Import `layer` again with the options in `answer`, which default to its question's likely answer."""
        body = answer or self.get_json(f"/layers/{layer['id']}")["audit"]["question"]["likely"]
        return self._get_imported_layers(self.request_json("PATCH", f"/layers/{layer['id']}", body)["job_id"])[0]

    def run_study(self, project: str, **settings: Any) -> Json:
        """Start a study with `settings`, wait for its job to succeed, and return the study."""
        accepted = self.request_json("POST", f"/projects/{project}/studies", settings)
        self.get_job_result(accepted["job_id"])
        return self.get_json(f"/studies/{accepted['id']}")

    def wait_for_analysis(self, study: Json) -> Json:
        """Wait for the latest analysis of `study` to succeed, and return the updated study."""
        self.get_job_result(self.get_json(f"/studies/{study['id']}")["analysis_job_id"])
        return self.get_json(f"/studies/{study['id']}")

    def get_table_rows(self, owner: Json, name: str, query: str = "") -> list[Json]:
        """Return the rows of the table `name` of `owner`, which is a run or a study."""
        table = self.get_json(f"/{'studies' if 'runs' in owner else 'runs'}/{owner['id']}/tables/{name}.json{query}")
        return [dict(zip(table["columns"], row, strict=True)) for row in table["rows"]]

    def download_map(self, run: Json) -> bytes:
        return self.get(f"/runs/{run['id']}/susceptibility.tif").raise_for_status().content

    def wait_for_job(self, job_id: str, timeout: float = 900) -> Json:
        """Return the job once it has ended with any status. `timeout` is in seconds."""
        deadline = time.monotonic() + timeout
        while (job := self.get_json(f"/jobs/{job_id}?wait=5"))["status"] in ("accepted", "running"):
            if time.monotonic() > deadline:
                raise TimeoutError(f"The job did not end: {job}")
        return job

    def get_job_result(self, job_id: str) -> Json:
        """Wait for the job and return its result. Raise RuntimeError unless it succeeds."""
        job = self.wait_for_job(job_id)
        if job["status"] != "successful":
            raise RuntimeError(f"The job did not succeed: {job}")
        return job["result"]

    def _get_imported_layers(self, job_id: str) -> list[Json]:
        return [self.get_json(f"/layers/{layer_id}") for layer_id in self.get_job_result(job_id)["layer_ids"]]


def _parse_response(response: httpx.Response) -> Any:
    if response.is_error:
        raise RuntimeError(f"{response.request.method} {response.request.url}: {response.text}")
    return response.json() if response.content else None
