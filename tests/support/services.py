"""Run extra services on loopback ports for the length of a test."""

import os
import socket
import subprocess
from contextlib import contextmanager, suppress

import httpx

from harness.server import HEADSCARP_COMMAND, wait_until


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def run_service(command, port, **options):
    """Run `command` until the block ends, and yield its process once it listens on `port`."""

    def is_listening():
        assert process.poll() is None, f"{command[0]} exited with {process.returncode}."
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen(command, **options) as process:
        try:
            wait_until(is_listening, f"{command[0]} to listen")
            yield process
        finally:
            process.terminate()


@contextmanager
def run_second_api(resources, data_directory, **environment):
    """Run `headscarp api` on the database and broker of `resources`, and yield its address."""
    port = find_free_port()
    address = f"http://127.0.0.1:{port}"
    command = [*HEADSCARP_COMMAND, "api", "--port", str(port), "--data-dir", data_directory]
    with run_service(command, port, env=os.environ | resources.settings.to_environment() | environment):
        httpx.get(address, trust_env=False, timeout=60)
        yield address
