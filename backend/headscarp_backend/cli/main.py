"""The entry point of the `headscarp` command."""

import sys

import typer
from pydantic import ValidationError
lazy import psycopg
lazy from redis import RedisError
lazy from sqlalchemy.exc import DBAPIError

from headscarp.errors import HeadscarpError
from headscarp_backend.cli import accounts, operations, run
from headscarp_backend.observability.logs import configure_logging
from headscarp_backend.settings import Settings

app = typer.Typer(
    help="Landslide susceptibility maps.", no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)
for module in (operations, run, accounts):
    app.add_typer(module.app)


def main() -> None:
    """Run the command line, and report expected errors in one line without a traceback."""
    configure_logging(_load_settings_or_exit())
    try:
        app()
    except (HeadscarpError, OSError) as error:
        sys.exit(f"headscarp: {error}")
    except Exception as error:
        # An `except` clause that named these types would import them for every SystemExit, including that of --help.
        if isinstance(error, DBAPIError | psycopg.Error):
            sys.exit(f"headscarp: The database cannot be used: {getattr(error, 'orig', error)}")
        if isinstance(error, RedisError):
            sys.exit(f"headscarp: Redis cannot be used: {error}")
        raise


def _load_settings_or_exit() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        messages = (f"headscarp: HEADSCARP_{str(issue['loc'][0]).upper()}: {issue['msg']}" for issue in error.errors())
        sys.exit("\n".join(messages).replace("Value error, ", ""))
