"""Import a layer's uploaded files, and store all the resulting versions in one transaction."""

import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from sqlalchemy import select

from headscarp.progress import Progress
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.layers import read_layers
from headscarp_backend.features.layers.service import finish_import, get_layer_options
from headscarp_backend.features.layers.versions import save_layer_version
from headscarp_backend.jobs.leases import JobLease
from headscarp_backend.jobs.payloads import ImportPayload
from headscarp_backend.storage.files import copy_file_to_path
from headscarp_backend.storage.orm import FileRecord, LayerRecord
from headscarp_worker.loaders.similar_layers import SimilarLayerFinder


def run_import_job(lease: JobLease) -> None:
    """Import the uploaded files of the layer that the job of `lease` names."""
    payload = ImportPayload.from_job(lease.job)
    progress = lease.progress
    with tempfile.TemporaryDirectory() as scratch_directory, lease.resources.begin_transaction() as session:
        lease.label_session(session)
        layer = session.get_one(LayerRecord, payload.layer_id)
        stored_files = session.scalars(
            select(FileRecord).where(FileRecord.upload_id == layer.upload_id).order_by(FileRecord.name)
        ).all()
        tracked_files = progress.begin_stage(0, 0.1, "Fetching the files").track_items(stored_files, len(stored_files))
        paths = {
            file.name: copy_file_to_path(session, file, Path(scratch_directory) / file.id.hex) for file in tracked_files
        }
        checksums = {file.name: file.sha256 for file in stored_files}
        finder = SimilarLayerFinder(lease.resources, session)
        version_ids = []
        replaced = session.get(LayerRecord, layer.replaces_id) if layer.replaces_id else None
        earlier_crs = get_layer_options(replaced).crs if replaced else None
        for imported_layer in _read_upload(paths, payload, earlier_crs, progress.begin_stage(0.1, 1)):
            version_ids.append(save_layer_version(session, lease.job.project_id, imported_layer, checksums))
            finder.sample_raster(version_ids[-1], imported_layer)
        lease.lock_and_verify(session)
        layers = finish_import(session, layer, version_ids)
        for layer in layers:
            is_settled = layer.is_distinct or layer.replaces_id or (replaced and not layer.similar_layer_id)
            similar_layer = None if is_settled else finder.find_similar_layer(layer)
            layer.similar_layer_id = similar_layer.id if similar_layer else None
        lease.complete_job(session, {"layer_ids": [str(layer.id) for layer in layers]})


def _read_upload(
    paths: Mapping[str, Path], payload: ImportPayload, fallback_crs: str | None, progress: Progress
) -> Iterator[ImportedLayer]:
    """Yield the layers in `paths`. A layer whose files do not state a CRS is read again with `fallback_crs`."""
    for layer in read_layers(paths, payload.role, payload.options, progress):
        if fallback_crs and layer.audit.question and layer.audit.question.code == "no_crs":
            yield from read_layers(
                paths, payload.role, layer.options.model_copy(update={"crs": fallback_crs}), progress
            )
        else:
            yield layer
