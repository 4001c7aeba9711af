"""Write the files that exports and publications have in common: the classes, their style, polygons and report."""

import json
import time
import uuid
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from headscarp.features import rasterize_area_mask
from headscarp.grids.rasters import Raster
from headscarp.maps.classification import make_class_raster
from headscarp.maps.cog import read_cog, write_cog
from headscarp.maps.polygons import write_polygons
from headscarp.maps.styles import LegendItem, build_raster_style
from headscarp.progress import Progress
from headscarp.results import APPLICABILITY_FILE, SUSCEPTIBILITY_FILE, UNSURVEYED_FILE
from headscarp.sites.class_terms import build_default_classes
from headscarp.sites.published_rasters import (
    CautionInputs,
    build_assessed_raster,
    build_caution_raster,
    build_published_class_raster,
)
from headscarp_backend.features.exports.exposure_section import LayerExposure
from headscarp_backend.features.exports.publication_report import render_publication_report
from headscarp_backend.features.exports.study_report import ReportData, render_study_report
from headscarp_backend.features.maps.files import get_map_file, list_raster_names
from headscarp_backend.features.maps.readiness import check_map_analyzed, get_pending_job
from headscarp_backend.features.publications.files import (
    CLASSES_FILENAME,
    POLYGONS_FILENAME,
    REPORT_FILENAME,
    STYLE_FILENAME,
)
from headscarp_backend.jobs.leases import JobLease
from headscarp_backend.storage.files import copy_file_to_path
from headscarp_backend.storage.orm import MapRecord, PublicationRecord
from headscarp_worker.loaders.map import StoredMap

_POLL_SECONDS = 0.25


@dataclass(frozen=True)
class MapExporter:
    """A writer of one map's files. `write_polygons` and `write_run_report` read the file from `write_classes`."""

    lease: JobLease
    report_data: ReportData
    output_directory: Path
    """The directory that holds the copied rasters and receives the written files."""

    @classmethod
    def from_map(
        cls,
        lease: JobLease,
        map_id: uuid.UUID,
        output_directory: Path,
        raster_file_names: Collection[str],
        *,
        include_tables: bool,
    ) -> Self:
        """Load the map `map_id`, and copy those of `raster_file_names` that it has to `output_directory`.

        A reclassification changes both the record and the files, so all are read from one database snapshot.
        """
        with lease.resources.begin_transaction() as session:
            session.connection(execution_options={"isolation_level": "REPEATABLE READ"})
            map = session.get_one(MapRecord, map_id)
            report_data = ReportData.from_map(session, map, include_tables=include_tables)
            available_names = {f"{raster_name}.tif" for raster_name in list_raster_names(session, map)}
            for name in available_names.intersection(raster_file_names):
                copy_file_to_path(session, get_map_file(session, map, name), output_directory / name)
        return cls(lease, report_data, output_directory)

    @classmethod
    def from_assessed_map(
        cls,
        lease: JobLease,
        map_id: uuid.UUID,
        output_directory: Path,
        progress: Progress,
        *,
        include_tables: bool = False,
    ) -> Self:
        """Load the map `map_id` with the rasters for `classify_index`, once its analysis has stored them."""
        while _is_applicability_pending(lease, map_id):
            progress.begin_stage(0, 0, "Waiting for the study's analysis")
            lease.yield_to_queued_job()
            time.sleep(_POLL_SECONDS)
        raster_file_names = SUSCEPTIBILITY_FILE, APPLICABILITY_FILE, UNSURVEYED_FILE
        return cls.from_map(lease, map_id, output_directory, raster_file_names, include_tables=include_tables)

    def read_raster(self, file_name: str) -> Raster:
        """Open the COG `file_name` in the output directory."""
        return read_cog(self.output_directory / file_name, self.report_data.grid)

    def classify_index(self) -> Raster:
        """Return the codes of the run's legend, in which unassessed or unsurveyed ground is never in a lower class."""
        assert self.report_data.run
        class_areas = self.report_data.run.class_areas
        classes = make_class_raster(self.read_raster(SUSCEPTIBILITY_FILE), class_areas)
        applicability, unsurveyed = (
            self.read_raster(name) if (self.output_directory / name).exists() else None
            for name in (APPLICABILITY_FILE, UNSURVEYED_FILE)
        )
        surveyed_areas = StoredMap(self.lease.resources, self.report_data.run.id).layers.load_features("surveyed_area")
        surveyed = rasterize_area_mask(surveyed_areas, classes.grid)
        cautions = build_caution_raster(CautionInputs(classes, applicability, surveyed=surveyed, unsurveyed=unsurveyed))
        class_terms = build_default_classes([area.name for area in class_areas])
        return build_published_class_raster(classes, build_assessed_raster(cautions), class_terms)

    def write_classes(self, class_raster: Raster, legend: Sequence[LegendItem], progress: Progress) -> None:
        """Write `class_raster` as a COG, with the names of `legend` as a tag and its colours as the palette."""
        tags = {"classes": json.dumps({code: item.name for code, item in enumerate(legend, 1)})}
        palette = [item.colour for item in legend]
        write_cog(class_raster, self.output_directory / CLASSES_FILENAME, tags, progress=progress, palette=palette)

    def write_style(self, legend: Sequence[LegendItem]) -> None:
        """Write `legend` as a QGIS style for the class raster."""
        (self.output_directory / STYLE_FILENAME).write_text(build_raster_style(legend), "utf-8")

    def write_polygons(self, legend: Sequence[LegendItem], progress: Progress) -> None:
        """Write the classes, which have `legend`, as a GeoPackage."""
        path = self.output_directory / POLYGONS_FILENAME
        progress = progress.begin_stage(0, 1, "Tracing the classes")
        write_polygons(self.read_raster(CLASSES_FILENAME), legend, {}, path, progress)

    def write_run_report(self, progress: Progress) -> None:
        """Write the PDF report of the run, which is not published."""
        progress = progress.begin_stage(0, 1, "Writing the report")
        classes_path = self.output_directory / CLASSES_FILENAME
        report = render_study_report(self.lease.resources, self.report_data, classes_path, progress)
        (self.output_directory / REPORT_FILENAME).write_bytes(report)

    def write_publication_report(
        self, publication: PublicationRecord, progress: Progress, exposure: Sequence[LayerExposure] = ()
    ) -> None:
        """Write the PDF report of `publication`, whose other files must be in the output directory."""
        progress = progress.begin_stage(0, 1, "Writing the report")
        directory = self.output_directory
        report = render_publication_report(
            self.lease.resources, self.report_data, publication, exposure, directory, progress
        )
        (directory / REPORT_FILENAME).write_bytes(report)


def _is_applicability_pending(lease: JobLease, map_id: uuid.UUID) -> bool:
    """Return True if a job will store the applicability of `map_id`. Raise `ConflictError` if that job has failed."""
    with lease.resources.begin_transaction() as session:
        session.connection(execution_options={"isolation_level": "REPEATABLE READ"})
        map = session.get_one(MapRecord, map_id)
        if Path(APPLICABILITY_FILE).stem in list_raster_names(session, map):
            return False
        if get_pending_job(map):
            return True
        check_map_analyzed(map)
        return False
