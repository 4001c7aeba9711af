"""The REST API, the storage layer and the `headscarp` command."""
