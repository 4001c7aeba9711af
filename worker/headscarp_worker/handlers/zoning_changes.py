"""Compare two versions: the ground whose level differs, and the checked sites that are affected."""

import tempfile
from pathlib import Path

import numpy as np
import shapely
from sqlalchemy import exists, select

from headscarp.features import Features
from headscarp.grids.crs import LONLAT_CRS
from headscarp.progress import Progress
from headscarp.reports.geojson import transform_to_lonlat
from headscarp.sites.measurement import measure_levels
from headscarp.tables import Table
from headscarp.zoning.causes import make_code_raster
from headscarp.zoning.changes import ZoningChanges, compare_zonings
from headscarp.zoning.files import write_changes
from headscarp.zoning.zones import Zoning
from headscarp_backend.features.sites.change_routes import ZoningChangesResult
from headscarp_backend.http.responses import create_geojson_response
from headscarp_backend.jobs.leases import JobLease
from headscarp_backend.jobs.payloads import SiteCheckPayload, ZoningChangesPayload
from headscarp_backend.storage.files import save_files
from headscarp_backend.storage.orm import FileRecord, JobRecord, PublicationRecord
from headscarp_worker.loaders.sites import load_checked_sites
from headscarp_worker.loaders.zoning import load_zoning

_SITE_COLUMNS = "check_id", "checked_at", "name", "old_level", "new_level", "action", "lon", "lat"


def run_zoning_changes_job(lease: JobLease) -> None:
    """Store the changes between the two versions that the job of `lease` names as the job's files."""
    payload = ZoningChangesPayload.from_job(lease.job)
    with lease.resources.begin_transaction() as session:
        old_publication = session.get_one(PublicationRecord, payload.old_publication_id)
        new_publication = session.get_one(PublicationRecord, payload.publication_id)
    with tempfile.TemporaryDirectory() as output_name, tempfile.TemporaryDirectory() as scratch_name:
        output_directory = Path(output_name)
        lease.progress.begin_stage(0, 0.5, "Comparing the versions")
        old, new = (
            load_zoning(lease.resources, item, Path(scratch_name)) for item in (old_publication, new_publication)
        )
        changes = compare_zonings(old, new)
        _write_polygons(changes, output_directory)
        progress = lease.progress.begin_stage(0.5, 1, "Finding the affected sites")
        site_table, site_count = _find_affected_sites(lease, old, new, progress)
        (output_directory / "levels.json").write_text(changes.table.model_dump_json(), "utf-8")
        (output_directory / "sites.json").write_text(site_table.model_dump_json(), "utf-8")
        result = ZoningChangesResult(
            old_number=old_publication.number,
            new_number=new_publication.number,
            table=changes.table,
            checked_sites=site_count,
            affected_sites=len(site_table.rows),
        )
        with lease.begin_write_transaction() as session:
            save_files(session, output_directory.iterdir(), lease.job.project_id, job_id=lease.job.id)
            lease.complete_job(session, result.model_dump(mode="json"))


def _write_polygons(changes: ZoningChanges, output_directory: Path) -> None:
    write_changes(changes, output_directory / "changes.gpkg")
    properties = Table.from_columns(
        "changes", "Changes", old_code=changes.old_levels, new_code=changes.new_levels, area_km2=changes.areas_km2
    )
    polygons = transform_to_lonlat(Features.from_geometries(changes.polygons, changes.crs))
    (output_directory / "changes.geojson").write_bytes(create_geojson_response(polygons, properties.to_records()).body)


def _find_affected_sites(lease: JobLease, old: Zoning, new: Zoning, progress: Progress) -> tuple[Table, int]:
    """Tabulate the sites of the project's stored checks whose level differs in `old` and `new`, and count them all."""
    query = (
        select(JobRecord)
        .where(
            JobRecord.project_id == lease.job.project_id,
            JobRecord.kind == SiteCheckPayload.kind,
            JobRecord.result["status"].as_string() == "ready",
            exists().where(FileRecord.job_id == JobRecord.id),
        )
        .order_by(JobRecord.created_at)
    )
    with lease.resources.begin_transaction() as session:
        checks = session.scalars(query).all()
    rows = []
    site_count = 0
    for check_index, job in enumerate(checks):
        checked_sites, _ = load_checked_sites(lease.resources, job)
        sites, names = checked_sites.geometries, checked_sites.names or []
        check_progress = progress.begin_step(check_index, len(checks))
        old_levels, new_levels = (
            measure_levels(
                make_code_raster(zoning.levels, zoning.grid), sites, LONLAT_CRS, check_progress.begin_step(step, 2)
            )
            for step, zoning in enumerate((old, new))
        )
        site_count += len(sites)
        for index in np.flatnonzero(old_levels != new_levels).tolist():
            old_level = old.record.rules.get_level(old_levels[index])
            new_level = new.record.rules.get_level(new_levels[index])
            point = shapely.point_on_surface(sites[index])
            check_values = str(job.id), job.created_at.isoformat(timespec="seconds")
            site_name = names[index]
            rows.append([*check_values, site_name, old_level.name, new_level.name, new_level.action, point.x, point.y])
    return Table.from_rows("affected_sites", "Checked sites whose level changed", _SITE_COLUMNS, rows), site_count
