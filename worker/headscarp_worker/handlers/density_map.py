"""Map the density of a study's landslides."""

import tempfile
from itertools import pairwise
from pathlib import Path

from sqlalchemy import select

from headscarp.analysis.landslide_density import compute_landslide_density
from headscarp.maps.cog import write_cog
from headscarp_backend.errors import ConflictError
from headscarp_backend.features.maps.naming import build_study_stem
from headscarp_backend.features.studies.queries import get_study_or_scenario, match_owned_maps
from headscarp_backend.features.studies.schemas import DensityMap
from headscarp_backend.features.tiles.colors import DEFAULT_RAMP, LegendEntry, interpolate_palette
from headscarp_backend.jobs.leases import JobLease
from headscarp_backend.jobs.payloads import DensityMapPayload
from headscarp_backend.storage.files import save_files
from headscarp_backend.storage.orm import MapRecord
from headscarp_worker.loaders.map import StoredMap


def run_density_map_job(lease: JobLease) -> None:
    """Store the density of the landslides of the study that the job of `lease` names, as the job's file."""
    payload = DensityMapPayload.from_job(lease.job)
    progress = lease.progress
    with lease.resources.begin_transaction() as session:
        stem = build_study_stem(get_study_or_scenario(session, payload.study_id))
        query = select(MapRecord.id).where(match_owned_maps([payload.study_id]), MapRecord.class_areas.is_not(None))
        if not (map_id := session.scalar(query.limit(1))):
            raise ConflictError("run_not_finished", "A density map covers a run's cells, and no run has finished.")
    stored = StoredMap(lease.resources, map_id)
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        susceptibility = stored.load_susceptibility(directory, progress.begin_stage(0, 0.3))
        domain = stored.layers.build_study_domain(susceptibility, stored.requires_dates, progress.begin_stage(0.3, 0.5))
        domain = domain.with_unsurveyed(stored.load_unsurveyed(directory))
        progress.begin_stage(0.5, 0.8, "Counting the landslides around each cell")
        density = compute_landslide_density(domain, payload.radius, payload.level_count)
        path = directory / f"{stem}-density.tif"
        tags = {"unit": "landslides per km2", "radius_metres": f"{density.radius:.1f}"}
        write_cog(density.raster, path, tags, progress=progress.begin_stage(0.8, 1, "Writing the map"))
        edges = density.level_edges.tolist()
        result = DensityMap(radius=density.radius, edges=edges, legend=_build_legend(edges), grid=stored.record.grid)
        with lease.begin_write_transaction() as session:
            # The file also belongs to one of the study's maps, so that it is deleted with the study.
            save_files(session, [path], lease.job.project_id, job_id=lease.job.id, map_id=map_id)
            lease.complete_job(session, result.model_dump(mode="json"))


def _build_legend(edges: list[float]) -> list[LegendEntry]:
    limits = [0, *edges]
    labels = [*(f"{lower:.3g} to {upper:.3g}" for lower, upper in pairwise(limits)), f"over {limits[-1]:.3g}"]
    palette = interpolate_palette(tuple(DEFAULT_RAMP), max(len(labels), 2))
    return [
        LegendEntry(label=label, colour=f"#{bytes(rgb).hex()}") for label, rgb in zip(labels, palette.T, strict=False)
    ]
