"""The embedded PostGIS and Redis servers, which listen only on Unix sockets in a private directory."""

import os
import pwd
import shutil
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg

from headscarp_backend.settings import Settings
from headscarp_backend.storage.conda_packages import ensure_server_binaries
from headscarp_backend.supervisor.processes import ChildProcess, ProcessSupervisor

DISK_RESERVE_BYTES = 48 * 2**20


_POSTGRES_SETTINGS = {
    "listen_addresses": "",
    "max_connections": 200,
    "shared_buffers": "256MB",
    "max_wal_size": "2GB",
    "wal_buffers": "64MB",
    "wal_level": "minimal",
    "max_wal_senders": 0,
    "autovacuum_naptime": "10s",
    "jit": "off",
    "log_checkpoints": "off",
}
# Otherwise glibc returns the buffers of each tile or file chunk to the kernel, and half of a read goes to page faults.
_MALLOC_TUNING = {"MALLOC_MMAP_THRESHOLD_": str(8 * 2**20), "MALLOC_TRIM_THRESHOLD_": str(24 * 2**20)}


def resolve_server_urls(settings: Settings) -> Settings:
    """Return a copy of `settings` in which each unset server URL points to the embedded server."""
    socket_link = settings.data_dir / "sockets"
    socket_directory = socket_link.readlink() if socket_link.is_symlink() else Path("/nonexistent")
    return settings.model_copy(
        update={
            "database_url": settings.database_url or _build_database_url(socket_directory),
            "redis_url": settings.redis_url or f"unix://{socket_directory}/redis",
        }
    )


@contextmanager
def run_embedded_servers(settings: Settings) -> Iterator[tuple[Settings, ProcessSupervisor]]:
    """Run each server for which `settings` has no URL, and yield the resolved settings and the supervisor.

    The caller must hold the data directory's lock.
    """
    supervisor = ProcessSupervisor(settings.data_dir / "processes.json")
    _remove_socket_directory(settings.data_dir)
    try:
        if not (settings.database_url and settings.redis_url):
            _start_servers(settings, supervisor)
        yield resolve_server_urls(settings), supervisor
    finally:
        supervisor.stop_processes()
        _remove_socket_directory(settings.data_dir)


def is_database_reachable(url: str) -> bool:
    """Return True if PostgreSQL accepts a connection at `url`."""
    try:
        psycopg.connect(url, connect_timeout=5).close()
    except psycopg.OperationalError:
        return False
    return True


def update_disk_reserve(path: Path) -> None:
    """Delete the reserve file at `path` if the disk is nearly full, and allocate it if there is ample space.

    PostgreSQL stops on a full disk, and cannot start again until it can write its write-ahead log.
    """
    free_bytes = shutil.disk_usage(path.parent).free
    if free_bytes < DISK_RESERVE_BYTES:
        path.unlink(missing_ok=True)
    elif free_bytes > 3 * DISK_RESERVE_BYTES and not path.exists():
        with path.open("wb") as file:
            os.posix_fallocate(file.fileno(), 0, DISK_RESERVE_BYTES)


def _build_database_url(socket_directory: Path) -> str:
    return f"host={socket_directory} port=5432 user=headscarp dbname=postgres"


