import numpy as np
import pytest
from numpy.testing import assert_array_equal

from headscarp.progress import SILENT
from headscarp.runout.paths import trace_path
from headscarp.runout.settings import RunoutGrade, RunoutSettings
from headscarp.zoning import runout_causes
from headscarp.zoning.amendments import amend_zoning
from headscarp.zoning.causes import make_code_raster
from headscarp.zoning.files import read_zoning, write_zoning
from headscarp.zoning.rules import Cause
from headscarp.zoning.runout_causes import SourceFlag, route_sources, route_sources_with_cache
from tests.engine.zoning.landscapes import build_flat_zoning, make_hillside
from tests.support.arrays import make_features, make_raster
from tests.support.files import make_cell_box


def trace_zoning_path(zoning, row, column):
    return trace_path(make_code_raster(zoning.runout_steps, zoning.grid), row, column)


def test_stored_paths_lead_to_landslides_of_each_version(tmp_path):
    dem = make_hillside(30)
    write_zoning(build_flat_zoning(dem=dem, landslides=[make_features([make_cell_box(12, 20, 4, 4)])]), tmp_path)
    zoning = read_zoning(tmp_path)
    assert trace_zoning_path(zoning, 24, 61) is None
    amended = amend_zoning(zoning, dem, [make_features([make_cell_box(12, 60, 4, 4)])])
    for column in (21, 61):
        path = trace_zoning_path(amended, 24, column)
        assert amended.causes[24, column] == Cause.runout
        assert path.grade == RunoutGrade.DISTAL
        assert_array_equal([path.rows, path.columns], [np.arange(12, 25), np.full(13, column)])


def test_every_cell_restricted_by_runout_has_path_from_restricted_ground(hilly_zoning):
    cells = np.argwhere(np.isin(hilly_zoning.causes, [Cause.runout, Cause.debris_flow]))
    for row, column in np.random.default_rng(0).choice(cells, 50).tolist():
        path = trace_zoning_path(hilly_zoning, row, column)
        assert (path.grade == RunoutGrade.CHANNEL) == (hilly_zoning.causes[row, column] == Cause.debris_flow)
        assert len(path.rows) > 1
        assert hilly_zoning.runout_steps[path.rows[1:], path.columns[1:]].all()


@pytest.mark.parametrize("max_size", [240, 320])
def test_routing_in_tiles_agrees_with_whole_grid(hilly_inputs, monkeypatch, max_size):
    flags = (np.random.default_rng(0).random((200, 600)) < 0.002) * np.uint8(SourceFlag.UNKNOWN_SIZE)
    arguments = hilly_inputs.dem, flags, RunoutSettings(), SILENT
    expected, _ = route_sources(*arguments)
    monkeypatch.setattr(runout_causes, "MAX_ROUTED_SIZE", max_size)
    causes, _ = route_sources(*arguments)
    assert causes[expected == Cause.runout].all()
    # A depression that reaches a tile's edge is not filled, which moves the fringe of a debris flow that crosses it.
    assert np.mean(causes[expected >= Cause.debris_flow] > 0) > 0.995
    assert np.mean((causes == Cause.runout) == (expected == Cause.runout)) > 0.99


def test_debris_flow_longer_than_margin_stays_restricted(monkeypatch):
    rows, columns = np.indices((700, 41))
    dem = make_raster(-2.7 * rows + 6 * np.abs(columns - 20))
    flags = np.zeros(rows.shape, np.uint8)
    flags[20, 5] = SourceFlag.UNKNOWN_SIZE
    monkeypatch.setattr(runout_causes, "MAX_ROUTED_SIZE", 160)
    causes, _ = route_sources(dem, flags, RunoutSettings(), SILENT)
    assert causes[50:, 20].all()
    assert causes[699, 20] == Cause.below_unmapped_slopes


def test_cached_runout_is_reused_only_for_the_same_dem_sources_and_settings(tmp_path):
    def get_or_write(key, write):
        if not (tmp_path / key).exists():
            write(tmp_path / key)
        return tmp_path / key

    dem = make_hillside(30)
    flags = np.zeros(dem.grid.window.shape, np.uint8)
    flags[12, 20] = SourceFlag.UNKNOWN_SIZE
    cases = [
        (dem, flags, RunoutSettings()),
        (make_hillside(10), flags, RunoutSettings()),
        (dem, np.roll(flags, 9), RunoutSettings()),
        (dem, flags, RunoutSettings(distal_angle=15)),
    ]
    for arguments in cases * 2:
        assert_array_equal(
            route_sources_with_cache(*arguments, SILENT, get_or_write), route_sources(*arguments, SILENT)
        )
    assert len(list(tmp_path.iterdir())) == len(cases)
