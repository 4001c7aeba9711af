"""The list of preloaded modules in index.html."""

import re
from pathlib import Path

FRONTEND_DIRECTORY = Path(__file__).parents[2].resolve() / "frontend"


def find_static_imports(module):
    imported = re.findall(r'^import [^;]*?"(\.[^"]+)";', module.read_text(), re.MULTILINE)
    return {module}.union(*(find_static_imports((module.parent / name).resolve()) for name in imported))


def test_page_preloads_exactly_the_modules_of_the_first_view():
    """Without preloading, a browser discovers imports one level at a time, and each level costs a round trip."""
    preloaded = re.findall(
        r'(?:"modulepreload" href|"module" src)="/static/(.*?)"', (FRONTEND_DIRECTORY / "index.html").read_text()
    )
    assert {FRONTEND_DIRECTORY / name for name in preloaded} == find_static_imports(FRONTEND_DIRECTORY / "app/main.js")
    assert "vendor/plot.js" not in preloaded
