"""Entry point of `python -m headscarp_backend`."""

from headscarp_backend.cli.main import main

main()
