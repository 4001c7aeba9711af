"""Load a stored publication as the engine's objects."""

from collections.abc import Iterable
from pathlib import Path

from headscarp.sites.measurement import PublishedMap
from headscarp_backend.features.publications.files import get_publication_files, open_published_map
from headscarp_backend.resources import Resources
from headscarp_backend.storage.files import copy_file_to_path
from headscarp_backend.storage.orm import PublicationRecord


def copy_publication_files(
    resources: Resources, publication: PublicationRecord, names: Iterable[str], directory: Path
) -> None:
    """Copy the files of `publication` that have `names` into `directory`, which is created if it is missing."""
    directory.mkdir(parents=True, exist_ok=True)
    with resources.begin_transaction() as session:
        files = get_publication_files(session, publication)
        for name in names:
            copy_file_to_path(session, files[name], directory / name)


def load_published_map(resources: Resources, publication: PublicationRecord, scratch_directory: Path) -> PublishedMap:
    """Open `publication` for site checks, with copies of its rasters in `scratch_directory`."""
    with resources.begin_transaction() as session:
        return open_published_map(
            session,
            resources.cache,
            publication,
            get_publication_files(session, publication),
            lambda file: copy_file_to_path(session, file, scratch_directory / file.id.hex),
        )
