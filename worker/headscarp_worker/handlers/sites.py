"""Check many sites against a publication, with the same `measure_sites` that assesses a single site."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import shapely
from shapely.geometry import mapping
from sqlalchemy import delete, select

from headscarp.arrays import Geometries
from headscarp.features import Features
from headscarp.grids.crs import LONLAT_CRS, Bounds, transform_geometries
from headscarp.limits import MAX_CHECKED_SITES, check_limit
from headscarp.maps.cog import read_cog
from headscarp.readers.audit import Audit, Question
from headscarp.readers.georeferencing_checks import LayerExtent, check_georeferencing
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.layers import read_layers
from headscarp.readers.options import LayerOptions
from headscarp.readers.vector.names import NAMING_NOTE
from headscarp.reports.geojson import transform_to_lonlat
from headscarp.results import SUSCEPTIBILITY_FILE
from headscarp.sites.assessment import get_disclaimer
from headscarp.sites.attributes import append_attributes, find_naming_attribute, rename_sites
from headscarp.sites.exposure import compute_exposure
from headscarp.sites.flags import count_flags
from headscarp.sites.measurement import measure_sites
from headscarp.sites.segments import RankedSegments, rank_segments
from headscarp.sites.tables import build_site_table, build_totals_table
from headscarp.tables import Table
from headscarp_backend.features.jobs.schemas import FlagCount, SiteCheckResult
from headscarp_backend.features.publications.service import get_snapshot
from headscarp_backend.jobs.leases import JobLease
from headscarp_backend.jobs.payloads import SiteCheckPayload
from headscarp_backend.storage.files import copy_file_to_path, save_files
from headscarp_backend.storage.orm import FileRecord, JobRecord, Json, PublicationRecord
from headscarp_backend.storage.schemas.publications import PublicationSnapshot
from headscarp_worker.handlers.site_files import write_features, write_table
from headscarp_worker.loaders.layer_versions import load_layer_versions
from headscarp_worker.loaders.publication import copy_publication_files, load_published_map
from headscarp_worker.loaders.sites import load_checked_sites, load_layer_sites

_FIRST_SEGMENT_COUNT = 20


def run_sites_job(lease: JobLease) -> None:
    """Check the sites of the job of `lease`, and store their tables and GeoJSON as the job's files.

    If the upload is ambiguous, the job succeeds with the status `needs_input`, a question in its audit, and no files.
    """
    payload = SiteCheckPayload.from_job(lease.job)
    with tempfile.TemporaryDirectory() as scratch_name, tempfile.TemporaryDirectory() as output_name:
        scratch_directory, output_directory = Path(scratch_name), Path(output_name)
        with lease.resources.begin_transaction() as session:
            publication = session.get_one(PublicationRecord, payload.publication_id)
        sites, audit = _load_sites(lease, payload, get_snapshot(publication), scratch_directory)
        result = SiteCheckResult(publication_id=publication.id, status="needs_input", audit=audit)
        if sites and not audit.question:
            check_limit(len(sites), MAX_CHECKED_SITES, "sites", "Split the layer.")
            fields = _check_sites(lease, payload, publication, sites, scratch_directory, output_directory)
            result = SiteCheckResult(publication_id=publication.id, status="ready", audit=audit, **fields)

        with lease.begin_write_transaction() as session:
            # The job's files so far are the uploads, which the results replace.
            session.execute(delete(FileRecord).where(FileRecord.job_id == lease.job.id))
            save_files(session, output_directory.iterdir(), lease.job.project_id, job_id=lease.job.id)
            lease.complete_job(session, result.model_dump(mode="json", include=result.model_fields_set))


def _check_sites(
    lease: JobLease,
    payload: SiteCheckPayload,
    publication: PublicationRecord,
    sites: Features,
    scratch_directory: Path,
    output_directory: Path,
) -> dict[str, Any]:
    """Measure `sites`, write their files to `output_directory`, and return the fields of the job's result."""
    published_map = load_published_map(lease.resources, publication, scratch_directory)
    progress = lease.progress.begin_stage(0.3, 0.7, "Checking the sites")
    lonlat_sites = replace(
        sites, geometries=transform_geometries(sites.geometries, sites.crs, LONLAT_CRS), crs=LONLAT_CRS
    )
    landslides = published_map.landslides.measure_sites(
        lonlat_sites.geometries, LONLAT_CRS, published_map.rules.nearby_metres, progress.begin_stage(0, 0.3)
    )
    measurements = measure_sites(published_map, sites.geometries, sites.crs, progress.begin_stage(0.3, 1), landslides)
    progress = lease.progress.begin_stage(0.7, 0.85, "Writing the tables")
    table = build_site_table(measurements, sites.names or [], publication.number)
    progress.report(0.1)
    attribute_columns = append_attributes(table, sites.attributes)
    geometries = transform_to_lonlat(lonlat_sites)
    write_features(table, geometries, output_directory, progress.begin_stage(0.2, 1))
    fields: dict[str, Any] = {
        "sites": len(sites),
        "totals": build_totals_table(measurements, publication.number),
        "note": get_disclaimer(publication.snapshot),
        "flags": [FlagCount(**dict(flag), sites=count) for flag, count in count_flags(measurements)],
        "bounds": _compute_bounds(geometries, publication.snapshot),
        "name_field": find_naming_attribute(sites),
        "attribute_columns": attribute_columns,
        "tables": ["totals", "sites"],
    }
    zoning, rasters, zones = publication.snapshot.zoning, published_map.zoning, measurements.zones
    if not (zoning and rasters and zones):
        return fields

    progress = lease.progress.begin_stage(0.85, 0.92, "Summing the exposure")
    district_versions = load_layer_versions(lease.resources, filter(None, [payload.district_version_id]))
    districts = load_layer_sites(lease.resources, district_versions[0])[0] if district_versions else None
    exposure = compute_exposure(zoning, rasters, sites, zones, districts, payload.options.decimal, progress)
    segments = None
    if (measurements.dimensions == 1).any():
        copy_publication_files(lease.resources, publication, [SUSCEPTIBILITY_FILE], scratch_directory)
        index = read_cog(scratch_directory / SUSCEPTIBILITY_FILE, rasters.levels.grid)
        segments = rank_segments(
            zoning, rasters, index, sites, lease.progress.begin_stage(0.92, 0.97, "Splitting lines")
        )
    tables = [
        table for table in (exposure.by_level, exposure.by_district, segments.table if segments else None) if table
    ]
    for table in tables:
        _append_version(table, publication.number)
    fields |= {"exposure": exposure.by_level, "exposure_notes": exposure.notes}
    fields["tables"] = ["totals", "sites", *(table.name for table in tables)]
    if exposure.by_district:
        write_table(exposure.by_district, output_directory)
        fields["district_layer"] = district_versions[0].layer_id
    if segments:
        write_features(segments.table, segments.geometries, output_directory, lease.progress.begin_stage(0.97, 1))
        fields |= {"segment_count": len(segments.geometries), "first_segments": _list_first_segments(segments)}
    return fields


