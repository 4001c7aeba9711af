"""Celery tasks that load from the store, call the engine and save."""
