import pytest

from tests.support.accounts import create_signed_in_user


@pytest.fixture
def user(server, client):
    """Return a cookie client that is signed in as a new user."""
    return create_signed_in_user(server, client)


@pytest.fixture
def tile(study):
    return f"/runs/{study['runs'][0]['id']}/tiles/0/0/0.png"
