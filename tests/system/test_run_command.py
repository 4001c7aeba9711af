"""`headscarp run`, as a user runs it."""

import csv
import json
import os
import pty
import re
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
import pypdf
import pytest
import rasterio
import shapely

from harness.server import HEADSCARP_COMMAND
from tests.support.files import write_vector
from tests.support.projects import decode_raster

BASE_ENVIRONMENT = {name: value for name, value in os.environ.items() if not re.match("HEADSCARP_(.*URL|KEY)", name)}
LAYERS_TOML = (
    '[[layers]]\nfile = "slope.tif"\nrole = "factor"\n[[layers]]\nfile = "landslides.gpkg"\nrole = "inventory"\n'
)


@pytest.fixture
def inputs(tmp_path, area):
    directory = tmp_path / f"valley {tmp_path.name[-12:]} [red]"
    directory.mkdir()
    shutil.copy(area.factors["slope"], directory / "slope.tif")
    shutil.copy(area.inventory, directory / "landslides.gpkg")
    return directory


@pytest.fixture
def remote_environment(server, client):
    return BASE_ENVIRONMENT | {"HEADSCARP_URL": server.address, "HEADSCARP_KEY": client.key}


def run_batch(inputs, *options, env=BASE_ENVIRONMENT):
    command = [*HEADSCARP_COMMAND, "run", inputs, *options]
    return subprocess.run(command, cwd=inputs.parent, env=env, capture_output=True, text=True, timeout=900)


def find_projects(client, inputs):
    return client.get("/projects", params={"name": inputs.name}).json()


def test_documented_plan_saves_maps_tables_and_reports(client, area, inputs, remote_environment):
    plan, _ = re.findall(
        r"```toml\n(.*?)```", (Path(__file__).parents[2] / "docs/run-command.md").read_text(), re.DOTALL
    )
    shutil.copy(area.dem, inputs / "dem.tif")
    shutil.copy(area.factors["lithology"], inputs / "geology.tif")
    (inputs / "headscarp.toml").write_text(plan)
    result = run_batch(inputs, env=remote_environment)
    assert result.returncode == 0, result.stderr
    assert "Not used: slope.tif" in result.stderr
    results = inputs.with_name(f"{inputs.name}-results")
    study = client.get_json(f"/studies/{json.loads((results / 'study.json').read_text())['id']}")
    assert (study["settings"]["seed"], "geology" in study["factors"]) == (1, True)
    for line, name, run_summary in zip(result.stdout.splitlines(), ("1-fr-8", "2-rf-8"), study["runs"], strict=True):
        assert line == f"{results.name}/{name}\tAUC {run_summary['metrics']['auc']:.3f} (spatial validation)"
        assert (results / name / "susceptibility.tif").read_bytes() == client.download_map(run_summary)
        assert "My valley" in pypdf.PdfReader(results / name / "report.pdf").pages[0].extract_text()
        with (results / name / "tables/class_areas.csv").open(encoding="utf-8-sig") as file:
            assert len(list(csv.DictReader(file))) == 5
        assert (results / name / "tables/importance.csv").exists()
    assert (results / "tables/auc.csv").exists()

    modification_times = {path: path.stat().st_mtime_ns for path in results.rglob("*")}
    repeated_result = run_batch(inputs, env=remote_environment)
    assert (repeated_result.returncode, "--output" in repeated_result.stderr) == (2, True)
    assert {path: path.stat().st_mtime_ns for path in results.rglob("*")} == modification_times


def test_plan_publishes_and_saves_checks_and_sheets(area, inputs, remote_environment):
    shutil.copy(area.dem, inputs / "dem.tif")
    with rasterio.open(area.dem) as dem:
        corners = dem.transform @ (10, 10), dem.transform @ (250, 190)
        write_vector(inputs / "roads.gpkg", [shapely.LineString(corners)], dem.crs.to_string(), name=["Valley Road"])
        write_vector(inputs / "wards.gpkg", [shapely.box(*dem.bounds)], dem.crs.to_string(), name=["North ward"])
    (inputs / "headscarp.toml").write_text(
        f"""{LAYERS_TOML}
        [[layers]]
        file = "dem.tif"
        role = "dem"
        [[layers]]
        file = "wards.gpkg"
        role = "zones"
        [study]
        models = ["fr"]
        terrain = {{ factors = ["aspect"] }}
        [publish]
        title = "Upper valley"
        district_layer = "wards.gpkg"
        [[checks]]
        file = "roads.gpkg"
        districts = "wards.gpkg"
        [[sheets]]
        paper = "A4"
        """
    )
    result = run_batch(inputs, "-o", "out", env=remote_environment)
    assert (result.returncode, "Not used" in result.stderr) == (0, False), result.stderr
    directory = inputs.parent / "out/publication"
    assert decode_raster((directory / "zoning.tif").read_bytes()).shape == (200, 260)
    assert "Upper valley" in pypdf.PdfReader(directory / "sheets-1-A4.pdf").pages[0].extract_text()
    tables = {
        path.stem: list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
        for path in directory.glob("checks/1-roads/*.csv")
    }
    # The road is 6 km by 4.5 km.
    assert max(float(row["to_km"]) for row in tables["segments"]) == pytest.approx(7.5, rel=1e-3)
    assert tables["exposure_by_district"][0]["district"] == "North ward"


