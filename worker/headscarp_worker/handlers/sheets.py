"""Draw a publication's map sheets. A long series saves its sheets as checkpoints, and yields to other jobs."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np

from headscarp.cartography.series import trace_footprint
from headscarp.cartography.zoning_sheets import SheetLayers, ZoningSheetRenderer
from headscarp.features import Features
from headscarp.grids.rasters import save
from headscarp.maps.cog import read_cog
from headscarp.progress import Progress
from headscarp.readers.options import INVENTORY_ROLES
from headscarp.sites.landslide_file import LandslideFile
from headscarp.zoning.filenames import LEVELS_FILE
from headscarp_backend.features.exports.geospatial_pdf import write_series_pdf
from headscarp_backend.features.exports.map_sheets import SheetTypesetter
from headscarp_backend.features.exports.sheet_service import plan_sheets
from headscarp_backend.features.layers.selection import filter_by_role
from headscarp_backend.features.layers.versions import load_layer_features
from headscarp_backend.features.publications.files import (
    LANDSLIDES_FILENAME,
    ZONE_NUMBERS_FILENAME,
    get_publication_files,
)
from headscarp_backend.features.reference_layers.service import is_label
from headscarp_backend.jobs.leases import JobLease
from headscarp_backend.jobs.payloads import SheetsPayload
from headscarp_backend.storage.checkpoints import load_checkpoint, save_checkpoint
from headscarp_backend.storage.files import copy_file_to_path, save_files
from headscarp_backend.storage.orm import LayerVersionRecord, PublicationRecord
from headscarp_worker.loaders.layer_versions import load_layer_versions
from headscarp_worker.loaders.map import StoredMap


def run_sheets_job(lease: JobLease) -> None:
    """Store the sheets that the job of `lease` describes as the job's file, which also belongs to the publication."""
    payload = SheetsPayload.from_job(lease.job)
    progress = lease.progress
    with tempfile.TemporaryDirectory() as directory_name:
        scratch_directory = Path(directory_name)
        with lease.resources.begin_transaction() as session:
            publication = session.get_one(PublicationRecord, payload.publication_id)
            files = get_publication_files(session, publication)
            for name in (LEVELS_FILE, ZONE_NUMBERS_FILENAME, LANDSLIDES_FILENAME):
                copy_file_to_path(session, files[name], scratch_directory / name)
        assert publication.map_id and publication.snapshot.zoning
        zoning = publication.snapshot.zoning
        grid = publication.snapshot.grid.to_grid()
        reading = progress.begin_stage(0, 0.03, "Reading the zoning")
        level_codes = save(read_cog(scratch_directory / LEVELS_FILE, grid), progress=reading)
        series = plan_sheets(trace_footprint(level_codes, reading), grid, payload.settings)
        map_layers = StoredMap(lease.resources, publication.map_id).layers
        landslide_file = LandslideFile(scratch_directory / LANDSLIDES_FILENAME)
        layers = SheetLayers(
            levels=zoning.levels,
            level_codes=level_codes,
            zone_numbers=save(read_cog(scratch_directory / ZONE_NUMBERS_FILENAME, grid), progress=reading),
            overrides=zoning.overrides,
            dem=map_layers.load_dem(progress.begin_stage(0.03, 0.05, "Reading the DEM")),
            read_landslides=lambda bounds: (geometries for geometries, _ in landslide_file.read_window(bounds)),
            reference_layers=[
                (layer.name, _load_reference_features(lease, layer))
                for layer in load_layer_versions(lease.resources, payload.version_ids)
            ],
        )
        renderer = ZoningSheetRenderer(series, layers, progress.begin_stage(0.05, 0.1))
        source_names = [layer.name for layer in filter_by_role(map_layers.versions, "dem", *INVENTORY_ROLES)]
        typesetter = SheetTypesetter(publication, renderer, source_names)
        path = scratch_directory / f"sheets-v{publication.number}-{series.layout.paper}-{series.scale}.pdf"
        sheet_pdfs = _render_sheets(lease, typesetter, progress.begin_stage(0.1, 1))
        write_series_pdf(series, publication.snapshot.title, sheet_pdfs, path)
        result = {"scale": series.scale, "orientation": series.layout.orientation, "sheet_count": len(series.sheets)}
        with lease.begin_write_transaction() as session:
            save_files(session, [path], lease.job.project_id, job_id=lease.job.id, publication_id=publication.id)
            lease.complete_job(session, result)


def _load_reference_features(lease: JobLease, layer: LayerVersionRecord) -> Features:
    lease.progress.report(0)
    with lease.resources.begin_transaction() as session:
        features = load_layer_features(session, layer)
    if features.names is None:
        return features
    return replace(features, names=[name if is_label(name) else "" for name in features.names])


def _render_sheets(lease: JobLease, typesetter: SheetTypesetter, progress: Progress) -> Iterator[bytes]:
    """Yield the PDF of each sheet, from its checkpoint if an earlier attempt saved one."""
    sheets = typesetter.renderer.series.sheets
    for index, sheet in enumerate(sheets):
        sheet_progress = progress.begin_step(index, len(sheets), f"Drawing sheet {index + 1} of {len(sheets)}")
        # Another release may draw the sheet differently.
        checkpoint_name = f"{version('headscarp')} sheet {index}"
        with lease.resources.begin_transaction(autocommit=True) as session:
            checkpoint = load_checkpoint(session, lease.job.id, checkpoint_name)
        if checkpoint:
            yield checkpoint["pdf"].tobytes()
            continue
        sheet_pdf = typesetter.render_sheet(sheet, sheet_progress)
        if sheet != sheets[-1]:
            lease.wait_for_database()
            with lease.resources.begin_transaction() as session:
                lease.label_session(session)
                save_checkpoint(session, lease.job.id, checkpoint_name, {"pdf": np.frombuffer(sheet_pdf, np.uint8)})
                lease.reset_retry_counts(session)
            lease.yield_to_queued_job()
        yield sheet_pdf
