"""Backups and restores, against real databases."""

import errno
import gzip
import hashlib
import json
import os
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import psycopg
import pytest

from harness.server import HEADSCARP_COMMAND, wait_until
from headscarp.errors import HeadscarpError
from headscarp_backend.cli.account_admin import open_account_admin
from headscarp_backend.features.accounts.credentials import suspend_credentials
from headscarp_backend.settings import Settings
from headscarp_backend.storage.database import create_database_engine
from headscarp_backend.storage.migrations import list_revisions, migrate_database
from headscarp_backend.storage.orm import CredentialRecord
from headscarp_backend.supervisor.backup import create_backup, restore_backup
from headscarp_backend.supervisor.data_directory import open_temporary_session

STORED_PROJECT = json.loads(gzip.decompress((Path(__file__).parent / "stored/0001.json.gz").read_bytes()))


def make_settings(url):
    return Settings(database_url=url)


def apply_migrations(url, revision="head"):
    migrate_database(engine := create_database_engine(url), revision)
    engine.dispose()
    return url


def fetch_rows(url, statement):
    with psycopg.connect(url) as database:
        return database.execute(statement).fetchall()


def snapshot_database(url):
    """Return a hash of every row, with the constraints, triggers and sequence values."""
    tables = fetch_rows(
        url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename != 'spatial_ref_sys'"
    )
    queries = [f"SELECT '{name}', md5(t::text) FROM {name} t" for (name,) in tables]
    queries += ["SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint", "SELECT tgname, '' FROM pg_trigger"]
    queries[-1] += " WHERE NOT tgisinternal"
    queries += ["SELECT sequencename, coalesce(last_value, 0)::text FROM pg_sequences"]
    return sorted(fetch_rows(url, " UNION ALL ".join(queries)))


def read_archive(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_archive(path, contents_by_name):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, data in contents_by_name.items():
            archive.writestr(name, data)
    return path


def get_error_code(action, *arguments):
    with pytest.raises(HeadscarpError) as raised:
        action(*arguments)
    return raised.value.code


@pytest.fixture(scope="module")
def first_schema_backup(create_database, tmp_path_factory):
    """Write the stored project of schema 0001 in the documented backup format, without using Headscarp's writer."""
    column_query = "SELECT table_name, column_name FROM information_schema.columns ORDER BY ordinal_position"
    columns = fetch_rows(apply_migrations(create_database(), "0001"), column_query)
    rows_by_table = {"milestones": "", "credentials": ""} | STORED_PROJECT["rows"]
    manifest = {"format": "headscarp backup", "revision": "0001", "release": "0.1.0", "created_at": "2026-01-02T03:04Z"}
    manifest["sequences"] = {"uploads_sequence_seq": 70}
    manifest["tables"] = {
        name: {"columns": [column for table, column in columns if table == name], "rows": text.count("\n")}
        for name, text in rows_by_table.items()
    }
    tables = {f"tables/{name}.tsv": text for name, text in rows_by_table.items()}
    return write_archive(
        tmp_path_factory.mktemp("first") / "first.zip", {"manifest.json": json.dumps(manifest), **tables}
    )


@pytest.fixture(scope="module")
def populated_url(create_database, first_schema_backup):
    restore_backup(make_settings(url := apply_migrations(create_database())), first_schema_backup)
    return url


@pytest.fixture(scope="module")
def backup_path(populated_url, tmp_path_factory):
    create_backup(make_settings(populated_url), path := tmp_path_factory.mktemp("backup") / "backup.zip")
    return path


def test_first_schema_backup_is_migrated_with_its_maps(populated_url):
    map_query = (
        "SELECT map_id::text, string_agg(data, '' ORDER BY number) FROM files JOIN file_pieces ON file_id = files.id"
    )
    stored_maps = fetch_rows(populated_url, f"{map_query} WHERE name = 'susceptibility.tif' GROUP BY map_id")
    assert {run: hashlib.sha256(data).hexdigest() for run, data in stored_maps} == STORED_PROJECT["maps"]
    assert fetch_rows(populated_url, "SELECT version_num FROM alembic_version") == [(list_revisions()[-1],)]
    assert fetch_rows(populated_url, "SELECT role FROM members") == [("owner",)]
    assert fetch_rows(populated_url, "SELECT last_value FROM uploads_sequence_seq") == [(70,)]


def test_backup_is_a_consistent_snapshot_and_ignores_server_settings_and_foreign_tables(
    create_database, backup_path, tmp_path
):
    source, target = create_database(), create_database()
    with psycopg.connect(source, autocommit=True) as database:
        database.execute("CREATE TABLE parcels AS SELECT 1 AS id")
        restore_backup(make_settings(source), backup_path)
        database.execute("UPDATE features SET feature_values[1] = pi() / 7, days[1] = '2020-03-04'")
        database.execute("UPDATE projects SET name = %s", ["a\ttab, a\nline, \\. \\N and 滑坡"])
        before = snapshot_database(source)
    nonstandard_url = f"{source} options='-c extra_float_digits=-3 -c DateStyle=SQL,DMY' client_encoding=LATIN1"
    with ThreadPoolExecutor() as pool, psycopg.connect(source) as writer:
        writer.execute("LOCK layers")
        running_backup = pool.submit(create_backup, make_settings(nonstandard_url), tmp_path / "live.zip")
        wait_until(
            lambda: fetch_rows(source, "SELECT 1 FROM pg_locks WHERE NOT granted") or running_backup.done(),
            "the backup",
        )
        assert not (tmp_path / "live.zip").exists()
        # A migration that has nothing to do must not wait for the backup.
        apply_migrations(source)
        writer.execute("DELETE FROM projects")
    running_backup.result()
    restore_backup(make_settings(target), tmp_path / "live.zip", keep_keys=True)
    assert snapshot_database(target) == [row for row in before if not row[0].startswith("parcels")]
    assert fetch_rows(source, "SELECT id FROM parcels") == [(1,)]


def test_failed_backup_overwrites_nothing_and_leaves_no_file(populated_url, tmp_path, monkeypatch):
    def raise_disk_full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (existing_path := tmp_path / "earlier.zip").write_text("earlier")
    assert get_error_code(create_backup, make_settings(populated_url), existing_path) == "backup_exists"
    assert (
        get_error_code(create_backup, Settings(data_dir=tmp_path / "typo", database_url=None), tmp_path / "a")
        == "no_installation"
    )
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(OSError, match="No space"):
        create_backup(make_settings(populated_url), tmp_path / "full.zip")
    monkeypatch.setattr(os, "fsync", lambda _: (tmp_path / "taken.zip").write_text("meanwhile"))
    with pytest.raises(FileExistsError):
        create_backup(make_settings(populated_url), tmp_path / "taken.zip")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "earlier.zip": "earlier",
        "taken.zip": "meanwhile",
    }


