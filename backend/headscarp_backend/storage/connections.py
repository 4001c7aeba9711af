"""Open PostgreSQL connections that detect a dead or frozen server, and refuse a pooler that shares sessions."""

import select
import time
from collections.abc import Generator
from functools import cache
from typing import Any

import psycopg
from psycopg.conninfo import make_conninfo
from psycopg.errors import ConnectionTimeout
from psycopg.pq import TransactionStatus

from headscarp_backend.errors import UnavailableError

CONNECT_TIMEOUT_SECONDS = 10
PROBE_AFTER_SECONDS = 5
_TRUSTED_IDLE_SECONDS = 0.5
# Client and server each detect a dead peer after 30 seconds. The operating system's default is two hours.
_KEEPALIVE_OPTIONS = {"keepalives_idle": 15, "keepalives_interval": 5, "keepalives_count": 3}
_SET_SERVER_KEEPALIVES_SQL = "; ".join(f"SET tcp_{name} = {value}" for name, value in _KEEPALIVE_OPTIONS.items())


class MonitoredConnection(psycopg.Connection[Any]):
    """A connection whose statements fail if the server stops responding.

    The kernel of a frozen server still answers keepalives, and a statement may rightly take hours. So after
    `PROBE_AFTER_SECONDS` without a response, a second connection finds out whether the server is alive.
    """

    probe_conninfo = ""
    _last_response_time = 0.0

    def may_be_disconnected(self) -> bool:
        """Return True if this idle connection has not been used lately, or has unread input such as a disconnection."""
        if self.closed or time.monotonic() - self._last_response_time > _TRUSTED_IDLE_SECONDS:
            return True
        poller = select.poll()
        poller.register(self.pgconn.socket, select.POLLIN)
        return bool(poller.poll(0))

    def wait(self, gen: Generator[Any, Any, Any], *arguments: Any, **options: Any) -> Any:
        return super().wait(self._monitor_operation(gen), *arguments, **options)

    def _monitor_operation(self, operation: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        try:
            awaited_events = next(operation)
            silent_since = time.monotonic()
            while True:
                # psycopg sends no events when its polling interval has passed.
                if events := (yield awaited_events):
                    silent_since = time.monotonic()
                elif time.monotonic() - silent_since > PROBE_AFTER_SECONDS:
                    self._check_server_responds()
                    silent_since = time.monotonic()
                awaited_events = operation.send(events)
        except StopIteration as stop:
            self._last_response_time = time.monotonic()
            return stop.value

    def _check_server_responds(self) -> None:
        # A connection that is only waiting for notifications expects no response.
        if self.pgconn.transaction_status != TransactionStatus.ACTIVE:
            return
        try:
            psycopg.connect(self.probe_conninfo).close()
        except ConnectionTimeout:
            self.pgconn.finish()
            raise psycopg.OperationalError("The database server has stopped responding.") from None
        except psycopg.OperationalError:
            # A refusal, such as for too many connections, is a response.
            return


def open_connection(url: str) -> psycopg.Connection[Any]:
    """Connect to `url`. Raise `UnavailableError` if it is a pooler in transaction or statement mode."""
    conninfo = make_conninfo(url, connect_timeout=CONNECT_TIMEOUT_SECONDS, **_KEEPALIVE_OPTIONS)
    connection = MonitoredConnection.connect(conninfo, autocommit=True)
    connection.probe_conninfo = conninfo
    try:
        # A pooler makes up the process id that it reports to its client.
        if _get_backend_pid(connection) != connection.info.backend_pid:
            _check_session_pooling(conninfo)
        connection.execute(_SET_SERVER_KEEPALIVES_SQL)
    except BaseException:
        connection.close()
        raise
    connection.autocommit = False
    return connection


@cache
def _check_session_pooling(conninfo: str) -> None:
    """Raise `UnavailableError` unless each of two client connections keeps a server process of its own."""
    with psycopg.connect(conninfo, autocommit=True) as first, psycopg.connect(conninfo, autocommit=True) as second:
        pids = [_get_backend_pid(connection) for connection in (first, first, second, second, first)]
    if not pids[0] == pids[1] == pids[4] != pids[2] == pids[3]:
        raise UnavailableError(
            "transaction_pooling",
            "HEADSCARP_DATABASE_URL names a connection pooler, such as PgBouncer, in transaction or statement mode. "
            "Headscarp uses LISTEN, advisory locks and prepared statements, which need a session of their own. "
            "Set pool_mode = session for its database, or connect to PostgreSQL directly.",
        )


def _get_backend_pid(connection: psycopg.Connection[Any]) -> int:
    ((pid,),) = connection.execute("SELECT pg_backend_pid()")
    return int(pid)
