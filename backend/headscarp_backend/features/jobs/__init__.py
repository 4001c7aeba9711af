"""Jobs as the REST API serves them: their status, cancellation and result files."""
