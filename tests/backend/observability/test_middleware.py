"""Request logging and metrics."""

import asyncio

import httpx

from headscarp_backend.app import create_app
from headscarp_backend.resources import Resources
from headscarp_backend.settings import Settings
from tests.support.projects import assert_problem


def send_get(app, path, **options):
    """Send a request to `app` in this process, where a test can break it without affecting the shared server."""
    return asyncio.run(httpx.AsyncClient(transport=httpx.ASGITransport(app)).get(f"http://api{path}", **options))


def test_crash_is_logged_once_and_response_has_request_id_and_security_headers(caplog):
    app = create_app()
    app.add_api_route("/crash", lambda: 1 / 0)
    response = send_get(app, "/crash")
    assert_problem(response, 500, "internal_error")
    assert {"x-request-id", "content-security-policy"} <= set(response.headers)
    (record,) = [record for record in caplog.records if record.levelname == "ERROR"]
    assert (record.exc_info[0], record.fields["route"]) == (ZeroDivisionError, "/crash")


def test_metrics_report_unreachable_servers(tmp_path):
    app, token = create_app(), "the-token-of-the-metrics"
    urls = {"database_url": f"host={tmp_path}", "redis_url": f"unix://{tmp_path}/redis"}
    app.state.resources = Resources(Settings(data_dir=tmp_path, metrics_token=token, **urls))
    lines = send_get(app, "/metrics", headers={"Authorization": f"Bearer {token}"}).text.splitlines()
    assert {f'headscarp_server_up{{server="{name}"}} 0.0' for name in ("database", "broker")} <= set(lines)
