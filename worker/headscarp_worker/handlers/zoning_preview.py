"""Compute the zoning that publishing would give, and store its tables and the raster for its tiles."""

import tempfile
from pathlib import Path

from headscarp.grids.crs import compute_lonlat_bounds
from headscarp.maps.cog import write_cog
from headscarp.zoning.causes import make_code_raster
from headscarp.zoning.filenames import LEVELS_FILE
from headscarp_backend.features.publications.publishing import find_run, has_skill
from headscarp_backend.features.publications.schemas import ZoningPreview
from headscarp_backend.jobs.leases import JobLease
from headscarp_backend.jobs.payloads import ZoningPreviewPayload
from headscarp_backend.storage.files import save_files
from headscarp_backend.storage.orm import MapRecord
from headscarp_worker.handlers.zoning_draft import build_draft


def run_zoning_preview_job(lease: JobLease) -> None:
    """Preview the zoning for the terms in the job of `lease`."""
    payload = ZoningPreviewPayload.from_job(lease.job)
    with lease.resources.begin_transaction() as session:
        run = find_run(session, session.get_one(MapRecord, payload.map_id))
    with tempfile.TemporaryDirectory() as directory_name:
        scratch_directory = Path(directory_name)
        draft = build_draft(lease.resources, payload, scratch_directory, lease.progress.begin_stage(0, 0.8))
        grid = draft.zoning.grid
        path = scratch_directory / LEVELS_FILE
        progress = lease.progress.begin_stage(0.8, 0.9, "Writing the zoning")
        write_cog(make_code_raster(draft.zoning.levels, grid), path, progress=progress, palette=())
        preview = ZoningPreview(
            **dict(draft.summarize_zoning()),
            has_skill=has_skill(run),
            new_landslides=draft.new_landslide_count,
            grid=draft.stored_map.record.grid,
            bounds=compute_lonlat_bounds(grid.bounds, grid.crs),
        )
        with lease.begin_write_transaction() as session:
            save_files(session, [path], lease.job.project_id, job_id=lease.job.id)
            lease.complete_job(session, preview.model_dump(mode="json"))
