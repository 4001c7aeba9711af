"""Release a read-only request's database connection before slow work."""

from sqlalchemy.orm import Session

_READ_ONLY_KEY = "is_read_only"


def mark_read_only(session: Session) -> None:
    """Declare that `session` never writes, so that committing it early changes nothing."""
    session.info[_READ_ONLY_KEY] = True


def release_if_read_only(session: Session) -> None:
    """Return the connection of a read-only `session` to the pool, which also frees its request's concurrency slot.

    All the tile requests of a map can be waiting for one cache entry, and must not block other requests meanwhile.
    The session stays usable. A session that may write is left as it is.
    """
    if session.info.get(_READ_ONLY_KEY):
        session.commit()
