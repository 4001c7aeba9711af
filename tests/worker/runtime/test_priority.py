import subprocess
import sys
from pathlib import Path

import pytest

# Linux lets an account other than root change an autogroup only ten times a second, on the whole machine.
SCRIPT = """
import time
from headscarp_worker.runtime.priority import PriorityLock
for _ in range(3):
    with PriorityLock("headscarp.models").acquire_for_job():
        time.sleep(0.15)
print(open("/proc/self/autogroup").read())
"""


@pytest.mark.skipif(not Path("/proc/self/autogroup").exists(), reason="This kernel has no autogroups.")
def test_session_leader_lowers_the_priority_of_its_autogroup():
    process = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, start_new_session=True)
    assert process.stdout.split()[-2:] == ["nice", "8"]
