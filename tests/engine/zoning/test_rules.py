import subprocess
import sys

import pytest
import shapely
from pydantic import ValidationError

from headscarp.zoning.rules import CAUSE_DEFINITIONS, Cause, Override, ZoningRules


def edit_level(code, /, **fields):
    levels = [level.model_dump() for level in ZoningRules().levels]
    levels[code - 1] |= fields
    return {"levels": levels}


def test_rules_import_no_numba():
    script = "import sys, headscarp.zoning.rules; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_causes_are_numbered_in_order_of_level():
    levels = [CAUSE_DEFINITIONS[cause].level for cause in Cause if cause < Cause.generalization]
    assert levels == sorted(levels)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (edit_level(2, is_restricted=False), "is_restricted"),
        (edit_level(4, action=ZoningRules().levels[0].action), "must differ"),
        (edit_level(2, name="Low"), "different names"),
        (edit_level(2, code=3), "codes"),
        ({"landslide_shares": (0.9, 0.5)}, "landslide_shares"),
        ({"landslide_shares": (50, 95)}, "landslide_shares"),
        ({"steep_slopes": (45, 35)}, "steep_slopes"),
        ({"index_thresholds": (2, 1)}, "index_thresholds"),
    ],
)
def test_inconsistent_rules_are_rejected(fields, message):
    with pytest.raises(ValidationError, match=message):
        ZoningRules(**fields)


@pytest.mark.parametrize(
    ("geometry", "message"),
    [
        (shapely.Point(1, 1), "polygon or multipolygon"),
        (shapely.Polygon([(0, 0), (1, 1), (1, 0), (0, 1)]), "Self-intersection"),
        (shapely.box(500_000, 3_000_000, 500_100, 3_000_100), "longitude and latitude"),
        ({"type": "Polygon"}, "GeoJSON"),
        ("a field", "GeoJSON"),
    ],
)
def test_override_with_invalid_geometry_is_rejected(geometry, message):
    with pytest.raises(ValidationError, match=message):
        Override(geometry=geometry, level=1, reason="Boreholes", author="A. Geologist", date="2026-05-01")