def _start_servers(settings: Settings, supervisor: ProcessSupervisor) -> None:
    binary_directory = ensure_server_binaries(settings.programs_dir)
    data_dir = settings.data_dir
    account = _find_server_account(data_dir / "postgres")
    # A socket path is limited to about 100 bytes, which a path under the data directory or TMPDIR can exceed.
    socket_directory = Path(tempfile.mkdtemp(prefix="headscarp-", dir="/tmp"))
    (data_dir / "sockets").symlink_to(socket_directory)
    _change_owner(socket_directory, account)
    (data_dir / "logs").mkdir(exist_ok=True)
    if not settings.redis_url:
        # PostgreSQL owns every job's state, so Redis needs no persistence.
        options = ["--port", "0", "--unixsocket", f"{socket_directory}/redis", "--save", "", "--loglevel", "warning"]
        command = [str(binary_directory / "redis-server"), *options]
        supervisor.start_process(
            ChildProcess(
                "Redis",
                command,
                socket_directory,
                environment={"LC_ALL": "C"},
                run_as_user=account,
                log_path=data_dir / "logs/redis.log",
            )
        )
    if not settings.database_url:
        supervisor.start_process(_prepare_postgres(binary_directory, data_dir, socket_directory, account))
        supervisor.wait_until(lambda: is_database_reachable(_build_database_url(socket_directory)), "PostgreSQL")
    if not settings.redis_url:
        supervisor.wait_until((socket_directory / "redis").exists, "Redis")


def _prepare_postgres(
    binary_directory: Path, data_dir: Path, socket_directory: Path, account: pwd.struct_passwd | None
) -> ChildProcess:
    """Initialise the database cluster if it does not exist, and return the server process, not yet started."""
    directory = data_dir / "postgres"

    def create_process(name: str, cluster_directory: Path, *arguments: str) -> ChildProcess:
        return ChildProcess(
            name,
            # `account` may lack permission to traverse the parent directories, but can use its working directory.
            [binary_directory / name, "-D", "/proc/self/cwd" if account else cluster_directory, *arguments],
            cluster_directory,
            stop_signal=signal.SIGINT,
            environment={"LC_ALL": "C", "PROJ_DATA": str(binary_directory.parent / "share/proj")} | _MALLOC_TUNING,
            run_as_user=account,
            log_path=data_dir / "logs/postgres.log",
        )

    if not directory.exists():
        new_directory = data_dir / "postgres.new"
        shutil.rmtree(new_directory, ignore_errors=True)
        new_directory.mkdir(0o700)
        _change_owner(new_directory, account)
        initdb = create_process(
            "initdb", new_directory, "--username=headscarp", "--auth=trust", "--encoding=UTF8", "--locale=C"
        )
        initdb.start_process()
        if initdb.process.wait():
            raise initdb.create_start_error()
        new_directory.rename(directory)
    _change_owner(directory, account)
    directory.chmod(0o700)

    def prepare_start() -> None:
        update_disk_reserve(data_dir / "reserve")
        # The data directory's lock proves that no server is running, even if the PID in these files has been reused.
        for stale_path in (directory / "postmaster.pid", socket_directory / ".s.PGSQL.5432.lock"):
            stale_path.unlink(missing_ok=True)

    options = [f"--{name}={value}" for name, value in _POSTGRES_SETTINGS.items()]
    server = create_process("postgres", directory, "-k", str(socket_directory), "-p", "5432", *options)
    server.before_start = prepare_start
    return server


def _find_server_account(directory: Path) -> pwd.struct_passwd | None:
    """Return the account to run the servers as when this process is root: the owner of `directory`, or `nobody`."""
    if os.geteuid() != 0:
        return None
    with suppress(FileNotFoundError, KeyError):
        if owner_uid := directory.stat().st_uid:
            return pwd.getpwuid(owner_uid)
    return pwd.getpwnam("nobody")


def _change_owner(directory: Path, account: pwd.struct_passwd | None) -> None:
    if account and directory.stat().st_uid != account.pw_uid:
        for path in (*directory.rglob("*"), directory):
            os.chown(path, account.pw_uid, account.pw_gid, follow_symlinks=False)


def _remove_socket_directory(data_dir: Path) -> None:
    socket_link = data_dir / "sockets"
    if socket_link.is_symlink():
        # A copied data directory links to the original's sockets, which must stay if that server is running.
        is_in_use = is_database_reachable(_build_database_url(socket_link.readlink()))
        if socket_link.readlink().match("/tmp/headscarp-*") and not is_in_use:
            shutil.rmtree(socket_link.readlink(), ignore_errors=True)
        socket_link.unlink()