def _append_version(table: Table, version_number: int) -> None:
    table.columns.append("map_version")
    for row in table.rows:
        row.append(version_number)


def _list_first_segments(segments: RankedSegments) -> list[Json]:
    table = segments.table
    return [
        {"type": "Feature", "geometry": mapping(line), "properties": dict(zip(table.columns, row, strict=True))}
        for line, row in zip(segments.geometries[:_FIRST_SEGMENT_COUNT], table.rows, strict=False)
    ]


def _compute_bounds(geometries: Geometries, snapshot: PublicationSnapshot) -> Bounds | None:
    """Return the bounds of `geometries`, with the longitudes that are nearest to the map of `snapshot`."""
    longitudes, latitudes = shapely.get_coordinates(geometries).T
    longitudes = snapshot.unwrap_longitudes(longitudes)
    return (longitudes.min(), latitudes.min(), longitudes.max(), latitudes.max()) if len(latitudes) else None


def _load_sites(
    lease: JobLease, payload: SiteCheckPayload, snapshot: PublicationSnapshot, scratch_directory: Path
) -> tuple[Features | None, Audit]:
    """Return the sites of the layer or the check in `payload`, or else of the job's uploaded files, with their audit.

    The sites must not be used if the audit has a question.
    """
    if payload.source_job_id:
        with lease.resources.begin_transaction() as session:
            source_job = session.get_one(JobRecord, payload.source_job_id)
        sites, audit = load_checked_sites(lease.resources, source_job)
    elif payload.version_ids:
        sites, audit = load_layer_sites(lease.resources, *load_layer_versions(lease.resources, payload.version_ids))
    else:
        return _read_uploaded_sites(lease, payload.options, snapshot, scratch_directory)
    if field := payload.options.field:
        sites = rename_sites(sites, field)
        audit.assumed = [note for note in audit.assumed if not note.startswith(NAMING_NOTE)]
    return sites, audit


def _read_uploaded_sites(
    lease: JobLease, options: LayerOptions, snapshot: PublicationSnapshot, scratch_directory: Path
) -> tuple[Features | None, Audit]:
    with lease.resources.begin_transaction() as session:
        query = select(FileRecord).where(FileRecord.job_id == lease.job.id).order_by(FileRecord.name)
        uploads = session.scalars(query).all()
        paths = {file.name: copy_file_to_path(session, file, scratch_directory / file.id.hex) for file in uploads}
    (layer,) = read_layers(paths, "zones", options, lease.progress.begin_stage(0, 0.3))
    layer.audit.question = _check_location(layer, options, snapshot) or layer.audit.question
    sites = layer.data if isinstance(layer.data, Features) else None
    return sites, layer.audit


def _check_location(layer: ImportedLayer, options: LayerOptions, snapshot: PublicationSnapshot) -> Question | None:
    """Return a question if `layer`, read with `options`, has no CRS or does not lie near the map of `snapshot`."""
    question = layer.audit.question
    is_crs_missing = question is not None and question.code == "no_crs"
    if not layer.bounds or not (layer.crs or is_crs_missing):
        return None
    grid = snapshot.grid.to_grid()
    # The map must be the reference of the comparison, so it is presented as a DEM whose CRS was set explicitly.
    map_options = options.model_copy(update={"crs": grid.crs})
    map_extent = LayerExtent(snapshot.title, "dem", map_options, grid.bounds, grid.crs, is_vector=False)
    layer_extent = LayerExtent(layer.name, "zones", options, layer.bounds, layer.crs, is_vector=True)
    _, layer_question = check_georeferencing([map_extent, layer_extent])
    return layer_question
