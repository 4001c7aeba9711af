"""Retries after transient database errors, and the replacement of closed connections."""

import errno
import os
import time
from unittest.mock import Mock

import psycopg
import pytest
from sqlalchemy import text

from headscarp_backend.storage.database import create_database_engine, retry_on_transient_error
from tests.support.projects import execute_sql


def test_connection_failure_deadlock_and_full_disk_are_retried(monkeypatch):
    delays = []
    monkeypatch.setattr(time, "sleep", delays.append)
    disk_full = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    action = Mock(side_effect=[psycopg.OperationalError(), psycopg.errors.DeadlockDetected(), disk_full, "result"])
    assert retry_on_transient_error(action) == "result"
    assert delays == [0.5] * 3


def test_permanent_error_is_raised_unchanged():
    with pytest.raises(psycopg.errors.QueryCanceled):
        retry_on_transient_error(Mock(side_effect=[psycopg.errors.QueryCanceled(), "result"]))


def test_interrupt_during_a_transient_error_is_not_retried():
    interrupt = KeyboardInterrupt()
    interrupt.__context__ = psycopg.OperationalError()
    with pytest.raises(KeyboardInterrupt):
        retry_on_transient_error(Mock(side_effect=[interrupt, "result"]))


def test_pooled_connection_that_the_server_has_closed_is_replaced(resources):
    engine = create_database_engine(resources.settings.database_url)

    def get_backend_pid():
        with engine.connect() as connection:
            return connection.scalar(text("SELECT pg_backend_pid()"))

    pid = get_backend_pid()
    assert get_backend_pid() == pid
    execute_sql(resources, "SELECT pg_terminate_backend(:pid, 5000)", pid=pid)
    assert get_backend_pid() != pid
    engine.dispose()
