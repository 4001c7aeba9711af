"""The REST client's retries, against a mock transport and a simulated clock."""

import time

import httpx
import pytest
from rich.progress import Progress

from headscarp.errors import InputError
from headscarp_backend.client.api import ApiClient
from headscarp_backend.errors import UnavailableError


@pytest.fixture(autouse=True)
def simulated_clock(monkeypatch):
    delays = []
    monkeypatch.setattr(time, "sleep", delays.append)
    monkeypatch.setattr(time, "monotonic", lambda: 1 + sum(delays))


def send_request(handle_request):
    client = httpx.Client(base_url="http://api", transport=httpx.MockTransport(handle_request))
    return ApiClient(client, Progress(disable=True)).request_json("POST", "/projects")


def test_slow_failed_request_is_retried_with_the_same_idempotency_key():
    keys = []

    def handle_request(request):
        keys.append(request.headers["Idempotency-Key"])
        if len(keys) == 1:
            time.sleep(600)
            raise httpx.ReadError("Connection reset")
        return httpx.Response(503) if len(keys) == 2 else httpx.Response(201, json={"id": 1})

    assert send_request(handle_request) == {"id": 1}
    assert keys == [keys[0]] * 3


def test_retries_stop_two_minutes_after_the_first_failure():
    start_time = time.monotonic()
    with pytest.raises(UnavailableError, match="Bad Gateway"):
        send_request(lambda _: httpx.Response(502))
    assert time.monotonic() - start_time == 121


def test_client_error_is_not_retried():
    start_time = time.monotonic()
    problem = {"status": 422, "code": "invalid_request", "detail": "name: Field required"}
    with pytest.raises(InputError, match="Field required"):
        send_request(lambda _: httpx.Response(422, json=problem, headers={"Content-Type": "application/problem+json"}))
    assert time.monotonic() == start_time
