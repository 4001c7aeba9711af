"""Catalogue queries that describe Headscarp's tables at any schema revision, and ignore other tables."""

from collections.abc import Iterable
from typing import Any

from psycopg import Cursor
from psycopg.sql import SQL, Composed, Identifier
from sqlalchemy import Connection

from headscarp_backend.storage.orm import BaseRecord

_COLUMNS_SQL = """
SELECT relname, array_agg(attname::text ORDER BY attnum) FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
WHERE relname = ANY(%s) AND pg_table_is_visible(pg_class.oid) AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
GROUP BY relname ORDER BY relname
"""
_SEQUENCES_SQL = """
SELECT relname, pg_sequence_last_value(objid) FROM pg_depend JOIN pg_class ON pg_class.oid = objid
WHERE relkind = 'S' AND classid = 'pg_class'::regclass AND refobjid = ANY(%s::text[]::regclass[])
"""
_FOREIGN_KEYS_SQL = """
SELECT relname, conname, pg_get_constraintdef(pg_constraint.oid) FROM pg_constraint
JOIN pg_class ON pg_class.oid = conrelid WHERE contype = 'f' AND conrelid = ANY(%s::text[]::regclass[])
"""
_TRIGGER_FUNCTIONS_SQL = """
SELECT DISTINCT tgfoid::regprocedure::text FROM pg_trigger
WHERE NOT tgisinternal AND tgrelid = ANY(%s::text[]::regclass[])
"""
# These override any server settings that would change the text format of values or time out a long COPY.
_COPY_SETTINGS_SQL = """
SET LOCAL client_encoding = 'UTF8'; SET LOCAL DateStyle = 'ISO'; SET LOCAL IntervalStyle = 'postgres';
SET LOCAL TimeZone = 'UTC'; SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = 'hex';
SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0
"""


def open_copy_cursor(connection: Connection) -> Cursor[Any]:
    """Open a psycopg cursor in the transaction of `connection`, with the settings that a portable COPY needs."""
    connection.exec_driver_sql(_COPY_SETTINGS_SQL)
    assert connection.connection.driver_connection
    return connection.connection.driver_connection.cursor()


def get_table_columns(cursor: Cursor[Any]) -> dict[str, list[str]]:
    """Return the names of the stored columns of each of Headscarp's tables that exists, by table name."""
    return dict(cursor.execute(_COLUMNS_SQL, [list(BaseRecord.metadata.tables)]).fetchall())


def get_sequence_values(cursor: Cursor[Any], tables: Iterable[str]) -> dict[str, int | None]:
    """Return the last value of each sequence that belongs to `tables`, or None for an unused sequence."""
    return dict(cursor.execute(_SEQUENCES_SQL, [list(tables)]).fetchall())


def get_foreign_keys(cursor: Cursor[Any], tables: Iterable[str]) -> list[tuple[Identifier, Identifier, SQL]]:
    """Return the table, the constraint name and the definition of each foreign key of `tables`."""
    rows = cursor.execute(_FOREIGN_KEYS_SQL, [list(tables)]).fetchall()
    return [(Identifier(table), Identifier(name), SQL(definition)) for table, name, definition in rows]


def get_trigger_functions(cursor: Cursor[Any], tables: Iterable[str]) -> list[SQL]:
    """Return the signatures of the functions that the triggers on `tables` call."""
    return [SQL(signature) for (signature,) in cursor.execute(_TRIGGER_FUNCTIONS_SQL, [list(tables)])]


def join_identifiers(names: Iterable[str]) -> Composed:
    """Quote `names` as a comma-separated list of SQL identifiers."""
    return SQL(", ").join(map(Identifier, names))
