"""The validation of the runout settings, and their imports."""

import subprocess
import sys

import pytest
from pydantic import ValidationError

from headscarp.runout.settings import RunoutSettings


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"distal_angle": 35}, "proximal_angle must be at least distal_angle, got 30 and 35"),
        ({"distal_length": 50}, "proximal_length must be at most distal_length, got 100 and 50"),
    ],
)
def test_proximal_grade_cannot_be_more_mobile_than_distal(fields, message):
    with pytest.raises(ValidationError, match=message):
        RunoutSettings(**fields)


def test_settings_do_not_import_numba():
    script = "import sys, headscarp.runout.settings; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