def test_import_question_exits_with_3_and_suggested_toml_resolves_it(server, client, inputs):
    with rasterio.open(inputs / "slope.tif") as file:
        values, profile = file.read(), file.profile
    with rasterio.open(inputs / "slope.tif", "w", **profile | {"crs": None}) as file:
        file.write(values)
    keys = client.get_json("/keys")
    stopped = run_batch(inputs, "--data-dir", server.data_dir)
    assert (stopped.returncode, "\nslope.tif: " in stopped.stderr) == (3, True), stopped.stderr
    assert (find_projects(client, inputs), list(inputs.parent.iterdir())) == ([], [inputs])

    suggested_plan = stopped.stderr.partition("run again.\n")[2].replace("# crs", "crs", 1)
    (inputs / "headscarp.toml").write_text(f'{suggested_plan}\n[study]\nmodels = ["fr"]')
    result = run_batch(inputs, "--data-dir", server.data_dir, "-o", "out")
    assert result.returncode == 0, result.stderr
    assert json.loads((inputs.parent / "out/study.json").read_text())["landslides"]["used"] == 60
    assert client.get_json("/keys") == keys


def test_bad_file_key_and_address_have_documented_exit_codes(client, inputs, remote_environment, listener):
    (inputs / "rain.tif").write_text("Not a raster")
    for environment, code, expected_message in (
        (remote_environment, 2, "rain.tif: "),
        (remote_environment | {"HEADSCARP_KEY": "hs_wrong"}, 4, "valid key"),
        (remote_environment | {"HEADSCARP_URL": listener.url}, 4, "HEADSCARP_URL"),
    ):
        result = run_batch(inputs, env=environment)
        assert (result.returncode, expected_message in result.stderr.partition("headscarp: ")[2]) == (code, True), (
            result.stderr
        )
    assert find_projects(client, inputs) == []


def test_failed_run_fails_the_command_but_other_runs_are_saved(inputs, remote_environment):
    (inputs / "headscarp.toml").write_text(f'{LAYERS_TOML}[study]\nmodels = [{{name = "rs_icm", radius = 1}}, "fr"]')
    result = run_batch(inputs, "-o", "out", env=remote_environment)
    assert (result.returncode, "1 of 2 runs failed" in result.stderr) == (2, True), result.stderr
    assert [path.parent.name for path in inputs.parent.glob("out/*/report.pdf")] == ["2-fr-8"]


def test_terminal_shows_progress_and_sigint_cancels_the_study(client, inputs, remote_environment):
    (inputs / "headscarp.toml").write_text(
        f'{LAYERS_TOML}[study]\nmodels = [{{name = "rf", trees = 4000}}]\nintervals = [5, 6, 7, 8, 9]'
    )
    pty_reader, pty_writer = pty.openpty()
    command, terminal_output = [*HEADSCARP_COMMAND, "run", inputs], b""
    with subprocess.Popen(
        command, cwd=inputs.parent, env=remote_environment | {"TERM": "xterm"}, stderr=pty_writer
    ) as process:
        os.close(pty_writer)
        while not re.search(rb"\d%.*Study", terminal_output):
            terminal_output += os.read(pty_reader, 4096)
        process.send_signal(signal.SIGINT)
        with suppress(OSError):
            while chunk := os.read(pty_reader, 4096):
                terminal_output += chunk
    os.close(pty_reader)
    assert (process.returncode, inputs.name.encode() in terminal_output) == (130, True)
    (project,) = find_projects(client, inputs)
    assert [study["status"] for study in client.get_json(f"/projects/{project['id']}/studies")] == ["dismissed"]


def test_temporary_server_is_started_and_stopped(inputs, tmp_path):
    (plan := inputs / "quick.toml").write_text(f'{LAYERS_TOML}[study]\nmodels = ["fr"]')
    result = run_batch(plan, "--data-dir", tmp_path / "data")
    assert result.returncode == 0, result.stderr
    assert decode_raster((inputs / "quick-results/1-fr-8/susceptibility.tif").read_bytes()).shape == (200, 260)
    remaining_processes = [
        process for process in psutil.process_iter(["cwd"]) if str(process.info["cwd"]).startswith(str(tmp_path))
    ]
    assert remaining_processes == []
