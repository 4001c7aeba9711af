"""Stateless routes that let the page reuse the server's logic: file grouping, AHP weights, coordinates and CSV."""
