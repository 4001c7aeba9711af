"""How a worker runs jobs and tasks: leases, checkpoints, retries, priority and warm-up."""