def test_interrupted_backup_reports_the_signal_and_leaves_no_file_or_query(populated_url, tmp_path):
    blocked_query = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
    command = [*HEADSCARP_COMMAND, "backup", tmp_path / "a.zip"]
    environment = os.environ | {"HEADSCARP_DATABASE_URL": populated_url}
    with psycopg.connect(populated_url) as database:
        database.execute("LOCK layers")
        running_backup = subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)
        wait_until(lambda: fetch_rows(populated_url, blocked_query), "the backup")
        running_backup.terminate()
        assert running_backup.communicate(timeout=60)[1] == "headscarp: It was stopped before it had finished.\n"
        assert (running_backup.returncode, list(tmp_path.iterdir()), fetch_rows(populated_url, blocked_query)) == (
            1,
            [],
            [],
        )


def test_restore_into_nonempty_database_is_rejected(populated_url, backup_path):
    before = snapshot_database(populated_url)
    assert get_error_code(restore_backup, make_settings(populated_url), backup_path) == "not_empty"
    assert snapshot_database(populated_url) == before


def test_corrupt_or_truncated_archive_is_rejected_before_the_database_is_checked(populated_url, backup_path, tmp_path):
    data = backup_path.read_bytes()
    rng = random.Random(0)
    path = tmp_path / "damaged.zip"
    original_members = read_archive(backup_path)
    for _ in range(150):
        # About half of the offsets are in the ZIP's central directory, at the end of the file.
        offset = rng.randrange(rng.choice([0, len(data) - 1200]), len(data))
        corrupted = data[:offset] + bytes([data[offset] ^ 1 << rng.randrange(8)]) + data[offset + 1 :]
        path.write_bytes(rng.choice([corrupted, corrupted, data[:offset]]))
        if (code := get_error_code(restore_backup, make_settings(populated_url), path)) != "damaged_backup":
            assert (code, read_archive(path)) == ("not_empty", original_members)


