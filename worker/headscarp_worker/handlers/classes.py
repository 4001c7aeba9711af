"""Reclassify a map. An ensemble's class change raster needs the model only if its members' indices are not cached."""

import tempfile
import uuid
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sqlalchemy.exc import NoResultFound

from headscarp.arrays import Floats
from headscarp.design import Classing
from headscarp.encoding.cell_array_file import CellArrayFile
from headscarp.maps.classification import build_geotiff_tags, choose_class_edges, compute_class_areas, get_class_edges
from headscarp.maps.cog import write_cog
from headscarp.maps.distribution import compute_distribution
from headscarp.models.registry import MODELS
from headscarp.progress import Progress
from headscarp.results import CLASS_CHANGE_FILE, SUSCEPTIBILITY_FILE, ClassArea, Distribution
from headscarp.runs.diagnostic_maps import compute_class_change_raster, predict_member_indices
from headscarp_backend.features.maps.lineage import list_following_maps
from headscarp_backend.features.maps.service import store_map
from headscarp_backend.features.studies.service import invalidate_kappas
from headscarp_backend.jobs.leases import JobLease
from headscarp_backend.jobs.payloads import ClassesPayload
from headscarp_backend.storage.orm import MapRecord, RunRecord
from headscarp_worker.loaders.cell_arrays import load_member_indices
from headscarp_worker.loaders.map import StoredMap


class _Reclassification(NamedTuple):
    """The new classes of a map, and the files that record them."""

    map_id: uuid.UUID
    classing: Classing
    classes: list[ClassArea]
    distribution: Distribution
    paths: list[Path]


def run_classes_job(lease: JobLease) -> None:
    """Store the new classes of the map that the job of `lease` names, and of the scenarios that share its edges."""
    payload = ClassesPayload.from_job(lease.job)
    with lease.resources.begin_transaction() as session:
        follower_ids = [map.id for map in list_following_maps(session, session.get_one(MapRecord, payload.map_id))]
    step_count = 1 + len(follower_ids)
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        progress = lease.progress.begin_step(0, step_count)
        change = _reclassify_map(lease, payload.map_id, payload.classing, None, directory, progress)
        edges = get_class_edges(change.classes)
        shared_classing = Classing(method="edges", edges=tuple(edges.tolist()))
        changes = [change]
        for step, map_id in enumerate(follower_ids, 1):
            # A scenario may be deleted meanwhile.
            with suppress(NoResultFound):
                progress = lease.progress.begin_step(step, step_count)
                changes.append(_reclassify_map(lease, map_id, shared_classing, edges, directory, progress))

        with lease.begin_write_transaction() as session:
            for item in changes:
                if record := session.get(MapRecord, item.map_id):
                    store_map(session, record, item.paths, item.classing, item.classes, item.distribution)
            if run := session.get(RunRecord, payload.map_id):
                invalidate_kappas(session, run.study)
            result = {
                "run_id": str(payload.map_id),
                "classing": payload.classing.model_dump(),
                "class_areas": [area.model_dump() for area in change.classes],
            }
            lease.complete_job(session, result)


def _reclassify_map(
    lease: JobLease, map_id: uuid.UUID, classing: Classing, edges: Floats | None, directory: Path, progress: Progress
) -> _Reclassification:
    """Classify `map_id` at `edges`, or by `classing` if that is None, and write its files under `directory`."""
    stored = StoredMap(lease.resources, map_id)
    model = stored.record.provenance.model
    output_directory = directory / map_id.hex
    output_directory.mkdir()
    susceptibility = stored.load_susceptibility(output_directory, progress.begin_stage(0, 0.2))
    domain = stored.layers.build_study_domain(susceptibility, stored.requires_dates, progress.begin_stage(0.2, 0.3))
    domain = domain.with_unsurveyed(stored.load_unsurveyed(output_directory))
    distribution = stored.record.distribution or compute_distribution(susceptibility, domain.cells)
    if edges is None:
        edges = choose_class_edges(susceptibility, domain, classing, distribution, stored.record.rates)
    classes = compute_class_areas(susceptibility, domain, edges, distribution, stored.record.rates)

    paths = [output_directory / SUSCEPTIBILITY_FILE]
    tags = build_geotiff_tags(model.settings.model_dump_json() if model else "null", classes)
    tags |= stored.record.provenance.geotiff_tags
    write_cog(susceptibility, paths[0], tags, progress=progress.begin_stage(0.3, 0.5, "Writing the map"))
    if model and MODELS[type(model.settings)].has_members:
        predict = partial(_predict_members, stored, output_directory, progress.begin_stage(0.5, 0.9))
        members = load_member_indices(lease, map_id, domain.cells, predict)
        class_change = compute_class_change_raster(
            members, susceptibility, get_class_edges(classes), progress.begin_stage(0.9, 0.95)
        )
        write_cog(class_change, output_directory / CLASS_CHANGE_FILE, progress=progress.begin_stage(0.95, 1))
        paths.append(output_directory / CLASS_CHANGE_FILE)
    return _Reclassification(map_id, classing, classes, distribution, paths)


def _predict_members(stored: StoredMap, scratch_directory: Path, progress: Progress, members: CellArrayFile) -> None:
    factors = stored.layers.load_factors(progress.begin_stage(0, 0.3))
    artifact = stored.load_model_artifact(factors, scratch_directory)
    predict_member_indices(artifact, members, progress.begin_stage(0.3, 1, "Asking the model's members"))
