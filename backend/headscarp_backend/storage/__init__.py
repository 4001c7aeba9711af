"""Persistence in PostgreSQL with PostGIS, the only durable store, and each host's disposable disk cache."""
