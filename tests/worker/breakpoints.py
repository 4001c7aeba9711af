"""Pause a real process at an exact point of its work, or raise an error there, with triggers in its database."""

import itertools
import time
from contextlib import suppress

from sqlalchemy.exc import OperationalError

from harness.server import wait_until
from tests.support.projects import execute_sql

# Each inserted row is an event, such as "tile 2", "file map.tif", "tasks twi" or "checkpoint index 3". `event_log` has
# those that were committed. A pause in this loop survives a restart of the database, which a lock would not.
_TRIGGERS = """
CREATE TABLE breakpoints (id INTEGER, event TEXT, error TEXT, job_id UUID);
CREATE TABLE event_log (id SERIAL, event TEXT, job_id UUID, label TEXT DEFAULT current_setting('application_name'));
CREATE FUNCTION record_event() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE event_name TEXT; job UUID; breakpoint breakpoints;
BEGIN
    IF TG_TABLE_NAME = 'raster_tiles' THEN event_name = 'tile ' || NEW.block;
    ELSIF TG_TABLE_NAME = 'file_pieces' THEN event_name = 'file ' || (SELECT name FROM files WHERE id = NEW.file_id);
    ELSIF TG_TABLE_NAME = 'tasks' THEN event_name = 'tasks ' || NEW.stage;
    ELSE event_name = 'checkpoint ' || substring(NEW.name FROM '\\w+ \\d+$'); job = NEW.job_id;
    END IF;
    LOOP
        SELECT * INTO breakpoint FROM breakpoints WHERE event_name LIKE event AND (job_id IS NULL OR job_id = job);
        EXIT WHEN NOT FOUND;
        IF breakpoint.error IS NOT NULL THEN RAISE 'An injected error' USING ERRCODE = breakpoint.error; END IF;
        PERFORM pg_advisory_xact_lock_shared(breakpoint.id), pg_sleep(0.05);
    END LOOP;
    INSERT INTO event_log (event, job_id) VALUES (event_name, job);
    RETURN NEW;
END $$;
CREATE TRIGGER breakpoint BEFORE INSERT ON raster_tiles FOR EACH ROW EXECUTE FUNCTION record_event();
CREATE TRIGGER breakpoint BEFORE INSERT ON file_pieces FOR EACH ROW EXECUTE FUNCTION record_event();
CREATE TRIGGER breakpoint BEFORE INSERT ON tasks FOR EACH ROW EXECUTE FUNCTION record_event();
CREATE TRIGGER breakpoint BEFORE INSERT ON checkpoints FOR EACH ROW EXECUTE FUNCTION record_event();
"""
# A job's owner labels its transactions, and a worker that runs one of its tasks does not.
_PAUSED_CONNECTIONS = """
SELECT pid FROM pg_locks JOIN breakpoints ON objid = id JOIN pg_stat_activity USING (pid)
WHERE locktype = 'advisory' AND event = :event AND (application_name <> '' OR NOT :owner_only)
"""
UPLOADING = "file ndvi.tif"
IMPORTING = "tile 2"
TRAINING = "checkpoint models 2"
PREDICTING = "checkpoint index 3"
STORING_ANY_FILE = "file %"
STORING = "file susceptibility.tif"
# These are the checkpoints of a run with five scored folds and six blocks.
ALL_CHECKPOINTS = [f"checkpoint {stage} {index}" for stage in ("models", "index") for index in range(6)]


class Breakpoints:
    def __init__(self, resources):
        self._installation = resources
        self._ids = itertools.count(1)
        execute_sql(resources, _TRIGGERS)

    def add_events(self, *events, error=None):
        """Pause every process that reaches one of `events`, or raise the PostgreSQL condition `error` in it."""
        for event in events:
            statement = "INSERT INTO breakpoints VALUES (:id, :event, :error)"
            self._execute_with_retry(statement, id=next(self._ids), event=event, error=error)

    def restrict_to_job(self, job_id):
        """Let the checkpoints of other jobs pass the current breakpoints."""
        self._execute_with_retry("UPDATE breakpoints SET job_id = :id", id=job_id)

    def remove_events(self, pattern="%"):
        self._execute_with_retry("DELETE FROM breakpoints WHERE event LIKE :pattern", pattern=pattern)

    def wait_until_reached(self, event, count=1, excluded_pids=(), owner_only=False):
        """Wait until `count` connections are paused at `event`, and return their backend process ids."""

        def find_paused_pids():
            time.sleep(0.05)
            rows = self._execute_with_retry(_PAUSED_CONNECTIONS, event=event, owner_only=owner_only)
            pids = {pid for (pid,) in rows} - set(excluded_pids)
            return len(pids) >= count and pids

        return wait_until(find_paused_pids, event)

    def list_checkpoints(self, *job_ids):
        """Return the job id and the event of each checkpoint that `job_ids` have saved, in order."""
        statement = "SELECT job_id::text, event FROM event_log WHERE job_id::text = ANY(:ids) ORDER BY id"
        return self._execute_with_retry(statement, ids=list(job_ids))

    def list_saved_items(self, job_id, *, by_owner):
        """Return the items, such as "index 3", that the owner of `job_id` has saved, or that its peers have."""
        statement = "SELECT event FROM event_log WHERE job_id = :id AND (label <> '') = :by_owner ORDER BY id"
        rows = self._execute_with_retry(statement, id=job_id, by_owner=by_owner)
        return [event.removeprefix("checkpoint ") for (event,) in rows]

    def _execute_with_retry(self, statement, **values):
        def try_statement():
            with suppress(OperationalError):
                return [execute_sql(self._installation, statement, **values)]

        return wait_until(try_statement, "the database")[0]
