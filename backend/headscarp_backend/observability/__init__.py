"""Structured logging, Prometheus metrics and the health check."""
