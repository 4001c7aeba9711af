"""Removal of abandoned scratch directories."""

import os
import subprocess
import sys

from headscarp_backend.storage.scratch import create_scratch_directory, remove_abandoned_directories


def test_directory_of_a_dead_process_is_removed_and_active_one_is_kept(tmp_path):
    program = "import os, sys; from headscarp_backend.storage.scratch import *\n"
    program += "with create_scratch_directory(sys.argv[1]): os._exit(0)"
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True)
    with create_scratch_directory(tmp_path) as active_directory:
        for directory in (directories := list(tmp_path.iterdir())):
            os.utime(directory, (0, 0))
        remove_abandoned_directories(tmp_path)
        assert (len(directories), list(tmp_path.iterdir())) == (2, [active_directory])
