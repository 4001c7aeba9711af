"""Fixtures that the backend's tests share."""

import pytest

from tests.support.projects import FAST_MODEL, create_populated_project


@pytest.fixture(scope="session")
def study(client, area):
    """Return an analysed study of the models rf and fr with 8 and 4 intervals. Tests must not modify it."""
    project = create_populated_project(client, area)
    return client.wait_for_analysis(client.run_study(project, models=[FAST_MODEL, "fr"], intervals=[8, 4]))