def test_failed_restore_leaves_the_database_unchanged(create_database, backup_path, tmp_path):
    url, original_members = apply_migrations(create_database()), read_archive(backup_path)
    before, manifest = snapshot_database(url), json.loads(original_members["manifest.json"])

    def restore_modified_backup(**changes):
        return get_error_code(
            restore_backup, make_settings(url), write_archive(tmp_path / "changed.zip", original_members | changes)
        )

    assert (
        restore_modified_backup(**{"manifest.json": json.dumps(manifest | {"revision": "9999", "tables": None})})
        == "newer_schema"
    )
    assert restore_modified_backup(**{"tables/users.tsv": ""}) == "damaged_backup"
    manifest["tables"]["users"]["rows"] = 0
    assert (
        restore_modified_backup(**{"tables/users.tsv": "", "manifest.json": json.dumps(manifest)}) == "damaged_backup"
    )
    assert snapshot_database(url) == before


def test_restore_keeps_keys_but_suspends_them_and_revokes_logins(create_database, backup_path, tmp_path):
    source, target = create_database(), create_database()
    restore_backup(make_settings(source), backup_path)
    with psycopg.connect(source) as database:
        database.execute("DELETE FROM credentials")
        database.execute(
            "INSERT INTO credentials (token_hash, kind, user_id) SELECT kind, kind, (SELECT id FROM users LIMIT 1) "
            "FROM unnest(ARRAY['key', 'map', 'login', 'link']) AS kind"
        )
    create_backup(make_settings(source), tmp_path / "keys.zip")
    assert restore_backup(make_settings(target), tmp_path / "keys.zip")[1] == 2
    assert fetch_rows(target, "SELECT kind, is_suspended FROM credentials ORDER BY 1") == [("key", True), ("map", True)]


def test_resuming_restored_keys_leaves_those_that_have_another_cause_of_suspension(
    create_database, backup_path, tmp_path
):
    source, target = create_database(), create_database()
    restore_backup(make_settings(source), backup_path)
    with psycopg.connect(source) as database:
        database.execute("DELETE FROM credentials")
        database.execute(
            "INSERT INTO credentials (token_hash, kind, user_id, is_suspended) "
            "SELECT name, 'key', (SELECT id FROM users LIMIT 1), name = 'before' "
            "FROM unnest(ARRAY['before', 'after', 'never']) AS name"
        )
    create_backup(make_settings(source), tmp_path / "keys.zip")
    restore_backup(settings := make_settings(target), tmp_path / "keys.zip")
    with open_temporary_session(settings) as session:
        suspend_credentials(session, CredentialRecord.token_hash == "after")
    with open_account_admin(settings) as admin:
        admin.resume_restored_keys()
    assert fetch_rows(target, "SELECT token_hash FROM credentials WHERE NOT is_suspended") == [("never",)]


def test_studies_of_release_0_3_0_keep_their_terrain_derivation(create_database):
    url = create_database()
    restore_backup(make_settings(url), Path(__file__).parents[1] / "releases" / "0.3.0" / "backup.zip")
    settings = fetch_rows(
        url, "SELECT settings -> 'terrain' FROM studies UNION SELECT settings -> 'terrain' FROM scenarios"
    )
    assert {(terrain["infer_inflow"], terrain["reflect_edges"]) for (terrain,) in settings} == {(False, False)}


def test_backup_restores_scorings_public_layers_and_identities_but_no_unfinished_uploads(
    create_database, backup_path, tmp_path
):
    source, target = create_database(), create_database()
    restore_backup(make_settings(source), backup_path)
    with psycopg.connect(source) as database:
        for statement in (
            "INSERT INTO public_layer_versions SELECT id FROM layer_versions",
            "INSERT INTO scorings (id, project_id, map_id, result) SELECT id, project_id, id, '{}' FROM maps",
            "UPDATE users SET oidc_identity = 'https://provider.example ' || id",
            "INSERT INTO resumable_uploads SELECT id, id, now(), owner_id, 'dem.tif', '', 9, 3, now() FROM projects",
            "INSERT INTO resumable_upload_chunks SELECT id, 0, decode('00ff0a', 'hex') FROM resumable_uploads",
        ):
            assert database.execute(statement).rowcount
    create_backup(make_settings(source), tmp_path / "full.zip")
    restore_backup(make_settings(target), tmp_path / "full.zip", keep_keys=True)
    with psycopg.connect(source) as database:
        database.execute("DELETE FROM resumable_uploads")
    assert snapshot_database(target) == snapshot_database(source)
