"""Find the stored files of a publication, and open them as the map that sites are checked against."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from headscarp.maps.tiles import CogOverviewRaster
from headscarp.results import COG_MEDIA_TYPE
from headscarp.sites.known_landslides import KnownLandslides
from headscarp.sites.landslide_file import LandslideFile, read_landslide_archive, write_landslide_file
from headscarp.sites.measurement import PublishedMap
from headscarp.sites.zones import ZoningRasters
from headscarp.zoning.filenames import CAUSES_FILE, LEVELS_FILE, PATHS_FILE
from headscarp_backend.errors import NotFoundError
from headscarp_backend.features.publications.service import check_not_withdrawn, get_snapshot
from headscarp_backend.jobs.payloads import ExportName
from headscarp_backend.storage.cache import DiskCache
from headscarp_backend.storage.files import get_cached_path
from headscarp_backend.storage.orm import FileRecord, PublicationRecord
from headscarp_backend.storage.schemas.publications import CLASSES_FILENAME as CLASSES_FILENAME

PublicationFileName = Literal[
    ExportName, "susceptibility.tif", "cautions.tif", "zoning.tif", "zoning.gpkg", "zoning_causes.tif"
]

REPORT_FILENAME = "report.pdf"
POLYGONS_FILENAME = "classes.gpkg"
STYLE_FILENAME = "classes.qml"
CAUTIONS_FILENAME = "cautions.tif"
# These files are internal: `PublicationFileName` omits them, so they cannot be downloaded.
ZONE_NUMBERS_FILENAME = "zone_numbers.tif"
LANDSLIDES_FILENAME = "landslides.bin"
_LANDSLIDE_ARCHIVE_FILENAME = "landslides.npz"

MEDIA_TYPES = {
    ".pdf": "application/pdf",
    ".tif": COG_MEDIA_TYPE,
    ".gpkg": "application/geopackage+sqlite3",
    ".qml": "application/x-qgis-layer-settings",
    ".geojson": "application/geo+json",
}


def get_media_type(file: FileRecord) -> str:
    """Return the media type for the suffix of `file`, which belongs to a publication, an export or a site check."""
    return MEDIA_TYPES[Path(file.name).suffix]


def get_publication_files(session: Session, publication: PublicationRecord) -> dict[str, FileRecord]:
    """Return the files of `publication` by name, or raise if it has been withdrawn."""
    check_not_withdrawn(publication)
    files = session.scalars(select(FileRecord).where(FileRecord.publication_id == publication.id)).all()
    if not files:
        # A concurrent withdrawal deleted them after `publication` was loaded.
        raise NotFoundError("not_found", "This version has just been withdrawn.")
    return {file.name: file for file in files}


def open_known_landslides(session: Session, cache: DiskCache, publication: PublicationRecord) -> LandslideFile:
    """Open the known landslides of `publication` through `cache`."""
    return _open_landslide_file(session, cache, get_publication_files(session, publication))


def open_published_map(
    session: Session,
    cache: DiskCache,
    publication: PublicationRecord,
    files: dict[str, FileRecord],
    get_path: Callable[[FileRecord], Path] | None = None,
) -> PublishedMap:
    """Open `publication`, whose files are `files`, for the engine.

    By default its rasters are read from `cache`, and the process caches their decompressed blocks. A cache entry can be
    evicted during a long job, which therefore passes a `get_path` that returns the path of its own copy.
    """
    snapshot = get_snapshot(publication)
    grid = snapshot.grid.to_grid()

    def open_raster(name: str) -> CogOverviewRaster:
        path = get_path(files[name]) if get_path else get_cached_path(session, cache, files[name])
        return CogOverviewRaster(path, grid, use_cache=not get_path)

    zoning_names = LEVELS_FILE, CAUSES_FILE, ZONE_NUMBERS_FILENAME, PATHS_FILE
    return PublishedMap(
        rules=snapshot,
        class_raster=open_raster(CLASSES_FILENAME),
        caution_raster=open_raster(CAUTIONS_FILENAME),
        landslides=KnownLandslides(_open_landslide_file(session, cache, files), grid, snapshot.cell_metres),
        zoning=ZoningRasters(*map(open_raster, zoning_names)) if snapshot.zoning else None,
    )


def _open_landslide_file(session: Session, cache: DiskCache, files: dict[str, FileRecord]) -> LandslideFile:
    if file := files.get(LANDSLIDES_FILENAME):
        return LandslideFile(get_cached_path(session, cache, file))
    # Release 0.3.0 stored an archive with no index.
    archive = files[_LANDSLIDE_ARCHIVE_FILENAME]

    def convert_archive(path: Path) -> None:
        write_landslide_file(read_landslide_archive(get_cached_path(session, cache, archive)), path)

    project_cache = cache.scope_to_project(archive.project_id)
    return LandslideFile(project_cache.get_or_build(f"landslide file {archive.sha256}", convert_archive))
