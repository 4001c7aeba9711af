"""Installation of PostGIS, Redis and fonts from conda-forge on first use."""

import asyncio
import logging
import os
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout
lazy from rattler import Gateway, VirtualPackage, install, solve

from headscarp_backend.errors import UnavailableError

logger = logging.getLogger(__name__)

SOLVE_TIMEOUT_SECONDS = 90
# This allows a download at 2 Mbit/s.
_TIMEOUT_SECONDS_PER_MEGABYTE = 4


class CondaBundle(NamedTuple):
    """A set of conda packages that are installed together, in a directory of their own."""

    directory_name: str
    packages: tuple[str, ...]
    title: str
    download_megabytes: int
    remedy: str
    """The alternative that the error message suggests if the installation fails."""

    @property
    def timeout_seconds(self) -> float:
        """The time after which its installation is abandoned."""
        return SOLVE_TIMEOUT_SECONDS + _TIMEOUT_SECONDS_PER_MEGABYTE * self.download_megabytes


# PostgreSQL opens a data directory only if the same major version created it.
_SERVER_BUNDLE = CondaBundle(
    "postgresql-18-postgis-3.6",
    ("postgresql 18.*", "postgis 3.6.*", "redis-server >=7"),
    "PostGIS and Redis",
    105,
    "set HEADSCARP_DATABASE_URL and HEADSCARP_REDIS_URL to servers of your own",
)


def ensure_server_binaries(programs_dir: Path) -> Path:
    """Install the servers in `programs_dir` if necessary, and return the directory of their executables."""
    return ensure_installed(_SERVER_BUNDLE, programs_dir) / "bin"


def is_installed(bundle: CondaBundle, programs_dir: Path) -> bool:
    """Return True if `bundle` is completely installed in `programs_dir`."""
    return (programs_dir / bundle.directory_name / "complete").exists()


def ensure_installed(bundle: CondaBundle, programs_dir: Path) -> Path:
    """Install `bundle` in `programs_dir` if necessary, and return its prefix. A lock serialises installations."""
    prefix = programs_dir / bundle.directory_name
    if not is_installed(bundle, programs_dir):
        # When Headscarp runs as root, an unprivileged user must be able to execute these programs.
        previous_umask = os.umask(0o022)
        try:
            programs_dir.mkdir(parents=True, exist_ok=True)
            with FileLock(programs_dir / "install.lock", timeout=bundle.timeout_seconds):
                if not is_installed(bundle, programs_dir):
                    _install_bundle(bundle, prefix)
        except Timeout:
            raise _create_install_error(bundle, "another installation has not finished") from None
        finally:
            os.umask(previous_umask)
    return prefix


def _install_bundle(bundle: CondaBundle, prefix: Path) -> None:
    async def download_and_install(download_directory: Path) -> None:
        gateway = Gateway(cache_dir=download_directory)
        async with asyncio.timeout(bundle.timeout_seconds):
            solving = solve(["conda-forge"], bundle.packages, gateway, virtual_packages=VirtualPackage.detect())
            records = await asyncio.wait_for(solving, SOLVE_TIMEOUT_SECONDS)
            await install(records, prefix, download_directory, show_progress=False)

    logger.info("Installing %s (about %d MB, once)…", bundle.title, bundle.download_megabytes)
    shutil.rmtree(prefix, ignore_errors=True)
    try:
        with tempfile.TemporaryDirectory(dir=prefix.parent) as download_directory:
            asyncio.run(download_and_install(Path(download_directory)))
    except TimeoutError:
        raise _create_install_error(bundle, "the download timed out") from None
    except Exception as error:
        raise _create_install_error(bundle, str(error)) from None
    (prefix / "complete").touch()


def _create_install_error(bundle: CondaBundle, cause: str) -> UnavailableError:
    return UnavailableError(
        "install_failed",
        f"{bundle.title} could not be installed from conda-forge: {cause}\nCheck the network, or {bundle.remedy}.",
    )
