"""Tests that apply to every model in the registry."""

import subprocess
import sys

import pytest

from headscarp.models.additive.ahp import AhpSettings
from headscarp.models.base import LearnerSettings
from headscarp.models.registry import MODELS, read_settings
from tests.engine.models.contract import check_contract
from tests.engine.models.samples import FACTOR_NAMES

AHP_FIELDS = {"factors": FACTOR_NAMES, "matrix": [[1, 3, 3, 3], *[["1/3", 1, 1, 1]] * 3]}
DEFAULT_SETTINGS = [cls(**AHP_FIELDS) if cls is AhpSettings else cls() for cls in MODELS]
RAW_VALUE_SETTINGS = [cls(encoding="none") for cls in MODELS if issubclass(cls, LearnerSettings)]


@pytest.mark.parametrize(
    "settings",
    DEFAULT_SETTINGS + RAW_VALUE_SETTINGS,
    ids=lambda settings: f"{settings.name} {getattr(settings, 'encoding', '')}",
)
def test_registered_model_satisfies_the_contract(settings):
    assert read_settings(settings.model_dump(mode="json")) == settings
    check_contract(MODELS[type(settings)], settings)


def test_api_imports_no_modeling_library():
    code = "import sys, headscarp_backend.app; print({'torch', 'sklearn', 'numba'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
