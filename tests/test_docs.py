"""The manual's examples run, and its links and lists agree with the code."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import rasterio
from numpy.testing import assert_array_equal
from pyproj import Transformer

from tests.engine.models.contract import check_contract
from tests.support.files import skip_or_fail_in_ci
from tests.support.projects import decode_raster

ROOT = Path(__file__).parents[1]


def extract_examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def extract_example(page, language):
    (example,) = extract_examples(page, language)
    return example


@pytest.fixture
def run_example(server, client, area, tmp_path):
    """Return a function that runs the API page's example for a language, and checks the map that it writes."""

    def run_and_check_map(language, *interpreter):
        example = extract_example("api.md", language)
        shutil.copy(area.dem, tmp_path / "dem.tif")
        shutil.copy(area.inventory, tmp_path / "landslides.gpkg")
        environment = os.environ | {"HEADSCARP_URL": server.address, "HEADSCARP_KEY": client.key}
        output = subprocess.check_output([*interpreter, "-c", example], cwd=tmp_path, env=environment, text=True)
        assert decode_raster((tmp_path / "map.tif").read_bytes()).shape == (200, 260)
        return output

    return run_and_check_map


def test_python_example_writes_a_map(run_example):
    assert 0.5 < float(run_example("python", sys.executable).removeprefix("AUC")) < 1


def test_curl_example_writes_a_map_and_queries_points(run_example, tmp_path):
    if not (shutil.which("curl") and shutil.which("jq")):
        skip_or_fail_in_ci("curl and jq are not both installed.")
    run_example("bash", "bash", "-euo", "pipefail")
    with rasterio.open(tmp_path / "map.tif") as file:
        ((value,),) = file.sample([Transformer.from_crs(4326, file.crs).transform(26.19, 115.63)])
    points = json.loads((tmp_path / "points.json").read_text())["points"]
    assert [point["susceptibility"] for point in points] == [value, None]


def test_library_examples_match_server_map(client, project, area, tmp_path, monkeypatch):
    for role, path, name in (
        ("dem", area.dem, "dem.tif"),
        ("factor", area.factors["lithology"], "geology.tif"),
        ("inventory", area.inventory, "landslides.gpkg"),
    ):
        client.upload_layers(project, role, shutil.copy(path, tmp_path / name))
    terrain = {"factors": ["slope", "relief", "twi"], "relief_window": 21}
    (run,) = client.run_study(project, models=[{"name": "rf", "trees": 100}], terrain=terrain, seed=1)["runs"]
    monkeypatch.chdir(tmp_path)
    for example in extract_examples("library.md", "python"):
        exec(example, {})
    expected = decode_raster(client.download_map(run))
    for path in ("forest/susceptibility.tif", "map.tif"):
        assert_array_equal(decode_raster((tmp_path / path).read_bytes()), expected)


def test_model_example_satisfies_contract():
    exec(extract_example("adding-a-model.md", "python"), names := {})
    check_contract(names["Discriminant"], names["DiscriminantSettings"]())


def test_links_resolve_and_readme_links_every_page():
    def list_links(page):
        matches = re.findall(r"\]\((?!https://)([^)#]*)#?([^)]*)\)", page.read_text())
        return [((page.parent / path).resolve() if path else page, heading) for path, heading in matches]

    def list_headings(page):
        titles = re.findall(r"^#+ (.*)", page.read_text().lower(), re.MULTILINE)
        return [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]

    readme, pages = ROOT.resolve() / "README.md", set(ROOT.resolve().glob("docs/*.md"))
    broken = [
        (page.name, target.name, heading)
        for page in (readme, *pages)
        for target, heading in list_links(page)
        if not target.exists() or (heading and heading not in list_headings(target))
    ]
    assert broken == []
    assert pages - {target for target, _ in list_links(readme)} == set()


def test_every_question_code_is_documented():
    source = "".join(path.read_text() for path in (ROOT / "engine").rglob("*.py"))
    question_codes = set(re.findall(r'(?:\bcreate_ambiguity_error\(\s*|Question\(code=)"(\w+)"', source))
    pages = "".join((ROOT / "docs" / name).read_text() for name in ("inputs.md", "rasters.md"))
    documented = set(re.findall(r"^\| `(\w+)`", pages, re.MULTILINE))
    assert len(question_codes) > 10
    assert question_codes <= documented
