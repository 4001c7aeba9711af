"""Publish a map or an amendment. The publication's record, number and files are committed in one transaction."""

import tempfile
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from operator import call
from pathlib import Path

import numpy as np

from headscarp.execution.threads import run_in_threads
from headscarp.features import rasterize_area_mask
from headscarp.grids.crs import compute_lonlat_bounds
from headscarp.grids.rasters import ComputedRaster, Raster
from headscarp.limits import MAX_POLYGON_CELLS
from headscarp.maps.classification import make_class_raster
from headscarp.maps.cog import read_cog, write_cog
from headscarp.maps.polygons import write_polygons
from headscarp.progress import SILENT, Progress
from headscarp.results import CLASS_CHANGE_FILE, SUSCEPTIBILITY_FILE
from headscarp.sites.landslide_file import write_landslide_file
from headscarp.sites.published_rasters import (
    CautionInputs,
    build_assessed_raster,
    build_caution_raster,
    build_published_class_raster,
    set_runout_cautions,
)
from headscarp.sites.rules import PublishedClass
from headscarp.sites.zones import ZoningRasters
from headscarp.zoning.causes import make_code_raster
from headscarp.zoning.filenames import CAUSES_FILE, LEVELS_FILE, PATHS_FILE, RECORD_FILE, ZONES_FILE
from headscarp.zoning.files import write_zoning
from headscarp_backend.features.layers.selection import filter_by_role, select_elevation_versions
from headscarp_backend.features.maps.colors import get_class_colors
from headscarp_backend.features.maps.files import get_map_file, list_raster_names
from headscarp_backend.features.maps.readiness import get_class_areas
from headscarp_backend.features.publications.files import (
    CAUTIONS_FILENAME,
    CLASSES_FILENAME,
    LANDSLIDES_FILENAME,
    POLYGONS_FILENAME,
    REPORT_FILENAME,
    STYLE_FILENAME,
    ZONE_NUMBERS_FILENAME,
)
from headscarp_backend.features.publications.publishing import (
    check_current,
    check_inventories_retained,
    check_overrides_retained,
    find_run,
    has_skill,
)
from headscarp_backend.features.publications.service import get_latest_version_number
from headscarp_backend.features.publications.terms import compute_cell_size_meters
from headscarp_backend.jobs.leases import JobLease
from headscarp_backend.jobs.payloads import PublicationPayload
from headscarp_backend.resources import Resources
from headscarp_backend.storage.files import copy_file_to_path, save_files
from headscarp_backend.storage.orm import MapRecord, PublicationRecord
from headscarp_backend.storage.schemas.publications import PublicationSnapshot, SignOff, Terms
from headscarp_worker.handlers.exporter import MapExporter
from headscarp_worker.handlers.report_exposure import compute_report_exposure
from headscarp_worker.handlers.zoning_draft import ZoningDraft, build_draft
from headscarp_worker.loaders.publication import copy_publication_files

_INTERNAL_FILENAMES = LANDSLIDES_FILENAME, ZONE_NUMBERS_FILENAME, PATHS_FILE, RECORD_FILE
_NO_SKILL_WARNING = "This map was published although validation does not show that it is better than chance."


def run_publication_job(lease: JobLease) -> None:
    """Publish the map or the amendment that the job of `lease` names as its project's next version."""
    payload = PublicationPayload.from_job(lease.job)
    resources = lease.resources
    progress = lease.progress
    with tempfile.TemporaryDirectory() as output_name, tempfile.TemporaryDirectory() as scratch_name:
        output_directory = Path(output_name)
        scratch_directory = Path(scratch_name)
        draft = build_draft(resources, payload, scratch_directory, progress.begin_stage(0, 0.5))
        exporter = MapExporter.from_map(lease, payload.map_id, output_directory, (), include_tables=True)
        amended = draft.previous if payload.publication_id else None
        if amended:
            snapshot = _amend_snapshot(amended, draft)
            classes, cautions = _load_published_rasters(resources, amended, scratch_directory, output_directory)
        else:
            snapshot = _build_snapshot(resources, draft, exporter)
            classes, cautions = _load_map_rasters(resources, draft, scratch_directory, output_directory)
        writers = _list_file_writers(draft, snapshot, classes, cautions, exporter)
        run_in_threads(call, writers, progress.begin_stage(0.55, 0.85, "Writing the maps"))
        commit_progress = progress.begin_stage(0.85, 1)
        _commit_publication(lease, payload.map_id, draft.terms, snapshot, amended, exporter, commit_progress)


