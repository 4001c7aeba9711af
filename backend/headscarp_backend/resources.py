"""The connections of one process: the database, the broker and the host's disk cache."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.orm import Session

from headscarp_backend.broker import Broker
from headscarp_backend.errors import UnavailableError
from headscarp_backend.settings import Settings
from headscarp_backend.storage.cache import DiskCache
from headscarp_backend.storage.database import create_database_engine, retry_on_transient_error

PENDING_JOBS_KEY = "new_jobs"


class Resources:
    """The database engine, the broker and the disk cache that `settings` describes."""

    def __init__(self, settings: Settings) -> None:
        if not settings.database_url or not settings.redis_url:
            raise UnavailableError("not_configured", "Set HEADSCARP_DATABASE_URL and HEADSCARP_REDIS_URL.")
        self.settings = settings
        self.engine = create_database_engine(settings.database_url)
        self._autocommit_engine = self.engine.execution_options(isolation_level="AUTOCOMMIT")
        self.broker = Broker(settings.redis_url)
        self.cache = DiskCache(settings.data_dir / "cache", settings.cache_gb * 2**30)

    def wait_for_database(self) -> None:
        """Block until the database accepts connections."""
        retry_on_transient_error(lambda: self.engine.connect().close())

    @contextmanager
    def begin_transaction(self, *, autocommit: bool = False) -> Iterator[Session]:
        """Yield a session, commit it, and only then send the jobs that were queued in it. Services never commit.

        With `autocommit`, each statement commits by itself, so a process that freezes between two holds no lock.
        """
        with Session(self._autocommit_engine if autocommit else self.engine, expire_on_commit=False) as session:
            yield session
            session.commit()
            for job_id, kind in session.info.get(PENDING_JOBS_KEY, ()):
                if not self.broker.send_job(job_id, kind):
                    break
