"""Connection of `headscarp run` to the server of a local data directory."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
from filelock import FileLock, Timeout
from tenacity import RetryCallState, RetryError, Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from headscarp_backend.client.api import create_http_client
from headscarp_backend.client.terminal import print_status
from headscarp_backend.errors import UnavailableError
from headscarp_backend.features.accounts.credentials import ensure_default_administrator, issue_credential
from headscarp_backend.settings import API_ROOT, Settings
from headscarp_backend.supervisor.data_directory import is_server_running, open_temporary_session
from headscarp_backend.supervisor.processes import ChildProcess

_READY_TIMEOUT_SECONDS = 900
_STOP_TIMEOUT_SECONDS = 30
# The key is revoked on exit. The expiry applies only if the command is killed.
_KEY_LIFETIME_DAYS = 7


@contextmanager
def open_local_client(settings: Settings) -> Iterator[httpx.Client]:
    """Yield a client with a temporary administrator's key for the data directory in `settings`.

    If no server is running there, one is started and is stopped on exit.
    """
    with ExitStack() as stack:
        settings.data_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
        # A command that starts a server also stops it, so it holds this lock to keep other commands from sharing it.
        run_lock = FileLock(settings.data_dir / "run.lock")
        try:
            run_lock.acquire(timeout=1)
        except Timeout:
            print_status("Waiting for another `headscarp run` on this data directory to finish.")
            run_lock.acquire()
        stack.callback(run_lock.release)
        temporary_server = None
        if is_server_running(settings):
            run_lock.release()
        else:
            print_status(f"Starting a server on {settings.data_dir}. The first start takes a few minutes.")
            temporary_server = stack.enter_context(_run_temporary_server(settings))
        address = _wait_until_ready(settings, temporary_server)
        with open_temporary_session(settings) as session:
            credential, key = issue_credential(
                session, ensure_default_administrator(session), "key", _KEY_LIFETIME_DAYS, name="headscarp run"
            )
            key_path = f"/keys/{credential.id}"
        with create_http_client(address, key, trust_env=False) as client:
            try:
                yield client
            finally:
                with suppress(httpx.TransportError):
                    client.delete(key_path, timeout=10)


@contextmanager
def _run_temporary_server(settings: Settings) -> Iterator[ChildProcess]:
    (settings.data_dir / "address").unlink(missing_ok=True)
    command = [sys.executable, "-P", "-m", "headscarp_backend", "serve", "--port", "0", "--no-demo"]
    with tempfile.NamedTemporaryFile() as log_file:
        server = ChildProcess(
            "The server",
            command,
            settings.data_dir,
            environment=settings.to_environment(),
            log_path=Path(log_file.name),
        )
        server.start_process()
        try:
            yield server
        finally:
            server.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                server.process.wait(_STOP_TIMEOUT_SECONDS)
            server.process.kill()


def _wait_until_ready(settings: Settings, temporary_server: ChildProcess | None) -> str:
    """Return the server's address once it is healthy. `temporary_server` is None if another process runs it."""

    def should_stop(state: RetryCallState) -> bool:
        if stop_after_delay(_READY_TIMEOUT_SECONDS)(state):
            return True
        return temporary_server.process.poll() is not None if temporary_server else not is_server_running(settings)

    def check_health() -> str:
        address = (settings.data_dir / "address").read_text()
        httpx.get(f"{address}{API_ROOT}/health", trust_env=False).raise_for_status()
        return address

    retrying = Retrying(
        retry=retry_if_exception_type((FileNotFoundError, httpx.TransportError, httpx.HTTPStatusError)),
        wait=wait_fixed(0.2),
        stop=should_stop,
    )
    try:
        return retrying(check_health)
    except RetryError:
        if temporary_server:
            raise temporary_server.create_start_error() from None
        raise UnavailableError("no_answer", f"The server on {settings.data_dir} is not answering.") from None
