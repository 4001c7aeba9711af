import numpy as np
import pytest

from headscarp.factors import Factor
from headscarp.features import Features
from headscarp.grids.crs import parse_crs
from headscarp.grids.grid import Grid
from headscarp.grids.rasters import ArrayRaster
from headscarp.inventory.study_domain import StudyDomain
from headscarp.maps.envelope import MemberRates, compute_envelope, compute_envelope_rates, convert_to_class_scale
from headscarp.results import RateCurves
from tests.support.files import DEFAULT_TRANSFORM, UTM_CRS, make_cell_center

GRID = Grid(crs=parse_crs(UTM_CRS), transform=DEFAULT_TRANSFORM, height=200, width=200)
AREA_STEPS = np.linspace(0, 1, 101)


def test_values_on_an_edge_stay_in_the_lower_class_and_gaps_stay_gaps():
    values = np.resize(np.array([-3, 0.25, 0.2500001, 7, np.nan], np.float32), (200, 200))
    scaled = convert_to_class_scale(ArrayRaster(GRID, values), [-3, 0.25, 7])
    envelope = compute_envelope([scaled, ArrayRaster(GRID, np.full((200, 200), 0.5))])
    np.testing.assert_array_equal(np.ceil(envelope.read()[0, :5]), [1, 1, 2, 2, np.nan])


@pytest.mark.parametrize("is_independent", [False, True])
def test_envelope_rates_follow_each_members_share_of_the_ground(is_independent):
    rng = np.random.default_rng(0)
    first = ArrayRaster(GRID, rng.random((200, 200)))
    second = ArrayRaster(GRID, rng.random((200, 200))) if is_independent else first
    curve = np.sqrt(AREA_STEPS).tolist()
    rates = RateCurves(area_share=AREA_STEPS.tolist(), success_rate=curve, prediction_rate=curve)
    inventory = Features.from_geometries([make_cell_center(5, 5)], GRID.crs)
    domain = StudyDomain([Factor("map", "continuous", first)], [inventory])
    result = compute_envelope_rates([MemberRates(first, rates, 10), MemberRates(second, rates, 30)], domain)
    # The union of two independent fractions f of the ground is 1 - (1 - f)².
    member_fractions = 1 - np.sqrt(1 - AREA_STEPS) if is_independent else AREA_STEPS
    np.testing.assert_allclose(result.prediction_rate[2:], np.sqrt(member_fractions)[2:], atol=0.01)
