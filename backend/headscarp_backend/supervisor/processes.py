"""Child processes that are restarted when they exit, and that do not outlive their parent."""

import ctypes
import json
import logging
import os
import pwd
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from headscarp_backend.errors import UnavailableError

logger = logging.getLogger(__name__)

_PR_SET_PDEATHSIG = 1
_STOP_TIMEOUT_SECONDS = 8
_READY_TIMEOUT_SECONDS = 300
_MAX_STARTUP_RESTARTS = 8


@dataclass
class ChildProcess:
    """A command and the options with which it is started and restarted."""

    name: str
    command: Sequence[str | Path]
    working_directory: Path
    stop_signal: signal.Signals = signal.SIGTERM
    environment: Mapping[str, str] = field(default_factory=dict)
    run_as_user: pwd.struct_passwd | None = None
    """The account to run the process as, or None for the current user."""
    log_path: Path | None = None
    inherited_fds: Sequence[int] = ()
    before_start: Callable[[], object] | None = None
    restart_count: int = 0

    def start_process(self) -> None:
        """Call `before_start`, then start the command with its output in `log_path` or on standard error."""
        if self.before_start:
            self.before_start()
        # On Linux, the kernel sends `stop_signal` to the child if this process dies.
        prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None
        with self.log_path.open("ab") if self.log_path else nullcontext(sys.stderr) as output:
            self.process = subprocess.Popen(
                self.command,
                cwd=self.working_directory,
                env={**os.environ, **self.environment},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=self.inherited_fds,
                user=self.run_as_user.pw_uid if self.run_as_user else None,
                group=self.run_as_user.pw_gid if self.run_as_user else None,
                extra_groups=[] if self.run_as_user else None,
                # In its own session the child does not receive Ctrl-C, so the parent can stop its children in order.
                start_new_session=True,
                preexec_fn=(lambda: prctl(_PR_SET_PDEATHSIG, self.stop_signal)) if prctl else None,
            )
        self.started_at = time.monotonic()

    def stop_process(self) -> None:
        """Send `stop_signal` and wait for the process to exit, killing it after a timeout."""
        self.process.send_signal(self.stop_signal)
        try:
            self.process.wait(_STOP_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    def create_start_error(self) -> UnavailableError:
        """Create the error for a failed start, quoting the last lines of the log."""
        log_tail = "\n".join(self.log_path.read_text(errors="replace").splitlines()[-10:]) if self.log_path else ""
        return UnavailableError("start_failed", f"{self.name} failed to start.\n{log_tail}".strip())


class ProcessSupervisor:
    """Starts, restarts and stops child processes.

    Their PIDs are saved in `state_path`, so that the next supervisor can stop any that outlived a killed parent.
    """

    def __init__(self, state_path: Path) -> None:
        self._state_path = state_path
        self._children: list[ChildProcess] = []
        self._stop_orphaned_processes()

    def start_process(self, child: ChildProcess) -> None:
        """Start `child` and supervise it."""
        child.start_process()
        self._children.append(child)
        self._save_state()

    def restart_exited_processes(self) -> None:
        """Restart each child that has exited, at most once per second."""
        for child in self._children:
            if child.process.poll() is not None and time.monotonic() - child.started_at > 1:
                fields = {"exit_code": child.process.returncode}
                # A worker exits with 0 to abandon a cancelled job, or to give back its memory.
                level = logging.WARNING if child.process.returncode else logging.INFO
                logger.log(level, "%s stopped, and is being started again.", child.name, extra={"fields": fields})
                # On a full disk, even opening the log can fail. The next call retries.
                with suppress(OSError):
                    child.start_process()
                child.restart_count += 1
                self._save_state()

    def wait_until(
        self, is_ready: Callable[[], bool], description: str, timeout_seconds: float = _READY_TIMEOUT_SECONDS
    ) -> None:
        """Supervise the children during start-up until `is_ready` returns True.

        Raises `UnavailableError` if a child exits repeatedly, or if `description` is not ready within
        `timeout_seconds`.
        """
        deadline = time.monotonic() + timeout_seconds
        while not is_ready():
            if time.monotonic() > deadline:
                raise UnavailableError(
                    "start_failed", f"{description} was not ready after {timeout_seconds:.0f} seconds."
                )
            self.restart_exited_processes()
            for child in self._children:
                if child.restart_count >= _MAX_STARTUP_RESTARTS:
                    raise child.create_start_error()
            time.sleep(0.05)

    def stop_processes(self, children: Sequence[ChildProcess] | None = None) -> None:
        """Stop `children`, or all supervised processes by default, in the reverse of their start order."""
        for child in reversed(self._children.copy()):
            if children is None or child in children:
                child.stop_process()
                self._children.remove(child)
        self._save_state()

    def _save_state(self) -> None:
        running = [child for child in self._children if child.process.poll() is None]
        entries = [
            (child.process.pid, psutil.Process(child.process.pid).create_time(), child.stop_signal) for child in running
        ]
        with suppress(OSError):
            self._state_path.write_text(json.dumps(entries))

    def _stop_orphaned_processes(self) -> None:
        try:
            entries = json.loads(self._state_path.read_text())
        except FileNotFoundError, ValueError:
            return
        for pid, create_time, stop_signal in reversed(entries):
            with suppress(psutil.NoSuchProcess):
                process = psutil.Process(pid)
                # A different creation time means that the PID has been reused.
                if process.create_time() != create_time:
                    continue
                process.send_signal(stop_signal)
                deadline = time.monotonic() + _STOP_TIMEOUT_SECONDS
                # In a container without an init process, an orphan that has exited remains a zombie.
                while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                    time.sleep(0.05)
                process.kill()
