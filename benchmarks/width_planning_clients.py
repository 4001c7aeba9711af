"""Time the page, the command and the library on the way to a zoning, and in its use."""

import json
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.width_areas import StepTimer
from benchmarks.width_planning import PlanningFiles
from harness.browser import launch_browser
from harness.client import Client, Json
from harness.server import Server
from headscarp import make_susceptibility_map, read_zoning_inputs
from headscarp.units.delineation import delineate_slope_units
from headscarp.zoning.amendments import amend_zoning
from headscarp.zoning.building import build_zoning
from headscarp.zoning.changes import compare_zonings
from headscarp.zoning.files import write_zoning


def time_page_actions(
    client: Client, address: str, study: Json, publication_id: str, files: PlanningFiles, time_step: StepTimer
) -> None:
    """Time the publishing form of `study` and the page of `publication_id` in a browser at `address`."""
    lon, lat = files.site.centroid.coords[0]
    with sync_playwright() as playwright, launch_browser(playwright) as browser:
        page = browser.new_page(viewport={"width": 1500, "height": 900}, reduced_motion="reduce")
        page.set_default_timeout(300_000)
        page.request.post(f"{address}/api/v1/sign-in", data={"token": client.key})
        with time_step("The page: open a publication, until a tile is drawn"):
            page.goto(f"{address}/#/publications/{publication_id}")
            page.locator('img.leaflet-tile-loaded[src*="/tiles/"]').first.wait_for()
        with time_step("The page: type coordinates, until the site's result is shown"):
            field = page.get_by_role("search").get_by_role("textbox")
            field.fill(f"{lat:.6f}, {lon:.6f}")
            with page.expect_response(lambda response: "/site" in response.url):
                field.press("Enter")
            page.get_by_role("region", name="Answer").wait_for()
        with time_step("The page: open the publishing form, until its preview is drawn"):
            page.goto(f"{address}/#/projects/{study['project_id']}/runs/{study['runs'][0]['id']}/publish")
            page.locator('img.leaflet-tile-loaded[src*="/zoning/"]').first.wait_for()


def time_command(server: Server, files: PlanningFiles, output_directory: Path, time_step: StepTimer) -> None:
    """Time `headscarp run` from `files` to a publication, a check and a sheet, on `server`, which is running."""
    dem, inventory, parcels = (json.dumps(str(path)) for path in (files.dem, files.inventory, files.parcels))
    plan_path = output_directory.with_suffix(".toml")
    plan_path.write_text(
        f"layers = [{{ role = 'dem', file = {dem} }}, {{ role = 'inventory', file = {inventory} }}]\n"
        f"checks = [{{ file = {parcels} }}]\n"
        "sheets = [{ paper = 'A3' }]\n"
        "[publish]\n"
    )
    with time_step("The command: from files to a publication, a check of the parcels and a sheet"):
        server.run_command("run", str(plan_path), "--output", str(output_directory), check=True)


def time_library_calls(files: PlanningFiles, output_directory: Path, time_step: StepTimer) -> None:
    """Time the library from `files` to a zoning and its amendment, which are written in `output_directory`."""
    with time_step("The library: make the map, without its analysis"):
        result = make_susceptibility_map(
            dem=files.dem, inventory=files.inventory, output_directory=output_directory / "map", analyze=False
        )
    with time_step("The library: build its zoning"):
        inputs = read_zoning_inputs(result, dem=files.dem, inventory=files.inventory)
        zoning = build_zoning(inputs)
    with time_step("The library: write the zoning"):
        write_zoning(zoning, output_directory / "zoning")
    with time_step("The library: amend it, and compare the two"):
        later_inputs = read_zoning_inputs(result, dem=files.dem, inventory=files.later_inventory)
        compare_zonings(zoning, amend_zoning(zoning, later_inputs.dem, later_inputs.landslides, []))
    assert inputs.dem
    with time_step("The library: delineate slope units"):
        delineate_slope_units(inputs.dem)
