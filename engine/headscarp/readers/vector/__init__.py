"""Readers for vector files, and the interpretation of their records as labels, dates, values and zones."""
