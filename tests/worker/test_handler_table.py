import subprocess
import sys
from typing import get_args

from headscarp_backend.broker import QUEUE_BY_JOB_KIND, JobKind
from headscarp_worker.handlers import HANDLER_LOADERS

SCRIPT = """
import sys
import headscarp_worker.__main__
from headscarp_worker.handlers import HANDLER_LOADERS
HANDLER_LOADERS["sites"]()
print(sorted({"torch", "sklearn", "numba"} & sys.modules.keys()))
"""


def test_every_job_kind_has_a_queue_and_its_own_handler():
    assert set(HANDLER_LOADERS) == set(QUEUE_BY_JOB_KIND) == set(get_args(JobKind))
    for kind, load_handler in HANDLER_LOADERS.items():
        assert load_handler().__name__ == f"run_{kind}_job"


def test_worker_imports_no_modelling_library_until_a_handler_needs_it():
    assert subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True).stdout == "[]\n"
