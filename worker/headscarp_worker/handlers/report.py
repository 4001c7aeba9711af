"""Export a map as one file. The job kind is `report` for every export, not only for the PDF."""

import tempfile
from pathlib import Path

from headscarp_backend.features.publications.files import POLYGONS_FILENAME, REPORT_FILENAME, STYLE_FILENAME
from headscarp_backend.jobs.leases import JobLease
from headscarp_backend.jobs.payloads import ExportPayload
from headscarp_backend.storage.files import save_files
from headscarp_worker.handlers.exporter import MapExporter


def run_report_job(lease: JobLease) -> None:
    """Store the export that the job of `lease` names as the job's file."""
    payload = ExportPayload.from_job(lease.job)
    file_name = payload.name
    progress = lease.progress
    with tempfile.TemporaryDirectory() as directory_name:
        output_directory = Path(directory_name)
        if file_name == STYLE_FILENAME:
            exporter = MapExporter.from_map(lease, payload.map_id, output_directory, (), include_tables=False)
            exporter.write_style(exporter.report_data.legend)
        else:
            exporter = MapExporter.from_assessed_map(
                lease, payload.map_id, output_directory, progress, include_tables=file_name == REPORT_FILENAME
            )
            # The polygons and the report's map are both made from the class raster.
            classing = progress.begin_stage(0, 0.3, "Classing the map")
            exporter.write_classes(exporter.classify_index(), exporter.report_data.legend, classing)
        if file_name == POLYGONS_FILENAME:
            exporter.write_polygons(exporter.report_data.legend, progress.begin_stage(0.3, 1))
        if file_name == REPORT_FILENAME:
            exporter.write_run_report(progress.begin_stage(0.3, 1))
        with lease.begin_write_transaction() as session:
            save_files(session, [output_directory / file_name], lease.job.project_id, job_id=lease.job.id)
            lease.complete_job(session, {"name": file_name})
