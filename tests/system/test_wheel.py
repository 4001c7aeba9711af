"""The built wheel, and the dependency lock files."""

import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import httpx

from harness.server import Server

ROOT = Path(__file__).parents[2]


def test_installed_wheel_serves_the_front_end_and_migrates(tmp_path, area, monkeypatch):
    # An inherited PYTHONPATH could put the checkout ahead of the wheel.
    monkeypatch.delenv("PYTHONPATH", raising=False)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", tmp_path, ROOT], check=True)
    venv.create(tmp_path / "venv", symlinks=True)
    python = tmp_path / "venv/bin/python"
    subprocess.run([*pip, "--python", python, "install", "--no-deps", *tmp_path.glob("*.whl")], check=True)
    # This exposes the dependencies but not the checkout, because .pth files are not processed recursively.
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    package_path = subprocess.check_output([python, "-c", "import headscarp_backend as b; print(b.__file__)"], cwd="/")
    assert package_path.startswith(bytes(packages))

    with (
        Server(tmp_path / "data", command=[str(python.with_name("headscarp"))]) as server,
        server.create_client() as client,
    ):
        static_paths = re.findall(r'"(/static/[^"]+)"', httpx.get(server.address, trust_env=False).text)
        # The page loads most scripts on demand, so index.html does not list them.
        scripts = [f"/static/{path.relative_to(ROOT / 'frontend')}" for path in ROOT.glob("frontend/**/*.js")]
        assert "/static/vendor/leaflet.js" in scripts
        for path in {*static_paths, *scripts}:
            served = client.get(server.address + path).content
            assert served == (ROOT / "frontend" / path.removeprefix("/static/")).read_bytes()
        assert client.upload_layers(client.create_project(), "dem", area.dem)[0]["status"] == "ready"


def test_lock_files_contain_no_download_urls():
    assert re.search(r"^torch==[\d.]+$", (ROOT / "requirements.lock").read_text(), re.MULTILINE)
    assert "://" not in (ROOT / "requirements.lock").read_text()
    assert '"resolved"' not in (ROOT / "package-lock.json").read_text()
