"""`headscarp serve`, which runs the embedded servers, the workers and the API, and the API's listening socket."""

import hashlib
import logging
import socket
import sys
import time
from contextlib import ExitStack
from functools import partial

from redis import RedisError

from headscarp_backend import broker, jobs
from headscarp_backend.errors import UnavailableError
from headscarp_backend.features.accounts.credentials import (
    build_sign_in_link,
    ensure_default_administrator,
    issue_token,
)
from headscarp_backend.resources import Resources
from headscarp_backend.settings import Settings
from headscarp_backend.storage.migrations import migrate_database
from headscarp_backend.supervisor.data_directory import (
    configure_numba_cache,
    lock_data_directory,
    reset_scratch_directory,
)
from headscarp_backend.supervisor.embedded_servers import run_embedded_servers
from headscarp_backend.supervisor.signals import exit_on_stop_signal
from headscarp_backend.supervisor.workers import DEFAULT_WORKER_QUEUES, create_python_process, run_workers
lazy from headscarp_backend.supervisor.demo import create_demo_project, is_demo_pending

logger = logging.getLogger(__name__)


def run_server(settings: Settings, host: str, port: int, *, demo: bool) -> None:
    """Run every service with the API on `host` and `port`, until a stop signal arrives.

    If `demo` is True, the demo project is created on the first start.
    """
    if sys.stderr.isatty() and not settings.log_level:
        settings = silence_routine_logs(settings)
    with exit_on_stop_signal(), lock_data_directory(settings), ExitStack() as stack:
        listener = stack.enter_context(bind_socket(host, port))
        address = get_socket_url(listener)
        (settings.data_dir / "address").write_text(address)
        reset_scratch_directory(settings.data_dir)
        configure_numba_cache(settings)
        settings, supervisor = stack.enter_context(run_embedded_servers(settings))
        resources = Resources(settings)
        stack.callback(resources.engine.dispose)
        migrate_database(resources.engine)
        # Worker names are stable across restarts, so each worker can immediately release its predecessor's jobs.
        name_prefix = hashlib.sha256(bytes(settings.data_dir)).hexdigest()[:8]
        pool = stack.enter_context(run_workers(resources, supervisor, DEFAULT_WORKER_QUEUES, name_prefix))
        api_process = create_python_process("The API", settings, "headscarp_backend.app", str(listener.fileno()))
        api_process.inherited_fds = [listener.fileno()]
        supervisor.start_process(api_process)
        stack.callback(supervisor.stop_processes, [api_process])
        if demo and is_demo_pending(resources):
            logger.info("Making the demo project's map (on the first start only)…")
            create_demo_project(
                resources, partial(supervisor.wait_until, description="The demo", timeout_seconds=float("inf"))
            )
        supervisor.wait_until(partial(_is_ready, resources, listener), "Headscarp")
        print(_create_greeting(resources, settings.public_url or address), flush=True)
        while True:
            supervisor.restart_exited_processes()
            pool.adjust_standby_workers()
            time.sleep(0.2)


def _create_greeting(resources: Resources, address: str) -> str:
    # Standard output that is not a terminal is usually a log, which people other than the administrator read.
    if not (sys.stdout.isatty() or resources.settings.print_link):
        return f"Headscarp is running at {address}. `headscarp link` prints a sign-in link."
    with resources.begin_transaction() as session:
        link = build_sign_in_link(address, issue_token(session, ensure_default_administrator(session), "link"))
    return f"Headscarp is running. Ctrl-C stops it. Sign in with this link, which works once:\n\n  {link}\n"


def silence_routine_logs(settings: Settings) -> Settings:
    """Limit the logs to this process's start-up messages and to warnings, and return `settings` for child processes."""
    # This process queues the demo project's jobs itself.
    for module in (broker, jobs):
        logging.getLogger(module.__name__).setLevel(logging.WARNING)
    return settings.model_copy(update={"log_level": "warning"})


def bind_socket(host: str, port: int) -> socket.socket:
    """Return a socket that is bound to `host` and `port`, on which the API will listen.

    Binding before anything else starts makes a busy port fail immediately.
    """
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise UnavailableError(
            "cannot_listen", f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port."
        ) from None
    return listener


def get_socket_url(listener: socket.socket) -> str:
    """Return the HTTP URL of `listener`, with a wildcard address replaced by loopback."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _is_ready(resources: Resources, listener: socket.socket) -> bool:
    try:
        socket.create_connection(listener.getsockname()[:2], timeout=1).close()
        return resources.broker.has_workers()
    except OSError:
        return False
    except RedisError as error:
        raise UnavailableError("broker_unavailable", f"Redis is not answering: {error}") from None
