"""The backup archive: one ZIP file with all durable data, which every later release can restore."""
