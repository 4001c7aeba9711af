"""Queued work. PostgreSQL owns a job's state, and the broker carries only its id."""
