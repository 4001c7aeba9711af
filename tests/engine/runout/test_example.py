"""The manual's runout example runs."""

import re
import shutil
from pathlib import Path

PAGE = Path(__file__).parents[3] / "docs" / "runout.md"


def test_example_traces_a_path_from_a_steep_cell(area, tmp_path, monkeypatch):
    (example,) = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
    shutil.copy(area.dem, tmp_path / "dem.tif")
    shutil.copy(area.inventory, tmp_path / "landslides.gpkg")
    monkeypatch.chdir(tmp_path)
    exec(example, names := {})
    path = names["path"]
    assert names["slope"].raster.read()[path.rows[0], path.columns[0]] > 35
