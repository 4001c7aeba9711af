"""`headscarp serve` as a process, started the way that a user starts it."""

import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import psutil

from harness.client import Client
from headscarp_backend.settings import Settings
from headscarp_backend.supervisor.embedded_servers import resolve_server_urls

HEADSCARP_COMMAND = (str(Path(sys.executable).with_name("headscarp")),)


def wait_until[T](predicate: Callable[[], T | None], description: str, timeout: float = 120) -> T:
    """Poll `predicate` until it returns a true value, and return that value. `timeout` is in seconds."""
    deadline = time.monotonic() + timeout
    while not (result := predicate()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {timeout} s for {description}.")
        time.sleep(0.02)
    return result


def wait_for_broker_poll_timeout() -> None:
    """Wait until Redis stops delivering to suspended workers, whose last blocking read lasts one second."""
    time.sleep(1.2)


@contextmanager
def suspend_processes(*processes: psutil.Process) -> Iterator[None]:
    """Keep `processes` stopped with SIGSTOP for the duration of the block."""
    for process in processes:
        process.suspend()
    try:
        yield
    finally:
        for process in processes:
            process.resume()


class Server:
    """A context manager that runs `headscarp serve` on a free port, with its data in `data_dir`."""

    def __init__(
        self,
        data_dir: Path,
        options: Sequence[str] = ("--no-demo",),
        command: Sequence[str] = HEADSCARP_COMMAND,
        environment: Mapping[str, str] | None = None,
        stderr: int | None = None,
    ) -> None:
        self.data_dir, self._options, self._command, self._stderr = data_dir, options, command, stderr
        # A developer's own database must never be the one under test.
        inherited = {name: value for name, value in os.environ.items() if not re.match("HEADSCARP_.*_URL", name)}
        self._environment = inherited | {"HEADSCARP_PRINT_LINK": "true"} | dict(environment or {})
        self._log = data_dir.with_name(f"{data_dir.name}.log")

    def __enter__(self) -> Self:
        self._log.parent.mkdir(parents=True, exist_ok=True)
        with self._log.open("w") as log:
            command = [*self._command, "serve", "--data-dir", str(self.data_dir), "--port", "0", *self._options]
            self.process = subprocess.Popen(
                command, stdout=log, stderr=self._stderr or log, env=self._environment, cwd="/"
            )
        try:
            link_match = wait_until(self._find_sign_in_link, "the sign-in link", 600)
        except BaseException:
            self.stop()
            raise
        self.sign_in_link, self.address = link_match[0], link_match[1]
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def read_log(self) -> str:
        return self._log.read_text()

    def run_command(self, *arguments: str, **options: Any) -> "subprocess.CompletedProcess[str]":
        """Run another `headscarp` command on the same data directory. `options` go to `subprocess.run`."""
        command = [*self._command, *arguments, "--data-dir", str(self.data_dir)]
        return subprocess.run(command, capture_output=True, text=True, env=self._environment, cwd="/", **options)

    def create_client(self, key: str | None = None) -> Client:
        return Client(self.address, key or self.run_command("key", "create", check=True).stdout.strip())

    def list_descendants(self) -> list[psutil.Process]:
        return psutil.Process(self.process.pid).children(recursive=True)

    def find_children(self, substring: str) -> list[psutil.Process]:
        """Return the server's child processes whose command lines contain `substring`."""
        children = psutil.Process(self.process.pid).children()
        return [child for child in children if substring in " ".join(child.cmdline())]

    @contextmanager
    def run_remote_worker(
        self, data_directory: Path, command_prefix: Sequence[str | Path] = (), **environment: str
    ) -> Iterator[psutil.Popen]:
        """Run `headscarp worker` for the `models` queue, with its cache in `data_directory`.

        `command_prefix` is a wrapper such as `taskset`. The log is written beside the directory.
        """
        settings = resolve_server_urls(Settings(data_dir=self.data_dir, database_url=None, redis_url=None))
        urls = {"HEADSCARP_DATABASE_URL": str(settings.database_url), "HEADSCARP_REDIS_URL": str(settings.redis_url)}
        command = [*command_prefix, *self._command, "worker", "--queue", "models", "--data-dir", data_directory]
        data_directory.mkdir()
        with data_directory.with_suffix(".log").open("w") as log:
            process = psutil.Popen(command, env=self._environment | urls | environment, stderr=log)
        try:
            yield process
        finally:
            process.terminate()
            process.wait(30)

    def stop(self, stop_signal: signal.Signals = signal.SIGTERM) -> int:
        self.process.send_signal(stop_signal)
        return self.process.wait(30)

    def _find_sign_in_link(self) -> re.Match[str] | None:
        if self.process.poll() is not None:
            raise RuntimeError(f"The server stopped:\n{self.read_log()}")
        return re.search(r"(http://\S+?)/#/sign-in/\S+(?=\n)", self.read_log())
