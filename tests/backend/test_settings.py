"""Validation of the settings."""

import pytest
from pydantic import ValidationError

from headscarp_backend.settings import Settings


@pytest.mark.parametrize(
    "setting",
    [
        {"database_url": "postgres:/user:secret@host"},
        {"redis_url": "redis://:secret/1@host"},
        {"metrics_token": "secret"},
        {"public_url": "https://user:secret@example.org"},
        {"public_url": "https://example.org/secret"},
        {"trusted_proxies": "*"},
    ],
)
def test_invalid_setting_is_rejected_without_quoting_its_value(setting):
    with pytest.raises(ValidationError) as raised:
        Settings(**setting)
    assert "secret" not in str(raised.value)
