"""JSON columns hold pydantic models."""

import subprocess
import sys

import pytest
from sqlalchemy import update
from sqlalchemy.exc import StatementError

from headscarp.results import RunResult
from headscarp_backend.storage.orm import MapRecord
from headscarp_backend.storage.schemas.maps import ModelScores


def test_map_stores_every_field_of_a_run_result():
    map_fields = {"classing", "class_areas", "distribution", "rates"}
    assert set(RunResult.model_fields) == set(ModelScores.model_fields) | map_fields


def test_value_of_another_type_is_rejected(resources, study):
    statement = update(MapRecord).where(MapRecord.id == study["runs"][0]["id"]).values(grid={"height": 1})
    with pytest.raises(StatementError, match="GridRecord"), resources.begin_transaction() as session:
        session.execute(statement)


def test_querying_accounts_imports_no_raster_library():
    code = (
        "import sys; from sqlalchemy import select; from headscarp_backend.storage.orm import UserRecord; "
        "import headscarp_backend.features.accounts.audit_log; UserRecord(); str(select(UserRecord)); "
        "print(sorted({'rasterio', 'pyproj', 'shapely'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