def _commit_publication(
    lease: JobLease,
    map_id: uuid.UUID,
    terms: Terms,
    snapshot: PublicationSnapshot,
    amended: PublicationRecord | None,
    exporter: MapExporter,
    progress: Progress,
) -> None:
    """Write the report, store the publication with its files under the project's next number, and complete the job.

    The report prints the number, and is rendered without a lock. If another job takes the number meanwhile, the report
    is rendered again with the next one, but an amendment fails because `amended` is no longer current. So does a
    publication that lacks an override or an inventory that the other job added.
    """
    project_id = lease.job.project_id
    directory = exporter.output_directory
    exposure = compute_report_exposure(lease.resources, project_id, snapshot, directory, progress.begin_stage(0, 0.4))
    while True:
        with lease.resources.begin_transaction() as session:
            version_number = get_latest_version_number(session, project_id, include_withdrawn=True) + 1
        publication = PublicationRecord(
            id=uuid.uuid4(),
            project_id=project_id,
            map_id=map_id,
            number=version_number,
            snapshot=snapshot,
            created_at=datetime.now(UTC),
        )
        exporter.write_publication_report(publication, progress.begin_stage(0.4, 1), exposure)
        with lease.begin_write_transaction() as session:
            if amended:
                check_current(session, amended)
            else:
                check_overrides_retained(session, project_id, terms)
                check_inventories_retained(session, project_id, snapshot)
            if get_latest_version_number(session, project_id, include_withdrawn=True) < version_number:
                session.add(publication)
                session.flush()
                paths = [directory / name for name in (*snapshot.files, *_INTERNAL_FILENAMES)]
                save_files(session, paths, project_id, publication_id=publication.id)
                lease.complete_job(session, {"publication_id": str(publication.id), "number": version_number})
                return


def _build_snapshot(resources: Resources, draft: ZoningDraft, exporter: MapExporter) -> PublicationSnapshot:
    map = draft.stored_map.record
    layers = draft.stored_map.layers
    with resources.begin_transaction() as session:
        run = find_run(session, session.get_one(MapRecord, map.id))
        raster_names = list_raster_names(session, map)
    metrics = run.metrics if run else None
    class_areas = get_class_areas(map)
    colors = get_class_colors([area.name for area in class_areas])
    cell_size_meters = compute_cell_size_meters(map)
    mapped_cell_count = 1e6 * sum(area.area_km2 for area in class_areas) / cell_size_meters**2
    zoning_names = LEVELS_FILE, ZONES_FILE, CAUSES_FILE
    polygon_names = [POLYGONS_FILENAME] if mapped_cell_count <= MAX_POLYGON_CELLS else []
    class_names = SUSCEPTIBILITY_FILE, CLASSES_FILENAME, STYLE_FILENAME, *polygon_names, CAUTIONS_FILENAME
    measured_fields = {"area_km2", "area_share", "held_out_share"}
    assert draft.terms.classes
    return PublicationSnapshot(
        **draft.terms.model_dump(exclude={"classes", "rules", "overrides"}),
        zoning=draft.summarize_zoning(),
        classes=[
            PublishedClass(**dict(class_terms), **area.model_dump(include=measured_fields), colour=color)
            for class_terms, area, color in zip(draft.terms.classes, class_areas, colors, strict=True)
        ],
        cell_metres=cell_size_meters,
        has_elevation=bool(filter_by_role(layers.versions, "dem")),
        has_hillshade=bool(select_elevation_versions(layers.versions)),
        has_members=Path(CLASS_CHANGE_FILE).stem in raster_names,
        has_skill=has_skill(run),
        validation=run.validation if run else None,
        auc=metrics.auc if metrics else None,
        auc_interval=metrics.auc_interval if metrics else None,
        model=run.model if run else None,
        warnings=exporter.report_data.warnings + ([] if has_skill(run) else [_NO_SKILL_WARNING]),
        landslides=len(draft.landslides),
        inventories=draft.inventories,
        is_synthetic=exporter.report_data.is_synthetic,
        grid=map.grid,
        bounds=compute_lonlat_bounds(layers.grid.bounds, layers.grid.crs),
        categorical_factors=[
            ratios.factor for ratios in (run.frequency_ratios if run else ()) if ratios.kind == "categorical"
        ],
        files=[REPORT_FILENAME, *zoning_names, *class_names],
    )


