"""The thread pool, and the interface through which a run executes its resumable stages."""