def _amend_snapshot(amended: PublicationRecord, draft: ZoningDraft) -> PublicationSnapshot:
    inventories = {item.version_id: item for item in (*amended.snapshot.inventories, *draft.inventories)}
    changes = {
        "zoning": draft.summarize_zoning(),
        "landslides": len(draft.landslides),
        "inventories": list(inventories.values()),
        "amends_number": amended.number,
    }
    return amended.snapshot.model_copy(update=draft.terms.model_dump(include=set(SignOff.model_fields)) | changes)


def _load_map_rasters(
    resources: Resources, draft: ZoningDraft, scratch_directory: Path, output_directory: Path
) -> tuple[Raster, Raster]:
    """Return the classes and cautions of the map of `draft`, and copy its index to `output_directory`."""
    map = draft.stored_map.record
    inputs = draft.inputs
    with resources.begin_transaction() as session:
        index_file = get_map_file(session, map, SUSCEPTIBILITY_FILE)
        copy_file_to_path(session, index_file, output_directory / SUSCEPTIBILITY_FILE)
    caution_inputs = CautionInputs(
        index=inputs.index,
        applicability=inputs.applicability,
        class_change=draft.stored_map.load_class_change(scratch_directory),
        dem=inputs.dem,
        surveyed=rasterize_area_mask(inputs.surveyed_areas, inputs.index.grid),
        unsurveyed=inputs.unsurveyed,
    )
    return make_class_raster(inputs.index, get_class_areas(map)), build_caution_raster(caution_inputs)


def _load_published_rasters(
    resources: Resources, publication: PublicationRecord, scratch_directory: Path, output_directory: Path
) -> tuple[Raster, Raster]:
    """Return the classes and cautions of `publication`, and copy its index to `output_directory`."""
    copy_publication_files(resources, publication, [SUSCEPTIBILITY_FILE], output_directory)
    copy_publication_files(resources, publication, [CLASSES_FILENAME, CAUTIONS_FILENAME], scratch_directory)
    grid = publication.snapshot.grid.to_grid()
    return read_cog(scratch_directory / CLASSES_FILENAME, grid), read_cog(scratch_directory / CAUTIONS_FILENAME, grid)


def _list_file_writers(
    draft: ZoningDraft, snapshot: PublicationSnapshot, classes: Raster, cautions: Raster, exporter: MapExporter
) -> list[Callable[[], None]]:
    """Return independent functions that write the zoning, and `classes` and `cautions` adjusted to agree with it."""
    zoning = draft.zoning
    directory = exporter.output_directory
    zone_numbers = zoning.compute_zone_numbers()
    rasters = ZoningRasters(
        levels=make_code_raster(zoning.levels, zoning.grid),
        causes=make_code_raster(zoning.causes, zoning.grid),
        zone_numbers=ComputedRaster(
            zoning.grid, lambda window: zone_numbers[window.get_slices_in(zoning.grid.window)].astype(np.float32)
        ),
        runout_steps=make_code_raster(zoning.runout_steps, zoning.grid),
    )
    cautions = set_runout_cautions(cautions, rasters)
    classes = build_published_class_raster(classes, build_assessed_raster(cautions, rasters.levels), snapshot.classes)

    def write_class_polygons() -> None:
        if POLYGONS_FILENAME in snapshot.files:
            levels = zoning.record.rules.levels
            attributes = {"action": [level.action for level in levels], "level": [level.name for level in levels]}
            path = directory / POLYGONS_FILENAME
            write_polygons(classes, snapshot.legend, attributes, path, attribute_raster=rasters.levels)

    landslide_chunks = [(draft.landslides.geometries, draft.landslides.dates)]
    return [
        write_class_polygons,
        lambda: write_zoning(zoning, directory),
        lambda: write_cog(rasters.zone_numbers, directory / ZONE_NUMBERS_FILENAME),
        lambda: write_cog(cautions, directory / CAUTIONS_FILENAME, palette=()),
        lambda: exporter.write_classes(classes, snapshot.legend, SILENT),
        lambda: exporter.write_style(snapshot.legend),
        lambda: write_landslide_file(landslide_chunks, directory / LANDSLIDES_FILENAME),
    ]
